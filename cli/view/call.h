/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A system call's arguments, with the names of its descriptors and what it points
 * to: fd=3</etc/passwd>, uservaddr=127.0.0.1:80, argv=["ls", "-l"].
 */
#ifndef TRACECTL_VIEW_CALL_H
#define TRACECTL_VIEW_CALL_H

#include "model.h"

/* The places in a line that the call's exit may know better; 0 for none */
struct call_marks {
	struct line_range {
		size_t from, to;
	} pointer, unread[2];
	bool labelled; /* no argument's name stands before the pointer's place */
	size_t start; /* of the arguments */
};

void append_call_entry(GString *line, const struct tma_event *entry,
		       struct call_marks *marks);
/* Brings that line up to date with the exit. */
void mend_call_entry(GString *line, const struct tma_event *exit,
		     const struct call_marks *marks);
/* What an exit has beside its result, for a line of its own */
void append_call_exit(GString *line, const struct tma_event *exit);
/* After the result, the name of the descriptor that it is */
void append_call_opened(GString *line, const struct tma_event *exit);

/* The same facts, as further members of an entry's or an exit's JSON object */
void append_call_json(GString *line, const struct tma_event *event);

#endif
