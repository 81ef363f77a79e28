// SPDX-License-Identifier: GPL-2.0-only
/*
 * A ring is written out only when a packet fills, so this asks the daemon to
 * flush before each look at the files.
 */
#include <signal.h>
#include <time.h>
#include <tracemark/tracectl.h>

#include "cli.h"
#include "view/live.h"

/* An event is shown within two of these, and the time of two flushes. */
#define PAUSE_NS 150000000

static volatile sig_atomic_t interrupted;

static void on_interrupt(int number)
{
	interrupted = number;
}

static void catch_interrupts(void)
{
	/* A second one ends the program at once. */
	struct sigaction action = { .sa_handler = on_interrupt,
				    .sa_flags = SA_RESETHAND | SA_RESTART };

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
}

/* Returns 1 if a session writes to @dir, 0 if none does, or fails. */
static int find_session(struct tracectl *ctl, const char *dir,
			struct tm_error *error)
{
	int err = tracectl_output_flush(ctl, dir);

	/* Such as a flight recorder, whose events never reach the files */
	if (err == -EINVAL)
		return tm_fail(error, EINVAL, "cannot follow: %s",
			       tracectl_error(ctl));
	if (err)
		cli_tell(
			"cannot flush a session that writes to %s, so events show only once they are in its files: %s",
			dir, tracectl_error(ctl));
	return !err;
}

/* A daemon that has died may be back, and go on with the session. */
static bool flush_finds_session_gone(struct tracectl *ctl, const char *dir)
{
	return tracectl_output_flush(ctl, dir) == -ENOENT;
}

int live_run(struct tmr_watcher *watcher, const char *dir, live_show_fn *show,
	     void *data, struct tm_error *error)
{
	struct tracectl *ctl = tracectl_new(TRACECTL_NO_START);
	int flushing =
		ctl ? find_session(ctl, dir, error) : tm_fail_memory(error);
	int failed = MIN(flushing, 0);
	bool last = false;

	catch_interrupts();
	while (!failed) {
		failed = tmr_watcher_poll(watcher, error);
		if (last)
			tmr_reader_release(tmr_watcher_reader(watcher));
		if (!failed)
			failed = show(data, error);
		if (failed || last)
			break;
		nanosleep(&(struct timespec){ .tv_nsec = PAUSE_NS }, NULL);
		last = interrupted;
		if (flushing && flush_finds_session_gone(ctl, dir))
			last = true;
	}
	tracectl_free(ctl);
	return failed;
}
