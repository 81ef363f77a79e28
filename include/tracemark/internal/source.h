/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the core offers to sources of events: markers and the probe modules.
 * It is built together with them, and is no stable interface.
 *
 * A source registers a struct tm_event, hooks itself in when the core enables
 * it, and then writes its fields, packed and in order, with preemption
 * disabled, in any context:
 *
 *	struct payload *p = tm_begin(event, sizeof(*p), &slot);
 *
 *	if (p) {
 *		p->irq = irq;
 *		tm_end(event, &slot);
 *	}
 *
 * The hottest probes stay leaf functions by keeping the two paths apart:
 *
 *	if (!tm_try_reserve(event, sizeof(struct payload), &slot))
 *		return routed(event, irq);
 *	fill(slot.payload, irq);
 *	tm_ring_commit(&slot);
 *
 * where routed() is tm_emit() with the payload built only if it may be wanted:
 *
 *	if (tm_admit(event, &route)) {
 *		fill(&local, irq);
 *		tm_route_write(route, &local, sizeof(local));
 *	}
 *
 * A payload whose size is known only once it is copied goes through
 * tm_stage() and tm_submit(). In every case each byte must be written, and the
 * payload must match the fields exactly: a string holds one NUL, at its end.
 */
#ifndef _TRACEMARK_INTERNAL_SOURCE_H
#define _TRACEMARK_INTERNAL_SOURCE_H

#include <linux/list.h>
#include <linux/percpu.h>
#include <linux/sched.h>
#include <tracemark/abi.h>
#include <tracemark/internal/ring.h>
#include <tracemark/internal/route.h>

struct module;
struct netlink_ext_ack;
struct tm_event;
struct tm_type;

/* As struct tm_field */
struct tm_field_spec {
	const char *name;
	u8 kind;
	u8 size;
	u16 flags;
	u16 count;
};

/* They may sleep. The core's mutex is held, so they register no event. */
struct tm_event_ops {
	/* The event has its first user. */
	int (*enable)(struct tm_event *event);
	/* It has lost its last. Later hits are harmless while it is registered. */
	void (*disable)(struct tm_event *event);
	/* Optional: the hits that the source has missed, ever. */
	u64 (*missed)(struct tm_event *event);
};

/* Left out for the daemon's tasks: see tm_in_daemon(). */
#define TM_EVENT_SYSCALL 0x1
/* Its rings are always tm_no_rings. */
#define TM_EVENT_ROUTED 0x2
/* The entry of a call that may return as any other with this flag */
#define TM_EVENT_EXEC 0x100

struct tm_event {
	/* The core's */
	struct tm_ring *__percpu
		*rings; /* a lone bare channel's, or tm_no_rings */
	const struct tm_route *route;
	u16 id;
	int error;
	struct hlist_head sinks;
	struct hlist_node by_name;
	unsigned long index;
	struct tm_type *type;
	struct hlist_head exits; /* the events whose entry this is */
	struct hlist_node by_entry;

	/* The source's. Names and fields are read only while registering. */
	const char *name; /* SYSTEM:NAME */
	const char *trace_name; /* NULL for the part after the colon */
	const char *format; /* as in struct tm_descriptor; or NULL */
	const struct tm_field_spec *fields;
	unsigned int nr_fields;
	enum tm_source source;
	unsigned int flags;
	/*
	 * For a call's exit, its entry, which is registered first. Each hit of
	 * that is followed in its task by a hit of one of its exits, all of
	 * which begin with a long named ret.
	 */
	struct tm_event *entry;
	const struct tm_event_ops *ops;
	struct module *owner; /* pinned while the event is enabled; or NULL */
};

/*
 * Lists the event and attaches it to every session that asks for it, so
 * ops->enable may run before this returns. -EINVAL: a name is too long, or a
 * field is malformed or repeated.
 */
int tm_event_register(struct tm_event *event);

/*
 * Detaches and unlists it, calling ops->disable if need be. Writers may be in
 * flight until the next tm_synchronize(), which can serve many events.
 */
void tm_event_unregister(struct tm_event *event);

/* Waits for all code that runs with preemption disabled, on idle CPUs too. */
void tm_synchronize(void);

/* A source that makes events on request: see TM_CMD_EVENT_DECLARE. */
struct tm_provider {
	enum tm_source source;
	struct module *owner;
	/* Runs with no lock of the core held. To have it already is success. */
	int (*declare)(const char *name, const void *data, size_t size,
		       struct netlink_ext_ack *extack);
};

int tm_provider_register(const struct tm_provider *provider);
void tm_provider_unregister(const struct tm_provider *provider);

/* The write path. Preemption is disabled from first call to last. */

/* The rings of an event whose hits must all take its route */
DECLARE_PER_CPU(struct tm_ring *, tm_no_rings);

/* Finds the event's route. False if nobody wants a hit of the running task. */
static __always_inline bool tm_admit(const struct tm_event *event,
				     const struct tm_route **route)
{
	*route = READ_ONCE(event->route);
	return tm_route_admits(*route, current);
}

/* Gives a payload to all of the event's users. It records or counts it. */
void tm_emit(const struct tm_event *event, const void *payload,
	     unsigned int size);

/* Counts a hit that the source could not deliver. */
void tm_lose(const struct tm_event *event);

/* Scratch memory; or NULL, if the hit is unwanted or has been counted as lost */
void *tm_stage(const struct tm_event *event, unsigned int max_size);

/* tm_emit(), and the end of the scratch memory */
void tm_submit(const struct tm_event *event, void *payload, unsigned int size);

/*
 * Copies a kernel string, cut to size with its NUL, and returns the bytes used.
 * It survives a bad pointer, and a string that changes. It may write all of
 * size, which is at least 1.
 */
unsigned int tm_copy_string(char *to, const char *from, unsigned int size);

static __always_inline bool tm_try_reserve(const struct tm_event *event,
					   size_t size, struct tm_slot *slot)
{
	struct tm_ring *__percpu *rings = READ_ONCE(event->rings);

	return tm_ring_try_reserve(raw_cpu_read(*rings), &event->id, size,
				   slot);
}

static __always_inline void *tm_begin(const struct tm_event *event,
				      unsigned int size, struct tm_slot *slot)
{
	if (likely(tm_try_reserve(event, size, slot))) {
		if (!slot->payload)
			__builtin_unreachable();
		return slot->payload;
	}
	slot->ring = NULL;
	slot->end = size;
	slot->payload = tm_stage(event, size);
	return slot->payload;
}

static __always_inline void tm_end(const struct tm_event *event,
				   const struct tm_slot *slot)
{
	if (likely(slot->ring))
		tm_ring_commit(slot);
	else
		tm_submit(event, slot->payload, slot->end);
}

extern pid_t tm_daemon_tgid;

/*
 * While this is true of current, a TM_EVENT_SYSCALL event must go through tm_emit() or
 * tm_submit(): only they know which sessions want the daemon's calls.
 */
static __always_inline bool tm_in_daemon(const struct task_struct *task)
{
	return task->tgid == tm_daemon_tgid;
}

#endif /* _TRACEMARK_INTERNAL_SOURCE_H */
