// SPDX-License-Identifier: GPL-2.0-only
/*
 * The TSC runs at its own rate, while NTP slews the kernel's clocks. So that
 * readers can follow those, each session that stamps by the TSC gets points in
 * its log: see struct tm_log_drift. They pair it with the boot clock, which is
 * slewed and never stepped.
 *
 * The rate changes only when the kernel updates its timekeeping, and we look
 * at each update, so no timer is needed. A new point is made only if the line
 * through the last two has gone wrong. A steady clock therefore makes none.
 */
#include <linux/kfifo.h>
#include <linux/math64.h>
#include <linux/pvclock_gtod.h>
#include <linux/sizes.h>

#include "clock.h"
#include "defer.h"
#include "drift.h"
#include "mutex.h"
#include "session.h"

#define TOLERANCE_NS (100 * NSEC_PER_USEC)
/* A reading that took longer met an NMI or a hypervisor, and is unsure. */
#define MAX_READING_NS (TOLERANCE_NS / 2)
/* Beyond this, a log's room is left to events. */
#define MAX_LOG_SIZE SZ_32M

static const struct tm_clock *tsc;

/* Under the kernel's timekeeping lock */
static struct tm_log_drift line[2], previous;

static DEFINE_KFIFO(fresh, struct tm_log_drift, 64);
static struct tm_deferred wake;
static struct tm_log_drift logged[2]; /* the last two; under tm_mutex */

static bool read_point(struct tm_log_drift *point)
{
	u64 before = ktime_get_boot_fast_ns(), time = tm_clock_read(tsc);
	u64 taken = ktime_get_boot_fast_ns() - before;

	*point = (struct tm_log_drift){ time, before + taken / 2 };
	return taken <= MAX_READING_NS;
}

static bool is_on_line(const struct tm_log_drift *point)
{
	u64 since = point->time - line[1].time;
	u64 rise = line[1].boot_ns - line[0].boot_ns;
	u64 run = line[1].time - line[0].time;
	u64 expected;

	/* After a counter has gone wild, the division could overflow and trap. */
	if (fls64(since) + fls64(rise) - fls64(run) > 62)
		return false;
	expected = mul_u64_u64_div_u64(since, rise, run);
	return abs((s64)(point->boot_ns - line[1].boot_ns - expected)) <=
	       TOLERANCE_NS;
}

/* Points that are too close would give the line a wild slope. */
static bool is_well_after(const struct tm_log_drift *point,
			  const struct tm_log_drift *other)
{
	return (s64)(point->boot_ns - other->boot_ns) > 5 * TOLERANCE_NS &&
	       point->time > other->time;
}

static void bend_line(const struct tm_log_drift *point)
{
	if (!is_well_after(point, &line[1]) || !kfifo_put(&fresh, *point))
		return;
	line[0] = line[1];
	line[1] = *point;
	tm_defer(&wake);
}

static int on_timekeeping(struct notifier_block *block, unsigned long was_set,
			  void *timekeeper)
{
	struct tm_log_drift now;

	if (tm_clock_is_asleep() || !read_point(&now) ||
	    now.time <= previous.time)
		return NOTIFY_DONE;
	if (!is_on_line(&now))
		bend_line(&previous);
	if (!is_on_line(&now))
		bend_line(&now);
	previous = now;
	return NOTIFY_OK;
}

static struct notifier_block notifier = { .notifier_call = on_timekeeping };

static int log_point(struct tm_session *session,
		     const struct tm_log_drift *point)
{
	if (session->clock != tsc)
		return 0;
	if (tm_log_size(&session->log) > MAX_LOG_SIZE)
		return -ENOSPC;
	return tm_log_append(&session->log, TM_LOG_DRIFT, 0, point,
			     sizeof(*point), NULL);
}

void tm_drift_update(void)
{
	struct tm_session *session;
	struct tm_log_drift point;

	lockdep_assert_held(&tm_mutex);
	while (kfifo_get(&fresh, &point)) {
		logged[0] = logged[1];
		logged[1] = point;
		tm_for_each_session(session)
			if (log_point(session, &point))
				pr_warn_ratelimited(
					"session %u has no room to note the clock's drift; its times may be off\n",
					session->id);
	}
}

int tm_drift_begin(struct tm_session *session)
{
	tm_drift_update();
	return log_point(session, &logged[0]) ?: log_point(session, &logged[1]);
}

static void update_later(struct work_struct *work)
{
	mutex_lock(&tm_mutex);
	tm_drift_update();
	mutex_unlock(&tm_mutex);
}

static DECLARE_WORK(update_work, update_later);

static void queue_update(struct irq_work *work)
{
	queue_work(system_dfl_wq, &update_work);
}

int tm_drift_init(void)
{
	tsc = tm_clock_get(TM_CLOCK_TSC);
	if (!tsc)
		return 0;
	/* The first line has the nominal rate, over the last millisecond. */
	read_point(&previous);
	line[1] = previous;
	line[0].time = previous.time - div_u64(tm_clock_hz(tsc), MSEC_PER_SEC);
	line[0].boot_ns = previous.boot_ns - NSEC_PER_MSEC;
	memcpy(logged, line, sizeof(logged));
	tm_deferred_setup(&wake, queue_update);
	return pvclock_gtod_register_notifier(&notifier);
}

void tm_drift_exit(void)
{
	if (!tsc)
		return;
	pvclock_gtod_unregister_notifier(&notifier);
	tm_deferred_sync(&wake);
	cancel_work_sync(&update_work);
}
