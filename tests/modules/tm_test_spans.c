// SPDX-License-Identifier: GPL-2.0-only
/*
 * Spans that overlap. Writing N to the parameter "run" begins N of them, waits a
 * millisecond, and ends them in the opposite order.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <tracemark/marker.h>

static int run(const char *text, const struct kernel_param *param)
{
	int count, id, err = kstrtoint(text, 0, &count);

	if (err)
		return err;
	for (id = 0; id < count; id++)
		MARK(job_begin, "id %d kind %s", id, id % 2 ? "odd" : "even");
	usleep_range(1100, 1200);
	while (id--)
		MARK(job_end, "id %d status %d", id, -(id % 3));
	return 0;
}

static const struct kernel_param_ops run_ops = { .set = run };
module_param_cb(run, &run_ops, NULL, 0200);

MODULE_DESCRIPTION("Pairs of markers, for the tests of Tracemark's tables");
MODULE_LICENSE("GPL");
