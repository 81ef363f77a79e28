/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The perf counters that this machine has. */
#ifndef TM_COUNTER_H
#define TM_COUNTER_H

#include <tracemark/abi.h>

#include "error.h"

int tm_counter_check(const struct tm_counter_spec *spec,
		     struct tm_error *error);

/* Fails if the name is unknown, or this machine lacks the counter. */
int tm_counter_find(const char *name, struct tm_counter_spec *spec,
		    struct tm_error *error);

#endif /* TM_COUNTER_H */
