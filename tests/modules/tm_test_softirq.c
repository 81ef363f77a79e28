// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs a tasklet on the writer's CPU, for as many ms as are written to the
 * parameter "run".
 */
#include <linux/interrupt.h>
#include <linux/ktime.h>
#include <linux/module.h>

static unsigned int length_ms;

/* An emulator runs this far sooner than the pauses of mdelay(). */
static void work(struct tasklet_struct *tasklet)
{
	ktime_t until = ktime_add_ms(ktime_get(), length_ms);
	unsigned int i;

	while (ktime_before(ktime_get(), until))
		for (i = 0; i < 10000; i++)
			barrier();
}

static DECLARE_TASKLET(slow_tasklet, work);

static int run(const char *text, const struct kernel_param *parameter)
{
	int err = kstrtouint(text, 10, &length_ms);

	if (err)
		return err;
	local_bh_disable();
	tasklet_schedule(&slow_tasklet);
	local_bh_enable();
	tasklet_kill(&slow_tasklet);
	return 0;
}

static const struct kernel_param_ops run_ops = { .set = run };
module_param_cb(run, &run_ops, NULL, 0200);

MODULE_DESCRIPTION("Tracemark test: a softirq of known length");
MODULE_LICENSE("GPL");
