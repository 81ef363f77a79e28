/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a channel can add to each event, by name: facts of the task, and counters. */
#ifndef TM_CONTEXT_H
#define TM_CONTEXT_H

#include <glib.h>
#include <tracemark/abi.h>

#include "error.h"

struct tm_contexts {
	__u32 bits; /* TM_CONTEXT_* */
	unsigned int nr_counters;
	struct tm_counter_spec counters[TM_MAX_COUNTERS];
};

int tm_contexts_parse(struct tm_contexts *contexts, const GPtrArray *names,
		      struct tm_error *error);
/* The names, counters aside, for index from 0 until it gives NULL */
const char *tm_context_name(unsigned int index);

/* Takes perf's spellings: page-faults, page_faults, faults, ... */
int tm_counter_parse(const char *name, struct tm_counter_spec *spec,
		     struct tm_error *error);

#endif /* TM_CONTEXT_H */
