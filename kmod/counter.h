/* SPDX-License-Identifier: GPL-2.0-only */
/* A perf counter on every CPU, for a context to read or to take samples. */
#ifndef _TM_COUNTER_H
#define _TM_COUNTER_H

#include <linux/perf_event.h>
#include <tracemark/abi.h>

struct tm_counter;

struct tm_counter *tm_counter_create(const struct tm_counter_spec *spec);
/* The handler finds @data as its event's overflow_handler_context. */
struct tm_counter *tm_counter_open(const struct perf_event_attr *attr,
				   perf_overflow_handler_t handler, void *data);
void tm_counter_destroy(struct tm_counter *counter);
u64 tm_counter_read(const struct tm_counter *counter);

#endif /* _TM_COUNTER_H */
