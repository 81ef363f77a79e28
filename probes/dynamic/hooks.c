// SPDX-License-Identifier: GPL-2.0-only
/* Makes a set of hooks from user space's list, leaving out what is untraceable. */
#include <linux/ftrace.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "hooks.h"
#include "symbol.h"

/* With its name's NUL; or 0 if it is malformed */
static size_t entry_size(const struct tm_function *function, size_t room)
{
	size_t length;

	if (room <= sizeof(*function))
		return 0;
	room = min_t(size_t, room - sizeof(*function), KSYM_NAME_LEN);
	length = strnlen(function->name, room);
	return length && length < room ? sizeof(*function) + length + 1 : 0;
}

static int count_entries(const void *list, size_t size)
{
	size_t at, step;
	int count = 0;

	for (at = 0; at < size; at += step, count++) {
		step = entry_size(list + at, size - at);
		if (!step)
			return -EINVAL;
	}
	if (count > TM_MAX_FUNCTIONS)
		return -E2BIG;
	return count ?: -EINVAL;
}

/* Ftrace tells whether it can hook an address only by taking it as a filter. */
static int check_traceable(struct ftrace_ops *scratch, u64 address)
{
	if (!address || address != (unsigned long)address ||
	    !symbol_may_be_hooked(address, true))
		return -EINVAL;
	return ftrace_set_filter_ip(scratch, address, 0, 1);
}

/* Gives each of the first count hooks its name, and its address if traceable. */
static int resolve(struct hook_set *set, int count, size_t size)
{
	struct ftrace_ops *scratch = kzalloc(sizeof(*scratch), GFP_KERNEL);
	size_t at = 0;
	int i, err = 0;

	if (!scratch)
		return -ENOMEM;
	for (i = 0; i < count && err != -ENOMEM; i++) {
		const struct tm_function *function = set->list + at;

		set->hooks[i].name = function->name;
		err = check_traceable(scratch, function->address);
		if (!err)
			set->hooks[i].address = function->address;
		at += entry_size(function, size - at);
		cond_resched();
	}
	ftrace_free_filter(scratch);
	kfree(scratch);
	return err == -ENOMEM ? err : 0;
}

struct hook_set *hook_set_create(const void *list, size_t size,
				 void (*own)(void), const struct hook_ops *ops)
{
	int count = count_entries(list, size);
	struct hook_set *set;
	struct hook *hook;

	if (count < 0)
		return ERR_PTR(count);
	set = kvzalloc(struct_size(set, hooks, count + !!own), GFP_KERNEL);
	if (!set)
		return ERR_PTR(-ENOMEM);
	set->list = kmemdup(list, size, GFP_KERNEL);
	if (!set->list || resolve(set, count, size)) {
		hook_set_destroy(set);
		return ERR_PTR(-ENOMEM);
	}

	set->ops = *ops;
	mutex_init(&set->lock);
	set->count = count + !!own;
	for_each_hook(hook, set) {
		hook->set = set;
		hook->index = hook - set->hooks;
	}
	if (own)
		set->hooks[count].address = (unsigned long)own;
	return set;
}

void hook_set_destroy(struct hook_set *set)
{
	kfree(set->list);
	kvfree(set);
}

bool hook_is_in(const struct hook *hook, const struct module *module)
{
	return hook->address && within_module(hook->address, module);
}

struct visit {
	struct work_struct work;
	struct completion done;
};

static void arrive(struct work_struct *work)
{
	complete(&container_of(work, struct visit, work)->done);
}

void hooks_await_cpus(void)
{
	struct visit visit;
	int cpu;

	for_each_online_cpu(cpu) {
		INIT_WORK_ONSTACK(&visit.work, arrive);
		init_completion(&visit.done);
		queue_work_on(cpu, system_highpri_wq, &visit.work);
		/* In steps, since this is no hung task for the kernel to report. */
		while (!wait_for_completion_timeout(&visit.done, 10 * HZ))
			;
		flush_work(&visit.work);
		destroy_work_on_stack(&visit.work);
	}
}
