/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Makes a probe module out of one of the kernel's trace event headers:
 *
 *	#include <linux/hrtimer.h>	(whatever its assignments need)
 *	#define TM_HEADER "trace/events/timer.h"
 *	#include "generate.h"
 *
 * The header is read three times: as it is; with each event class defined as a
 * probe, in which the kernel's own TP_fast_assign() fills our record; and inside
 * the module's init function, with each event defined as its registration.
 *
 * A class whose assignment needs something private fails to compile. The build
 * then defines TM_BRIDGED_class, which leaves its events to the bridge.
 */
#include <linux/module.h>
#include <tracemark/internal/tracepoint.h>

#undef TRACE_SYSTEM
#include TM_HEADER

/* A header may name its system only for the file that creates its tracepoints. */
#ifndef TRACE_SYSTEM
#ifndef TM_SYSTEM
#error "the header names no TRACE_SYSTEM; define TM_SYSTEM"
#endif
#define TRACE_SYSTEM TM_SYSTEM
#endif

#include "../preempt.h"
#include "fields.h"

#define TRACE_HEADER_MULTI_READ

/* Every way to define an event comes down to these two. */
#undef DECLARE_EVENT_CLASS
#define DECLARE_EVENT_CLASS(class, proto, args, fields, assign, ...) \
	TM_CLASS(class, PARAMS(proto), PARAMS(args), PARAMS(fields), \
		 PARAMS(assign))
#undef DEFINE_EVENT
#define DEFINE_EVENT(class, name, ...) TM_EVENT(class, name)

#undef TRACE_EVENT
#define TRACE_EVENT(name, proto, args, fields, assign, ...)         \
	TM_CLASS(name, PARAMS(proto), PARAMS(args), PARAMS(fields), \
		 PARAMS(assign))                                    \
	TM_EVENT(name, name)
#undef TRACE_EVENT_CONDITION
#define TRACE_EVENT_CONDITION(name, proto, args, condition, fields, assign, \
			      ...)                                          \
	TM_CLASS(name, PARAMS(proto), PARAMS(args), PARAMS(fields),         \
		 PARAMS(assign))                                            \
	TM_EVENT(name, name)

#undef TRACE_EVENT_FN
#define TRACE_EVENT_FN TRACE_EVENT
#undef TRACE_EVENT_FN_COND
#define TRACE_EVENT_FN_COND TRACE_EVENT_CONDITION
#undef TRACE_EVENT_SYSCALL
#define TRACE_EVENT_SYSCALL TRACE_EVENT
#undef DEFINE_EVENT_FN
#define DEFINE_EVENT_FN DEFINE_EVENT
#undef DEFINE_EVENT_PRINT
#define DEFINE_EVENT_PRINT DEFINE_EVENT
#undef DEFINE_EVENT_CONDITION
#define DEFINE_EVENT_CONDITION DEFINE_EVENT

/* These have no event. */
#undef DECLARE_TRACE
#define DECLARE_TRACE(...)
#undef DECLARE_TRACE_CONDITION
#define DECLARE_TRACE_CONDITION(...)
#undef DECLARE_EVENT_NOP
#define DECLARE_EVENT_NOP(...)

#define TP_STRUCT__entry(fields...) fields
#define TP_fast_assign(statements...) statements
#define __entry entry

#define TM_UNLESS_BRIDGED(class, ...) \
	__PASTE(TM_UNLESS_, __is_defined(TM_BRIDGED_##class))(__VA_ARGS__)
#define TM_UNLESS_0(...) __VA_ARGS__
#define TM_UNLESS_1(...)

#define TM_CLASS(class, proto, args, fields, assign)                          \
	TM_UNLESS_BRIDGED(class, TM_PROBE(class, PARAMS(proto), PARAMS(args), \
					  PARAMS(fields), PARAMS(assign)))

/*
 * The record is written twice over, straight into the ring and into scratch
 * memory, so that the first saves no registers for the second's calls. The
 * assignment may leave fields out, so the record is cleared first.
 */
#define TM_PROBE(class, proto, args, fields, assign)                        \
	struct __packed tm_fixed_##class                                    \
	{                                                                   \
		TM_EACH(TM_MEMBER, fields)                                  \
	};                                                                  \
	static struct tm_field_spec tm_fields_##class[] __initdata          \
		__maybe_unused = { TM_EACH(TM_FIXED_SPEC, fields)           \
					   TM_EACH(TM_TAIL_SPEC, fields) }; \
	static __always_inline bool tm_write_##class(                       \
		void *tm_event, const bool tm_direct, proto)                \
	{                                                                   \
		struct tm_fixed_##class *entry;                             \
		u64 tm_size = sizeof(*entry);                               \
		struct tm_slot tm_slot;                                     \
		void *tm_tail __maybe_unused;                               \
		TM_EACH(TM_MEASURE, fields)                                 \
                                                                            \
		if (unlikely(!tm_take_room(tm_event, tm_direct, tm_size,    \
					   &tm_slot)))                      \
			return false;                                       \
		entry = tm_slot.payload;                                    \
		tm_clear(entry, sizeof(*entry));                            \
		tm_tail = entry + 1;                                        \
		TM_EACH(TM_PLACE, fields)                                   \
		{                                                           \
			assign;                                             \
		}                                                           \
		if (tm_direct)                                              \
			tm_ring_commit(&tm_slot);                           \
		else                                                        \
			tm_submit(tm_event, entry, tm_size);                \
		return true;                                                \
	}                                                                   \
	static noinline void tm_emit_##class(void *tm_event, proto)         \
	{                                                                   \
		tm_write_##class(tm_event, false, args);                    \
	}                                                                   \
	static __maybe_unused void tm_probe_##class(void *tm_event, proto)  \
	{                                                                   \
		tm_probe_begin();                                           \
		if (unlikely(!tm_write_##class(tm_event, true, args)))      \
			tm_emit_##class(tm_event, args);                    \
		tm_probe_end();                                             \
	}

/* If there is no room in scratch memory either, the hit is counted as lost. */
static __always_inline bool tm_take_room(const struct tm_event *event,
					 bool direct, u64 size,
					 struct tm_slot *slot)
{
	if (direct)
		return size <= TM_MAX_PAYLOAD &&
		       tm_try_reserve(event, size, slot);
	slot->payload = tm_stage(event, min_t(u64, size, UINT_MAX));
	return slot->payload;
}

#define TM_EVENT(class, tracepoint)

/* The kernel's code is not held to our warnings. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wextra"
#pragma GCC diagnostic ignored "-Wsign-compare"
#pragma GCC diagnostic ignored "-Wtype-limits"
#pragma GCC diagnostic ignored "-Waddress"
#include TM_HEADER
#pragma GCC diagnostic pop

static LIST_HEAD(tm_events);

#undef TM_CLASS
#define TM_CLASS(...)

#undef TM_EVENT
#define TM_EVENT(class, tracepoint) \
	TM_UNLESS_BRIDGED(class, TM_ADD(class, tracepoint))
#define TM_ADD(class, tracepoint)                                          \
	{                                                                  \
		static struct tm_tracepoint tp = {                         \
			.event.name =                                      \
				__stringify(TRACE_SYSTEM) ":" #tracepoint, \
			.event.nr_fields = ARRAY_SIZE(tm_fields_##class),  \
			.event.source = TM_SOURCE_GENERATED,               \
			.event.owner = THIS_MODULE,                        \
			.probe = tm_probe_##class,                         \
		};                                                         \
                                                                           \
		check_trace_callback_type_##tracepoint(tm_probe_##class);  \
		err = err ?: tm_add_generated(&tp, tm_fields_##class);     \
	}

static int __init __maybe_unused tm_add_generated(struct tm_tracepoint *tp,
						  struct tm_field_spec *fields)
{
	tm_mark_code_addresses(fields, tp->event.nr_fields);
	tp->event.fields = fields;
	return tm_tracepoint_add(&tm_events, tp);
}

static int __init tm_generated_init(void)
{
	int err = 0;

#include TM_HEADER

	if (err)
		tm_tracepoint_remove_all(&tm_events);
	return err;
}
module_init(tm_generated_init);

static void __exit tm_generated_exit(void)
{
	tm_tracepoint_remove_all(&tm_events);
}
module_exit(tm_generated_exit);

MODULE_DESCRIPTION("Tracemark probes for " __stringify(TRACE_SYSTEM) " events");
MODULE_LICENSE("GPL");
