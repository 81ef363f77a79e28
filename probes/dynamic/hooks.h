/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Hooks on the entry and exit of a set of functions. Kbuild picks the best of
 * three mechanisms that the kernel has: hooks_fgraph.c, hooks_fprobe.c or
 * hooks_kretprobe.c. A set's user serialises all calls on it.
 */
#ifndef TM_HOOKS_H
#define TM_HOOKS_H

#include <linux/hashtable.h>
#include <tracemark/declare.h>

#ifdef TM_HOOKS_kretprobe
#include <linux/kprobes.h>
#else
#include <linux/fprobe.h>
#endif

struct hook_set;
struct module;

struct hook {
	unsigned long address; /* 0 if it cannot be traced, or is gone */
	const char *name;
	struct hook_set *set;
	u16 index; /* in the set */
	bool on;
	u64 missed; /* see hook_missed() */
	void *user;
#if defined(TM_HOOKS_fgraph)
	struct fprobe probe;
	bool registered; /* until its removal has been awaited */
	struct work_struct removal;
	atomic_long_t dropped; /* misses that the fprobe does not count */
#elif defined(TM_HOOKS_fprobe)
	unsigned long site; /* of its call to ftrace */
	struct hlist_node by_site;
#else
	struct kretprobe probe;
	bool registered;
#endif
};

/*
 * They run in any context, with preemption disabled. If enter() returns true,
 * leave() gets what it stored in cookie, unless the hook is off by then.
 */
struct hook_ops {
	bool (*enter)(const struct hook *hook, unsigned long caller,
		      u32 *cookie);
	void (*leave)(const struct hook *hook, unsigned long result,
		      u32 cookie);
};

struct hook_set {
	struct hook_ops ops;
	struct mutex lock; /* for its user to serialise with */
	void *list; /* holds the names */
	unsigned int count;
	unsigned int nr_on;
#ifdef TM_HOOKS_fprobe
	struct fprobe probe;
	unsigned long missed_seen; /* of probe.nmissed */
	DECLARE_HASHTABLE(sites, 10);
#endif
	struct hook hooks[];
};

#define for_each_hook(hook, set)                                          \
	for ((hook) = (set)->hooks; (hook) < (set)->hooks + (set)->count; \
	     (hook)++)

/*
 * Makes a hook, off, for each struct tm_function in the list; and a last one
 * for own, a function of this module, unless that is NULL.
 */
struct hook_set *hook_set_create(const void *list, size_t size,
				 void (*own)(void), const struct hook_ops *ops);
/* All its hooks are off. */
void hook_set_destroy(struct hook_set *set);

bool hook_is_in(const struct hook *hook, const struct module *module);

int hook_enable(struct hook *hook);
/* When a set's last hook goes off, no handler is left running. */
void hook_disable(struct hook *hook);

/*
 * To take hooks off, the kernel runs a task on every CPU while it holds locks
 * that even modprobe needs, and a real-time task can make that last for ever.
 * This waits, with no lock, until that would not take long. Call it first.
 */
void hooks_await_cpus(void);

/* Quicker than one by one. A hook that will not go on stays off. */
void hook_set_enable(struct hook_set *set);
void hook_set_disable(struct hook_set *set);

/*
 * The calls missed, ever. One fprobe for a whole set counts them together, and
 * they go to whichever of its hooks asks first.
 */
u64 hook_missed(struct hook *hook);

/* For the handlers of each mechanism: what a call keeps until it returns */
struct hooked_call {
	const struct hook *hook;
	u32 cookie;
};

/* Returns 0 if the call's exit is wanted, as the kernel expects. */
static __always_inline int hook_enter(const struct hook *hook,
				      unsigned long caller,
				      struct hooked_call *call)
{
	call->hook = hook;
	return !hook->set->ops.enter(hook, caller, &call->cookie);
}

static __always_inline void hook_leave(const struct hooked_call *call,
				       unsigned long result)
{
	if (likely(READ_ONCE(call->hook->on)))
		call->hook->set->ops.leave(call->hook, result, call->cookie);
}

#endif /* TM_HOOKS_H */
