// SPDX-License-Identifier: GPL-2.0-only
/* A session's status: what the kernel counts, and what the daemon knows. */
#include "control/protocol.h"
#include "control/status.h"
#include "descriptor.h"
#include "session/trigger.h"
#include "text.h"

struct report {
	struct session *session;
	const struct tm_settings *settings;
	json_object *status;
	uint64_t lost;
	uint64_t missed;
};

static const char *const state_names[] = {
	[TM_STATE_STOPPED] = "stopped",
	[TM_STATE_RUNNING] = "running",
	[TM_STATE_HALTED] = "halted",
	[TM_STATE_FROZEN] = "frozen",
};

static void set_attribute(json_object *object, const char *key,
			  const struct kernel_reply *reply,
			  enum tm_attribute type)
{
	tm_object_set_number(object, key, kernel_number(reply, type));
}

static void add_failure(const struct kernel_reply *reply, void *failures)
{
	size_t size;
	const void *bytes = kernel_bytes(reply, TM_A_DESCRIPTOR, &size);
	int code = (int)kernel_number(reply, TM_A_ERROR);
	const struct tm_descriptor *event = bytes;
	json_object *failure;

	if (!code || !event)
		return;
	failure = json_object_new_object();
	tm_object_set(failure, "name",
		      tm_text_json(tm_descriptor_text(event, event->name)));
	tm_object_set_text(failure, "error", g_strerror(code));
	json_object_array_add(failures, failure);
}

static unsigned int count_cpus(const struct kernel_reply *reply)
{
	unsigned int count = 0;
	size_t size;
	const uint8_t *bits = kernel_bytes(reply, TM_A_CPUS, &size);

	while (size--)
		count += __builtin_popcount(bits[size]);
	return count;
}

static json_object *list_of(json_object *keys, const char *key)
{
	return json_object_get(tm_object_get(keys, key)) ?:
		       json_object_new_array();
}

static void add_channel(const struct kernel_reply *reply, void *data)
{
	uint64_t subbuf_size = kernel_number(reply, TM_A_SUBBUF_SIZE);
	uint32_t number = kernel_number(reply, TM_A_CHANNEL);
	json_object *channel = json_object_new_object();
	struct report *report = data;
	const struct tm_settings *settings =
		tm_settings_at(report->settings->channels, number);
	g_autoptr(json_object) keys =
		settings ? tm_settings_json(settings) : NULL;
	json_object *failures;

	tm_object_set(channel, "name",
		      tm_text_json(kernel_bytes(reply, TM_A_NAME, NULL)));
	tm_object_set_number(channel, "buffer_size",
			     subbuf_size *
				     kernel_number(reply, TM_A_SUBBUF_COUNT));
	tm_object_set_number(channel, "subbuf_size", subbuf_size);
	tm_object_set(channel, "contexts", list_of(keys, "contexts"));
	tm_object_set_number(channel, "cpus", count_cpus(reply));
	tm_object_set(channel, "rules", list_of(keys, "rules"));
	set_attribute(channel, "events", reply, TM_A_EVENTS);
	set_attribute(channel, "bytes", reply, TM_A_BYTES);
	set_attribute(channel, "lost_events", reply, TM_A_LOST);
	set_attribute(channel, "unbuffered_events", reply, TM_A_UNBUFFERED);
	set_attribute(channel, "missed_events", reply, TM_A_MISSED);
	failures = tm_object_list(channel, "failed_events");
	if (kernel_number(reply, TM_A_FAILED)) {
		GByteArray *request = kernel_session_request(
			TM_CMD_EVENT_GET, report->session->id);

		kernel_put_u32(request, TM_A_CHANNEL, number);
		kernel_dump(request, add_failure, failures, NULL);
	}
	json_object_array_add(tm_object_list(report->status, "channels"),
			      channel);
	report->lost += kernel_number(reply, TM_A_LOST) +
			kernel_number(reply, TM_A_UNBUFFERED);
	report->missed += kernel_number(reply, TM_A_MISSED);
}

static void add_histogram(json_object *trigger,
			  const struct kernel_reply *reply)
{
	json_object *histogram = tm_object_list(trigger, "histogram");
	uint64_t counts[TM_HISTOGRAM_SIZE] = {};
	size_t size;
	const void *bytes = kernel_bytes(reply, TM_A_HISTOGRAM, &size);

	if (bytes)
		memcpy(counts, bytes, MIN(size, sizeof(counts)));
	for (unsigned int i = 0; i < TM_HISTOGRAM_SIZE; i++) {
		json_object *bucket;

		if (!counts[i])
			continue;
		bucket = json_object_new_object();
		tm_object_set_number(bucket, "from_ns", 1ULL << i);
		tm_object_set_number(bucket, "count", counts[i]);
		json_object_array_add(histogram, bucket);
	}
}

static void add_trigger(const struct kernel_reply *reply, void *data)
{
	uint32_t id = kernel_number(reply, TM_A_TRIGGER);
	struct report *report = data;
	const struct tm_settings *settings = trigger_find(report->settings, id);
	json_object *trigger = settings ? tm_settings_json(settings) :
					  json_object_new_object();

	tm_object_set_number(trigger, "id", id);
	set_attribute(trigger, "fired", reply, TM_A_FIRED);
	set_attribute(trigger, "events", reply, TM_A_EVENTS);
	set_attribute(trigger, "failed", reply, TM_A_FAILED);
	if (kernel_number(reply, TM_A_ON) == TM_ON_LATENCY) {
		set_attribute(trigger, "pairs", reply, TM_A_PAIRS);
		set_attribute(trigger, "max_ns", reply, TM_A_MAXIMUM);
		set_attribute(trigger, "unpaired", reply, TM_A_UNPAIRED);
		add_histogram(trigger, reply);
	}
	json_object_array_add(tm_object_list(report->status, "triggers"),
			      trigger);
}

static void add_table(const struct kernel_reply *reply, void *data)
{
	const struct tm_table_spec *spec = kernel_bytes(reply, TM_A_DATA, NULL);
	struct report *report = data;
	const GPtrArray *tables = report->settings->tables;

	for (guint i = 0; i < tables->len; i++) {
		json_object *table;

		if (strcmp(tm_settings_at(tables, i)->table_name, spec->name) !=
		    0)
			continue;
		table = tm_object_append(report->status, "tables",
					 tm_settings_json(tables->pdata[i]));
		tm_object_set_number(table, "rows", spec->rows);
		set_attribute(table, "bytes", reply, TM_A_BYTES);
		set_attribute(table, "dropped", reply, TM_A_LOST);
		set_attribute(table, "failed", reply, TM_A_FAILED);
		set_attribute(table, "ignored", reply, TM_A_IGNORED);
	}
}

static void add_damage(json_object *status, struct session *session)
{
	struct tm_error error;

	tm_fail(&error, session->damage,
		"the disk has lost part of what was written to %s: %s; see 'dmesg', and trace to another disk",
		session->location, g_strerror(session->damage));
	protocol_set_error(status, "output_error", &error);
}

static void add_progress(json_object *status, struct session *session)
{
	struct session_news news = session_copy_news(session);

	tm_object_put_path(status, "output", session->location);
	if (session->damage)
		add_damage(status, session);
	if (news.output_error.code)
		protocol_set_error(status, "output_error", &news.output_error);
	if (*news.last_dump)
		tm_object_put_path(status, "last_dump", news.last_dump);
	if (*news.why)
		tm_object_set(status, "why", tm_text_json(news.why));
	if (news.explaining)
		tm_object_set_flag(status, "explaining", true);
	tm_object_list(status, "shortfalls");
	for (size_t i = 0; i < news.nr_shortfalls; i++)
		tm_object_append(status, "shortfalls",
				 tm_text_json(news.shortfalls[i]));
	tm_object_set_number(status, "dumps", news.dumps);
	tm_object_set_number(status, "skipped_dumps", session->skipped_dumps);
	tm_object_set_number(status, "bytes_written", session->bytes);
	tm_object_set_number(status, "chunks", session->chunks);
	tm_object_set_number(status, "unsent_events", session->unsent);
}

json_object *status_of(struct session *session, struct tm_error *error)
{
	g_autoptr(auto_settings) settings = session_copy_settings(session);
	g_autoptr(json_object) status = json_object_new_object();
	struct report report = { session, settings, status, session->unsent,
				 0 };
	struct kernel_session kernel;

	if (kernel_get_session(session->id, &kernel, error))
		return NULL;
	tm_object_set_text(status, "name", session->name);
	tm_object_set_text(status, "state", state_names[kernel.state]);
	tm_object_set_text(status, "mode",
			   kernel.mode == TM_MODE_FLIGHT ? "flight" : "stream");
	tm_object_set_text(status, "clock",
			   kernel.clock == TM_CLOCK_TSC ? "tsc" : "monotonic");
	tm_object_set_number(status, "uid", session->owner.uid);
	for (guint i = 0; i < settings->cgroups->len; i++)
		tm_object_append(status, "cgroups",
				 tm_text_json(settings->cgroups->pdata[i]));
	add_progress(status, session);
	tm_object_list(status, "channels");
	tm_object_list(status, "triggers");
	if (kernel_dump(kernel_session_request(TM_CMD_CHANNEL_GET, session->id),
			add_channel, &report, error) ||
	    kernel_dump(kernel_session_request(TM_CMD_TRIGGER_GET, session->id),
			add_trigger, &report, error))
		return NULL;
	tm_object_list(status, "tables");
	if (settings->tables->len &&
	    kernel_dump(kernel_session_request(TM_CMD_TABLE_GET, session->id),
			add_table, &report, error))
		return NULL;
	tm_object_set_number(status, "lost_events", report.lost);
	tm_object_set_number(status, "missed_events", report.missed);
	return g_steal_pointer(&status);
}
