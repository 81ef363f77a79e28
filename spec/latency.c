// SPDX-License-Identifier: LGPL-2.1-or-later
/* Spells out a latency, for triggers and tables alike. */
#include <glib.h>

#include "latency.h"

/* A task that is woken while it still runs waits for nothing. */
static const struct tm_latency_ends wakeup = { "sched:sched_waking",
					       "sched:sched_switch", "tid",
					       "next_tid", "prev_tid" };

/* An exit would pair with the next task that gets its tid. */
static const struct tm_latency_ends call = {
	"syscalls:*sys_enter_*,!syscalls:*sys_enter_exit,!syscalls:*sys_enter_exit_group",
	"syscalls:*sys_exit_*", TM_TASK_KEY, TM_TASK_KEY, ""
};

void tm_latency_ends(struct tm_latency_ends *ends, const char *text)
{
	g_auto(GStrv) parts = g_strsplit(text, ",", 0);
	const char *key;

	if (!parts[1]) {
		*ends = g_strcmp0(text, "wakeup") ? call : wakeup;
		return;
	}
	key = parts[2] ? g_strstrip(parts[2]) : TM_TASK_KEY;
	g_strlcpy(ends->begin, parts[0], sizeof(ends->begin));
	g_strlcpy(ends->end, parts[1], sizeof(ends->end));
	g_strlcpy(ends->key, key, sizeof(ends->key));
	g_strlcpy(ends->end_key, key, sizeof(ends->end_key));
	*ends->cancel_key = '\0';
}
