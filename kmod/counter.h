/* SPDX-License-Identifier: GPL-2.0-only */
/* A perf counter on every CPU, for a context to read. */
#ifndef _TM_COUNTER_H
#define _TM_COUNTER_H

#include <tracemark/abi.h>

struct tm_counter;

struct tm_counter *tm_counter_create(const struct tm_counter_spec *spec);
void tm_counter_destroy(struct tm_counter *counter);
u64 tm_counter_read(const struct tm_counter *counter);

#endif /* _TM_COUNTER_H */
