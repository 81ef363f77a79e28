/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What --latency means: two kinds of event, and the fields that pair them. */
#ifndef TM_LATENCY_H
#define TM_LATENCY_H

#define TM_MAX_LATENCY_LENGTH 1024
/* Pairs the events of one thread */
#define TM_TASK_KEY "common_pid"

struct tm_latency_ends {
	char begin[TM_MAX_LATENCY_LENGTH];
	char end[TM_MAX_LATENCY_LENGTH];
	char key[TM_MAX_LATENCY_LENGTH];
	char end_key[TM_MAX_LATENCY_LENGTH];
	/* A field of the end that voids a beginning; or "" */
	char cancel_key[TM_MAX_LATENCY_LENGTH];
};

/* For a text that has passed tm_setting_check() */
void tm_latency_ends(struct tm_latency_ends *ends, const char *text);

#endif /* TM_LATENCY_H */
