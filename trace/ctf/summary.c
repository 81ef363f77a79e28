// SPDX-License-Identifier: LGPL-2.1-or-later
/* Builds extra/snapshot.json. */
#include "ctf/summary.h"

#include <json.h>
#include <stdarg.h>
#include <sys/param.h>

#include "ctf/drift.h"
#include "text.h"

void tm_summary_init(struct tm_summary *summary, const struct tm_log *log,
		     const struct tm_anchor *anchor)
{
	*summary = (struct tm_summary){
		.log = log,
		.anchor = *anchor,
		.streams = json_object_new_array(),
		.missing = json_object_new_array(),
		.first = UINT64_MAX,
		.common_end = UINT64_MAX,
	};
}

void tm_summary_release(struct tm_summary *summary)
{
	json_object_put(summary->streams);
	json_object_put(summary->missing);
}

uint64_t tm_summary_wall(const struct tm_summary *summary, uint64_t time)
{
	struct tm_drift *drift =
		tm_drift_from_log(summary->log, &summary->anchor);
	uint64_t ns =
		drift ? (uint64_t)tm_drift_wall(drift, time) :
			tm_clock_wall(&summary->anchor, time,
				      tm_log_session(summary->log)->clock_hz);

	tm_drift_free(drift);
	return ns;
}

static void set_number(struct json_object *object, const char *key,
		       uint64_t number)
{
	json_object_object_add(object, key, json_object_new_uint64(number));
}

void tm_summary_add(struct tm_summary *summary, uint32_t channel, uint32_t cpu,
		    const struct tm_coverage *coverage, bool cut_short)
{
	const char *name = tm_log_channel(summary->log, channel)->name;
	struct json_object *stream;

	if (cut_short)
		summary->common_end = MIN(summary->common_end, coverage->end);
	if (!coverage->packets)
		return;
	summary->events += coverage->events;
	summary->lost += coverage->lost;
	summary->first = MIN(summary->first, coverage->begin);
	summary->last = MAX(summary->last, coverage->end);
	if (!coverage->whole)
		summary->common_begin =
			MAX(summary->common_begin, coverage->begin);

	stream = json_object_new_object();
	json_object_object_add(stream, "channel", tm_text_json(name));
	set_number(stream, "cpu", cpu);
	set_number(stream, "begin_ns",
		   tm_summary_wall(summary, coverage->begin));
	set_number(stream, "end_ns", tm_summary_wall(summary, coverage->end));
	set_number(stream, "events", coverage->events);
	set_number(stream, "lost_events", coverage->lost);
	set_number(stream, "lost_before", coverage->lost_before);
	json_object_object_add(stream, "from_start",
			       json_object_new_boolean(coverage->whole));
	json_object_array_add(summary->streams, stream);
}

void tm_summary_missing(struct tm_summary *summary, const char *format, ...)
{
	va_list arguments;
	char text[256];

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	json_object_array_add(summary->missing, tm_text_json(text));
}

bool tm_summary_window(const struct tm_summary *summary, uint64_t *begin_ns,
		       uint64_t *end_ns)
{
	uint64_t begin = MAX(summary->first, summary->common_begin);
	uint64_t end = MIN(summary->last, summary->common_end);

	if (begin > end)
		return false;
	*begin_ns = tm_summary_wall(summary, begin);
	*end_ns = tm_summary_wall(summary, end);
	return true;
}

struct json_object *tm_summary_json(const struct tm_summary *summary,
				    const char *cause)
{
	const char *name = tm_log_session(summary->log)->name;
	struct json_object *object = json_object_new_object(), *window = NULL;
	uint64_t begin, end;

	if (tm_summary_window(summary, &begin, &end)) {
		window = json_object_new_object();
		set_number(window, "begin_ns", begin);
		set_number(window, "end_ns", end);
	}
	set_number(object, "version", TM_SUMMARY_VERSION);
	json_object_object_add(object, "session", tm_text_json(name));
	json_object_object_add(object, "cause", tm_text_json(cause));
	json_object_object_add(object, "window", window);
	set_number(object, "events", summary->events);
	set_number(object, "lost_events", summary->lost);
	json_object_object_add(object, "streams",
			       json_object_get(summary->streams));
	json_object_object_add(object, "missing",
			       json_object_get(summary->missing));
	return object;
}
