/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The perf counters that a context or a profile can use, by name. */
#ifndef TM_COUNTER_H
#define TM_COUNTER_H

#include <stdbool.h>
#include <tracemark/abi.h>

#include "error.h"

/* Whether it is a counter's name: page-faults, page_faults, faults, ... */
bool tm_is_counter(const char *name);

/* Fails if the name is unknown, or this machine lacks the counter. */
int tm_counter_find(const char *name, struct tm_counter_spec *spec,
		    struct tm_error *error);

#endif /* TM_COUNTER_H */
