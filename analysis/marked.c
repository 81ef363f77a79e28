// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Pairs the markers X_begin and X_end into spans.
 *
 * If their first fields have one name, the values must be equal, and the two
 * may be of different tasks. Otherwise they must be of one task, and nest. A
 * beginning cannot tell which kind of end will come, so it waits in both ways:
 * under its key, and with its task.
 */
#include <inttypes.h>
#include <string.h>

#include "state.h"

/* Past this many, the oldest beginnings are taken to have no end. */
#define MAX_OPEN 65536
/* An end looks at no more beginnings than this, the newest first. */
#define MAX_SEARCH 1024

struct open {
	struct tma_span span;
	const char *field; /* its first one's interned name; or NULL */
	int pid;
	char *key; /* the span's name, a newline, and FIELD=VALUE; or NULL */
	GList by_age, by_key, by_task;
};

struct marked {
	GQueue by_age;
	GHashTable *by_key; /* a GQueue for each */
	GHashTable *ended; /* the names of which an end has been seen */
	uint64_t serial;
	struct tma_span ending; /* that the event in hand ends */
	GString *key; /* of the event in hand */
};

static struct marked *get_marked(struct host *host)
{
	if (host->marked)
		return host->marked;
	host->marked = g_new0(struct marked, 1);
	host->marked->by_key =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	host->marked->ended = g_hash_table_new(NULL, NULL);
	host->marked->key = g_string_new(NULL);
	return host->marked;
}

/* Returns the name of the field that it is made of, or NULL if there is none. */
static const char *make_key(GString *key, const struct tmr_event *event)
{
	const struct tmr_field *field = event->type->payload.at;
	struct tmr_value value;

	if (!event->type->payload.count || field->kind == TMR_VALUE_ARRAY)
		return NULL;
	value = tmr_event_value(event, field);
	g_string_printf(key, "%s\n%s=", event->type->span, field->name);
	if (value.kind == TMR_VALUE_STRING)
		g_string_append(key, value.text);
	else if (value.kind == TMR_VALUE_SIGNED)
		g_string_append_printf(key, "%" PRId64, (int64_t)value.number);
	else if (field->base == 16)
		g_string_append_printf(key, "0x%" PRIx64, value.number);
	else
		g_string_append_printf(key, "%" PRIu64, value.number);
	return field->name;
}

static const char *label_of(const char *key, const char *name)
{
	return key + strlen(name) + 1;
}

static void leave_task(struct open *open)
{
	struct task *task = task_of(open->span.task);

	if (!task)
		return;
	open->pid = task->public.pid;
	g_queue_unlink(&task->marked, &open->by_task);
	open->span.task = NULL;
}

static void forget(struct marked *marked, struct open *open)
{
	leave_task(open);
	g_queue_unlink(&marked->by_age, &open->by_age);
	if (open->key) {
		GQueue *alike = g_hash_table_lookup(marked->by_key, open->key);

		g_queue_unlink(alike, &open->by_key);
		if (!alike->length)
			g_hash_table_remove(marked->by_key, open->key);
	}
	g_free(open->key);
	g_free(open);
}

/* Nothing tells when it ended. */
static void abandon(struct host *host, struct open *open)
{
	host_tell(host, &open->span);
	forget(host->marked, open);
}

/* Its task ends, or the trace does. Ends that are never recorded prove nothing. */
static void finish(struct host *host, struct open *open, int64_t time_ns)
{
	struct tma_span *span = &open->span;

	if (g_hash_table_contains(host->marked->ended, span->marked.name) &&
	    host_saw(host, ASPECT_MARKERS, span->begin_ns)) {
		span->marked.unfinished = true;
		span->end_ns = MAX(time_ns, span->begin_ns);
	}
	abandon(host, open);
}

static struct tma_span span_at(const struct tma_event *event)
{
	const struct tmr_event *raw = event->raw;
	struct tma_span span = {
		.kind = TMA_MARKED,
		.host = event->host,
		.task = event->task,
		.cpu = raw->cpu,
		.begin_ns = raw->time_ns,
		.end_ns = raw->time_ns,
		.type = raw->type,
		.marked.name = raw->type->span,
		.marked.key = "",
		.marked.tid = event->task ? event->task->tid : -1,
	};

	if (event->task)
		tma_comm_copy(span.marked.comm, event->task->comm);
	return span;
}

static void begin(struct host *host, struct tma_event *event)
{
	struct marked *marked = host->marked;
	struct open *open = g_new0(struct open, 1);
	GQueue *alike;

	if (marked->by_age.length == MAX_OPEN)
		abandon(host, marked->by_age.head->data);
	open->span = span_at(event);
	open->span.has_begin = true;
	open->span.marked.serial = ++marked->serial;
	open->by_age.data = open->by_key.data = open->by_task.data = open;
	g_queue_push_tail_link(&marked->by_age, &open->by_age);
	if (event->task)
		g_queue_push_tail_link(&task_of(event->task)->marked,
				       &open->by_task);
	event->marked = &open->span;

	open->field = make_key(marked->key, event->raw);
	if (!open->field)
		return;
	open->key = g_strdup(marked->key->str);
	open->span.marked.key = label_of(open->key, open->span.marked.name);
	alike = g_hash_table_lookup(marked->by_key, open->key);
	if (!alike) {
		alike = g_new0(GQueue, 1);
		g_hash_table_insert(marked->by_key, g_strdup(open->key), alike);
	}
	g_queue_push_tail_link(alike, &open->by_key);
}

/* Each process numbers its own requests, while the kernel is one for all. */
static bool may_share_keys(const struct open *open,
			   const struct tma_event *event)
{
	int pid = open->span.task ? open->span.task->pid : open->pid;

	return !event->raw->type->in_program || !pid || !event->task ||
	       !event->task->pid || event->task->pid == pid;
}

/*
 * The task's own newest beginning, or else the only one. Where several others
 * would do, none can be timed, now or later.
 */
static struct open *find_by_key(struct host *host,
				const struct tma_event *event)
{
	GQueue *alike = g_hash_table_lookup(host->marked->by_key,
					    host->marked->key->str);
	struct open *others[MAX_SEARCH];
	unsigned int count = 0, seen = 0;

	for (const GList *link = alike ? alike->tail : NULL;
	     link && seen++ < MAX_SEARCH; link = link->prev) {
		struct open *open = link->data;

		if (event->task && open->span.task == event->task)
			return open;
		if (may_share_keys(open, event))
			others[count++] = open;
	}
	if (count == 1)
		return others[0];
	while (count)
		abandon(host, others[--count]);
	return NULL;
}

static struct open *find_by_task(const struct tma_event *event,
				 const char *field)
{
	unsigned int seen = 0;

	if (!event->task)
		return NULL;
	for (const GList *link = task_of(event->task)->marked.tail;
	     link && seen++ < MAX_SEARCH; link = link->prev) {
		struct open *open = link->data;

		if (open->span.marked.name == event->raw->type->span &&
		    (!field || open->field != field))
			return open;
	}
	return NULL;
}

/* A gap may hide this beginning's end, and another beginning. */
static bool is_proven(const struct host *host, const struct open *open,
		      const struct tma_event *event)
{
	return event->task && open->span.task == event->task ?
		       task_saw(task_of(event->task), ASPECT_MARKERS,
				open->span.begin_ns) :
		       host_saw(host, ASPECT_MARKERS, open->span.begin_ns);
}

static void end(struct host *host, struct tma_event *event)
{
	struct marked *marked = host->marked;
	struct tma_span *span = &marked->ending;
	const char *field = make_key(marked->key, event->raw);
	struct open *open = field ? find_by_key(host, event) : NULL;

	if (!open)
		open = find_by_task(event, field);
	if (open && !is_proven(host, open, event))
		abandon(host, g_steal_pointer(&open));

	*span = open ? open->span : span_at(event);
	if (open && open->key)
		g_string_assign(marked->key, open->key);
	if (open ? open->field : field)
		span->marked.key =
			label_of(marked->key->str, span->marked.name);
	if (open)
		forget(marked, open);
	g_hash_table_add(marked->ended, (char *)span->marked.name);
	span->cpu = event->raw->cpu;
	span->end_ns = event->raw->time_ns;
	span->has_end = true;
	event->marked = span;
	host_tell(host, span);
}

void tma_marked_track(struct host *host, struct tma_event *event)
{
	if (!event->raw->type->span)
		return;
	get_marked(host);
	if (event->raw->type->ends_span)
		end(host, event);
	else
		begin(host, event);
}

const struct tma_span *tma_task_marked(const struct tma_task *public)
{
	const struct task *task = task_of(public);
	const struct open *open =
		task->marked.tail ? task->marked.tail->data : NULL;

	return open && task_saw(task, ASPECT_MARKERS, open->span.begin_ns) ?
		       &open->span :
		       NULL;
}

/* Another task may yet end a span that has a key. */
void tma_marked_end_task(struct task *task, int64_t time_ns)
{
	while (task->marked.head) {
		struct open *open = task->marked.head->data;

		if (open->key)
			leave_task(open);
		else
			finish(host_of(task), open, time_ns);
	}
}

void tma_marked_end_session(struct host *host)
{
	struct marked *marked = host->marked;

	if (!marked)
		return;
	while (marked->by_age.head)
		finish(host, marked->by_age.head->data, host->public.end_ns);
	g_hash_table_remove_all(marked->ended);
}

void tma_marked_free(struct marked *marked)
{
	if (!marked)
		return;
	g_hash_table_destroy(marked->by_key);
	g_hash_table_destroy(marked->ended);
	g_string_free(marked->key, TRUE);
	g_free(marked);
}
