// SPDX-License-Identifier: GPL-2.0-only
/* The answer to "list": events, with the tier that serves each and its fields. */
#include "control/listing.h"
#include "event_json.h"
#include "events/catalog.h"
#include "events/shortfall.h"

/* Of those with one name, the first is the tier that serves it, in plain form. */
static int compare(const void *first, const void *second)
{
	const struct tm_descriptor *a = *(void *const *)first;
	const struct tm_descriptor *b = *(void *const *)second;
	int order = strcmp(event_name(a), event_name(b));

	if (order)
		return order;
	if (a->source != b->source)
		return a->source - b->source;
	return a->source == TM_SOURCE_FUNCTION ? a->id - b->id :
						 a->nr_fields - b->nr_fields;
}

int listing_add(json_object *events, const char *pattern, uid_t caller,
		GPtrArray *notices, struct tm_error *error)
{
	g_auto(auto_patterns) patterns = {};
	g_autoptr(GPtrArray) known = NULL;
	const char *last = "";
	int err = tm_patterns_parse(&patterns, pattern, false, error);

	if (err)
		return err;
	known = catalog_resolve(&patterns, caller, notices, notices, error);
	if (!known)
		return -error->code;
	g_ptr_array_sort(known, compare);
	for (guint i = 0; i < known->len; i++) {
		const struct tm_descriptor *event = known->pdata[i];

		if (!strcmp(event_name(event), last) ||
		    !tm_patterns_select(&patterns, event_name(event),
					event->source))
			continue;
		last = event_name(event);
		json_object_array_add(events, tm_event_json(event));
	}
	return 0;
}

void listing_add_shortfalls(GPtrArray *sentences, GPtrArray *notices)
{
	g_auto(auto_patterns) patterns = {};
	g_autoptr(GPtrArray) known = NULL;
	struct tm_error error;

	shortfall_survey(sentences);
	/* Those modules may work, and still leave a changed event to the bridge. */
	if (!tm_patterns_parse(&patterns, TM_WRITTEN_EVENTS, false, &error))
		known = catalog_resolve(&patterns, 0, notices, sentences,
					&error);
	if (!known && !sentences->len)
		notice(sentences, "%s", error.message);
}
