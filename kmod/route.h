/* SPDX-License-Identifier: GPL-2.0-only */
/* Choosing routes: see <tracemark/internal/route.h>. */
#ifndef _TM_ROUTE_H
#define _TM_ROUTE_H

struct tm_event;
struct tm_sink;

/* Under tm_mutex: for a new sink, and when its session begins to follow tasks */
void tm_route_sink(struct tm_sink *sink);

/* Under tm_mutex: after that, and after any change to the event's list of sinks */
void tm_route_event(struct tm_event *event);

#endif /* _TM_ROUTE_H */
