// SPDX-License-Identifier: GPL-2.0-only
/* Events at the entry of a function, and at its return, through kprobes. */
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <tracemark/declare.h>
#include <tracemark/internal/source.h>

#include "pool.h"
#include "symbol.h"

#define MAX_STRING 256
#define MIN_PENDING_RETURNS 1024U
#define USUAL_RETURN_PROBES 64 /* pools are sized so that this many fit */

/* One registration with the kernel */
struct hook {
	struct kretprobe kretprobe; /* for an entry, only its kp */
	struct probe *probe;
	struct llist_node retired;
};

struct probe {
	struct tm_event event;
	struct hook *hook; /* or NULL */
	bool at_return;
	bool armed;
	u64 missed; /* by earlier registrations of the hook */
	struct list_head list;
	char name[TM_EVENT_NAME_SIZE];
	unsigned int max_size;
	bool has_strings;
	unsigned int nr_arguments;
	struct tm_argument arguments[];
};

/* The order is declare_lock, the core's mutex, arm_lock. */
static DEFINE_MUTEX(declare_lock);
static DEFINE_MUTEX(arm_lock);
static LIST_HEAD(probes); /* changed under both */

static __always_inline unsigned long word_at(struct pt_regs *regs,
					     unsigned int word, bool at_return)
{
	if (at_return)
		return word ? regs->dx : regs->ax;
	return regs_get_kernel_argument(regs, word);
}

/* BTF does not say which pointers are __user, but their values do. */
static unsigned int copy_string(char *to, unsigned long from)
{
	unsigned int done = 0;

	while (from && from < TASK_SIZE_MAX && done < MAX_STRING - 1) {
		unsigned int size =
			min_t(unsigned int, MAX_STRING - 1 - done,
			      PAGE_SIZE - offset_in_page(from + done));
		unsigned int length;

		if (copy_from_user_nofault(
			    to + done, (const void __user *)from + done, size))
			break;
		length = strnlen(to + done, size);
		done += length;
		if (length < size || done == MAX_STRING - 1) {
			to[done] = '\0';
			return done + 1;
		}
	}
	return tm_copy_string(to, (const char *)from, MAX_STRING);
}

static __always_inline char *fill(const struct probe *probe, char *to,
				  struct pt_regs *regs, bool at_return)
{
	const struct tm_argument *argument = probe->arguments;
	const struct tm_argument *end = argument + probe->nr_arguments;

	for (; argument < end; argument++) {
		u64 value = word_at(regs, argument->word, at_return);

		if (argument->kind == TM_FIELD_STRING) {
			to += copy_string(to, value);
			continue;
		}
		if (sizeof(long) == 4 && argument->size == 8)
			value |= (u64)word_at(regs, argument->word + 1,
					      at_return)
				 << 32;
		if (argument->size == 8)
			memcpy(to, &value, 8);
		else if (argument->size == 4)
			memcpy(to, &value, 4);
		else if (argument->size == 2)
			memcpy(to, &value, 2);
		else
			*to = value;
		to += argument->size;
	}
	return to;
}

/* A probe that fires in here is not run; the kernel counts it as missed. */
static __always_inline void record(const struct probe *probe,
				   struct pt_regs *regs, bool at_return)
{
	struct tm_slot slot;
	char *payload;

	if (!probe->has_strings &&
	    tm_try_reserve(&probe->event, probe->max_size, &slot)) {
		fill(probe, slot.payload, regs, at_return);
		tm_ring_commit(&slot);
		return;
	}
	payload = tm_stage(&probe->event, probe->max_size);
	if (payload)
		tm_submit(&probe->event, payload,
			  fill(probe, payload, regs, at_return) - payload);
}

static int on_entry(struct kprobe *kp, struct pt_regs *regs)
{
	record(container_of(kp, struct hook, kretprobe.kp)->probe, regs, false);
	return 0;
}

static int on_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct kretprobe *kretprobe = get_kretprobe(instance);

	/* Calls that began under a hook since retired return to it. */
	if (kretprobe && !kprobe_disabled(&kretprobe->kp))
		record(container_of(kretprobe, struct hook, kretprobe)->probe,
		       regs, true);
	return 0;
}

static u64 missed_so_far(const struct probe *probe)
{
	const struct hook *hook = probe->hook;

	if (!hook)
		return probe->missed;
	return probe->missed + READ_ONCE(hook->kretprobe.kp.nmissed) +
	       READ_ONCE(hook->kretprobe.nmissed);
}

static void free_hook(struct hook *hook)
{
	if (hook->probe->at_return)
		unregister_kretprobe(&hook->kretprobe);
	else
		unregister_kprobe(&hook->kretprobe.kp);
	kfree(hook);
}

static LLIST_HEAD(retired_hooks);

/* Unregistering waits for a grace period, which nobody else must wait for. */
static void free_retired(struct work_struct *work)
{
	struct hook *hook, *next;

	llist_for_each_entry_safe(hook, next, llist_del_all(&retired_hooks),
				  retired)
		free_hook(hook);
}

static DECLARE_WORK(retire_work, free_retired);

static void unhook(struct probe *probe)
{
	disable_kprobe(&probe->hook->kretprobe.kp);
	probe->missed = missed_so_far(probe);
	llist_add(&probe->hook->retired, &retired_hooks);
	probe->hook = NULL;
	queue_work(system_dfl_wq, &retire_work);
}

static int register_hook(struct hook *hook)
{
	struct kretprobe *kretprobe = &hook->kretprobe;

	kretprobe->kp.symbol_name = strchr(hook->probe->name, ':') + 1;
	kretprobe->kp.flags = KPROBE_FLAG_DISABLED;
	if (!hook->probe->at_return) {
		kretprobe->kp.pre_handler = on_entry;
		return register_kprobe(&kretprobe->kp);
	}
	kretprobe->handler = on_return;
	kretprobe->maxactive =
		pool_places(max(MIN_PENDING_RETURNS, 4 * num_online_cpus()),
			    USUAL_RETURN_PROBES);
	return kretprobe->maxactive < 0 ? kretprobe->maxactive :
					  register_kretprobe(kretprobe);
}

/*
 * Registers a hook, disabled. Code that is hidden from ftrace is refused, as
 * tracefs refuses it: it may run where no probe can.
 */
static struct hook *create_hook(struct probe *probe)
{
	struct hook *hook = kzalloc(sizeof(*hook), GFP_KERNEL);
	struct kprobe *kp;
	int err;

	if (!hook)
		return ERR_PTR(-ENOMEM);
	hook->probe = probe;
	err = register_hook(hook);
	if (err) {
		kfree(hook);
		return ERR_PTR(err);
	}
	kp = &hook->kretprobe.kp;
	if (symbol_may_be_hooked((unsigned long)kp->addr, false) &&
	    (kprobe_ftrace(kp) || !IS_ENABLED(CONFIG_KPROBES_ON_FTRACE)))
		return hook;
	free_hook(hook);
	return ERR_PTR(-EINVAL);
}

static int arm(struct probe *probe)
{
	int err = symbol_check_lockdown(NULL);
	struct hook *hook = err ? ERR_PTR(err) : create_hook(probe);

	if (IS_ERR(hook))
		return PTR_ERR(hook);
	probe->hook = hook;
	err = enable_kprobe(&hook->kretprobe.kp);
	if (err)
		unhook(probe);
	return err;
}

static int probe_enable(struct tm_event *event)
{
	struct probe *probe = container_of(event, struct probe, event);
	int err;

	mutex_lock(&arm_lock);
	err = arm(probe);
	probe->armed = !err;
	mutex_unlock(&arm_lock);
	return err;
}

static void probe_disable(struct tm_event *event)
{
	struct probe *probe = container_of(event, struct probe, event);

	mutex_lock(&arm_lock);
	if (probe->hook)
		unhook(probe);
	probe->armed = false;
	mutex_unlock(&arm_lock);
}

static u64 probe_missed(struct tm_event *event)
{
	u64 missed;

	mutex_lock(&arm_lock);
	missed = missed_so_far(container_of(event, struct probe, event));
	mutex_unlock(&arm_lock);
	return missed;
}

static const struct tm_event_ops probe_ops = {
	.enable = probe_enable,
	.disable = probe_disable,
	.missed = probe_missed,
};

/* A probe dies with the module that it is in, and returns with it. */
static int module_changed(struct notifier_block *block, unsigned long state,
			  void *module)
{
	struct probe *probe;

	if (state != MODULE_STATE_COMING)
		return NOTIFY_DONE;
	mutex_lock(&arm_lock);
	list_for_each_entry(probe, &probes, list) {
		if (probe->hook && kprobe_gone(&probe->hook->kretprobe.kp))
			unhook(probe);
		if (probe->armed && !probe->hook)
			arm(probe);
	}
	mutex_unlock(&arm_lock);
	return NOTIFY_OK;
}

static struct notifier_block module_notifier = {
	.notifier_call = module_changed,
};

static bool describe(struct probe *probe, struct tm_field_spec *fields)
{
	unsigned int i;

	for (i = 0; i < probe->nr_arguments; i++) {
		const struct tm_argument *argument = &probe->arguments[i];
		bool string = argument->kind == TM_FIELD_STRING;

		if (!memchr(argument->name, 0, sizeof(argument->name)) ||
		    argument->reserved ||
		    argument->word >= 2 * TM_MAX_ARGUMENTS)
			return false;
		if (!string &&
		    (argument->kind != TM_FIELD_INT || argument->size > 8 ||
		     !is_power_of_2(argument->size)))
			return false;
		fields[i] = (struct tm_field_spec){
			.name = argument->name,
			.kind = argument->kind,
			.size = string ? 1 : argument->size,
			.flags = argument->flags,
		};
		probe->has_strings |= string;
		probe->max_size += string ? MAX_STRING : argument->size;
	}
	return true;
}

static int add_probe(struct probe *probe, struct netlink_ext_ack *extack)
{
	struct tm_field_spec fields[TM_MAX_ARGUMENTS];
	char trace_name[TM_EVENT_NAME_SIZE];
	struct hook *trial;
	int err;

	if (!describe(probe, fields)) {
		NL_SET_ERR_MSG(extack, "an argument is malformed");
		return -EINVAL;
	}
	trial = create_hook(probe);
	err = PTR_ERR_OR_ZERO(trial);
	if (err == -ENOENT)
		NL_SET_ERR_MSG(extack, "the kernel has no such function");
	else if (err && err != -ENOMEM)
		NL_SET_ERR_MSG(
			extack,
			"the function cannot be probed, as the kernel hides it from tracing or it is the tracer's own; try its caller");
	if (err)
		return err;
	free_hook(trial);

	strscpy(trace_name, probe->name, sizeof(trace_name));
	strreplace(trace_name, ':', '_');
	probe->event = (struct tm_event){
		.name = probe->name,
		.trace_name = trace_name,
		.fields = fields,
		.nr_fields = probe->nr_arguments,
		.source = TM_SOURCE_KPROBE,
		.ops = &probe_ops,
		.owner = THIS_MODULE,
	};
	err = tm_event_register(&probe->event);
	if (err)
		return err;
	mutex_lock(&arm_lock);
	list_add(&probe->list, &probes);
	mutex_unlock(&arm_lock);
	return 0;
}

static int declare_locked(const char *name, const void *data, size_t size,
			  struct netlink_ext_ack *extack)
{
	unsigned int count = 0;
	struct probe *probe;
	int err;

	list_for_each_entry(probe, &probes, list) {
		if (!strcmp(probe->name, name))
			return 0;
		count++;
	}
	if (count >= TM_MAX_KPROBES) {
		NL_SET_ERR_MSG(
			extack,
			"at most " __stringify(
				TM_MAX_KPROBES) " kprobes can be declared; unload tracemark-probe-kprobe to start afresh");
		return -ENOSPC;
	}

	probe = kzalloc(sizeof(*probe) + size, GFP_KERNEL);
	if (!probe)
		return -ENOMEM;
	strscpy(probe->name, name, sizeof(probe->name));
	probe->at_return = str_has_prefix(name, "kretprobe:");
	probe->nr_arguments = size / sizeof(struct tm_argument);
	if (size)
		memcpy(probe->arguments, data, size);
	err = add_probe(probe, extack);
	if (err)
		kfree(probe);
	return err;
}

static int declare(const char *name, const void *data, size_t size,
		   struct netlink_ext_ack *extack)
{
	int err = symbol_check_lockdown(extack);

	if (err)
		return err;
	if ((!str_has_prefix(name, "kprobe:") &&
	     !str_has_prefix(name, "kretprobe:")) ||
	    size % sizeof(struct tm_argument) ||
	    size > TM_MAX_ARGUMENTS * sizeof(struct tm_argument)) {
		NL_SET_ERR_MSG(
			extack,
			"expected kprobe:SYMBOL or kretprobe:SYMBOL, and a list of arguments");
		return -EINVAL;
	}
	mutex_lock(&declare_lock);
	err = declare_locked(name, data, size, extack);
	mutex_unlock(&declare_lock);
	return err;
}

static const struct tm_provider provider = {
	.source = TM_SOURCE_KPROBE,
	.owner = THIS_MODULE,
	.declare = declare,
};

static int __init kprobe_source_init(void)
{
	int err = register_module_notifier(&module_notifier);

	if (err)
		return err;
	err = tm_provider_register(&provider);
	if (err)
		unregister_module_notifier(&module_notifier);
	return err;
}

static void __exit kprobe_source_exit(void)
{
	struct probe *probe, *next;

	tm_provider_unregister(&provider);
	unregister_module_notifier(&module_notifier);
	list_for_each_entry(probe, &probes, list)
		tm_event_unregister(&probe->event);
	flush_work(&retire_work);
	tm_synchronize();
	list_for_each_entry_safe(probe, next, &probes, list)
		kfree(probe);
}

module_init(kprobe_source_init);
module_exit(kprobe_source_exit);
MODULE_DESCRIPTION("Tracemark: kprobes and kretprobes");
MODULE_LICENSE("GPL");
