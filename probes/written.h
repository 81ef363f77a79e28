/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What written probes share. A payload is a packed struct, whose members
 * describe themselves:
 *
 *	struct softirq { u8 vec; } __packed;
 *	static const struct tm_field_spec softirq_fields[] = {
 *		TM_INT(struct softirq, vec, 0),
 *	};
 *
 *	static __always_inline void fill_softirq(struct softirq *to, unsigned int vec)
 *	...
 *	TM_FIXED_PROBE(softirq, TP_PROTO(unsigned int vec), TP_ARGS(vec));
 *
 *	err = TM_ADD_WRITTEN(&events, irq, softirq_entry, softirq);
 */
#ifndef _TRACEMARK_PROBES_WRITTEN_H
#define _TRACEMARK_PROBES_WRITTEN_H

#include <linux/module.h>
#include <linux/overflow.h>
#include <tracemark/internal/tracepoint.h>

#include "preempt.h"

/* clang-format off */
#define TM_SIGN_OF(value) (is_signed_type(typeof(value)) ? TM_FIELD_SIGNED : 0)

#define TM_INT(payload, member, more_flags)			\
	{ #member, TM_FIELD_INT, sizeof_field(payload, member),	\
	  (more_flags) | TM_SIGN_OF(((payload *)0)->member), 0 }

#define TM_TEXT(payload, member) \
	{ #member, TM_FIELD_ARRAY, 1, TM_FIELD_TEXT, sizeof_field(payload, member) }

#define TM_STRING(name) { #name, TM_FIELD_STRING, 1, 0, 0 }
/* clang-format on */

/*
 * Defines probe_NAME() from struct NAME and fill_NAME(). Its only calls are
 * jumps at its end, so it saves no registers.
 */
#define TM_FIXED_PROBE(name, proto, args)                             \
	static noinline void emit_##name(void *event, proto)          \
	{                                                             \
		const struct tm_route *route;                         \
		struct name payload;                                  \
                                                                      \
		if (!tm_admit(event, &route))                         \
			return;                                       \
		fill_##name(&payload, args);                          \
		tm_route_write(route, &payload, sizeof(payload));     \
	}                                                             \
	static void probe_##name(void *event, proto)                  \
	{                                                             \
		struct tm_slot slot;                                  \
                                                                      \
		tm_probe_begin();                                     \
		if (likely(tm_try_reserve(event, sizeof(struct name), \
					  &slot))) {                  \
			fill_##name(slot.payload, args);              \
			tm_ring_commit(&slot);                        \
		} else {                                              \
			emit_##name(event, args);                     \
		}                                                     \
		tm_probe_end();                                       \
	}                                                             \
	static_assert(__alignof__(struct name) == 1)

#define TM_FITS(tracepoint, kind)                               \
	__builtin_types_compatible_p(                           \
		typeof(check_trace_callback_type_##tracepoint), \
		void(typeof(&probe_##kind)))

/* Only the assembler can remark on a constant without failing -Werror. */
#define TM_REMARK_UNFIT(system, tracepoint)                                         \
	asm(".print \"tracemark: this kernel has changed the prototype of " #system \
	    ":" #tracepoint ", so the bridge serves it\"")

/* Adds an event to a set, if probe_KIND() still fits its tracepoint. */
#define TM_ADD_WRITTEN(set, system, tracepoint, kind)                        \
	({                                                                   \
		static struct tm_tracepoint tp = {                           \
			.event.name = #system ":" #tracepoint,               \
			.event.fields = kind##_fields,                       \
			.event.nr_fields = ARRAY_SIZE(kind##_fields),        \
			.event.source = TM_SOURCE_WRITTEN,                   \
			.event.owner = THIS_MODULE,                          \
			.probe = probe_##kind,                               \
		};                                                           \
                                                                             \
		if (!TM_FITS(tracepoint, kind))                              \
			TM_REMARK_UNFIT(system, tracepoint);                 \
		TM_FITS(tracepoint, kind) ? tm_tracepoint_add(set, &tp) : 0; \
	})

#endif /* _TRACEMARK_PROBES_WRITTEN_H */
