// SPDX-License-Identifier: GPL-2.0-only
/*
 * Fires its own trace events, and knows nothing of the tracer. Writing N to the
 * parameter "fire" gives N each of two numbered events, then the others.
 */
#include <linux/module.h>

#define CREATE_TRACE_POINTS
#include "tm_test_bridge.h"

#define AT_INIT (-1)
#define AT_EXIT (-2)

static int fire(const char *text, const struct kernel_param *parameter)
{
	static const u32 words[] = { 1, 0x80000000, 3 };
	int count, i;

	if (kstrtoint(text, 0, &count))
		return -EINVAL;
	for (i = 0; i < count; i++) {
		trace_tm_numbered(i);
		trace_tm_named(i, "enp0s31f6");
	}

	preempt_disable();
	trace_tm_dirt('~');
	trace_tm_kinds("hello", words, ARRAY_SIZE(words));
	trace_tm_dirt('~');
	trace_tm_kinds("", words, 0);
	preempt_enable();
	trace_tm_pointed("constant");
	return 0;
}

static const struct kernel_param_ops fire_ops = { .set = fire };
module_param_cb(fire, &fire_ops, NULL, 0200);

/* Not __init, in which Linux 5.10 switches no tracepoint on */
static int bridge_test_init(void)
{
	trace_tm_numbered(AT_INIT);
	return 0;
}

static void __exit bridge_test_exit(void)
{
	trace_tm_numbered(AT_EXIT);
}

module_init(bridge_test_init);
module_exit(bridge_test_exit);
MODULE_DESCRIPTION("Tracemark test: trace events of an out-of-tree module");
MODULE_LICENSE("GPL");
