// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes rows of the model's events and spans. A span has a row if report counts
 * it, so that the two agree. What the events do not prove stays unknown.
 */
#include <string.h>

#include "sql/rows.h"
#include "text.h"
#include "view/json_value.h"

enum {
	CALL_NAME = SQL_FIRST_OWN_COLUMN,
	CALL_DURATION,
	CALL_RET,
	CALL_ERROR,
	CALL_PATH,
	CALL_ARGS,
};

/* The arguments of a call that has not ended; all but the last are its key. */
struct entry {
	const struct tma_host *host;
	const struct tmr_event_type *type;
	int64_t time_ns;
	int tid;
	char *args; /* NULL if two calls have this key */
};

struct rows {
	struct sql_schema *schema;
	struct tmr_reader *reader;
	struct selection *selection;
	sql_row_fn *take;
	void *data;
	bool finishing; /* the events are over */
	bool ended; /* no more rows are wanted */

	GHashTable *entries; /* NULL if nobody wants arguments */
	GPtrArray *traces; /* of each host's latest event */
	struct sql_row row;
	GArray *cells;
	GPtrArray *texts; /* that were made for this row */
};

static struct sql_table *table_at(const struct rows *rows, unsigned int index)
{
	return rows->schema->tables->pdata[index];
}

static struct sql_cell *cell(struct rows *rows, int column)
{
	return &g_array_index(rows->cells, struct sql_cell, column);
}

static bool wants(const struct rows *rows, int column)
{
	return column >= 0 && sql_column(rows->row.table, column)->wanted;
}

static void set_number(struct rows *rows, int column, int64_t number)
{
	*cell(rows, column) =
		(struct sql_cell){ SQL_IS_SIGNED, .number = number };
}

/* NULL leaves it unknown. */
static void set_text(struct rows *rows, int column, const char *text)
{
	if (!text || !wants(rows, column))
		return;
	if (!g_utf8_validate(text, -1, NULL)) {
		size_t size = TM_TEXT_ROOM(strlen(text));

		text = tm_text_utf8(g_malloc(size), size, text);
		g_ptr_array_add(rows->texts, (char *)text);
	}
	*cell(rows, column) = (struct sql_cell){ SQL_IS_TEXT, .text = text };
}

static void set_value(struct rows *rows, int column,
		      const struct tmr_field *field, struct tmr_value value)
{
	GString *json;

	switch (value.kind) {
	case TMR_VALUE_UNSIGNED:
		*cell(rows, column) =
			(struct sql_cell){ SQL_IS_UNSIGNED,
					   .number = value.number };
		break;
	case TMR_VALUE_SIGNED:
		set_number(rows, column, (int64_t)value.number);
		break;
	case TMR_VALUE_STRING:
		set_text(rows, column, value.text);
		break;
	case TMR_VALUE_ARRAY:
		json = g_string_new(NULL);
		append_json_value(json, field, value);
		set_text(rows, column, json->str);
		g_ptr_array_add(rows->texts, g_string_free(json, FALSE));
		break;
	}
}

static void begin_row(struct rows *rows, struct sql_table *table,
		      const struct tma_host *host, int64_t time_ns,
		      unsigned int cpu)
{
	if (rows->cells->len < table->columns->len)
		g_array_set_size(rows->cells, table->columns->len);
	memset(cell(rows, 0), 0, table->columns->len * sizeof(struct sql_cell));
	rows->row.table = table;
	rows->row.cells = cell(rows, 0);
	rows->row.host = host->raw;
	set_text(rows, SQL_HOST, host->raw->name);
	set_number(rows, SQL_TIME, time_ns);
	set_number(rows, SQL_CPU, cpu);
}

static void set_task(struct rows *rows, const struct tma_task *task,
		     const char *comm)
{
	if (!task)
		return;
	set_number(rows, SQL_TID, task->tid);
	if (task->pid || !task->tid)
		set_number(rows, SQL_PID, task->pid);
	set_text(rows, SQL_COMM, *comm ? comm : NULL);
}

static void end_row(struct rows *rows)
{
	const char *trace = tmr_reader_trace(rows->reader);

	/* What is open at the end goes with its host's last event. */
	rows->row.trace = trace && !rows->finishing ?
				  trace :
				  rows->traces->pdata[rows->row.host->index];
	if (!rows->ended)
		rows->ended = !rows->take(&rows->row, rows->data);
	if (rows->texts->len)
		g_ptr_array_set_size(rows->texts, 0);
}

static guint hash_entry(const void *entry)
{
	return g_int64_hash(&((const struct entry *)entry)->time_ns);
}

static gboolean same_entry(const void *a, const void *b)
{
	const struct entry *x = a, *y = b;

	return x->host == y->host && x->type == y->type &&
	       x->time_ns == y->time_ns && x->tid == y->tid;
}

static void free_entry(void *entry)
{
	if (entry)
		g_free(((struct entry *)entry)->args);
	g_free(entry);
}

static void keep_arguments(struct rows *rows, const struct tma_event *event)
{
	struct entry *entry = g_new(struct entry, 1);

	*entry = (struct entry){ event->host, event->raw->type,
				 event->raw->time_ns,
				 event->task ? event->task->tid : 0, NULL };
	if (!g_hash_table_contains(rows->entries, entry)) {
		GString *json = g_string_new(NULL);

		append_json_fields(json, event->raw, false);
		entry->args = g_string_free(json, FALSE);
	}
	g_hash_table_add(rows->entries, entry);
}

/* The entry is the caller's; or NULL */
static struct entry *take_arguments(struct rows *rows,
				    const struct tma_span *span)
{
	struct entry key = { span->host, span->type, span->begin_ns,
			     span->call.entry_tid, NULL };
	void *entry = NULL;

	if (rows->entries && span->kind == TMA_CALL && span->has_begin)
		g_hash_table_steal_extended(rows->entries, &key, &entry, NULL);
	return entry;
}

static bool begin_span(struct rows *rows, unsigned int table,
		       const struct tma_span *span)
{
	if (!table_at(rows, table)->wanted)
		return false;
	begin_row(rows, table_at(rows, table), span->host, span->begin_ns,
		  span->cpu);
	set_task(rows, span->task, span->task ? span->task->comm : "");
	return true;
}

static void add_call(struct rows *rows, const struct tma_span *span,
		     const struct entry *entry)
{
	if (span->call.may_repeat || !begin_span(rows, SQL_SYSCALLS, span))
		return;
	set_text(rows, CALL_NAME, span->type->syscall);
	if (tma_span_is_whole(span))
		set_number(rows, CALL_DURATION, tma_span_ns(span));
	if (span->has_end) {
		set_number(rows, CALL_RET, span->call.ret);
		set_text(rows, CALL_ERROR, tmr_errno_name(span->call.ret));
	}
	set_text(rows, CALL_PATH, span->call.path);
	set_text(rows, CALL_ARGS, entry ? entry->args : NULL);
	end_row(rows);
}

static void add_slice(struct rows *rows, const struct tma_span *span)
{
	const char state[] = { span->stay.end_state, '\0' };

	if (!begin_span(rows, SQL_SLICES, span))
		return;
	set_number(rows, SQL_FIRST_OWN_COLUMN, tma_span_ns(span));
	if (span->has_end)
		set_text(rows, SQL_FIRST_OWN_COLUMN + 1,
			 *state == '+' ? "R+" : state);
	end_row(rows);
}

static void add_wakeup(struct rows *rows, const struct tma_span *span)
{
	if (!span->task->tid || !span->wake.woken || !tma_span_is_whole(span) ||
	    !begin_span(rows, SQL_WAKEUPS, span))
		return;
	set_number(rows, SQL_FIRST_OWN_COLUMN, tma_span_ns(span));
	/* The task that a handler has interrupted woke nobody. */
	if (span->wake.waker)
		set_text(rows, SQL_FIRST_OWN_COLUMN + 2,
			 span->wake.waker->name);
	else if (span->wake.waker_tid >= 0)
		set_number(rows, SQL_FIRST_OWN_COLUMN + 1,
			   span->wake.waker_tid);
	end_row(rows);
}

static void take_span(const struct tma_span *whole, void *data)
{
	struct rows *rows = data;
	struct entry *entry = take_arguments(rows, whole);
	struct tma_span span;

	if (selection_cut(rows->selection, whole, &span)) {
		if (span.kind == TMA_CALL)
			add_call(rows, &span, entry);
		else if (span.kind == TMA_STAY)
			add_slice(rows, &span);
		else if (span.kind == TMA_WAIT)
			add_wakeup(rows, &span);
	}
	free_entry(entry);
}

static void add_loss(struct rows *rows, const struct tma_event *event)
{
	const struct tmr_event *raw = event->raw;

	rows->schema->has_losses = true;
	if (!table_at(rows, SQL_LOSSES)->wanted)
		return;
	begin_row(rows, table_at(rows, SQL_LOSSES), event->host, raw->time_ns,
		  raw->cpu);
	set_number(rows, SQL_FIRST_OWN_COLUMN, (int64_t)raw->loss.events);
	set_number(rows, SQL_FIRST_OWN_COLUMN + 1, (int64_t)raw->loss.packets);
	if (raw->type->kind == TMR_EVENT_MISSED) {
		cell(rows, SQL_CPU)->kind = SQL_IS_UNKNOWN;
	} else {
		set_text(rows, SQL_FIRST_OWN_COLUMN + 2, raw->ring->name);
		if (raw->loss.until_ns != INT64_MAX)
			set_number(rows, SQL_FIRST_OWN_COLUMN + 3,
				   raw->loss.until_ns);
	}
	end_row(rows);
}

static void add_event(struct rows *rows, const struct tma_event *event)
{
	const struct tmr_event *raw = event->raw;
	const struct tmr_event_type *type = raw->type;
	const struct sql_layout *layout;

	/* A running session can add events to a trace after its schema is made. */
	if (!type->recorded || type->index >= rows->schema->layouts->len)
		return;
	layout = &g_array_index(rows->schema->layouts, struct sql_layout,
				type->index);
	if (!layout->table->wanted)
		return;
	begin_row(rows, layout->table, event->host, raw->time_ns, raw->cpu);
	set_task(rows, event->task, event->comm);
	set_text(rows, layout->subject,
		 event->call ? event->call->call.name : type->function);
	for (unsigned int i = 0; i < type->payload.count; i++)
		if (wants(rows, layout->payload[i]))
			set_value(rows, layout->payload[i],
				  &type->payload.at[i],
				  tmr_event_value(raw, &type->payload.at[i]));
	for (unsigned int i = 0; i < type->context.count; i++)
		if (wants(rows, layout->context[i]))
			set_value(rows, layout->context[i],
				  &type->context.at[i],
				  tmr_event_context(raw, &type->context.at[i]));
	end_row(rows);
}

static void take_event(struct rows *rows, const struct tma_event *event)
{
	const struct tmr_event *raw = event->raw;

	rows->traces->pdata[raw->host->index] =
		(char *)tmr_reader_trace(rows->reader);
	if (rows->entries && raw->type->kind == TMR_EVENT_SYSCALL_ENTRY)
		keep_arguments(rows, event);
	if (!selection_has(rows->selection, event))
		return;
	if (raw->type->kind == TMR_EVENT_LOST ||
	    raw->type->kind == TMR_EVENT_MISSED)
		add_loss(rows, event);
	add_event(rows, event);
}

int sql_rows_read(struct sql_schema *schema, struct tmr_reader *reader,
		  struct selection *selection, sql_row_fn *take, void *data,
		  struct tm_error *error)
{
	g_autoptr(GArray) cells =
		g_array_new(FALSE, FALSE, sizeof(struct sql_cell));
	g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) traces = g_ptr_array_new();
	g_autoptr(GHashTable) entries =
		g_hash_table_new_full(hash_entry, same_entry, free_entry, NULL);
	struct rows rows = { schema,	     reader,	    selection,
			     take,	     data,	    .traces = traces,
			     .cells = cells, .texts = texts };
	struct tma_model *model =
		tma_model_new(reader, &(struct tma_observer){ .span = take_span,
							      .data = &rows });
	const struct tma_event *event;
	int got = 0;

	if (sql_column(table_at(&rows, SQL_SYSCALLS), CALL_ARGS)->wanted)
		rows.entries = entries;
	g_ptr_array_set_size(traces, (int)tmr_reader_hosts(reader)->len);
	while (!rows.ended &&
	       (got = selection_next(selection, model, &event, error)) > 0)
		take_event(&rows, event);
	rows.finishing = true;
	schema->read = true;
	tma_model_free(model);
	return got < 0 ? -1 : 0;
}
