// SPDX-License-Identifier: GPL-2.0-only
/*
 * Operations between the markers "begin" and "end", whose field is "key".
 * Write one of these to the parameter "run":
 *
 *   stall COUNT KEY  that many, one after another; one of them takes 20 ms
 *   begin COUNT KEY  only the beginnings of that many, from the key upwards
 *   end COUNT KEY    only their ends
 */
#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <tracemark/marker.h>

#define STALL_MS 20

static noinline void begin(unsigned int key)
{
	MARK(begin, "key %u", key);
}

static noinline void end(unsigned int key)
{
	MARK(end, "key %u", key);
}

static void stall(void)
{
	ktime_t until = ktime_add_ms(ktime_get(), STALL_MS);

	while (ktime_before(ktime_get(), until))
		cpu_relax();
}

/* Nothing can get in between, to make a second stall or lengthen this one. */
static void operate(unsigned int key, bool stalls)
{
	local_irq_disable();
	begin(key);
	if (stalls)
		stall();
	end(key);
	local_irq_enable();
}

static int run(const char *text, const struct kernel_param *parameter)
{
	unsigned int count, key, i;
	char job[8];

	if (sscanf(text, "%7s %u %u", job, &count, &key) != 3)
		return -EINVAL;
	for (i = 0; i < count; i++) {
		if (!strcmp(job, "stall"))
			operate(i, i == key);
		else if (!strcmp(job, "begin"))
			begin(key + i);
		else if (!strcmp(job, "end"))
			end(key + i);
		else
			return -EINVAL;
		cond_resched();
	}
	return 0;
}

static const struct kernel_param_ops run_ops = { .set = run };
module_param_cb(run, &run_ops, NULL, 0200);

MODULE_DESCRIPTION("Tracemark test: operations of known latency");
MODULE_LICENSE("GPL");
