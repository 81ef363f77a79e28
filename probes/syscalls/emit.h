/* SPDX-License-Identifier: GPL-2.0-only */
/* Recording a short payload that a call has built on its stack. */
#ifndef _TRACEMARK_PROBES_SYSCALLS_EMIT_H
#define _TRACEMARK_PROBES_SYSCALLS_EMIT_H

#include <tracemark/internal/copy.h>
#include <tracemark/internal/source.h>

/* tm_emit(), with no call while a plain channel is the event's only user */
static __always_inline void tm_syscall_emit(const struct tm_event *event,
					    const void *payload, size_t size)
{
	struct tm_ring *__percpu *rings = READ_ONCE(event->rings);
	struct tm_slot slot;

	if (rings == &tm_no_rings || unlikely(tm_in_daemon(current)) ||
	    unlikely(!tm_ring_try_reserve(raw_cpu_read(*rings), &event->id,
					  size, &slot)))
		return tm_emit(event, payload, size);
	tm_copy(slot.payload, payload, size);
	tm_ring_commit(&slot);
}

#endif /* _TRACEMARK_PROBES_SYSCALLS_EMIT_H */
