/* SPDX-License-Identifier: GPL-2.0-only */
/* Events that a probe takes from one of the kernel's built-in tracepoints. */
#ifndef _TRACEMARK_INTERNAL_TRACEPOINT_H
#define _TRACEMARK_INTERNAL_TRACEPOINT_H

#include <linux/string.h>
#include <linux/tracepoint.h>
#include <tracemark/internal/source.h>

/*
 * A probe, as the untyped pointer that tracepoint_probe_register() takes. The
 * build fails unless its type is exactly what that tracepoint calls, since any
 * other traps on a kernel with kCFI or FineIBT.
 */
#define TM_CHECKED_PROBE(tracepoint, probe)                                \
	((void *)(probe) + BUILD_BUG_ON_ZERO(!__same_type(                 \
				   check_trace_callback_type_##tracepoint, \
				   void(typeof(&(probe))))))

struct tm_tracepoint {
	/* The part of its name after the colon names the tracepoint. */
	struct tm_event event;
	void *probe; /* called with the event as its data */

	/* The core's */
	struct tracepoint *tracepoint;
	struct list_head list;
};

/* A tracepoint of the kernel proper, not of a module; or NULL */
struct tracepoint *tm_tracepoint_find(const char *name);

/*
 * Registers the event and adds it to a module's set, unless this kernel lacks
 * the tracepoint, which is no error.
 */
int tm_tracepoint_add(struct list_head *set, struct tm_tracepoint *tp);

/* Unregisters a set. None of its probes is running when this returns. */
void tm_tracepoint_remove_all(struct list_head *set);

/*
 * Copies a string into exactly the room that was reserved for it, NUL included.
 * One that has shrunk since it was measured is padded with '#'.
 */
void tm_fill_string(char *to, const char *from, unsigned int size);

static __always_inline const char *tm_string_or_null(const char *string)
{
	return string ?: "(null)";
}

#endif /* _TRACEMARK_INTERNAL_TRACEPOINT_H */
