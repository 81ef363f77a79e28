/* SPDX-License-Identifier: GPL-2.0-only */
/* All that a session's rings hold, as lines of text in the order of time. */
#ifndef _TM_TEXT_EVENTS_H
#define _TM_TEXT_EVENTS_H

#include <linux/types.h>

struct seq_file;
struct tm_event_text;
struct tm_session;

/* Under tm_mutex, and while the session lasts. Opening may return NULL. */
struct tm_event_text *tm_event_text_open(struct tm_session *session);
bool tm_event_text_has_line(const struct tm_event_text *text);
void tm_event_text_show(struct tm_event_text *text, struct seq_file *seq);
void tm_event_text_advance(struct tm_event_text *text);

/* At any time; NULL passes. */
void tm_event_text_close(struct tm_event_text *text);

#endif /* _TM_TEXT_EVENTS_H */
