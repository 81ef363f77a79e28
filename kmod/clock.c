// SPDX-License-Identifier: GPL-2.0-only
/*
 * The clocks. The monotonic one is the kernel's boot clock. The TSC clock is
 * the counter plus an offset, which absorbs its reset by a suspend. If the
 * kernel stops trusting the counter, the clock carries on from the boot clock,
 * at the same rate, so that running sessions stay valid.
 */
#include <linux/ktime.h>
#include <linux/math64.h>
#include <linux/smp.h>
#include <linux/syscore_ops.h>
#include <linux/workqueue.h>
#include <asm/tsc.h>
#include <tracemark/internal/compat.h>
#include <tracemark/internal/source.h>

#include "clock.h"
#include "state.h"

#define SCALE_SHIFT 24

enum tsc_source {
	FROM_COUNTER,
	FROM_NOTHING, /* it stands still while the machine sleeps */
	FROM_BOOT_CLOCK,
};

static struct tm_clock monotonic __read_mostly = {
	.kind = TM_CLOCK_MONOTONIC,
	.borrowed = true,
};
static struct tm_clock tsc __read_mostly = { .kind = TM_CLOCK_TSC };

/* Where the TSC clock last left the counter. Written only FROM_COUNTER. */
static struct {
	enum tsc_source source;
	u64 cycles;
	u64 ns;
	u32 scale;
} fallback __read_mostly;

/* Any CPU will do for it, and it rests while the machine suspends. */
static struct workqueue_struct *watch_queue;

static bool tsc_trusted(void)
{
	return boot_cpu_has(X86_FEATURE_TSC) && tsc_khz &&
	       !check_tsc_unstable();
}

static u64 read_counter(void)
{
	return rdtsc_ordered() + tsc.offset;
}

static u64 read_fallback(void)
{
	s64 ns = ktime_get_boot_fast_ns() - fallback.ns;

	return fallback.cycles +
	       mul_u64_u32_shr(max_t(s64, ns, 0), fallback.scale, SCALE_SHIFT);
}

u64 tm_clock_read(const struct tm_clock *clock)
{
	if (clock == &monotonic)
		return ktime_get_boot_fast_ns();

	/* Pairs with the release in set_source(). */
	switch (smp_load_acquire(&fallback.source)) {
	case FROM_COUNTER:
		return read_counter();
	case FROM_NOTHING:
		return fallback.cycles;
	default:
		return read_fallback();
	}
}

/* Whether the TSC clock stands still, around a suspend */
bool tm_clock_is_asleep(void)
{
	return READ_ONCE(fallback.source) == FROM_NOTHING;
}

u64 tm_clock_wall(void)
{
	return ktime_get_real_fast_ns();
}

/* A clock and the wall time, at as nearly one moment as can be */
void tm_clock_pair(const struct tm_clock *clock, u64 *time, u64 *wall)
{
	unsigned long flags;

	local_irq_save(flags);
	*time = tm_clock_read(clock);
	*wall = tm_clock_wall();
	local_irq_restore(flags);
}

const struct tm_clock *tm_clock_get(enum tm_clock_kind kind)
{
	if (kind == TM_CLOCK_MONOTONIC)
		return &monotonic;
	if (tsc_trusted() && READ_ONCE(tsc.raw))
		return &tsc;
	return kind == TM_CLOCK_AUTO ? &monotonic : NULL;
}

u64 tm_clock_hz(const struct tm_clock *clock)
{
	return clock == &monotonic ? NSEC_PER_SEC : tsc_khz * 1000ULL;
}

static void set_source(enum tsc_source source)
{
	/* Pairs with the acquire in tm_clock_read(). */
	smp_store_release(&fallback.source, source);
}

static void shut_fast_paths(void)
{
	WRITE_ONCE(tsc.raw, false);
	tm_sessions_shut();
}

static void leave_counter(u64 cycles, enum tsc_source source)
{
	fallback.cycles = cycles;
	fallback.ns = ktime_get_boot_fast_ns();
	fallback.scale = div_u64((u64)tsc_khz << SCALE_SHIFT, NSEC_PER_MSEC);
	set_source(source);
}

static void note_counter(void *data)
{
	u64 *highest = data;

	*highest = max(*highest, read_counter());
}

static void watch_tsc(struct work_struct *work)
{
	u64 highest = 0;
	int cpu;

	if (tsc_trusted()) {
		queue_delayed_work(watch_queue, to_delayed_work(work), HZ);
		return;
	}

	/* The counters may have drifted apart: go on from the furthest. */
	shut_fast_paths();
	tm_synchronize();
	WRITE_ONCE(tsc.borrowed, true);
	for_each_online_cpu(cpu)
		smp_call_function_single(cpu, note_counter, &highest, true);
	leave_counter(highest, FROM_BOOT_CLOCK);
	pr_info("the TSC is unstable; its sessions follow the boot clock now\n");
}

static DECLARE_DEFERRABLE_WORK(tsc_watch, watch_tsc);

/* These two run with one CPU online and its interrupts off. */
static int clock_suspend(TM_SYSCORE_ARGS)
{
	if (tsc.raw) {
		shut_fast_paths();
		leave_counter(read_counter(), FROM_NOTHING);
	}
	return 0;
}

static void clock_resume(TM_SYSCORE_ARGS)
{
	/* Timekeeping has resumed before us, and has added the sleep. */
	if (fallback.source == FROM_NOTHING) {
		tsc.offset = read_fallback() - rdtsc_ordered();
		set_source(FROM_COUNTER);
		WRITE_ONCE(tsc.raw, true);
	}
	monotonic.woke = tm_clock_read(&monotonic);
	tsc.woke = tm_clock_read(&tsc);
}

TM_DEFINE_SYSCORE(clock_syscore, .suspend = clock_suspend,
		  .resume = clock_resume);

int tm_clock_init(void)
{
	watch_queue =
		alloc_workqueue("tracemark-tsc", WQ_UNBOUND | WQ_FREEZABLE, 1);
	if (!watch_queue)
		return -ENOMEM;
	tsc.raw = tsc_trusted();
	if (tsc.raw)
		watch_tsc(&tsc_watch.work);
	register_syscore(&clock_syscore);
	return 0;
}

void tm_clock_exit(void)
{
	unregister_syscore(&clock_syscore);
	cancel_delayed_work_sync(&tsc_watch);
	destroy_workqueue(watch_queue);
}
