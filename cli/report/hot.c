// SPDX-License-Identifier: GPL-2.0-only
/*
 * A function is what the symbol table has: code that was inlined into it counts as
 * its own. The flame graphs show the inlined calls.
 */
#include "report/hot.h"

#include <string.h>

#include "report/figures.h"
#include "units.h"

#define NS_PER_US 1000
#define MAX_NAMED_FILES 5

struct function {
	const char *label, *object;
	bool kernel;
	int64_t self, total; /* samples */
	int64_t self_ns, total_ns;
	int64_t seen_at; /* the latest sample that has it, recursion or not */
};

struct place {
	const struct tma_location *location;
	int64_t count, total_ns;
};

struct hot {
	const struct tma_host *host;
	int64_t samples, user_ns, kernel_ns;
	int64_t blocks, sleeps;
	int64_t flaws[TMA_NR_STACK_FLAWS];
	GHashTable *functions;
	GHashTable *places; /* by location */
	struct flame *cpu, *off_cpu;
};

static guint hash_function(const void *function)
{
	return g_direct_hash(((const struct function *)function)->label);
}

static gboolean same_function(const void *first, const void *second)
{
	const struct function *a = first, *b = second;

	return a->label == b->label && a->object == b->object;
}

struct hot *hot_new(const struct tma_host *host)
{
	struct hot *hot = g_new0(struct hot, 1);

	hot->host = host;
	hot->functions = g_hash_table_new_full(hash_function, same_function,
					       g_free, NULL);
	hot->places = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	hot->cpu = flame_new(false);
	hot->off_cpu = flame_new(true);
	return hot;
}

void hot_free(struct hot *hot)
{
	g_hash_table_destroy(hot->functions);
	g_hash_table_destroy(hot->places);
	flame_free(hot->cpu);
	flame_free(hot->off_cpu);
	g_free(hot);
}

static struct function *get_function(struct hot *hot,
				     const struct tma_location *place)
{
	struct function key = { .label = place->label,
				.object = place->object,
				.kernel = place->kernel };
	struct function *function = g_hash_table_lookup(hot->functions, &key);

	if (!function) {
		function = g_memdup2(&key, sizeof(key));
		g_hash_table_add(hot->functions, function);
	}
	return function;
}

static void add_functions(struct hot *hot, const struct tma_stack *stack,
			  int64_t ns)
{
	bool innermost = true;

	for (unsigned int i = 0; i < stack->count; i++) {
		const struct tma_location *place = stack->frames[i];
		struct function *function;

		if (place->inlined || (place->missing && !innermost))
			continue;
		function = get_function(hot, place);
		if (innermost) {
			function->self++;
			function->self_ns += ns;
		}
		if (function->seen_at != hot->samples) {
			function->total++;
			function->total_ns += ns;
		}
		function->seen_at = hot->samples;
		innermost = false;
	}
}

void hot_add_event(struct hot *hot, const struct tma_event *event)
{
	enum tmr_event_kind kind = event->raw->type->kind;
	const struct tma_stack *stack =
		kind == TMR_EVENT_SAMPLE ? tma_event_stack(event) : NULL;
	int64_t ns;

	hot->blocks += kind == TMR_EVENT_BLOCK;
	if (!stack)
		return;
	ns = tma_sample_ns(event);
	hot->samples++;
	hot->flaws[stack->flaw]++;
	*(tma_sample_is_in_kernel(event) ? &hot->kernel_ns : &hot->user_ns) +=
		ns;
	add_functions(hot, stack, ns);
	flame_add(hot->cpu, event->comm, stack, 1);
}

/* A task is off its CPU until it runs again, so the wait after a sleep counts. */
void hot_add_span(struct hot *hot, const struct tma_span *span)
{
	const struct tma_location *location = tma_stack_place(span->stack);
	bool sleep = span->kind == TMA_SLEEP || span->kind == TMA_OFF_CPU;
	struct place *place;

	if (!location || !(sleep || span->kind == TMA_WAIT))
		return;
	place = g_hash_table_lookup(hot->places, location);
	if (!place) {
		place = g_new0(struct place, 1);
		place->location = location;
		g_hash_table_insert(hot->places, (void *)location, place);
	}
	place->count += sleep;
	place->total_ns += tma_span_ns(span);
	hot->sleeps += sleep;
	hot->flaws[span->stack->flaw] += sleep;
	flame_add(hot->off_cpu, span->task->comm, span->stack,
		  tma_span_ns(span));
}

static json_object *add_named(json_object *rows, const char *name,
			      const char *object)
{
	json_object *row = json_object_new_object();
	g_autofree char *short_name = g_path_get_basename(object);

	put_text(row, "name", name);
	put_text(row, "object", *object ? short_name : "");
	put_text(row, "path", object);
	json_object_array_add(rows, row);
	return row;
}

static int hottest_first(const void *first, const void *second)
{
	const struct function *a = first, *b = second;

	if (a->self != b->self)
		return a->self > b->self ? -1 : 1;
	if (a->total != b->total)
		return a->total > b->total ? -1 : 1;
	return strcmp(a->label, b->label) ?: strcmp(a->object, b->object);
}

static void put_functions(const struct hot *hot, json_object *rows)
{
	g_autoptr(GList) functions = g_list_sort(
		g_hash_table_get_keys(hot->functions), hottest_first);

	for (const GList *link = functions; link; link = link->next) {
		const struct function *function = link->data;
		json_object *row =
			add_named(rows, function->label, function->object);

		json_object_object_add(
			row, "kernel",
			json_object_new_boolean(function->kernel));
		put_int(row, "self_samples", function->self);
		put_int(row, "total_samples", function->total);
		put_int(row, "self_ns", function->self_ns);
		put_int(row, "total_ns", function->total_ns);
	}
}

static int longest_first(const void *first, const void *second)
{
	const struct place *a = first, *b = second;

	if (a->total_ns != b->total_ns)
		return a->total_ns > b->total_ns ? -1 : 1;
	return strcmp(a->location->label, b->location->label);
}

static void put_places(const struct hot *hot, json_object *rows)
{
	g_autoptr(GList) places = g_list_sort(
		g_hash_table_get_values(hot->places), longest_first);

	for (const GList *link = places; link; link = link->next) {
		const struct place *place = link->data;
		const struct tma_location *location = place->location;
		json_object *row =
			add_named(rows, location->label, location->object);
		g_autofree char *file = NULL;
		g_autofree char *source = NULL;

		put_int(row, "count", place->count);
		put_int(row, "total_ns", place->total_ns);
		if (!location->file)
			continue;
		file = g_path_get_basename(location->file);
		source = g_strdup_printf("%s:%d", file, location->line);
		put_text(row, "file", location->file);
		put_int(row, "line", location->line);
		put_text(row, "source", source);
	}
}

void hot_put_figures(const struct hot *hot, json_object *host)
{
	put_int(host, "samples", hot->samples);
	put_int(host, "user_ns", hot->user_ns);
	put_int(host, "kernel_ns", hot->kernel_ns);
	put_functions(hot, put_array(host, "functions"));
	put_places(hot, put_array(host, "blocking"));
}

/* Frees the text. */
static void add_note(json_object *notes, char *text)
{
	json_object_array_add(notes, json_object_new_string(text));
	g_free(text);
}

static char *tell_of_files(const GPtrArray *paths)
{
	GString *text = g_string_new("Addresses stand for the functions of ");

	for (guint i = 0; i < MIN(paths->len, MAX_NAMED_FILES); i++)
		g_string_append_printf(text, "%s%s", i ? ", " : "",
				       (const char *)paths->pdata[i]);
	if (paths->len > MAX_NAMED_FILES)
		g_string_append_printf(text, " and %u more files",
				       paths->len - MAX_NAMED_FILES);
	g_string_append(
		text,
		", since the trace has no copy and this machine has no such build; read the trace where those files are, or record as a user who may read them.");
	return g_string_free(text, FALSE);
}

void hot_put_notes(const struct hot *hot, json_object *notes)
{
	int64_t stacks = hot->samples + hot->sleeps;

	for (int flaw = TMA_STACK_WHOLE + 1; flaw < TMA_NR_STACK_FLAWS; flaw++)
		if (hot->flaws[flaw])
			add_note(notes,
				 g_strdup_printf(
					 "%s of %s stacks end early, %s.",
					 tm_format_count(hot->flaws[flaw]).text,
					 tm_format_count(stacks).text,
					 tma_stack_flaw_text(flaw)));
	if (stacks && tma_host_missing_files(hot->host)->len)
		add_note(notes,
			 tell_of_files(tma_host_missing_files(hot->host)));
	if (hot->blocks && !(hot->host->kinds & TMR_KIND_BIT(TMR_EVENT_SWITCH)))
		add_note(
			notes,
			g_strdup(
				"The trace shows where tasks block, but not for how long; record sched_switch too."));
}

void hot_put_flames(const struct hot *hot, json_object *host)
{
	if (hot->samples)
		json_object_object_add(host, "cpu_flame", flame_json(hot->cpu));
	if (g_hash_table_size(hot->places))
		json_object_object_add(host, "off_cpu_flame",
				       flame_json(hot->off_cpu));
}

bool hot_print_folded(const struct hot *hot, enum hot_graph graph, FILE *file,
		      const char *root)
{
	if (graph == HOT_CPU) {
		flame_print_folded(hot->cpu, file, root, 1);
		return hot->samples;
	}
	flame_print_folded(hot->off_cpu, file, root, NS_PER_US);
	return g_hash_table_size(hot->places);
}
