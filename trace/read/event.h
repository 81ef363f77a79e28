/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * An event that was read from a trace: its type and its values.
 */
#ifndef TMR_EVENT_H
#define TMR_EVENT_H

#include <stdbool.h>
#include <stdint.h>

struct tmr_extras;
struct tmr_host;

/* The events that mean something to a reader; all others are ..._OTHER. */
enum tmr_event_kind {
	TMR_EVENT_OTHER,
	TMR_EVENT_LOST, /* not recorded: stands for what is missing */
	TMR_EVENT_GAP, /* the same where nothing counts as lost; never shown */
	TMR_EVENT_CRASH, /* not recorded: an oops or a panic */
	TMR_EVENT_MISSED, /* hits of probes, lost at no known time or place */
	TMR_EVENT_MARKER,
	TMR_EVENT_SWITCH,
	TMR_EVENT_WAKING,
	TMR_EVENT_WAKEUP,
	TMR_EVENT_WAKEUP_NEW,
	TMR_EVENT_FORK,
	TMR_EVENT_EXEC,
	TMR_EVENT_EXIT,
	TMR_EVENT_RENAME,
	TMR_EVENT_RUNNING, /* names the stranger who causes the next event */
	TMR_EVENT_IRQ_ENTRY,
	TMR_EVENT_IRQ_EXIT,
	TMR_EVENT_SOFTIRQ_ENTRY,
	TMR_EVENT_SOFTIRQ_EXIT,
	TMR_EVENT_SYSCALL_ENTRY,
	TMR_EVENT_SYSCALL_EXIT,
	TMR_EVENT_FUNCTION_ENTRY,
	TMR_EVENT_FUNCTION_EXIT,
	TMR_EVENT_SAMPLE, /* of a CPU's stack */
	TMR_EVENT_BLOCK, /* the stack of a task that is about to leave its CPU */
	TMR_EVENT_DUMP_START,
	TMR_EVENT_TASK_STATE,
	TMR_EVENT_OTHER_STATE,
	TMR_EVENT_FD, /* tracemark:fd_*: a process's descriptors change */
	TMR_EVENT_FD_STATE, /* tracemark:fd_dump*: what they are */
};

#define TMR_KIND_BIT(kind) (1U << (kind))
#define TMR_WAKE_KINDS                                                     \
	(TMR_KIND_BIT(TMR_EVENT_WAKING) | TMR_KIND_BIT(TMR_EVENT_WAKEUP) | \
	 TMR_KIND_BIT(TMR_EVENT_WAKEUP_NEW))

/* The system calls that change who their task is, or return under another name */
enum tmr_call_role {
	TMR_CALL_PLAIN,
	TMR_CALL_FORK,
	TMR_CALL_EXEC,
	TMR_CALL_PRCTL,
	TMR_CALL_UNKNOWN,
};

/* Fields that are found by name once for each type, not for each event. */
enum tmr_key {
	TMR_KEY_TID,
	TMR_KEY_PID,
	TMR_KEY_COMM,
	TMR_KEY_NAME,
	TMR_KEY_PRIO,
	TMR_KEY_TARGET_CPU,
	TMR_KEY_PREV_TID,
	TMR_KEY_PREV_COMM,
	TMR_KEY_PREV_PRIO,
	TMR_KEY_PREV_STATE,
	TMR_KEY_PREV_TASK_STATE,
	TMR_KEY_NEXT_TID,
	TMR_KEY_NEXT_COMM,
	TMR_KEY_NEXT_PRIO,
	TMR_KEY_TOTAL,
	TMR_KEY_PPID,
	TMR_KEY_OLD_TID,
	TMR_KEY_NEWCOMM,
	TMR_KEY_OPTION,
	TMR_KEY_PARENT_TID,
	TMR_KEY_PARENT_COMM,
	TMR_KEY_PARENT_PID,
	TMR_KEY_CHILD_TID,
	TMR_KEY_CHILD_PID,
	TMR_KEY_CHILD_COMM,
	TMR_KEY_FILENAME,
	TMR_KEY_IRQ,
	TMR_KEY_VEC,
	TMR_KEY_RET,
	TMR_KEY_IP,
	TMR_KEY_STACK,
	TMR_KEY_USTACK,
	TMR_KEY_PERIOD,
	TMR_KEY_CGROUP,
	TMR_KEY_PATH,
	TMR_KEY_VTID,
	TMR_KEY_CHILD_VTID,
	TMR_KEY_WINDOW,
	TMR_NR_KEYS,
};

/* Values of sched_switch's prev_state. */
#define TMR_STATE_RUNNABLE 0
#define TMR_STATE_UNINTERRUPTIBLE 2
#define TMR_STATE_DEAD 64

enum tmr_value_kind {
	TMR_VALUE_UNSIGNED,
	TMR_VALUE_SIGNED,
	TMR_VALUE_STRING,
	TMR_VALUE_ARRAY, /* of unsigned or signed integers, or of strings */
};

struct tmr_field {
	const char *name;
	unsigned int member; /* its place in the CTF structure */
	enum tmr_value_kind kind;
	enum tmr_value_kind element; /* of an array; otherwise equal to kind */
	unsigned int bits; /* of an integer, or of an array's integers */
	unsigned int base; /* 8, 10 or 16 */
};

/* A payload or a context, less the lengths of its sequences. */
struct tmr_fields {
	struct tmr_field *at;
	unsigned int count;
	const struct tmr_field *known[TMR_NR_KEYS]; /* NULL where absent */
};

/* Types last as long as their reader, and equal types are the same object. */
struct tmr_event_type {
	const char *name; /* as in the trace: sched_switch, mydrv:rx_done */
	const char *full_name; /* as in `tracectl list`: sched:sched_switch */
	const char *format; /* as in struct tm_descriptor; or NULL */
	/* "openat" at both ends of that call, native or 32-bit; else NULL */
	const char *syscall;
	const char *function; /* that is entered or left; else NULL */
	/* "P:X" for markers P:X_begin and P:X_end; else NULL */
	const char *span;
	enum tmr_event_kind kind;
	enum tmr_call_role role; /* of that system call */
	bool recorded; /* false for what the reader adds */
	bool ends_span;
	bool in_program; /* a uprobe, a uretprobe or a usdt event */
	bool note; /* a marker that tracectl mark wrote */
	unsigned int index; /* counts from 0: a key for the caller's arrays */
	struct tmr_fields payload;
	struct tmr_fields context;
};

/*
 * A loss or a gap comes where it begins: from its event's time up to until_ns,
 * some of its ring's events may be missing. until_ns is INT64_MAX if a later
 * gap will tell, and 0 in a gap that merely opens a file. A crash lasts until the
 * session froze. Missed hits have only their number.
 */
struct tmr_loss {
	int64_t until_ns;
	uint64_t events;
	uint64_t packets; /* whole packets, of an unknown number of events */
};

/* One channel and CPU of one session. It lasts as long as its reader. */
struct tmr_ring {
	const char *name; /* of its files */
	unsigned int index; /* counts from 0 */
	unsigned int kinds; /* TMR_KIND_BIT() of what its metadata describes */
};

struct tmr_event {
	const struct tmr_event_type *type;
	int64_t time_ns; /* since the epoch */
	unsigned int cpu;
	const struct tmr_ring *ring;
	struct tmr_host *host;
	struct tmr_extras *extras; /* see extras.h */
	struct tmr_loss loss;
	const char *message; /* the kernel's lines on a crash */

	const uint64_t *payload, *context; /* see block.h */
};

struct tmr_value {
	enum tmr_value_kind kind;
	uint64_t number; /* sign-extended; for an array, its length */
	const char *text; /* any bytes but NUL: escape before showing */
	const uint64_t *array;
};

/* Values last as long as their event. @field is one of the event's type. */
struct tmr_value tmr_event_value(const struct tmr_event *event,
				 const struct tmr_field *field);
struct tmr_value tmr_event_context(const struct tmr_event *event,
				   const struct tmr_field *field);
struct tmr_value tmr_value_element(const struct tmr_value *array,
				   const struct tmr_field *field,
				   uint64_t index);

/* A payload field, or 0 and "" where there is none of that name and kind. */
int64_t tmr_event_int(const struct tmr_event *event, enum tmr_key key);
const char *tmr_event_text(const struct tmr_event *event, enum tmr_key key);

const struct tmr_field *tmr_fields_find(const struct tmr_fields *fields,
					const char *name);

static inline bool tmr_type_is_state(const struct tmr_event_type *type)
{
	return type->kind == TMR_EVENT_DUMP_START ||
	       type->kind == TMR_EVENT_TASK_STATE ||
	       type->kind == TMR_EVENT_OTHER_STATE ||
	       type->kind == TMR_EVENT_FD || type->kind == TMR_EVENT_FD_STATE;
}

static inline bool tmr_type_is_stack(const struct tmr_event_type *type)
{
	return type->kind == TMR_EVENT_SAMPLE || type->kind == TMR_EVENT_BLOCK;
}

static inline bool tmr_event_is_state(const struct tmr_event *event)
{
	return tmr_type_is_state(event->type);
}

/* What a reader is told whichever events and tasks they ask for */
static inline bool tmr_event_is_alarm(const struct tmr_event *event)
{
	return event->type->kind == TMR_EVENT_LOST ||
	       event->type->kind == TMR_EVENT_MISSED ||
	       event->type->kind == TMR_EVENT_CRASH;
}

/* A state dump can come long before the first of these, or after the last. */
static inline bool tmr_event_is_activity(const struct tmr_event *event)
{
	return event->type->recorded && !tmr_event_is_state(event) &&
	       !tmr_event_is_alarm(event);
}

static inline bool tmr_event_is_function(const struct tmr_event *event)
{
	return event->type->kind == TMR_EVENT_FUNCTION_ENTRY ||
	       event->type->kind == TMR_EVENT_FUNCTION_EXIT;
}

/* Each chunk has its own clock anchor, so time can step back between two. */
static inline int64_t tmr_elapsed(int64_t from_ns, int64_t to_ns)
{
	return to_ns > from_ns ? to_ns - from_ns : 0;
}

/* "ENOENT" for -2; NULL if @ret is not an error. */
const char *tmr_errno_name(int64_t ret);

/* "NET_RX" for 3; NULL for a vector that Linux does not have. */
const char *tmr_softirq_name(uint64_t vec);

#endif
