// SPDX-License-Identifier: GPL-2.0-only
/*
 * A driver with markers: /dev/mydrv swallows what is written to it, and
 * finishes each request from a timer, as if hardware had.
 *
 *	tracectl record -e 'mydrv:*' -- sh -c 'echo hello >/dev/mydrv'
 */
#include <linux/completion.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/timer.h>
#include <tracemark/marker.h>

struct request {
	struct timer_list timer;
	struct completion done;
	unsigned int id;
};

static atomic_t last_id;

static void finish(struct timer_list *timer)
{
	struct request *request = container_of(timer, struct request, timer);

	MARK(finish, "id %u", request->id);
	complete(&request->done);
}

static ssize_t mydrv_write(struct file *file, const char __user *data,
			   size_t len, loff_t *pos)
{
	struct request *request = kzalloc(sizeof(*request), GFP_KERNEL);

	if (!request)
		return -ENOMEM;
	request->id = atomic_inc_return(&last_id);
	init_completion(&request->done);
	timer_setup(&request->timer, finish, 0);

	MARK(submit, "id %u len %zu request %p by %s", request->id, len,
	     request, current->comm);
	mod_timer(&request->timer, jiffies + 1);
	wait_for_completion(&request->done);

	timer_delete_sync(&request->timer);
	kfree(request);
	return len;
}

static const struct file_operations mydrv_operations = {
	.owner = THIS_MODULE,
	.write = mydrv_write,
};

static struct miscdevice mydrv_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &mydrv_operations,
};

static int __init mydrv_init(void)
{
	int err = misc_register(&mydrv_device);

	MARK(registered, "minor %d err %d", mydrv_device.minor, err);
	return err;
}

static void __exit mydrv_exit(void)
{
	MARK(leaving, "");
	misc_deregister(&mydrv_device);
}

module_init(mydrv_init);
module_exit(mydrv_exit);

MODULE_DESCRIPTION("An example of Tracemark's markers");
MODULE_LICENSE("GPL");
