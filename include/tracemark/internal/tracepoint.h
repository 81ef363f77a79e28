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

/* A probe's place on a tracepoint. It starts zeroed, but for the first five. */
struct tm_attachment {
	struct tracepoint *tracepoint;
	void *probe;
	void *data;
	bool frees_data; /* with kvfree(), after its one tm_detach() */
	bool early; /* it runs before the tracepoint's other probes */

	enum {
		TM_DETACHED,
		TM_ATTACHED,
		TM_UNWANTED
	} state;
	struct list_head node;
};

/* Both may be repeated, and run under the core's mutex. */
int tm_attach(struct tm_attachment *attachment);
/* It waits for no other CPU, so the probe goes on being called for a while. */
void tm_detach(struct tm_attachment *attachment);
/* Waits until no detached probe is called, or running. Not under that mutex. */
void tm_detach_wait(void);

struct tm_tracepoint {
	/* The part of its name after the colon names the tracepoint. */
	struct tm_event event;
	void *probe; /* called with the event as its data */

	/* The core's */
	struct tm_attachment attachment;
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
