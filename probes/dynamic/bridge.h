/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The bridge records any trace event without knowing its prototype. The kernel
 * has, for each, a perf probe that fills in a record and hands it to a list of
 * perf counters. The bridge attaches that probe to the tracepoint itself, and
 * gives it a list on which there is one counter, ours, for all events.
 *
 *	bridge.c	which events there are
 *	bridge_perf.c	the counters, one on each CPU
 *	bridge_layout.c	from the kernel's record to our payload
 *	bridge_core.c	the same, for the events that have a written probe
 */
#ifndef TM_BRIDGE_H
#define TM_BRIDGE_H

#include <linux/perf_event.h>
#include <linux/trace_events.h>
#include <tracemark/internal/tracepoint.h>

struct bridge_core;
struct bridge_step;

struct bridge_layout {
	unsigned int size; /* of the payload, with all its sequences empty */
	unsigned int room; /* for strings that the record only points to */
	/* Each ends with BRIDGE_END. */
	struct bridge_step *checks;
	struct bridge_step *copies;
	struct bridge_core *core; /* if set, it does the copies' work */
};

/* Registers the event, with the fields of call. */
int bridge_layout_register(struct bridge_layout *layout, struct tm_event *event,
			   const struct trace_event_call *call);
void bridge_layout_free(struct bridge_layout *layout);

/*
 * Registers an event that stands in for a written probe, with that probe's
 * fields. -ENOENT: it has no such probe, or its record lacks what they need.
 */
int bridge_core_register(struct bridge_layout *layout, struct tm_event *event,
			 const struct trace_event_call *call);
/* Returns the end of the payload, which takes at most the layout's room. */
char *bridge_core_copy(const struct bridge_core *core, char *to,
		       const char *record);

struct bridged {
	struct tm_event event;
	struct bridge_layout layout;
	struct trace_event_call *call;
	struct trace_event_call stand_in; /* for call, towards the perf probe */
	struct tm_attachment attachment;
	struct hlist_node by_call;
	char name[];
};

/*
 * A record names its event by the stand-in's type. These count down from the
 * top, away from the kernel's own: perf also offers some records to the
 * counters of the task that they concern, and none of those must take ours.
 */
#define BRIDGE_SLOTS 8192
#define bridge_slot(type) ((u16) ~(type))

extern struct bridged *bridge_slots[BRIDGE_SLOTS];

/* The counters' overflow handler */
void bridge_deliver(struct perf_event *counter, struct perf_sample_data *sample,
		    struct pt_regs *regs);

int bridge_perf_init(void);
void bridge_perf_exit(void);
/* Each CPU's list of counters; valid from init to exit */
struct hlist_head __percpu *bridge_perf_lists(void);

#endif /* TM_BRIDGE_H */
