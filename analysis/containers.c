// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Containers: the path of each cgroup, the id that a task has in its own pid
 * namespace, and the tasks that enter and leave the cgroups that are followed.
 */
#include <string.h>

#include "state.h"

#define USUAL_PRIO 20

static bool is_named(const struct tmr_event *event, const char *name)
{
	return !strcmp(event->type->name, name);
}

static bool learn_path(struct host *host, const struct tmr_event *event)
{
	const struct tmr_field *id, *path;
	uint64_t number;

	if (!is_named(event, "tracemark:cgroup") &&
	    !is_named(event, "lttng_statedump_cgroup"))
		return false;
	id = tmr_fields_find(&event->type->payload, "id");
	path = tmr_fields_find(&event->type->payload, "path");
	if (!id || !path || path->kind != TMR_VALUE_STRING)
		return false;
	number = tmr_event_value(event, id).number;
	if (!host->cgroups)
		host->cgroups = g_hash_table_new_full(
			g_int64_hash, g_int64_equal, g_free, NULL);
	g_hash_table_insert(
		host->cgroups, g_memdup2(&number, sizeof(number)),
		(void *)g_intern_string(tmr_event_value(event, path).text));
	return true;
}

/* What has run on the CPU since its last switch is no longer known. */
static void doubt_cpu(struct cpu *cpu, int64_t now_ns)
{
	tma_cpu_lose_track(cpu, now_ns);
	cpu->switch_ns = MAX(cpu->switch_ns, now_ns);
}

/* It may be running anywhere, behind a switch between two strangers. */
static void join(struct host *host, struct task *task, int64_t now_ns)
{
	for (unsigned int i = 0; i < host->cpus->len; i++) {
		struct cpu *cpu = host->cpus->pdata[i];

		if (cpu && !(cpu->current && cpu->current->public.traced))
			doubt_cpu(cpu, now_ns);
	}
	/* Its time as a stranger is in no span. */
	tma_phase_break(task, now_ns);
	task->span.begin_ns = task->span.begin_ns ? now_ns : 0;
	task->public.traced = true;
}

/* Most tasks move themselves, and so are on the CPU that tells of it. */
static void place_mover(struct cpu *cpu, struct task *task,
			const struct tmr_event *event)
{
	const struct tmr_field *mover =
		tmr_fields_find(&event->type->payload, "by_tid");

	/* Only switches would tell how long it stays there. */
	if (!cpu->ring || event->time_ns < cpu->blind_ns[ASPECT_SWITCHES] ||
	    !mover ||
	    (int)tmr_event_value(event, mover).number != task->public.tid)
		return;
	tma_phase_run(task, cpu, event->time_ns,
		      cpu->next.valid && cpu->next.tid == task->public.tid ?
			      cpu->next.prio :
			      USUAL_PRIO,
		      false);
	/* The next event has the model look ahead, and check this. */
	cpu->next.valid = false;
	cpu->unforeseen = 1;
}

static void leave(struct task *task, int64_t now_ns)
{
	tma_call_finish(task, now_ns);
	if (task->cpu) {
		task->cpu->next.valid = false;
		doubt_cpu(task->cpu, now_ns);
	}
	tma_phase_break(task, now_ns);
	task->public.traced = false;
}

/* For a TMR_EVENT_OTHER_STATE. Returns the task that it is about, or NULL. */
struct tma_task *tma_containers_note(struct host *host, struct cpu *cpu,
				     const struct tmr_event *raw)
{
	struct task *task;

	if (learn_path(host, raw) || !raw->type->payload.known[TMR_KEY_VTID] ||
	    !tmr_event_int(raw, TMR_KEY_TID))
		return NULL;
	task = tma_task_get(host, cpu, tmr_event_int(raw, TMR_KEY_TID));
	/* Only the kernel's events have the pid. A dump may be the newer. */
	if (raw->type->payload.known[TMR_KEY_PID])
		tma_task_set_pid(task, tmr_event_int(raw, TMR_KEY_PID));
	else if (task->public.vtid)
		return &task->public;
	task->public.vtid = (int)tmr_event_int(raw, TMR_KEY_VTID);
	tma_task_set_comm(task, tmr_event_text(raw, TMR_KEY_COMM));
	if (is_named(raw, "tracemark:joined")) {
		join(host, task, raw->time_ns);
		place_mover(cpu, task, raw);
	} else if (event_is_leave(raw)) {
		leave(task, raw->time_ns);
	}
	return &task->public;
}

/* For an event that has the context cgroup */
void tma_containers_track(struct host *host, struct tma_event *event)
{
	const struct tmr_event *raw = event->raw;
	uint64_t id =
		tmr_event_context(raw, raw->type->context.known[TMR_KEY_CGROUP])
			.number;

	if (host->cgroups)
		event->cgroup = g_hash_table_lookup(host->cgroups, &id);
	/* A note has the contexts of the daemon, which wrote it. */
	if (event->task && !raw->type->note)
		event->task->cgroup = event->cgroup;
}
