// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The events and system calls that bear on a wait, by name.
 */
#include <linux/futex.h>
#include <string.h>

#include "pointees.h"
#include "why/meaning.h"

/* Newer than the headers of some systems */
#define LOCK_PI2 13
/* In a mutex of glibc: locked, with others waiting */
#define CONTENDED 2

static const struct {
	const char *pattern;
	enum clue clue;
	const char *fields[MAX_CLUE_FIELDS];
} clues[] = {
	{ "sched_waking",
	  CLUE_WAKING,
	  { "in_irq", "in_iowait", "in_memstall" } },
	{ "sched_migrate_task", CLUE_MIGRATION, { "orig_cpu", "dest_cpu" } },
	{ "softirq_raise", CLUE_RAISE, { "vec" } },
	{ "block_rq_complete",
	  CLUE_REQUEST_DONE,
	  { "dev", "nr_sector", "rwbs" } },
	{ "lttng_statedump_block_device",
	  CLUE_DISK_NAME,
	  { "dev", "diskname" } },
	{ "hrtimer_expire_entry", CLUE_TIMER_BEGIN, { NULL } },
	{ "hrtimer_expire_exit", CLUE_TIMER_END, { NULL } },
	{ "mm_vmscan_*reclaim_begin", CLUE_RECLAIM_BEGIN, { NULL } },
	{ "mm_vmscan_*reclaim_end", CLUE_RECLAIM_END, { NULL } },
	{ "*sys_futex", CLUE_FUTEX, { "op", "val" } },
	{ "*sys_futex_time32", CLUE_FUTEX, { "op", "val" } },
	{ "*sys_socketcall", CLUE_SOCKETCALL, { "call", "call_args" } },
};

/* A call that is in none of these sleeps only when something holds it up. */
static const struct {
	unsigned int traits;
	const char *patterns;
} calls[] = {
	{ CALL_IDLES | CALL_TIMES_OUT,
	  "*nanosleep* poll ppoll* *select* epoll_*wait*" },
	{ CALL_IDLES,
	  "pause *sigsuspend *sigtimedwait* restart_syscall accept* futex* "
	  "io_*getevents* io_uring_enter mq_timedreceive* msgrcv sem*op* ipc "
	  "socketcall ioctl syslog splice vmsplice tee unknown" },
	{ CALL_READS, "read readv pread* recv* wait*" },
	{ CALL_SENDS,
	  "write writev pwritev2 send* splice connect shutdown close exit* "
	  "read readv recv* socketcall io_uring_enter" },
	{ CALL_CONNECTS, "connect" },
	{ CALL_CLOSES, "close" },
};

static unsigned int traits_of(const char *call)
{
	unsigned int traits = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
		g_auto(GStrv) patterns = g_strsplit(calls[i].patterns, " ", -1);

		for (char **pattern = patterns; *pattern; pattern++)
			if (g_pattern_match_simple(*pattern, call))
				traits |= calls[i].traits;
	}
	return traits;
}

static struct meaning *work_out(const struct tmr_event_type *type)
{
	struct meaning *meaning = g_new0(struct meaning, 1);

	if (type->syscall) {
		meaning->traits = traits_of(type->syscall);
		meaning->fields[0] = tmr_fields_find(&type->payload, "fd");
	}
	for (size_t i = 0; i < G_N_ELEMENTS(clues); i++) {
		const char *const *names = clues[i].fields;

		if (type->kind == TMR_EVENT_MARKER ||
		    !g_pattern_match_simple(clues[i].pattern, type->name))
			continue;
		meaning->clue = clues[i].clue;
		for (size_t j = 0; j < MAX_CLUE_FIELDS && names[j]; j++)
			meaning->fields[j] =
				tmr_fields_find(&type->payload, names[j]);
	}
	if (meaning->clue == CLUE_SOCKETCALL)
		for (unsigned int call = SYS_SOCKET; call <= SYS_SENDMMSG;
		     call++)
			meaning->socket_traits[call] =
				traits_of(tma_socketcall_name(call));
	return meaning;
}

GPtrArray *tma_meanings_new(void)
{
	return g_ptr_array_new_with_free_func(g_free);
}

const struct meaning *tma_meaning(GPtrArray *meanings,
				  const struct tmr_event_type *type)
{
	if (type->index >= meanings->len)
		g_ptr_array_set_size(meanings, (int)type->index + 1);
	if (!meanings->pdata[type->index])
		meanings->pdata[type->index] = work_out(type);
	return meanings->pdata[type->index];
}

int64_t tma_clue_number(const struct meaning *meaning,
			const struct tmr_event *event, unsigned int index)
{
	const struct tmr_field *field = meaning->fields[index];

	return field && (field->kind == TMR_VALUE_UNSIGNED ||
			 field->kind == TMR_VALUE_SIGNED) ?
		       (int64_t)tmr_event_value(event, field).number :
		       -1;
}

const char *tma_clue_text(const struct meaning *meaning,
			  const struct tmr_event *event, unsigned int index)
{
	const struct tmr_field *field = meaning->fields[index];

	return field && field->kind == TMR_VALUE_STRING ?
		       tmr_event_value(event, field).text :
		       "";
}

/* Most futexes are condition variables, on which idle threads sleep. */
static bool awaits_lock(const struct meaning *meaning,
			const struct tmr_event *entry)
{
	int64_t op = tma_clue_number(meaning, entry, 0) & FUTEX_CMD_MASK;

	return op == FUTEX_LOCK_PI || op == LOCK_PI2 ||
	       (op == FUTEX_WAIT &&
		tma_clue_number(meaning, entry, 1) == CONTENDED);
}

unsigned int tma_entry_traits(const struct meaning *meaning,
			      const struct tmr_event *entry)
{
	if (meaning->clue == CLUE_SOCKETCALL) {
		int64_t call = tma_clue_number(meaning, entry, 0);

		if (call >= SYS_SOCKET && call <= SYS_SENDMMSG)
			return meaning->socket_traits[call];
	}
	if (meaning->clue == CLUE_FUTEX && awaits_lock(meaning, entry))
		return 0;
	return meaning->traits;
}

int64_t tma_entry_descriptor(const struct meaning *meaning,
			     const struct tmr_event *entry)
{
	const struct tmr_field *field = meaning->fields[1];
	struct tmr_value arguments;

	if (meaning->clue != CLUE_SOCKETCALL)
		return tma_clue_number(meaning, entry, 0);
	if (!field || field->kind != TMR_VALUE_ARRAY)
		return -1;
	arguments = tmr_event_value(entry, field);
	return arguments.number ?
		       (int)tmr_value_element(&arguments, field, 0).number :
		       -1;
}

bool tma_serves_softirqs(const struct tma_task *task)
{
	return g_str_has_prefix(task->comm, "ksoftirqd/") ||
	       g_str_has_prefix(task->comm, "ktimers/");
}
