// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The kernel records every change to a table of descriptors, and the daemon dumps
 * the tables now and then.
 *
 * A gap on any CPU may hide any change, so it empties all tables. What has not
 * changed since then is "as before", and has no name until a dump gives one. That
 * name holds from the descriptor's last change, which may be long before the dump,
 * as in a snapshot. So when one is first needed, a scout reads ahead to the dump
 * with tables of its own, and brings back its findings.
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <tracemark/pointee.h>

#include "fd_process.h"
#include "fd_tables.h"
#include "pointees.h"

/* Two snapshots' clocks may differ by this much on one moment. */
#define CLOCK_SLACK_NS 1000000

/* One entry of a dump */
struct finding {
	int pid, fd;
	struct open_file *file;
	/* It was read within that time. Once it is settled, it holds for it. */
	int64_t from_ns, to_ns;
};

struct fd_tables {
	struct tmr_reader *reader;
	struct open_files *files; /* NULL in a scout */
	GHashTable *processes; /* by pid */
	GHashTable *threads; /* their pids, by tid */

	GHashTable *gaps; /* by ring, when its latest ends */
	int64_t since_ns; /* no change has been missed since then */
	int64_t floor_ns; /* a snapshot vouches for nothing earlier */
	bool dumped; /* a whole pass has come since then */
	const struct tmr_ring *dumping; /* its file has had a state dump */

	GQueue waiting; /* findings whose time is not yet over */
	GQueue arriving; /* those whose step has not ended */
	GHashTable *findings; /* a scout's */
	const char *scout_trace; /* where a dump lies ahead; or NULL */
	int64_t scout_until_ns;

	const struct tmr_ring *rename_ring;
	unsigned int rename_cpu;
	char *rename; /* the latest, which another channel may repeat */
};

static void *key(int number)
{
	return GINT_TO_POINTER(number);
}

static void free_finding(void *data)
{
	tma_open_file_unref(((struct finding *)data)->file);
	g_free(data);
}

static unsigned int hash_finding(const void *data)
{
	const struct finding *finding = data;

	return (unsigned int)finding->pid * 8191 + finding->fd;
}

static gboolean same_finding(const void *first, const void *second)
{
	const struct finding *a = first, *b = second;

	return a->pid == b->pid && a->fd == b->fd;
}

static struct fd_tables *new_tables(struct tmr_reader *reader)
{
	struct fd_tables *tables = g_new0(struct fd_tables, 1);

	tables->reader = reader;
	tables->processes =
		g_hash_table_new_full(NULL, NULL, NULL, tma_process_free);
	tables->threads = g_hash_table_new(NULL, NULL);
	tables->gaps = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	tables->findings = g_hash_table_new_full(hash_finding, same_finding,
						 free_finding, NULL);
	return tables;
}

struct fd_tables *tma_fd_tables_new(struct tmr_reader *reader)
{
	struct fd_tables *tables = new_tables(reader);

	tables->files = tma_open_files_new();
	return tables;
}

void tma_fd_tables_free(struct fd_tables *tables)
{
	g_hash_table_destroy(tables->processes);
	g_hash_table_destroy(tables->threads);
	g_hash_table_destroy(tables->gaps);
	g_hash_table_destroy(tables->findings);
	g_queue_clear_full(&tables->waiting, free_finding);
	g_queue_clear_full(&tables->arriving, free_finding);
	if (tables->files)
		tma_open_files_free(tables->files);
	g_free(tables->rename);
	g_free(tables);
}

static struct process *get_process(struct fd_tables *tables, int pid)
{
	struct process *process =
		g_hash_table_lookup(tables->processes, key(pid));

	if (process)
		return process;
	process = tma_process_new(pid, tables->since_ns);
	g_hash_table_insert(tables->processes, key(pid), process);
	return process;
}

int tma_fd_tables_pid(const struct fd_tables *tables, int tid)
{
	return GPOINTER_TO_INT(g_hash_table_lookup(tables->threads, key(tid)));
}

void tma_fd_tables_bury(struct fd_tables *tables, int tid)
{
	int pid = tma_fd_tables_pid(tables, tid);
	struct process *process =
		g_hash_table_lookup(tables->processes, key(pid));

	if (g_hash_table_remove(tables->threads, key(tid)) && process &&
	    !--process->threads)
		g_hash_table_remove(tables->processes, key(pid));
}

static struct process *note_thread(struct fd_tables *tables, int tid, int pid)
{
	if (pid && tma_fd_tables_pid(tables, tid) != pid) {
		tma_fd_tables_bury(tables, tid);
		g_hash_table_insert(tables->threads, key(tid), key(pid));
		get_process(tables, pid)->threads++;
	}
	return get_process(tables, pid);
}

/* The leader counts as alive until it is seen to die, so its table stays. */
static struct process *process_of(struct fd_tables *tables,
				  const struct tmr_event *event)
{
	int pid = (int)tmr_event_int(event, TMR_KEY_PID);
	int tid = (int)tmr_event_int(event, TMR_KEY_TID);

	if (!g_hash_table_contains(tables->processes, key(pid)))
		note_thread(tables, pid, pid);
	return note_thread(tables, tid ? tid : pid, pid);
}

static void take_task(struct fd_tables *tables, const struct tmr_event *event,
		      bool blind)
{
	int pid = (int)tmr_event_int(event, TMR_KEY_PID);
	int parent_pid = (int)tma_number_of(event, "parent_pid");
	int64_t shares = tma_number_of(event, "shares");
	struct process *child, *parent;

	if (pid == parent_pid) {
		tma_process_note_sharing(process_of(tables, event), event);
		return;
	}
	child = process_of(tables, event);
	parent = get_process(tables, parent_pid);
	tma_process_forget(child, MAX(event->time_ns, tables->since_ns));
	if (!blind)
		tma_process_inherit(child, parent, shares & TM_COPIED_FILES);
	child->files_astray = shares & TM_SHARES_FILES;
	child->folder_astray = shares & TM_SHARES_FOLDER;
	parent->files_astray |= child->files_astray;
	parent->folder_astray |= child->folder_astray;
}

static char *resolve(struct fd_tables *tables, const struct tmr_event *event,
		     const char *fd, const char *path)
{
	const struct open_file *folder =
		*path == '/' ?
			NULL :
			tma_fd_tables_find(
				tables, (int)tmr_event_int(event, TMR_KEY_PID),
				(int)tma_number_of(event, fd), event->time_ns);

	return tma_path_resolve(folder ? folder->name : NULL, path);
}

static void take_rename(struct fd_tables *tables, const struct tmr_event *event)
{
	const char *old = tma_text_of(event, "path");
	const char *new = tma_text_of(event, "new_path");
	g_autofree char *both = g_strconcat(old, "\n", new, NULL);
	g_autoptr(GRefString) from = resolve(tables, event, "fd", old);
	g_autoptr(GRefString) to = resolve(tables, event, "new_fd", new);

	if (event->ring != tables->rename_ring &&
	    !g_strcmp0(both, tables->rename) &&
	    tables->rename_cpu == event->cpu)
		return;
	g_free(tables->rename);
	tables->rename = g_steal_pointer(&both);
	tables->rename_ring = event->ring;
	tables->rename_cpu = event->cpu;
	tma_open_files_rename(tables->files, (struct given_path){ old, from },
			      *new ? &(struct given_path){ new, to } : NULL,
			      tma_number_of(event, "flags") & RENAME_EXCHANGE);
}

static void take_change(struct fd_tables *tables, const struct tmr_event *event)
{
	const char *what = event->type->name + strlen("tracemark:fd_");
	bool blind = event->time_ns < tables->since_ns;
	struct process *process;

	if (!strcmp(what, "task")) {
		take_task(tables, event, blind);
		return;
	}
	process = process_of(tables, event);
	if (blind)
		return;
	if (!strcmp(what, "close"))
		tma_process_rebind(process, (int)tma_number_of(event, "fd"),
				   NULL, event->time_ns);
	else if (!strcmp(what, "file") || !strcmp(what, "socket"))
		tma_process_rebind(process, (int)tma_number_of(event, "fd"),
				   tma_open_file_new(tables->files, event),
				   event->time_ns);
	else if (!strcmp(what, "keep"))
		tma_process_keep(process, event);
	else if (!strcmp(what, "rename") && tables->files)
		take_rename(tables, event);
}

/* A finding is true if its descriptor did not change while the dump was made. */
static void settle_one(struct fd_tables *tables, struct finding *finding)
{
	struct process *process = get_process(tables, finding->pid);
	struct binding now =
		tma_process_binding(process, finding->fd, INT64_MAX);

	if (now.state == CLOSED || now.since_ns > finding->from_ns ||
	    tma_process_is_astray(process, finding->fd)) {
		free_finding(finding);
	} else if (tables->files) {
		tma_process_name(process, finding->fd,
				 g_steal_pointer(&finding->file));
		free_finding(finding);
	} else {
		finding->from_ns = now.since_ns;
		g_hash_table_add(tables->findings, finding);
	}
}

static void settle(struct fd_tables *tables, int64_t time_ns)
{
	const struct finding *next;

	while ((next = g_queue_peek_head(&tables->waiting)) &&
	       next->to_ns <= time_ns)
		settle_one(tables, g_queue_pop_head(&tables->waiting));
}

static void break_until(struct fd_tables *tables, int64_t until_ns)
{
	GHashTableIter processes;
	void *process;

	tables->since_ns = MAX(until_ns, tables->floor_ns);
	tables->dumped = false;
	g_queue_clear_full(&tables->waiting, free_finding);
	/* A lossy trace has many gaps, with few events in between. */
	g_hash_table_iter_init(&processes, tables->processes);
	while (g_hash_table_iter_next(&processes, NULL, &process)) {
		const struct process *known = process;

		if (known->files_astray || known->folder_astray) {
			tma_process_forget(process, tables->since_ns);
			((struct process *)process)->threads = 0;
		} else {
			g_hash_table_iter_remove(&processes);
		}
	}
	g_hash_table_remove_all(tables->threads);
}

/* When the last of the rings' gaps ends, or now */
static int64_t blind_until(const struct fd_tables *tables, int64_t now_ns)
{
	GHashTableIter gaps;
	void *until_ns;

	g_hash_table_iter_init(&gaps, tables->gaps);
	while (g_hash_table_iter_next(&gaps, NULL, &until_ns))
		now_ns = MAX(now_ns, *(int64_t *)until_ns);
	return now_ns;
}

static void take_gap(struct fd_tables *tables, const struct tmr_event *event)
{
	int64_t *until_ns = g_hash_table_lookup(tables->gaps, event->ring);

	if (!until_ns) {
		until_ns = g_new0(int64_t, 1);
		g_hash_table_insert(tables->gaps, (void *)event->ring,
				    until_ns);
	}
	if (*until_ns == INT64_MAX || event->loss.until_ns > *until_ns)
		*until_ns = event->loss.until_ns;
	break_until(tables, blind_until(tables, event->time_ns));
}

static int64_t later(int64_t time_ns, int64_t by_ns)
{
	return by_ns < 0 || time_ns > INT64_MAX - by_ns ? INT64_MAX :
							  time_ns + by_ns;
}

/* The end of a step, which says how long that took */
static void take_step(struct fd_tables *tables, const struct tmr_event *event)
{
	int64_t to_ns =
		later(event->time_ns, tma_number_of(event, "window_ns"));
	int64_t flags = tma_number_of(event, "flags");
	struct finding *finding;

	if (flags & TM_DUMP_BREAK)
		break_until(tables, blind_until(tables, event->time_ns));
	while ((finding = g_queue_pop_head(&tables->arriving))) {
		tma_process_note_file(
			note_thread(tables, finding->pid, finding->pid),
			finding->file);
		finding->to_ns = to_ns;
		g_queue_push_tail(&tables->waiting, finding);
	}
	tables->dumped |= !!(flags & TM_DUMP_LAST);
}

static void take_dumped(struct fd_tables *tables, const struct tmr_event *event)
{
	const char *what = event->type->name + strlen("tracemark:fd_dump");
	struct finding *finding;

	if (!*what) {
		take_step(tables, event);
	} else if (!strcmp(what, "_task")) {
		tma_process_note_sharing(process_of(tables, event), event);
	} else {
		finding = g_new(struct finding, 1);
		*finding = (struct finding){
			.pid = (int)tmr_event_int(event, TMR_KEY_PID),
			.fd = (int)tma_number_of(event, "fd"),
			.file = tma_open_file_new(tables->files, event),
			.from_ns = event->time_ns,
		};
		g_queue_push_tail(&tables->arriving, finding);
	}
}

/* What a state stream has to come, up to the end of its first pass */
struct outlook {
	int64_t until_ns, floor_ns;
	bool begins_broken;
};

static bool foresee(const struct tmr_event *event, void *data)
{
	struct outlook *outlook = data;
	int64_t unbroken_ns;

	if (event->type->kind != TMR_EVENT_FD_STATE ||
	    strcmp(event->type->name, "tracemark:fd_dump") != 0)
		return true;
	unbroken_ns = tma_number_of(event, "unbroken_ns");
	if (!outlook->until_ns)
		outlook->begins_broken |=
			!!(tma_number_of(event, "flags") & TM_DUMP_BREAK);
	if (unbroken_ns > 0)
		outlook->floor_ns = tmr_elapsed(unbroken_ns, event->time_ns);
	if (tma_number_of(event, "window_ns"))
		outlook->until_ns = later(event->time_ns,
					  tma_number_of(event, "window_ns"));
	return !(tma_number_of(event, "flags") & TM_DUMP_LAST);
}

static void open_state(struct fd_tables *tables, const struct tmr_event *event)
{
	struct outlook outlook = {};

	tables->dumping = NULL;
	tmr_reader_look_ahead(tables->reader, foresee, &outlook);
	if (outlook.floor_ns - CLOCK_SLACK_NS > tables->floor_ns) {
		tables->floor_ns = outlook.floor_ns;
		break_until(tables, blind_until(tables, event->time_ns));
	} else if (outlook.begins_broken) {
		break_until(tables, blind_until(tables, event->time_ns));
	}
	/* A later chunk's dump has nothing new. */
	if (outlook.until_ns && (outlook.floor_ns || !tables->dumped) &&
	    tmr_reader_dir(tables->reader)) {
		tables->scout_trace = tmr_reader_trace(tables->reader);
		tables->scout_until_ns = outlook.until_ns;
	}
}

void tma_fd_tables_take(struct fd_tables *tables, const struct tmr_event *event)
{
	unsigned int kinds = event->ring->kinds;

	if (tables->waiting.length)
		settle(tables, event->time_ns);
	switch (event->type->kind) {
	case TMR_EVENT_FD:
		take_change(tables, event);
		break;
	case TMR_EVENT_FD_STATE:
		take_dumped(tables, event);
		break;
	case TMR_EVENT_OTHER_STATE:
		/* Nothing was recorded of it outside the cgroup. */
		if (!strcmp(event->type->name, "tracemark:joined"))
			tma_process_forget(
				process_of(tables, event),
				MAX(event->time_ns, tables->since_ns));
		break;
	case TMR_EVENT_DUMP_START:
		/* The second in a file comes as a stopped session starts again. */
		if (tables->dumping == event->ring)
			break_until(tables,
				    blind_until(tables, event->time_ns));
		tables->dumping = event->ring;
		break;
	case TMR_EVENT_GAP:
	case TMR_EVENT_LOST:
		if (!tables->since_ns)
			tables->since_ns = event->time_ns;
		if (event->loss.until_ns && kinds & TMR_KIND_BIT(TMR_EVENT_FD))
			take_gap(tables, event);
		else if (!event->loss.until_ns &&
			 kinds & TMR_KIND_BIT(TMR_EVENT_FD_STATE))
			open_state(tables, event);
		break;
	default:
		break;
	}
}

/* Whatever it cannot read, the main reader will come to, and report. */
static void scout(struct fd_tables *tables)
{
	struct tm_error error;
	struct tmr_reader *reader =
		tmr_reader_open(g_steal_pointer(&tables->scout_trace), &error);
	const struct tmr_event *event;
	struct fd_tables *ahead;
	GHashTable *old = tables->findings;

	if (!reader)
		return;
	ahead = new_tables(reader);
	while (tmr_reader_next(reader, &event, &error) > 0) {
		tma_fd_tables_take(ahead, event);
		if (event->time_ns > tables->scout_until_ns)
			break;
	}
	tables->findings = ahead->findings;
	ahead->findings = old;
	tma_fd_tables_free(ahead);
	tmr_reader_close(reader);
}

static const struct open_file *found_at(const struct fd_tables *tables, int pid,
					int fd, int64_t time_ns)
{
	const struct finding *finding = g_hash_table_lookup(
		tables->findings, &(struct finding){ .pid = pid, .fd = fd });

	return finding && finding->from_ns <= time_ns &&
			       time_ns <= finding->to_ns ?
		       finding->file :
		       NULL;
}

const struct open_file *tma_fd_tables_find(struct fd_tables *tables, int pid,
					   int fd, int64_t time_ns)
{
	const struct process *process =
		g_hash_table_lookup(tables->processes, key(pid));
	struct binding binding = { .state = AS_BEFORE };
	const struct open_file *file;

	if (time_ns < tables->since_ns ||
	    (process && tma_process_is_astray(process, fd)))
		return NULL;
	if (process)
		binding = tma_process_binding(process, fd, time_ns);
	if (binding.state != AS_BEFORE)
		return binding.file;

	if (tables->scout_trace && tables->since_ns <= tables->scout_until_ns)
		scout(tables);
	file = found_at(tables, pid, fd, time_ns);
	for (int i = 0; !file && process && i < MAX_ANCESTORS; i++)
		file = found_at(tables, process->ancestors[i].pid, fd,
				process->ancestors[i].fork_ns);
	return file;
}

const struct open_file *tma_fd_tables_closed(struct fd_tables *tables, int pid,
					     int fd, int64_t time_ns)
{
	const struct process *process =
		g_hash_table_lookup(tables->processes, key(pid));
	int64_t closed_ns;

	if (!process || !tma_process_has_closed(process, fd, &closed_ns))
		return NULL;
	/* The time is worked out, and may fall just after the call's own change. */
	return tma_fd_tables_find(tables, pid, fd, MIN(time_ns, closed_ns - 1));
}
