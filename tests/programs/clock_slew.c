// SPDX-License-Identifier: GPL-2.0-only
/*
 * clock_slew PPM             makes the clock run fast or slow, as NTP does
 * clock_slew --step SECONDS  moves it by exactly that much
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/timex.h>

#define TICK_US 10000
#define PPM_PER_US 100

int main(int argc, char **argv)
{
	long amount = strtol(argv[argc - 1], NULL, 10);
	struct timex slew = {
		.modes = ADJ_TICK | ADJ_FREQUENCY,
		.tick = TICK_US + amount / PPM_PER_US,
		.freq = amount % PPM_PER_US * 65536,
	};
	struct timex step = { .modes = ADJ_SETOFFSET, .time.tv_sec = amount };

	if (adjtimex(argc > 2 ? &step : &slew) >= 0)
		return 0;
	perror("adjtimex");
	return 1;
}
