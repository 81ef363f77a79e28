/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From the names in --by, --sum and --hist to a table's columns. */
#ifndef TM_COLUMNS_H
#define TM_COLUMNS_H

#include "call.h"
#include "settings.h"

/* One thing that a table counts, or one end of it: an event, or a whole call */
struct tm_counted {
	const struct tm_descriptor *event;
	const struct tm_descriptor *exit; /* of a call that is counted whole */
	const char *lacks; /* out: a column that leaves it out; or NULL */
};

/*
 * Fills in a spec's columns and label. Both arrays hold struct tm_counted; ends is
 * NULL but for a table of pairs. An empty array stands for events that are yet
 * to come, of which only the contexts are known.
 */
int tm_columns_choose(struct tm_table_spec *spec,
		      const struct tm_settings *table, GArray *events,
		      GArray *ends, struct tm_error *error);

/* Whether --by, --sum or --hist has that name */
bool tm_columns_name(const struct tm_settings *table, const char *name);

/* The field that users may mean by a name, ftrace's too; or NULL */
const struct tm_field *tm_columns_field(const struct tm_descriptor *event,
					const char *name);

#endif /* TM_COLUMNS_H */
