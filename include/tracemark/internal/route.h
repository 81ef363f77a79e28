/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A route is the way from a hit to those who want it, worked out when they
 * subscribe. It has two parts. The screen tests the running task, and is inlined
 * so that a hit which nobody wants ends before it has a payload. The write
 * function is one that does just what the subscribers need.
 */
#ifndef _TRACEMARK_INTERNAL_ROUTE_H
#define _TRACEMARK_INTERNAL_ROUTE_H

#include <linux/bitops.h>
#include <linux/compiler.h>
#include <linux/sched.h>

#define TM_MAX_CHECKS 4

/*
 * Passes if some bits of a word lie in a range, which may wrap round. Every
 * comparison of an integer has this form, whatever its width and sign, and so
 * has that of a word's worth of text.
 */
struct tm_check {
	unsigned long mask;
	unsigned long low;
	unsigned long span; /* the last value in the range, less low */
	u32 offset;
};

/* All must pass. */
struct tm_checks {
	unsigned int count;
	struct tm_check list[TM_MAX_CHECKS];
};

struct tm_route;

/* It may read a word that begins in the payload and ends beyond it. */
typedef void tm_write_t(const struct tm_route *route, const void *payload,
			size_t size);

struct tm_route {
	tm_write_t *write;
	const unsigned long *processes; /* a bit each; NULL passes all */
	struct tm_checks task; /* on its struct task_struct */
};

static __always_inline bool tm_check_passes(const struct tm_check *check,
					    const void *base)
{
	unsigned long word = read_word_at_a_time(base + check->offset);

	return (word & check->mask) - check->low <= check->span;
}

static __always_inline bool tm_checks_pass(const struct tm_checks *checks,
					   const void *base)
{
	unsigned int i;

#pragma GCC unroll 4
	for (i = 0; i < TM_MAX_CHECKS; i++) {
		if (i == checks->count)
			break;
		if (!tm_check_passes(&checks->list[i], base))
			return false;
	}
	return true;
}

/* The screen. The task is current, which the compiler would fetch anew. */
static __always_inline bool tm_route_admits(const struct tm_route *route,
					    const struct task_struct *task)
{
	const unsigned long *processes = READ_ONCE(route->processes);

	if (processes && !test_bit(task->tgid, processes))
		return false;
	return tm_checks_pass(&route->task, task);
}

/* For a hit that the route admits */
static __always_inline void tm_route_write(const struct tm_route *route,
					   const void *payload, size_t size)
{
	READ_ONCE(route->write)(route, payload, size);
}

#endif /* _TRACEMARK_INTERNAL_ROUTE_H */
