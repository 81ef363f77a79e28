// SPDX-License-Identifier: GPL-2.0-only
/* Any text is refused, or gives a filter that the kernel can run. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "descriptor.h"
#include "filter.h"

static void check_target(const struct tm_filter *filter, unsigned int from,
			 unsigned int to)
{
	assert(to == TM_FILTER_ACCEPT || to == TM_FILTER_REJECT ||
	       (to > from && to < filter->nr_tests));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct tm_field_def fields[] = {
		{ "len", TM_FIELD_INT, 1, 0, 0 },
		{ "next_tid", TM_FIELD_INT, 4, TM_FIELD_SIGNED, 0 },
		{ "dev", TM_FIELD_STRING, 1, 0, 0 },
		{ "mac", TM_FIELD_ARRAY, 1, 0, 6 },
	};
	static struct tm_descriptor *event;
	char *text = strndup((const char *)data, size);
	struct tm_filter filter;
	struct tm_error error;

	if (!event) {
		event = tm_descriptor_new(1, "sched:x", "x", fields,
					  ARRAY_SIZE(fields));
		event->source = TM_SOURCE_WRITTEN;
	}
	if (!tm_filter_parse(&filter, text, &error)) {
		tm_filter_check(&filter, (const struct tm_descriptor **)&event,
				1, &error);
		tm_filter_bind(&filter, event);
		for (unsigned int i = 0; i < filter.nr_tests; i++) {
			const struct tm_test *test = &filter.tests[i];

			check_target(&filter, i, test->if_true);
			check_target(&filter, i, test->if_false);
			assert(memchr(test->field, 0, sizeof(test->field)));
			assert(memchr(test->text, 0, sizeof(test->text)));
		}
	}
	free(text);
	return 0;
}
