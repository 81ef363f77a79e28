/* SPDX-License-Identifier: GPL-2.0-only */
/* The tracer's side of a marker site. */
#ifndef _TM_MARKER_H
#define _TM_MARKER_H

#include <tracemark/internal/source.h>
#include <tracemark/marker.h>

#include "marker_format.h"

/* A struct tracemark_probe's tie to one site */
struct tm_marker_probe {
	struct hlist_node node;
	struct tracemark_probe *probe;
	struct list_head retired;
};

struct tm_marker {
	struct tm_event event;
	/* The payload's size, with each string at its longest */
	unsigned int size;
	u8 sizes[TRACEMARK_MAX_ARGS]; /* in the payload; 0 for a string */
	bool has_strings;
	bool has_pointees;
	bool recorded; /* some session wants it */
	struct hlist_head probes;
	const char *format;
	struct tm_marker_format parsed;

	struct list_head node;
	struct tracemark_site *site;
	struct module *module;
	char name[]; /* MODULE:NAME */
};

/* What the site should call, or NULL */
void *tm_marker_call(const struct tm_marker *marker);

/* Records what @pointer points to at @at, and returns the end of that. */
void *tm_marker_put_pointee(void *at, const struct tm_marker_arg *arg,
			    const void *pointer, unsigned int width,
			    void *room);

int tm_marker_init(void);
void tm_marker_exit(void);

#endif /* _TM_MARKER_H */
