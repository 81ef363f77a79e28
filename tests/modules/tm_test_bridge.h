/* SPDX-License-Identifier: GPL-2.0-only */
/* Trace events of an out-of-tree module, with a field of every kind. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM tm_test_bridge

#if !defined(TM_TEST_BRIDGE_H) || defined(TRACE_HEADER_MULTI_READ)
#define TM_TEST_BRIDGE_H

#include <linux/sched.h>
#include <linux/tracepoint.h>

/* A kernel with no relative arrays gets a plain one. */
#ifndef TM_HAS_FILTER_RDYN_STRING
#define __rel_dynamic_array __dynamic_array
#define __get_rel_dynamic_array __get_dynamic_array
#endif

/* clang-format off */
TRACE_EVENT(tm_numbered,
	TP_PROTO(int number),
	TP_ARGS(number),
	TP_STRUCT__entry(__field(int, number)),
	TP_fast_assign(__entry->number = number;),
	TP_printk("%d", __entry->number)
);

/* Like many of the kernel's: a task, a device and some numbers */
TRACE_EVENT(tm_named,
	TP_PROTO(int number, const char *name),
	TP_ARGS(number, name),
	TP_STRUCT__entry(
		__field(int, number)
		__field(const void *, address)
		__array(char, comm, TASK_COMM_LEN)
		__dynamic_array(char, name, strlen(name) + 1)
	),
	TP_fast_assign(
		__entry->number = number;
		__entry->address = name;
		memcpy(__entry->comm, current->comm, TASK_COMM_LEN);
		strscpy(__get_str(name), name, __get_dynamic_array_len(name));
	),
	TP_printk("%s %s", __entry->comm, __get_str(name))
);

/* Leaves its filling in perf's buffer, for the next event to find. */
TRACE_EVENT(tm_dirt,
	TP_PROTO(u8 filling),
	TP_ARGS(filling),
	TP_STRUCT__entry(__array(u8, bytes, 512)),
	TP_fast_assign(memset(__entry->bytes, filling, 512);),
	TP_printk("%u", __entry->bytes[0])
);

TRACE_EVENT(tm_kinds,
	TP_PROTO(const char *text, const u32 *words, unsigned int count),
	TP_ARGS(text, words, count),
	TP_STRUCT__entry(
		__field(s8, tiny)
		__field(u64, large)
		__field(s16, small)
		__field(void *, pointer)
		__array(char, label, 20)
		__array(s16, pair, 2)
		__array(char, address, 6)
		__dynamic_array(char, roomy, 64)
		__dynamic_array(u32, words, count)
		__rel_dynamic_array(char, relative, 32)
		__field(bool, last)
	),
	TP_fast_assign(
		__entry->tiny = -5;
		__entry->large = 0xfedcba9876543210ULL;
		__entry->small = -300;
		__entry->pointer = (void *)0x1234;
		snprintf(__entry->label, 20, "%s", text);
		__entry->pair[0] = -1;
		__entry->pair[1] = 2;
		memcpy(__entry->address, "\x02\x00\x00\x0a\x00\x01", 6);
		snprintf(__get_dynamic_array(roomy), 64, "%s", text);
		memcpy(__get_dynamic_array(words), words, count * sizeof(u32));
		snprintf(__get_rel_dynamic_array(relative), 32, "%s", text);
		__entry->last = true;
	),
	TP_printk("%s %pM", __entry->label, __entry->address)
);

TRACE_EVENT(tm_pointed,
	TP_PROTO(const char *text),
	TP_ARGS(text),
	TP_STRUCT__entry(__field(const char *, text) __field(int, after)),
	TP_fast_assign(__entry->text = text; __entry->after = 7;),
	TP_printk("%s", __entry->text)
);
/* clang-format on */

#endif /* TM_TEST_BRIDGE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#include <trace/define_trace.h>
