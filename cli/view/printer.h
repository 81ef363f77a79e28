/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Prints events to stdout, as aligned lines or as JSON.
 */
#ifndef TRACECTL_VIEW_PRINTER_H
#define TRACECTL_VIEW_PRINTER_H

#include <stdio.h>

#include "model.h"
#include "moment.h"
#include "view/call.h"

struct printer {
	bool color;
	bool wall; /* times of day, rather than seconds since origin_ns */
	int64_t origin_ns;
	size_t host_width; /* 0 for no such column */
	GString *out; /* not yet written */

	/* The line of an entry stays open, in case its exit comes next. */
	const struct tmr_event_type *open; /* or NULL */
	const struct tma_task *open_task;
	int64_t open_ns;
	struct call_marks marks; /* in out */
	size_t duration_at; /* where a function's goes in out */
	GString *open_context, *context;

	int64_t second; /* that date holds the text of */
	struct moment_text date;
};

void print_line(struct printer *printer, const struct tma_event *event);
void print_line_end(struct printer *printer);
void print_json(struct printer *printer, const struct tma_event *event);

static inline void printer_write(struct printer *printer)
{
	fwrite(printer->out->str, 1, printer->out->len, stdout);
	g_string_truncate(printer->out, 0);
}

#endif
