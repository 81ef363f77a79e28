// SPDX-License-Identifier: GPL-2.0-only
/*
 * known_reads COUNT: a child on each CPU, all at once, makes COUNT calls of pread().
 * That of CPU c is called reader0 or reader1, by c % 2. Its call number i asks for
 * i % 50 * (c + 1) bytes of /dev/zero; but each tenth has a bad descriptor.
 */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void read_on(int cpu, long count)
{
	static char buffer[50 * CPU_SETSIZE];
	int fd = open("/dev/zero", O_RDONLY);
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (fd < 0 || sched_setaffinity(0, sizeof(set), &set) ||
	    prctl(PR_SET_NAME, cpu % 2 ? "reader1" : "reader0"))
		err(1, "CPU %d", cpu);
	for (long i = 0; i < count; i++)
		if ((pread(i % 10 == 9 ? 999 : fd, buffer, i % 50 * (cpu + 1),
			   0) < 0) != (i % 10 == 9))
			err(1, "call %ld", i);
	_exit(0);
}

int main(int argc, char **argv)
{
	int status, failed = 0;

	if (argc != 2)
		errx(2, "usage: known_reads COUNT");
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
		if (!fork())
			read_on(cpu, strtol(argv[1], NULL, 10));
	while (wait(&status) > 0)
		failed |= status;
	return !!failed;
}
