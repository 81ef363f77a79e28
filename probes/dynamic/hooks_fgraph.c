// SPDX-License-Identifier: GPL-2.0-only
/*
 * Hooks each function of a set with an fprobe that is built on the function
 * graph. Such an fprobe's functions are fixed when it is registered, so every
 * hook has its own. Unregistering waits for a grace period, so workers do it,
 * side by side.
 */
#include <asm/ibt.h>

#include "hooks.h"

/* The graph drops a hit that is nested twice, uncounted. So none may nest once. */
static DEFINE_PER_CPU(bool[4], in_handler);

static __always_inline bool *guard_of_context(void)
{
	return &raw_cpu_ptr(in_handler)[interrupt_context_level()];
}

static int on_entry(struct fprobe *probe, unsigned long site,
		    unsigned long caller, struct ftrace_regs *regs, void *call)
{
	struct hook *hook = container_of(probe, struct hook, probe);
	bool *busy = guard_of_context();
	int skip;

	if (unlikely(!READ_ONCE(hook->on)))
		return 1;
	if (unlikely(*busy)) {
		atomic_long_inc(&hook->dropped);
		return 1;
	}
	WRITE_ONCE(*busy, true);
	skip = hook_enter(hook, caller, call);
	WRITE_ONCE(*busy, false);
	return skip;
}

static void on_exit(struct fprobe *probe, unsigned long site,
		    unsigned long caller, struct ftrace_regs *regs, void *call)
{
	struct hook *hook = container_of(probe, struct hook, probe);
	bool *busy = guard_of_context();

	/* The call began under a freed hook, whose memory is now this one's. */
	if (unlikely(site - hook->address > ENDBR_INSN_SIZE))
		return;
	/* The calls inside this one that the task's stack of returns refused */
	if (unlikely(atomic_read(&current->trace_overrun)))
		atomic_long_add(atomic_xchg(&current->trace_overrun, 0),
				&hook->dropped);
	WRITE_ONCE(*busy, true);
	hook_leave(call, ftrace_regs_get_return_value(regs));
	WRITE_ONCE(*busy, false);
}

static void remove_probe(struct work_struct *work)
{
	unregister_fprobe(&container_of(work, struct hook, removal)->probe);
}

static void await_removal(struct hook *hook)
{
	if (!hook->registered)
		return;
	flush_work(&hook->removal);
	hook->missed += hook->probe.nmissed;
	hook->registered = false;
}

int hook_enable(struct hook *hook)
{
	int err;

	if (!hook->address)
		return -ENOENT;
	await_removal(hook);
	hook->probe = (struct fprobe){
		.entry_handler = on_entry,
		.exit_handler = on_exit,
		.entry_data_size = sizeof(struct hooked_call),
	};
	err = register_fprobe_ips(&hook->probe, &hook->address, 1);
	if (err)
		return err;
	INIT_WORK(&hook->removal, remove_probe);
	hook->registered = true;
	hook->set->nr_on++;
	WRITE_ONCE(hook->on, true);
	return 0;
}

void hook_disable(struct hook *hook)
{
	struct hook_set *set = hook->set;

	if (!hook->on)
		return;
	WRITE_ONCE(hook->on, false);
	queue_work(system_dfl_wq, &hook->removal);
	if (!--set->nr_on)
		for_each_hook(hook, set)
			await_removal(hook);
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
	return hook->missed + atomic_long_read(&hook->dropped) +
	       (hook->registered ? READ_ONCE(hook->probe.nmissed) : 0);
}
