// SPDX-License-Identifier: GPL-2.0-only
/* Hooks a set with one fprobe, whose filter holds the hooks that are on. */
#include <asm/ibt.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "hooks.h"
#include "pool.h"

static int on_entry(struct fprobe *probe, unsigned long site,
		    unsigned long caller, struct pt_regs *regs, void *call)
{
	struct hook_set *set = container_of(probe, struct hook_set, probe);
	const struct hook *hook;

	hash_for_each_possible_rcu_notrace(set->sites, hook, by_site, site)
		if (hook->site == site && READ_ONCE(hook->on))
			return hook_enter(hook, caller, call);
	return 1;
}

static void on_exit(struct fprobe *probe, unsigned long site,
		    unsigned long caller, struct pt_regs *regs, void *call)
{
	hook_leave(call, regs_return_value(regs));
}

/* A hook stays in the table for good. Its call to ftrace follows any ENDBR. */
static void find_site(struct hook *hook)
{
	u32 first;

	if (hook->site)
		return;
	hook->site = hook->address;
	if (!get_kernel_nofault(first, (const u32 *)hook->address) &&
	    is_endbr(first))
		hook->site += sizeof(first);
	hash_add_rcu(hook->set->sites, &hook->by_site, hook->site);
}

static int start(struct hook_set *set, unsigned long *sites, int count)
{
	int places = pool_places(clamp(256 * set->count, 1024U, 8192U) +
					 4 * num_online_cpus(),
				 1);

	if (places < 0)
		return places;
	set->missed_seen = 0;
	set->probe = (struct fprobe){
		.entry_handler = on_entry,
		.exit_handler = on_exit,
		.entry_data_size = sizeof(struct hooked_call),
		.nr_maxactive = places,
	};
	return register_fprobe_ips(&set->probe, sites, count);
}

static void set_on(struct hook *hook, bool on)
{
	if (hook->on != on)
		hook->set->nr_on += on ? 1 : -1;
	WRITE_ONCE(hook->on, on);
}

int hook_enable(struct hook *hook)
{
	struct hook_set *set = hook->set;
	int err;

	if (!hook->address)
		return -ENOENT;
	find_site(hook);
	if (set->nr_on)
		err = ftrace_set_filter_ip(&set->probe.ops, hook->site, 0, 0);
	else
		err = start(set, &hook->site, 1);
	set_on(hook, !err);
	return err;
}

void hook_disable(struct hook *hook)
{
	struct hook_set *set = hook->set;

	if (!hook->on)
		return;
	hook_missed(hook);
	set_on(hook, false);
	/* An empty filter would select every function. */
	if (set->nr_on) {
		ftrace_set_filter_ip(&set->probe.ops, hook->site, 1, 0);
		return;
	}
	unregister_fprobe(&set->probe);
	synchronize_rcu();
}

void hook_set_enable(struct hook_set *set)
{
	unsigned long *sites = kcalloc(set->count, sizeof(*sites), GFP_KERNEL);
	struct hook *hook;
	int count = 0;
	bool started;

	for_each_hook(hook, set) {
		if (sites && hook->address) {
			find_site(hook);
			sites[count++] = hook->site;
		}
	}
	started = count && !start(set, sites, count);
	kfree(sites);
	for_each_hook(hook, set) {
		if (started)
			set_on(hook, hook->address);
		else
			hook_enable(hook);
	}
}

void hook_set_disable(struct hook_set *set)
{
	struct hook *hook;

	for_each_hook(hook, set) {
		if (set->nr_on > 1)
			set_on(hook, false);
		else
			hook_disable(hook);
	}
}

u64 hook_missed(struct hook *hook)
{
	struct hook_set *set = hook->set;
	unsigned long missed = READ_ONCE(set->probe.nmissed);

	if (hook->on) {
		hook->missed += missed - set->missed_seen;
		set->missed_seen = missed;
	}
	return hook->missed;
}
