// SPDX-License-Identifier: GPL-2.0-only
/*
 * Gives the scheduler's and the interrupts' events the fields of their written
 * probes, for a kernel on which those do not build. Readers and users' filters
 * rely on these fields, and the kernel's own have other names and units.
 */
#include <linux/pid_namespace.h>
#include <linux/sched/prio.h>
#include <linux/slab.h>
#include <tracemark/internal/compat.h>

#include "../memstall.h"
#include "bridge.h"

#define MAX_FIELDS 8
#define MAX_STRING PATH_MAX

/* How a field of ours follows from one of the kernel's */
enum conversion {
	COMM,
	STRING,
	TID,
	PROCESS, /* of that thread */
	OWN_TID, /* in its pid namespace */
	IOWAIT, /* of that thread, as is the next */
	MEMSTALL,
	IRQ_LEVEL, /* of the probe itself, whatever the field */
	PRIO,
	STATE,
	LETTER,
	INT,
	U16,
	U8,
};

static const struct tm_field_spec types[] = {
	[COMM] = { NULL, TM_FIELD_ARRAY, 1, TM_FIELD_TEXT, TASK_COMM_LEN },
	[STRING] = { NULL, TM_FIELD_STRING, 1 },
	[TID] = { NULL, TM_FIELD_INT, 4, TM_FIELD_SIGNED | TM_FIELD_TASK },
	[PROCESS] = { NULL, TM_FIELD_INT, 4, TM_FIELD_SIGNED },
	[OWN_TID] = { NULL, TM_FIELD_INT, 4, TM_FIELD_SIGNED },
	[IOWAIT] = { NULL, TM_FIELD_INT, 1 },
	[MEMSTALL] = { NULL, TM_FIELD_INT, 1 },
	[IRQ_LEVEL] = { NULL, TM_FIELD_INT, 1 },
	[PRIO] = { NULL, TM_FIELD_INT, 1, TM_FIELD_SIGNED },
	[STATE] = { NULL, TM_FIELD_INT, 1 },
	[LETTER] = { NULL, TM_FIELD_ARRAY, 1, TM_FIELD_TEXT, 1 },
	[INT] = { NULL, TM_FIELD_INT, 4, TM_FIELD_SIGNED },
	[U16] = { NULL, TM_FIELD_INT, 2 },
	[U8] = { NULL, TM_FIELD_INT, 1 },
};

struct core_field {
	enum conversion conversion;
	const char *name;
	const char *kernel_name; /* if it is another */
};

/* clang-format off */
#define TASK { COMM, "comm" }, { TID, "tid", "pid" }, { PRIO, "prio" }

static const struct core_event {
	const char *name;
	struct core_field fields[MAX_FIELDS];
} core_events[] = {
	{ "sched:sched_switch", {
		{ COMM, "prev_comm" }, { TID, "prev_tid", "prev_pid" },
		{ PRIO, "prev_prio" }, { STATE, "prev_state" },
		{ COMM, "next_comm" }, { TID, "next_tid", "next_pid" },
		{ PRIO, "next_prio" }, { LETTER, "prev_task_state", "prev_state" } } },
	{ "sched:sched_waking", {
		TASK, { U16, "target_cpu" }, { IRQ_LEVEL, "in_irq", "pid" },
		{ IOWAIT, "in_iowait", "pid" }, { MEMSTALL, "in_memstall", "pid" } } },
	{ "sched:sched_wakeup", { TASK, { U16, "target_cpu" } } },
	{ "sched:sched_wakeup_new", { TASK, { U16, "target_cpu" } } },
	{ "sched:sched_migrate_task", { TASK, { U16, "orig_cpu" }, { U16, "dest_cpu" } } },
	{ "sched:sched_pi_setprio", {
		{ COMM, "comm" }, { TID, "tid", "pid" },
		{ PRIO, "oldprio" }, { PRIO, "newprio" } } },
	{ "sched:sched_process_fork", {
		{ COMM, "parent_comm" }, { TID, "parent_tid", "parent_pid" },
		{ PROCESS, "parent_pid" },
		{ COMM, "child_comm" }, { TID, "child_tid", "child_pid" },
		{ PROCESS, "child_pid" }, { OWN_TID, "child_vtid", "child_pid" } } },
	{ "sched:sched_process_exec", {
		{ TID, "tid", "pid" }, { TID, "old_tid", "old_pid" },
		{ STRING, "filename" } } },
	{ "sched:sched_process_exit", { TASK } },
	{ "sched:sched_process_free", { TASK } },
	{ "irq:irq_handler_entry", { { INT, "irq" }, { STRING, "name" } } },
	{ "irq:irq_handler_exit", { { INT, "irq" }, { U8, "ret" } } },
	{ "irq:softirq_entry", { { U8, "vec" } } },
	{ "irq:softirq_exit", { { U8, "vec" } } },
	{ "irq:softirq_raise", { { U8, "vec" } } },
};
/* clang-format on */

/* Where the kernel's record has each of our fields */
struct bridge_core {
	unsigned int count;
	struct place {
		enum conversion conversion;
		u16 offset;
		bool elsewhere; /* the field holds the offset of its text */
	} places[MAX_FIELDS];
};

/* The record has a bit for each of these states; the last is "preempted". */
static const char letters[] = "RSDTtXZPI+";
static const u8 states[] = { 0, 1, 2, 1, 1, 64, 64, 1, 1, 0 };

/* The tasks of a fork or a wake-up are alive while its event fires. */
static int look_up(enum conversion conversion, pid_t tid)
{
	struct task_struct *task;
	int value = 0;

	rcu_read_lock();
	task = pid_task(find_pid_ns(tid, &init_pid_ns), PIDTYPE_PID);
	if (task && conversion == PROCESS)
		value = task->tgid;
	else if (task && conversion == IOWAIT)
		value = task->in_iowait;
	else if (task)
		value = tm_in_memstall(task);
	rcu_read_unlock();
	return value;
}

static pid_t own_tid(pid_t tid)
{
	struct pid *pid;
	pid_t own;

	rcu_read_lock();
	pid = find_pid_ns(tid, &init_pid_ns);
	own = pid ? pid->numbers[pid->level].nr : 0;
	rcu_read_unlock();
	return own;
}

static int convert(enum conversion conversion, int value)
{
	unsigned int state =
		min_t(unsigned int, fls(value), sizeof(states) - 1);

	switch (conversion) {
	case PROCESS:
	case IOWAIT:
	case MEMSTALL:
		return look_up(conversion, value);
	case OWN_TID:
		return own_tid(value);
	case IRQ_LEVEL:
		return interrupt_context_level();
	case PRIO:
		return value - MAX_RT_PRIO;
	case STATE:
		return states[state];
	case LETTER:
		return letters[state];
	default:
		return value;
	}
}

char *bridge_core_copy(const struct bridge_core *core, char *to,
		       const char *record)
{
	const struct place *place;

	for (place = core->places; place < core->places + core->count;
	     place++) {
		const char *from = record + place->offset;
		int value = *(const int *)from;

		if (place->elsewhere)
			from = record + (u16)value;
		if (place->conversion == STRING) {
			to += tm_copy_string(to, from, MAX_STRING);
		} else if (place->conversion == COMM) {
			strscpy_pad(to, from, TASK_COMM_LEN);
			to += TASK_COMM_LEN;
		} else {
			value = convert(place->conversion, value);
			memcpy(to, &value, types[place->conversion].size);
			to += types[place->conversion].size;
		}
	}
	return to;
}

static bool locate(struct place *place, const struct core_field *wanted,
		   const struct trace_event_fields *field)
{
	bool text = wanted->conversion == COMM || wanted->conversion == STRING;
	unsigned int offset = sizeof(struct trace_entry);

	for (; field->type; offset += field++->size) {
		offset = ALIGN(offset, field->align);
		if (strcmp(field->name, wanted->kernel_name ?: wanted->name))
			continue;
		place->conversion = wanted->conversion;
		place->offset = offset;
		place->elsewhere = !strcmp(field->type, "__data_loc char[]");
		if (text)
			return place->elsewhere ||
			       str_has_prefix(field->type, "char[");
		return !strchr(field->type, '[') && field->size >= sizeof(int);
	}
	return false;
}

static int register_as(const struct core_event *written,
		       struct bridge_layout *layout, struct tm_event *event,
		       const struct trace_event_call *call)
{
	struct tm_field_spec specs[MAX_FIELDS];
	struct bridge_core core = {};
	unsigned int i;

	for (i = 0; i < MAX_FIELDS && written->fields[i].name; i++) {
		if (!locate(&core.places[i], &written->fields[i],
			    call->class->fields_array))
			return -ENOENT;
		specs[i] = types[written->fields[i].conversion];
		specs[i].name = written->fields[i].name;
	}
	core.count = i;

	layout->core = kmemdup(&core, sizeof(core), GFP_KERNEL);
	if (!layout->core)
		return -ENOMEM;
	layout->room = MAX_FIELDS * TASK_COMM_LEN + MAX_STRING;
	event->fields = specs;
	event->nr_fields = core.count;
	return tm_event_register(event);
}

int bridge_core_register(struct bridge_layout *layout, struct tm_event *event,
			 const struct trace_event_call *call)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(core_events); i++)
		if (!strcmp(event->name, core_events[i].name))
			return register_as(&core_events[i], layout, event,
					   call);
	return -ENOENT;
}
