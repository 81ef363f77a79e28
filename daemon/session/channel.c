// SPDX-License-Identifier: GPL-2.0-only
/* Adds a channel to a session: its buffers' sizes, contexts and first rules. */
#include <sys/sysinfo.h>
#include <unistd.h>

#include "counter.h"
#include "events/catalog.h"
#include "session/channel.h"
#include "session/enable.h"
#include "session/note.h"
#include "units.h"

#define DEFAULT_BUFFER_SIZE (8 << 20)
#define DEFAULT_SUBBUF_SIZE (256 << 10)
#define DEFAULT_SUBBUFS 8 /* at least; a flight ring loses one at a time */
#define SMALLEST_DEFAULT (64 << 10)
/* Of the machine's memory, default buffers take no more than one part in this. */
#define MEMORY_SHARE 32
#define MAX_BUFFER_SIZE ((uint64_t)TM_MAX_SUBBUF_SIZE * TM_MAX_SUBBUFS)

struct layout {
	uint64_t buffer;
	uint64_t subbuf;
	bool buffer_given;
	bool subbuf_given;
	uint32_t contexts;
	unsigned int nr_counters;
	struct tm_counter_spec counters[TM_MAX_COUNTERS];
};

static const struct {
	const char *name;
	uint32_t bit;
} contexts[] = {
	{ "tid", TM_CONTEXT_TID },
	{ "pid", TM_CONTEXT_PID },
	{ "comm", TM_CONTEXT_COMM },
	{ "procname", TM_CONTEXT_COMM },
	{ "uid", TM_CONTEXT_UID },
	{ "cgroup", TM_CONTEXT_CGROUP },
	{ "pidns", TM_CONTEXT_PIDNS },
	{ "pid_ns", TM_CONTEXT_PIDNS },
	{ "irq_state", TM_CONTEXT_IRQ_STATE },
	{ "stack", TM_CONTEXT_STACK },
	{ "callstack_kernel", TM_CONTEXT_STACK },
};

static int add_counter(struct layout *layout, const char *name,
		       struct tm_error *error)
{
	struct tm_counter_spec spec;
	int err = tm_counter_find(name, &spec, error);

	if (err)
		return err;
	for (unsigned int i = 0; i < layout->nr_counters; i++)
		if (!strcmp(layout->counters[i].field, spec.field))
			return 0;
	if (layout->nr_counters == TM_MAX_COUNTERS)
		return tm_fail(error, E2BIG,
			       "a channel takes at most %d counters; drop some",
			       TM_MAX_COUNTERS);
	layout->counters[layout->nr_counters++] = spec;
	return 0;
}

static int add_context(struct layout *layout, const char *typed,
		       struct tm_error *error)
{
	g_autofree char *name =
		g_strdelimit(g_ascii_strdown(typed, -1), "-", '_');

	for (size_t i = 0; i < ARRAY_SIZE(contexts); i++) {
		if (!strcmp(name, contexts[i].name)) {
			layout->contexts |= contexts[i].bit;
			return 0;
		}
	}
	if (tm_is_counter(typed))
		return add_counter(layout, typed, error);
	return tm_fail(
		error, EINVAL,
		"'%s' is not a context; use tid, pid, comm, uid, cgroup, pidns, irq_state, stack, or a counter such as page-faults",
		typed);
}

static int round_size(uint64_t *size, const char *what, uint64_t min,
		      uint64_t max, json_object *notices,
		      struct tm_error *error)
{
	uint64_t rounded = min;

	if (*size > max)
		return tm_fail(error, E2BIG,
			       "a %s of %s is too large; the limit is %s", what,
			       tm_format_size(*size).text,
			       tm_format_size(max).text);
	while (rounded < *size)
		rounded *= 2;
	if (rounded != *size)
		notice(notices, "the %s size is rounded up from %s to %s", what,
		       tm_format_size(*size).text,
		       tm_format_size(rounded).text);
	*size = rounded;
	return 0;
}

static uint64_t footprint(uint64_t buffer)
{
	return buffer * get_nprocs_conf();
}

static uint64_t default_buffer(const struct session *session)
{
	uint64_t memory = (uint64_t)get_phys_pages() * getpagesize();
	uint64_t room =
		MIN(memory / MEMORY_SHARE, session_memory_left(session) / 2);
	uint64_t size = DEFAULT_BUFFER_SIZE;

	while (size > SMALLEST_DEFAULT && footprint(size) > room)
		size /= 2;
	return size;
}

static uint64_t smallest_subbuf(uint64_t buffer)
{
	return MAX(buffer / TM_MAX_SUBBUFS, TM_MIN_SUBBUF_SIZE);
}

static uint64_t default_subbuf(uint64_t buffer)
{
	return MAX(MIN(buffer / DEFAULT_SUBBUFS, DEFAULT_SUBBUF_SIZE),
		   smallest_subbuf(buffer));
}

static int choose_sizes(struct layout *layout, const struct session *session,
			json_object *keys, json_object *notices,
			struct tm_error *error)
{
	int err = 0;

	layout->subbuf_given = value_get(keys, "subbuf_size");
	layout->buffer_given = value_get(keys, "buffer_size");
	layout->subbuf = value_number(keys, "subbuf_size");
	layout->buffer = value_number(keys, "buffer_size");
	if (layout->subbuf_given)
		err = round_size(&layout->subbuf, "sub-buffer",
				 TM_MIN_SUBBUF_SIZE, TM_MAX_SUBBUF_SIZE,
				 notices, error);
	if (!layout->buffer_given)
		layout->buffer = MAX(default_buffer(session),
				     layout->subbuf * TM_MIN_SUBBUFS);
	err = err   ?:
		      round_size(&layout->buffer, "buffer",
				 MAX(layout->subbuf, TM_MIN_SUBBUF_SIZE) *
					 TM_MIN_SUBBUFS,
				 MAX_BUFFER_SIZE, notices, error);
	if (err)
		return err;
	if (!layout->subbuf_given)
		layout->subbuf = default_subbuf(layout->buffer);
	if (layout->subbuf < smallest_subbuf(layout->buffer))
		return tm_fail(
			error, EINVAL,
			"a buffer holds at most %d sub-buffers; raise --subbuf-size to %s",
			TM_MAX_SUBBUFS,
			tm_spell_size(smallest_subbuf(layout->buffer)).text);
	return 0;
}

static int request_channel(struct session *session, const char *name,
			   const struct layout *layout, struct tm_error *error)
{
	uint64_t before = session->memory;
	GByteArray *request;
	int err;

	err = session_set_memory(session, before + footprint(layout->buffer),
				 error);
	if (err)
		return err;
	request = kernel_session_request(TM_CMD_CHANNEL_ADD, session->id);
	kernel_put_text(request, TM_A_NAME, name);
	kernel_put_u32(request, TM_A_SUBBUF_SIZE, layout->subbuf);
	kernel_put_u32(request, TM_A_SUBBUF_COUNT,
		       layout->buffer / layout->subbuf);
	kernel_put_u32(request, TM_A_CONTEXTS, layout->contexts);
	for (unsigned int i = 0; i < layout->nr_counters; i++)
		kernel_put(request, TM_A_COUNTER, &layout->counters[i],
			   sizeof(layout->counters[i]));
	err = kernel_call(request, NULL, NULL, error);
	if (err)
		session_set_memory(session, before, NULL);
	return err;
}

/* Makes smaller what the user left to us, if that may help. */
static bool shrink(struct layout *layout, int err)
{
	if (err == -ENOMEM && !layout->subbuf_given &&
	    layout->subbuf > smallest_subbuf(layout->buffer)) {
		layout->subbuf /= 2;
		return true;
	}
	if (layout->buffer_given || layout->buffer <= SMALLEST_DEFAULT ||
	    layout->buffer == layout->subbuf * TM_MIN_SUBBUFS)
		return false;
	layout->buffer /= 2;
	if (!layout->subbuf_given)
		layout->subbuf = default_subbuf(layout->buffer);
	return true;
}

static int allocate(struct session *session, const char *name,
		    struct layout *layout, struct tm_error *error)
{
	int err;

	do {
		err = request_channel(session, name, layout, error);
		if (err != -ENOMEM && err != -E2BIG && err != -ENOSPC)
			return err;
	} while (shrink(layout, err));
	if (!strstr(error->message, "; "))
		tm_error_append(error, "; use a smaller --buffer-size");
	return tm_error_prepend(error,
				"cannot have a buffer of %s on each CPU: ",
				tm_format_size(layout->buffer).text);
}

int channel_find(struct session *session, const char *name,
		 struct tm_error *error)
{
	json_object *channels = value_get(session->description, "channels");

	for (size_t i = 0; i < value_count(channels); i++)
		if (value_is(value_at(channels, i), "name", name))
			return (int)i;
	return tm_fail(
		error, ENOENT,
		"the session '%s' has no channel '%s'; add it with 'tracectl channel add %s'",
		session->name, name, name);
}

static int check_name(struct session *session, const char *name,
		      struct tm_error *error)
{
	if (!name)
		return tm_fail(error, EINVAL,
			       "the channel has no name; give one");
	if (!strcmp(name, "state") || channel_find(session, name, NULL) >= 0)
		return tm_fail(error, EEXIST,
			       "the channel name '%s' is taken; choose another",
			       name);
	if (value_count(value_get(session->description, "channels")) ==
	    TM_MAX_CHANNELS)
		return tm_fail(
			error, E2BIG,
			"a session has at most %d channels; use a second session",
			TM_MAX_CHANNELS);
	return 0;
}

json_object *channel_rules(json_object *keys)
{
	json_object *rules = json_object_new_array();
	json_object *more = value_get(keys, "rules");
	json_object *own;

	if (value_count(value_get(keys, "events")) ||
	    value_get(keys, "filter")) {
		own = json_object_new_object();
		value_copy_key(own, keys, "events");
		value_copy_key(own, keys, "filter");
		if (!value_count(value_list(own, "events")))
			json_object_array_add(
				value_get(own, "events"),
				json_object_new_string(TM_DEFAULT_EVENTS));
		json_object_array_add(rules, own);
	}
	for (size_t i = 0; i < value_count(more); i++)
		json_object_array_add(rules, value_copy(value_at(more, i)));
	return rules;
}

/* A channel cannot be removed, so one that joins a session must not fail late. */
static int try_rule(json_object *rule, uid_t caller, struct tm_error *error)
{
	g_auto(auto_patterns) patterns = {};
	g_autoptr(GPtrArray) known = NULL;
	struct tm_rules rules = {};
	int err = catalog_parse(&patterns, value_get(rule, "events"), error);

	if (err)
		return err;
	known = catalog_resolve(&patterns, caller, NULL, NULL, error);
	if (!known)
		return -error->code;
	err = catalog_add_rules(&rules, &patterns, value_text(rule, "filter"),
				known, error);
	tm_rules_free(&rules);
	return err;
}

static int record_channel(struct session *session, const char *name,
			  json_object *keys, struct tm_error *error)
{
	json_object *description = value_copy(session->description);
	json_object *channel = json_object_new_object();

	value_set_text(channel, "name", name);
	value_copy_key(channel, keys, "buffer_size");
	value_copy_key(channel, keys, "subbuf_size");
	value_copy_key(channel, keys, "contexts");
	value_list(channel, "rules");
	json_object_array_add(value_list(description, "channels"), channel);
	session_describe(session, description);
	return note_save(session, error);
}

int channel_add(struct session *session, const char *name, json_object *keys,
		uid_t caller, json_object *notices, struct tm_error *error)
{
	size_t number =
		value_count(value_get(session->description, "channels"));
	g_autoptr(json_object) rules = channel_rules(keys);
	json_object *names = value_get(keys, "contexts");
	struct layout layout = {};
	int err = check_name(session, name, error);

	for (size_t i = 0; !err && i < value_count(names); i++)
		err = add_context(&layout,
				  json_object_get_string(value_at(names, i)),
				  error);
	for (size_t i = 0; !err && session->ready && i < value_count(rules);
	     i++)
		err = try_rule(value_at(rules, i), caller, error);
	if (!err)
		err = choose_sizes(&layout, session, keys, notices, error);
	if (!err)
		err = allocate(session, name, &layout, error);
	if (!err)
		err = record_channel(session, name, keys, error);
	for (size_t i = 0; !err && i < value_count(rules); i++)
		err = enable_events(session, number, value_at(rules, i), caller,
				    notices, error);
	return err;
}
