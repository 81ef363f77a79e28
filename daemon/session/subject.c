// SPDX-License-Identifier: GPL-2.0-only
/*
 * Works out what a table counts. A system call counts once: at its entry if the
 * table needs nothing that comes later, and else whole, at its return. Other events
 * have a duration if --latency pairs them, or if their names do.
 */
#include "columns.h"
#include "descriptor.h"
#include "latency.h"
#include "session/enable.h"
#include "session/sources.h"
#include "session/subject.h"

#define ENTRY "sys_enter_"
#define EXIT "sys_exit_"

/* The events of a table, or those at one end of its pairs */
struct side {
	struct tm_patterns patterns;
	GPtrArray *known;
	GArray *counted; /* struct tm_counted */
	bool whole_calls;
};

struct subject {
	struct session *session;
	const struct tm_settings *table;
	GPtrArray *notices;
	struct tm_error *error;
	struct side begin;
	struct side end;
	/* For pairs, which have an end */
	struct tm_latency_ends pair;
	bool in_process;
};

static void clear_side(struct side *side)
{
	tm_patterns_free(&side->patterns);
	g_clear_pointer(&side->known, g_ptr_array_unref);
	g_clear_pointer(&side->counted, g_array_unref);
}

static void clear_subject(struct subject *subject)
{
	clear_side(&subject->begin);
	clear_side(&subject->end);
}

static struct tm_counted *counted_at(const struct side *side, guint index)
{
	return &g_array_index(side->counted, struct tm_counted, index);
}

static void select_events(struct side *side)
{
	g_clear_pointer(&side->counted, g_array_unref);
	side->counted = g_array_new(FALSE, FALSE, sizeof(struct tm_counted));
	for (guint i = 0; i < side->known->len; i++) {
		struct tm_counted one = { .event = side->known->pdata[i] };

		if (tm_patterns_select(&side->patterns, event_name(one.event),
				       one.event->source))
			g_array_append_val(side->counted, one);
	}
}

static int resolve(struct subject *subject, struct side *side,
		   const char *events)
{
	clear_side(side);
	if (tm_patterns_parse(&side->patterns, events, false, subject->error))
		return -subject->error->code;
	side->known = sources_resolve(subject->session, &side->patterns,
				      subject->notices, subject->error);
	if (!side->known)
		return -subject->error->code;
	select_events(side);
	return 0;
}

/* Leaves it one event. Not every event's name can be typed as a pattern. */
static int narrow(struct side *side, const struct tm_descriptor *event,
		  struct tm_error *error)
{
	struct tm_pattern *pattern;

	tm_patterns_free(&side->patterns);
	if (tm_patterns_parse(&side->patterns, "*", false, error))
		return -error->code;
	pattern = side->patterns.items;
	g_strlcpy(pattern->text, event_name(event), sizeof(pattern->text));
	g_strlcpy(pattern->globs[0], pattern->text, sizeof(pattern->globs[0]));
	pattern->sources |= 1U << event->source;
	pattern->flags = TM_RULE_LITERAL;
	select_events(side);
	return 0;
}

/* System calls */

static bool is_call(const struct tm_descriptor *event, const char *end)
{
	return g_str_has_prefix(event_name(event), "syscalls:") &&
	       strstr(event_name(event), end);
}

static char *entry_name(const struct tm_descriptor *exit)
{
	GString *name = g_string_new(event_name(exit));

	g_string_replace(name, EXIT, ENTRY, 1);
	return g_string_free(name, FALSE);
}

/* Leaves one item for each call that has both its ends. False if there is none. */
static bool join_calls(struct side *side)
{
	g_autoptr(GHashTable) entries =
		g_hash_table_new(g_str_hash, g_str_equal);
	bool joined = false;

	for (guint i = 0; i < side->counted->len; i++)
		g_hash_table_insert(
			entries, (char *)event_name(counted_at(side, i)->event),
			counted_at(side, i));
	for (guint i = 0; i < side->counted->len; i++) {
		const struct tm_descriptor *exit = counted_at(side, i)->event;
		g_autofree char *name = NULL;
		struct tm_counted *call;

		if (!is_call(exit, EXIT))
			continue;
		name = entry_name(exit);
		call = g_hash_table_lookup(entries, name);
		if (!call)
			continue;
		/* Of a call's exits, the longest has the fields of all. */
		if (!call->exit || exit->nr_fields > call->exit->nr_fields)
			call->exit = exit;
		counted_at(side, i)->event = NULL;
		joined = true;
	}
	for (guint i = side->counted->len; i--;)
		if (!counted_at(side, i)->event)
			g_array_remove_index(side->counted, i);
	return joined;
}

static bool uses(const struct tm_settings *table,
		 const struct tm_filter *filter, const char *name)
{
	bool found = tm_columns_name(table, name);

	for (unsigned int i = 0; i < filter->nr_tests; i++)
		found |= !strcasecmp(filter->tests[i].field, name);
	return found;
}

/* An exit also has the strings that its entry could not read. */
static bool needs_exits(const struct subject *subject)
{
	const struct tm_settings *table = subject->table;
	struct tm_filter filter;
	bool needs;

	if (tm_filter_parse(&filter, table->filter, NULL))
		filter.nr_tests = 0;
	needs = table->latency || uses(table, &filter, TM_DURATION);
	for (guint i = 0; i < subject->begin.counted->len; i++) {
		const struct tm_descriptor *exit =
			counted_at(&subject->begin, i)->exit;

		for (unsigned int j = 0; exit && j < exit->nr_fields; j++)
			needs |= uses(
				table, &filter,
				tm_descriptor_text(exit, exit->fields[j].name));
	}
	return needs;
}

/* Keeps only the exits that were chosen without their entries. */
static int drop_exits(struct side *side, struct tm_error *error)
{
	int err = tm_patterns_parse(&side->patterns, "!syscalls:" EXIT "*",
				    false, error);

	for (guint i = 0; !err && i < side->counted->len; i++) {
		struct tm_counted *counted = counted_at(side, i);

		counted->exit = NULL;
		if (is_call(counted->event, EXIT) &&
		    !strstr(event_name(counted->event), ":compat_"))
			err = tm_patterns_parse(&side->patterns,
						event_name(counted->event),
						false, error);
	}
	return err;
}

/* Pairs */

static bool has_duration(const struct side *side)
{
	for (guint i = 0; i < side->counted->len; i++)
		if (counted_at(side, i)->exit ||
		    tm_columns_field(counted_at(side, i)->event, TM_DURATION))
			return true;
	return false;
}

/* The types that a user has given to a probe's fields are no part of its name. */
static char *plain_name(const struct tm_descriptor *event)
{
	GString *name = g_string_new(event_name(event));
	const char *types = strchr(name->str, '{');

	if (types && strchr(types, '}'))
		g_string_erase(name, types - name->str,
			       (gssize)strcspn(types, "}") + 1);
	return g_string_free(name, FALSE);
}

static const struct tm_descriptor *find_event(const struct side *side,
					      const char *name)
{
	for (guint i = 0; i < side->counted->len; i++) {
		g_autofree char *its = plain_name(counted_at(side, i)->event);

		if (!strcmp(its, name))
			return counted_at(side, i)->event;
	}
	return NULL;
}

/* The event whose name says that it ends what this one begins; or NULL */
static const struct tm_descriptor *find_end(const struct side *side,
					    const struct tm_descriptor *event)
{
	g_autofree char *begin = plain_name(event);
	static const char *const names[][2] = {
		{ "^(.*)_begin$", "\\1_end" },
		{ "^(.*)_start$", "\\1_end" },
		{ "^(.*)_start$", "\\1_done" },
		{ "^(.*)_(entry|enter)$", "\\1_exit" },
		{ "^([ku])probe:", "\\1retprobe:" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		g_autoptr(GRegex) regex =
			g_regex_new(names[i][0], G_REGEX_RAW, 0, NULL);
		g_autofree char *end = g_regex_replace(regex, begin, -1, 0,
						       names[i][1], 0, NULL);

		if (strcmp(end, begin) != 0 && find_event(side, end))
			return find_event(side, end);
	}
	return NULL;
}

/* The markers X_begin and X_end go by their first field, if both have it. */
static const char *span_key(const struct tm_descriptor *begin,
			    const struct tm_descriptor *end)
{
	const char *first;

	if (begin->source <= TM_SOURCE_BRIDGE ||
	    !g_str_has_suffix(event_name(begin), "_begin") ||
	    !begin->nr_fields || !end->nr_fields)
		return TM_TASK_KEY;
	first = tm_descriptor_text(begin, begin->fields->name);
	return strcmp(first, tm_descriptor_text(end, end->fields->name)) ?
		       TM_TASK_KEY :
		       first;
}

static int take_pair(struct subject *subject, const struct tm_descriptor *begin,
		     const struct tm_descriptor *end)
{
	struct tm_latency_ends *pair = &subject->pair;

	g_strlcpy(pair->key, span_key(begin, end), sizeof(pair->key));
	g_strlcpy(pair->end_key, pair->key, sizeof(pair->end_key));
	subject->in_process = begin->source == TM_SOURCE_UPROBE;
	subject->end.known = g_ptr_array_ref(subject->begin.known);
	return narrow(&subject->begin, begin, subject->error) ?:
		       narrow(&subject->end, end, subject->error);
}

static int find_pair(struct subject *subject)
{
	const struct side *side = &subject->begin;
	const struct tm_descriptor *begin = NULL;

	for (guint i = 0; i < side->counted->len; i++) {
		const struct tm_descriptor *event = counted_at(side, i)->event;

		if (!find_end(side, event))
			continue;
		if (begin && strcmp(event_name(begin), event_name(event)) != 0)
			return tm_fail(
				subject->error, EINVAL,
				"a table times one pair of events, and both %s and %s begin one; choose one",
				event_name(begin), event_name(event));
		begin = event;
	}
	if (begin)
		return take_pair(subject, begin, find_end(side, begin));
	return tm_fail(
		subject->error, EINVAL,
		"these events have no duration; name system calls, or both X_begin and X_end, or give --latency BEGIN,END[,KEY]");
}

/* A word that names no event may name a span, as mydrv:request does. */
static int resolve_events(struct subject *subject, const char *events)
{
	g_autofree char *span = g_strconcat(events, "_*", NULL);
	struct tm_error first;

	if (!resolve(subject, &subject->begin, events))
		return 0;
	first = *subject->error;
	if (first.code == ENOENT &&
	    tm_columns_name(subject->table, TM_DURATION) &&
	    !resolve(subject, &subject->begin, span))
		return 0;
	*subject->error = first;
	return -first.code;
}

static int choose_events(struct subject *subject, const char *events)
{
	struct side *side = &subject->begin;
	int err = resolve_events(subject, events);

	if (!err && join_calls(side)) {
		side->whole_calls = needs_exits(subject);
		err = side->whole_calls ? 0 : drop_exits(side, subject->error);
	}
	if (err || !tm_columns_name(subject->table, TM_DURATION) ||
	    !side->counted->len || has_duration(side))
		return err;
	return find_pair(subject);
}

static int choose(struct subject *subject)
{
	const struct tm_settings *table = subject->table;
	g_autoptr(GString) events = g_string_new(NULL);

	for (guint i = 0; i < table->events->len; i++)
		g_string_append_printf(events, "%s%s", i ? "," : "",
				       (char *)table->events->pdata[i]);
	if (!table->latency)
		return choose_events(subject, events->str);
	if (!strcmp(table->latency, "syscall"))
		return choose_events(subject, "syscalls");
	tm_latency_ends(&subject->pair, table->latency);
	return resolve(subject, &subject->begin, subject->pair.begin) ?:
		       resolve(subject, &subject->end, subject->pair.end);
}

/* The request */

static int put_key(struct subject *subject, GByteArray *request,
		   enum tm_attribute type, const struct side *side,
		   const char *key)
{
	const char *ours = NULL;

	for (guint i = 0; !ours && i < side->counted->len; i++) {
		const struct tm_descriptor *event = counted_at(side, i)->event;
		const struct tm_field *field = tm_columns_field(event, key);

		if (field && field->kind == TM_FIELD_INT)
			ours = tm_descriptor_text(event, field->name);
	}
	if (!ours && strcmp(key, "comm") != 0)
		ours = tm_common_field(key);
	if (!ours)
		return tm_fail(
			subject->error, EINVAL,
			"%s has no integer field '%s' to pair it by; give another with --latency BEGIN,END,KEY",
			side->patterns.items->text, key);
	kernel_put_text(request, type, ours);
	return 0;
}

static int put_side(struct subject *subject, GByteArray *request,
		    enum tm_attribute type, const struct side *side,
		    const char *filter)
{
	struct tm_rules rules = { .calls = side->whole_calls ? TM_CALLS_WHOLE :
							       TM_CALLS_APART };
	int err = catalog_add_rules(&rules, &side->patterns, filter,
				    side->known, subject->error);

	if (!err)
		err = put_rules(request, type, &rules, &subject->session->owner,
				subject->error);
	tm_rules_free(&rules);
	if (err && filter)
		return tm_settings_blame(subject->table, TM_SETTING_filter,
					 subject->error);
	return err;
}

static int put_pair(struct subject *subject, GByteArray *request)
{
	const struct tm_latency_ends *pair = &subject->pair;

	if (subject->in_process)
		kernel_put(request, TM_A_IN_PROCESS, "", 0);
	if (*pair->cancel_key)
		kernel_put_text(request, TM_A_CANCEL_KEY, pair->cancel_key);
	return put_side(subject, request, TM_A_END_RULE, &subject->end, NULL) ?:
		       put_key(subject, request, TM_A_KEY, &subject->begin, pair->key) ?:
		       put_key(subject, request, TM_A_END_KEY, &subject->end,
			       pair->end_key);
}

/* Says which events the columns leave out, and fails if that is all of them. */
static int check_left_out(struct subject *subject, const struct side *side)
{
	const struct tm_counted *example = NULL;
	guint count = 0;

	for (guint i = 0; side->counted && i < side->counted->len; i++) {
		if (!counted_at(side, i)->lacks)
			continue;
		example = example ?: counted_at(side, i);
		count++;
	}
	if (!example)
		return 0;
	if (count == side->counted->len)
		return tm_fail(
			subject->error, EINVAL,
			"no one of these events has all the table's fields; use a table for each");
	notice(subject->notices,
	       "%u of the %u events are not counted, such as %s, which has no %s",
	       count, side->counted->len, event_name(example->event),
	       example->lacks);
	return 0;
}

int subject_put(struct session *session, const struct tm_settings *table,
		GByteArray *request, struct tm_table_spec *spec, bool *paired,
		GPtrArray *notices, struct tm_error *error)
{
	__attribute__((cleanup(clear_subject))) struct subject subject = {
		.session = session,
		.table = table,
		.notices = notices,
		.error = error,
	};
	int err = choose(&subject);

	err = err   ?:
		      tm_columns_choose(spec, table, subject.begin.counted,
					subject.end.counted, error);
	err = err ?: check_left_out(&subject, &subject.begin);
	err = err ?: check_left_out(&subject, &subject.end);
	err = err   ?:
		      put_side(&subject, request, TM_A_RULE, &subject.begin,
			       table->filter);
	*paired = subject.end.counted;
	if (!err && *paired)
		err = put_pair(&subject, request);
	if (!err)
		return 0;
	return tm_settings_blame(
		table, table->latency ? TM_SETTING_latency : TM_SETTING_events,
		error);
}
