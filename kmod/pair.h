/* SPDX-License-Identifier: GPL-2.0-only */
/* A system call as one thing: see TM_RULE_CALLS. */
#ifndef _TM_PAIR_H
#define _TM_PAIR_H

#include "sink.h"

/* What a sink on either end of a call knows of the other end */
struct tm_pair {
	tm_write_t *write; /* in place of a sift */
	const struct tm_event *entry;
	unsigned int holder;
	bool splits; /* the subscriber takes the two ends apart */
	/* The subscriber's, now and since this end has been paired */
	u32 generation, since;

	/* The filter, as it fits the entry, and a bit for each test */
	struct tm_filter early;
	const struct tm_descriptor *early_fields;
	u32 late; /* of the duration, or of a field that only exits have */
	u32 repeated; /* of a field that an exit may have read better */
	bool all_late;

	/* The rest is an exit's. */
	struct tm_filter own;
	const struct tm_descriptor *own_fields;
	u32 timed; /* of the duration */
	u32 here; /* of this exit's fields */
	u32 alone; /* that need no entry */
	const struct tm_clock *clock;
	u32 scale;
	struct tm_type *types[2]; /* which it keeps alive */
	struct tm_sink *late_entry; /* writes an entry that was held */
};

/* All under tm_mutex */

/* Whether a filter makes a difference between a call's ends, or needs both */
bool tm_pair_matters(const struct tm_rule *rule, const struct tm_event *entry);

/*
 * Binds the rule to a new sink and has its subscriber prepare it, as for any
 * other. @old is the sink that it will replace, or NULL.
 */
int tm_pair_create(struct tm_sink *sink, const struct tm_rule *rule,
		   const struct tm_sink *old);
/* No writer may be in the sink. */
void tm_pair_destroy(struct tm_sink *sink);

#endif /* _TM_PAIR_H */
