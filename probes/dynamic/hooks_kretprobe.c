// SPDX-License-Identifier: GPL-2.0-only
/*
 * Hooks each function of a set with a kretprobe. Unregistering waits for a
 * grace period, so probes are only disabled until the set's last goes off.
 */
#include <linux/module.h>

#include "hooks.h"
#include "pool.h"

#define BATCH 64

static int on_entry(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct kretprobe *probe = get_kretprobe(instance);

	if (unlikely(!probe))
		return 1;
	return hook_enter(container_of(probe, struct hook, probe),
			  *(unsigned long *)kernel_stack_pointer(regs),
			  (void *)instance->data);
}

static int on_exit(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	hook_leave((void *)instance->data, regs_return_value(regs));
	return 0;
}

static int add_probe(struct hook *hook)
{
	unsigned int count = hook->set->count;
	int places = pool_places(clamp(65536 / count, 128U, 1024U) +
					 4 * num_online_cpus(),
				 count);
	int err;

	if (places < 0)
		return places;
	hook->probe = (struct kretprobe){
		.kp.addr = (kprobe_opcode_t *)hook->address,
		.kp.flags = KPROBE_FLAG_DISABLED,
		.entry_handler = on_entry,
		.handler = on_exit,
		.data_size = sizeof(struct hooked_call),
		.maxactive = places,
	};
	err = register_kretprobe(&hook->probe);
	hook->registered = !err;
	return err;
}

static void remove_probes(struct hook_set *set)
{
	struct kretprobe *batch[BATCH];
	struct hook *hook;
	int count = 0;

	for_each_hook(hook, set) {
		if (!hook->registered)
			continue;
		hook->missed = hook_missed(hook);
		hook->registered = false;
		batch[count++] = &hook->probe;
		if (count == BATCH) {
			unregister_kretprobes(batch, count);
			count = 0;
		}
	}
	unregister_kretprobes(batch, count);
}

int hook_enable(struct hook *hook)
{
	int err = hook->address ? 0 : -ENOENT;

	if (!err && !hook->registered)
		err = add_probe(hook);
	if (err)
		return err;

	WRITE_ONCE(hook->on, true);
	hook->set->nr_on++;
	/* A breakpoint would mean that the function is not ftrace's after all. */
	if (IS_ENABLED(CONFIG_KPROBES_ON_FTRACE) &&
	    !kprobe_ftrace(&hook->probe.kp))
		err = -EINVAL;
	err = err ?: enable_kretprobe(&hook->probe);
	if (err)
		hook_disable(hook);
	return err;
}

void hook_disable(struct hook *hook)
{
	if (!hook->on)
		return;
	WRITE_ONCE(hook->on, false);
	disable_kretprobe(&hook->probe);
	if (!--hook->set->nr_on)
		remove_probes(hook->set);
}

void hook_set_enable(struct hook_set *set)
{
	struct hook *hook;

	for_each_hook(hook, set)
		hook_enable(hook);
}

void hook_set_disable(struct hook_set *set)
{
	struct hook *hook;

	for_each_hook(hook, set)
		hook_disable(hook);
}

u64 hook_missed(struct hook *hook)
{
	if (!hook->registered)
		return hook->missed;
	return hook->missed + READ_ONCE(hook->probe.nmissed) +
	       READ_ONCE(hook->probe.kp.nmissed);
}
