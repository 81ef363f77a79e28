// SPDX-License-Identifier: GPL-2.0-only
/*
 * Hears of the kernel's warnings, which pass no notifier. A kernel that reports
 * them through a tracepoint reports those of KASAN and KFENCE there too, and
 * they are as good a reason for a dump. On an older one, a kprobe listens.
 */
#include <linux/kprobes.h>
#include <tracemark/internal/tracepoint.h>

#include "warning.h"

static void (*listener)(void);

#ifdef TM_HAS_ERROR_DETECTOR_WARN
#include <trace/events/error_report.h>

static struct tracepoint *report_end;

static void on_report(void *data, enum error_detector detector,
		      unsigned long id)
{
	listener();
}

static int attach(void)
{
	check_trace_callback_type_error_report_end(on_report);
	report_end = tm_tracepoint_find("error_report_end");
	if (!report_end)
		return -ENOENT;
	return tracepoint_probe_register(report_end, on_report, NULL);
}

static void detach(void)
{
	tracepoint_probe_unregister(report_end, on_report, NULL);
	tracepoint_synchronize_unregister();
}
#else
static int on_warning(struct kprobe *unused, struct pt_regs *regs)
{
	listener();
	return 0;
}

static struct kprobe probe = { .symbol_name = "__warn",
			       .pre_handler = on_warning };

static int attach(void)
{
	return register_kprobe(&probe);
}

static void detach(void)
{
	unregister_kprobe(&probe);
}
#endif

bool tm_warnings_listen(void (*heard)(void))
{
	listener = heard;
	if (attach())
		listener = NULL;
	return listener;
}

void tm_warnings_ignore(void)
{
	if (listener)
		detach();
}
