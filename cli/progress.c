// SPDX-License-Identifier: GPL-2.0-only
/*
 * Draws the line only once the wait is noticeable, and five times a second.
 */
#include <glib.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "progress.h"
#include "units.h"

#define PATIENCE G_TIME_SPAN_SECOND
#define PERIOD (G_TIME_SPAN_SECOND / 5)
#define CLEAR_LINE "\r\033[K"

static struct {
	gint64 began, due;
	bool shown, yielded, off;
} line;

/* A job in the background must not write over what the user is typing. */
bool progress_has_terminal(void)
{
	return tcgetpgrp(STDERR_FILENO) == getpgrp() &&
	       g_strcmp0(g_getenv("TERM"), "dumb");
}

void progress_clear(void)
{
	if (line.shown)
		fputs(CLEAR_LINE, stderr);
	line.shown = false;
}

void progress_yield(void)
{
	struct stat st;

	if (line.yielded)
		return;
	line.yielded = true;
	line.off = fstat(STDOUT_FILENO, &st) || !S_ISREG(st.st_mode);
	if (line.off)
		progress_clear();
}

void progress_show(int64_t done, int64_t total)
{
	gint64 now = g_get_monotonic_time();
	double part = (double)done / (double)total;
	int left;

	if (done >= total) {
		progress_clear();
		line.began = 0;
		return;
	}
	if (!line.began) {
		line.began = now;
		line.due = now + PATIENCE;
	}
	if (now < line.due || line.off || !done)
		return;
	line.due = now + PERIOD;
	if (!progress_has_terminal())
		return;
	left = (int)MIN((double)(now - line.began) * (1 - part) / part /
					G_TIME_SPAN_SECOND +
				1,
			G_MAXINT);
	/* The cursor goes back, so that a shell's prompt replaces the line. */
	fprintf(stderr, CLEAR_LINE "reading: %d%% of %s, %d:%02d left\r",
		(int)(100 * part), tm_format_size(total).text, left / 60,
		left % 60);
	line.shown = true;
}
