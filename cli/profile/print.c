// SPDX-License-Identifier: GPL-2.0-only
/* Prints a profile: as tables, as folded stacks or as JSON. */
#include <json-c/json.h>
#include <math.h>

#include "object.h"
#include "profile.h"
#include "text.h"
#include "units.h"

static struct tm_quantity amount(const struct profile *profile, double value)
{
	return profile->counter ? tm_format_count(llround(value)) :
				  tm_format_time(llround(value));
}

/* Nanoseconds, unrounded to larger units, keep calls comparable at a glance. */
static struct tm_quantity per_call(double value, guint64 calls)
{
	struct tm_quantity quantity;

	value /= (double)calls;
	if (value >= 100)
		return tm_format_count(llround(value));
	snprintf(quantity.text, sizeof(quantity.text), "%.*f",
		 value < 10 ? 2 : 1, value);
	return quantity;
}

static struct tm_quantity time_apart(guint64 ns)
{
	return ns ? tm_format_time(ns) : (struct tm_quantity){ "-" };
}

static double hook_cost(const struct profile *profile, enum tm_measure measure)
{
	return (double)profile->summary.cost[measure] / TM_PROFILE_ROUND *
	       (double)profile->calls;
}

#define FLAT_ROW "%6s %11s %10s %10s %10s %10s %10s %10s  "

void profile_print_flat(const struct profile *profile, FILE *file)
{
	enum tm_measure measure = profile->measure;
	double hooks = hook_cost(profile, measure), all = 0;

	for (guint i = 0; i < profile->functions->len; i++) {
		struct profile_function *function =
			profile->functions->pdata[i];

		all += function->cost.self[measure];
	}
	if (profile->counter)
		fprintf(file, "Self and total count %s.\n", profile->counter);
	fprintf(file, FLAT_ROW "function\n", "self%", "calls", "self", "total",
		profile->counter ? "self/call" : "self ns/c",
		profile->counter ? "total/call" : "total ns/c", "interrupts",
		"off CPU");

	for (guint i = 0; i < profile->functions->len; i++) {
		struct profile_function *function =
			profile->functions->pdata[i];
		const struct profile_cost *cost = &function->cost;
		char share[16];

		snprintf(share, sizeof(share), "%.1f",
			 all > 0 ? 100 * cost->self[measure] / all : 0);
		fprintf(file, FLAT_ROW, share,
			tm_format_count(cost->calls).text,
			amount(profile, cost->self[measure]).text,
			amount(profile, cost->total[measure]).text,
			per_call(cost->self[measure], cost->calls).text,
			per_call(cost->total[measure], cost->calls).text,
			time_apart(cost->interrupted_ns).text,
			time_apart(cost->switched_out_ns).text);
		tm_text_print(file, function->name);
		fputc('\n', file);
	}
	if (profile->calls)
		fprintf(file, FLAT_ROW "(hooks, subtracted)\n", "",
			tm_format_count(profile->calls).text,
			amount(profile, hooks).text, "",
			per_call(hooks, profile->calls).text, "", "", "");
	fprintf(file, "%s calls missed\n",
		tm_format_count(profile->summary.missed_calls).text);
}

#define GRAPH_ROW "%11s %10s %10s  %s"

static void print_graph_row(const struct profile *profile, FILE *file,
			    const struct profile_cost *cost, const char *prefix,
			    const struct profile_function *function)
{
	fprintf(file, GRAPH_ROW, tm_format_count(cost->calls).text,
		amount(profile, cost->self[profile->measure]).text,
		amount(profile, cost->total[profile->measure]).text, prefix);
	tm_text_print(file, function->name);
	fputc('\n', file);
}

void profile_print_graph(const struct profile *profile, FILE *file)
{
	fprintf(file, "\n" GRAPH_ROW "\n", "calls", "self", "total",
		"function, with its callers (<) and callees (>)");
	for (guint i = 0; i < profile->functions->len; i++) {
		struct profile_function *function =
			profile->functions->pdata[i];

		if (i)
			fputc('\n', file);
		for (guint j = 0; j < function->callers->len; j++) {
			struct profile_arc *arc = function->callers->pdata[j];

			print_graph_row(profile, file, &arc->cost, "  < ",
					arc->caller);
		}
		print_graph_row(profile, file, &function->cost, "", function);
		for (guint j = 0; j < function->callees->len; j++) {
			struct profile_arc *arc = function->callees->pdata[j];

			print_graph_row(profile, file, &arc->cost, "  > ",
					arc->callee);
		}
	}
}

void profile_print_folded(const struct profile *profile, FILE *file)
{
	g_autoptr(GString) stack = g_string_new(NULL);

	for (guint i = 0; i < profile->paths->len; i++) {
		const struct profile_path *path = profile->paths->pdata[i];
		long long self = llround(path->cost.self[profile->measure]);

		if (!self)
			continue;
		g_string_assign(stack, path->function->name);
		while ((path = path->parent)) {
			g_string_prepend_c(stack, ';');
			g_string_prepend(stack, path->function->name);
		}
		tm_text_print(file, stack->str);
		fprintf(file, " %lld\n", self);
	}
}

static struct json_object *cost_json(const struct profile *profile,
				     const struct profile_function *function,
				     const struct profile_cost *cost)
{
	struct json_object *object = json_object_new_object();

	json_object_object_add(object, "name", tm_text_json(function->name));
	tm_object_set_number(object, "calls", cost->calls);
	tm_object_set_number(object, "self_ns",
			     llround(cost->self[TM_MEASURE_TIME]));
	tm_object_set_number(object, "total_ns",
			     llround(cost->total[TM_MEASURE_TIME]));
	tm_object_set_number(object, "interrupted_ns", cost->interrupted_ns);
	tm_object_set_number(object, "switched_out_ns", cost->switched_out_ns);
	if (profile->counter) {
		tm_object_set_number(object, "self_count",
				     llround(cost->self[TM_MEASURE_COUNTER]));
		tm_object_set_number(object, "total_count",
				     llround(cost->total[TM_MEASURE_COUNTER]));
	}
	return object;
}

static struct json_object *arcs_json(const struct profile *profile,
				     const GPtrArray *arcs, bool callers)
{
	struct json_object *array = json_object_new_array();

	for (guint i = 0; i < arcs->len; i++) {
		const struct profile_arc *arc = arcs->pdata[i];

		json_object_array_add(
			array,
			cost_json(profile, callers ? arc->caller : arc->callee,
				  &arc->cost));
	}
	return array;
}

void profile_print_json(const struct profile *profile, FILE *file)
{
	struct json_object *root = json_object_new_object();
	struct json_object *functions = json_object_new_array();
	struct json_object *untraceable = json_object_new_array();

	for (guint i = 0; i < profile->functions->len; i++) {
		struct profile_function *function =
			profile->functions->pdata[i];
		struct json_object *object =
			cost_json(profile, function, &function->cost);

		json_object_object_add(
			object, "callers",
			arcs_json(profile, function->callers, true));
		json_object_object_add(
			object, "callees",
			arcs_json(profile, function->callees, false));
		json_object_array_add(functions, object);
	}
	for (guint i = 0; i < profile->untraceable->len; i++)
		json_object_array_add(
			untraceable,
			tm_text_json(profile->untraceable->pdata[i]));

	json_object_object_add(root, "functions", functions);
	json_object_object_add(root, "untraceable", untraceable);
	tm_object_set_number(root, "missed_calls",
			     profile->summary.missed_calls);
	tm_object_set_number(root, "missed_tasks",
			     profile->summary.missed_tasks);
	tm_object_set_number(root, "pathless_calls",
			     profile->summary.pathless_calls);
	tm_object_set_number(root, "hook_ns",
			     llround(hook_cost(profile, TM_MEASURE_TIME)));
	if (profile->counter) {
		json_object_object_add(root, "counter",
				       tm_text_json(profile->counter));
		tm_object_set_number(
			root, "hook_count",
			llround(hook_cost(profile, TM_MEASURE_COUNTER)));
	}
	fprintf(file, "%s\n",
		json_object_to_json_string_ext(
			root,
			JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED));
	json_object_put(root);
}
