// SPDX-License-Identifier: GPL-2.0-only
/* The events function:SYMBOL: one for each function's entry, one for its exit. */
#include <linux/module.h>
#include <linux/slab.h>
#include <tracemark/internal/source.h>

#include "hooks.h"
#include "profile.h"
#include "symbol.h"

#define EVENT_PREFIX "function:"
#define ADDRESS (TM_FIELD_HEX | TM_FIELD_SYMBOL)

struct payload {
	unsigned long ip;
	unsigned long other;
	pid_t tid;
} __packed;

static const struct tm_field_spec entry_fields[] = {
	{ "ip", TM_FIELD_INT, sizeof(long), ADDRESS },
	{ "parent_ip", TM_FIELD_INT, sizeof(long), ADDRESS },
	{ "tid", TM_FIELD_INT, sizeof(pid_t), TM_FIELD_SIGNED },
};

struct function {
	struct tm_event entry;
	struct tm_event exit;
	struct hook *hook; /* whose user this is */
	bool entry_on; /* each only while it is registered and enabled */
	bool exit_on;
	u64 missed; /* as last read */
	u8 result; /* TM_RESULT_* */
	/* The register's bits that the result has, and the one that is its sign */
	unsigned long mask, sign;
	struct hlist_node by_address;
};

/* The functions that one request has added */
struct declaration {
	struct list_head list;
	struct hook_set *set;
	unsigned int nr_functions;
};

/* The order is functions_lock, the core's mutex, a set's lock. */
static DEFINE_MUTEX(functions_lock); /* guards the rest */
static DEFINE_HASHTABLE(functions, 10);
static LIST_HEAD(declarations);
static unsigned int nr_functions;

static __always_inline void record(const struct tm_event *event,
				   const struct hook *hook, unsigned long other)
{
	struct tm_slot slot;
	struct payload *payload = tm_begin(event, sizeof(*payload), &slot);

	if (!payload)
		return;
	payload->ip = hook->address;
	payload->other = other;
	payload->tid = current->pid;
	tm_end(event, &slot);
}

/* The kernel stops a hook that fires in here, and counts it as missed. */
static bool enter(const struct hook *hook, unsigned long caller, u32 *cookie)
{
	const struct function *function = hook->user;

	if (!READ_ONCE(function->entry_on))
		return READ_ONCE(function->exit_on);
	record(&function->entry, hook, caller);
	return true;
}

static void leave(const struct hook *hook, unsigned long result, u32 cookie)
{
	const struct function *function = hook->user;

	if (READ_ONCE(function->exit_on))
		record(&function->exit, hook,
		       ((result & function->mask) ^ function->sign) -
			       function->sign);
}

static const struct hook_ops recorder = { .enter = enter, .leave = leave };

static bool is_needless(const struct function *function)
{
	return function->hook->on && !function->entry_on && !function->exit_on;
}

static void unhook_if_needless(struct function *function)
{
	mutex_lock(&function->hook->set->lock);
	if (is_needless(function))
		hook_disable(function->hook);
	mutex_unlock(&function->hook->set->lock);
}

/* A worker takes hooks off, so that stopping a session waits for no other CPU. */
static void sweep(struct work_struct *work)
{
	struct function *function;
	unsigned int bucket;

	hooks_await_cpus();
	mutex_lock(&functions_lock);
	hash_for_each(functions, bucket, function, by_address)
		unhook_if_needless(function);
	mutex_unlock(&functions_lock);
}

static DECLARE_WORK(sweep_work, sweep);

/* Switches one of the two events; the hook is on while either is. */
static int switch_event(struct function *function, bool *event_on, bool on)
{
	int err = on ? symbol_check_lockdown(NULL) : 0;

	mutex_lock(&function->hook->set->lock);
	if (on && !err && !function->hook->on)
		err = hook_enable(function->hook);
	WRITE_ONCE(*event_on, on && !err);
	if (is_needless(function))
		queue_work(system_dfl_wq, &sweep_work);
	mutex_unlock(&function->hook->set->lock);
	return err;
}

static int entry_enable(struct tm_event *event)
{
	struct function *function = container_of(event, struct function, entry);

	return switch_event(function, &function->entry_on, true);
}

static void entry_disable(struct tm_event *event)
{
	struct function *function = container_of(event, struct function, entry);

	switch_event(function, &function->entry_on, false);
}

/* Each missed call counts once, though it may lack both its events. */
static u64 entry_missed(struct tm_event *event)
{
	struct function *function = container_of(event, struct function, entry);
	struct mutex *lock = &function->hook->set->lock;

	/* Only a set that nobody uses can be locked for long, by the sweep. */
	if (function->entry_on || function->exit_on)
		mutex_lock(lock);
	else if (!mutex_trylock(lock))
		return function->missed;
	function->missed = hook_missed(function->hook);
	mutex_unlock(lock);
	return function->missed;
}

static int exit_enable(struct tm_event *event)
{
	struct function *function = container_of(event, struct function, exit);

	return switch_event(function, &function->exit_on, true);
}

static void exit_disable(struct tm_event *event)
{
	struct function *function = container_of(event, struct function, exit);

	switch_event(function, &function->exit_on, false);
}

static const struct tm_event_ops entry_ops = {
	.enable = entry_enable,
	.disable = entry_disable,
	.missed = entry_missed,
};

static const struct tm_event_ops exit_ops = {
	.enable = exit_enable,
	.disable = exit_disable,
};

static bool is_known(const struct hook *hook)
{
	const struct function *function;

	hash_for_each_possible(functions, function, by_address, hook->address)
		if (function->hook->address == hook->address &&
		    !strcmp(function->hook->name, hook->name))
			return true;
	return false;
}

static u16 flags_of(u8 result)
{
	if (result & TM_RESULT_SIGNED)
		return TM_FIELD_SIGNED;
	return result && result != TM_RESULT_VOID ? 0 : TM_FIELD_HEX;
}

/* What the caller would not look at, above a narrow result, is left out. */
static void set_result(struct function *function, u8 result)
{
	unsigned int size = result & ~TM_RESULT_SIGNED;

	function->mask = ULONG_MAX;
	if (result == TM_RESULT_VOID)
		function->result = result;
	if (!size || size > sizeof(long))
		return;
	function->result = result;
	function->mask = GENMASK(8 * size - 1, 0);
	if (result & TM_RESULT_SIGNED)
		function->sign = BIT(8 * size - 1);
}

static int register_event(struct tm_event *event, const struct hook *hook,
			  bool is_entry)
{
	const struct function *function = hook->user;
	const struct tm_field_spec exit_fields[] = {
		entry_fields[0],
		{ "retval", TM_FIELD_INT, sizeof(long),
		  flags_of(function->result) },
		entry_fields[2],
	};
	char name[TM_EVENT_NAME_SIZE];

	snprintf(name, sizeof(name), EVENT_PREFIX "%s", hook->name);
	event->name = name;
	event->trace_name = is_entry ? "function_entry" : "function_exit";
	if (!is_entry && function->result == TM_RESULT_VOID)
		event->format = "void";
	event->fields = is_entry ? entry_fields : exit_fields;
	event->nr_fields = ARRAY_SIZE(entry_fields);
	event->source = TM_SOURCE_FUNCTION;
	event->ops = is_entry ? &entry_ops : &exit_ops;
	event->owner = THIS_MODULE;
	return tm_event_register(event);
}

static int add_function(struct hook *hook, u8 result)
{
	struct function *function = kzalloc(sizeof(*function), GFP_KERNEL);
	int err;

	if (!function)
		return -ENOMEM;
	function->hook = hook;
	hook->user = function;
	set_result(function, result);
	err = register_event(&function->exit, hook, false);
	if (err)
		goto free;
	err = register_event(&function->entry, hook, true);
	if (err)
		goto unregister;
	hash_add(functions, &function->by_address, hook->address);
	nr_functions++;
	return 0;

unregister:
	tm_event_unregister(&function->exit);
	unhook_if_needless(function);
	tm_synchronize();
free:
	hook->user = NULL;
	kfree(function);
	return err;
}

/* With NULL, removes them all. */
static void remove_functions(const struct module *module)
{
	struct declaration *declaration, *next_declaration;
	struct function *function;
	struct hlist_node *next;
	HLIST_HEAD(removed);
	unsigned int bucket;
	struct hook *hook;

	hash_for_each_safe(functions, bucket, next, function, by_address) {
		if (module && !hook_is_in(function->hook, module))
			continue;
		tm_event_unregister(&function->entry);
		tm_event_unregister(&function->exit);
		unhook_if_needless(function);
		hash_del(&function->by_address);
		hlist_add_head(&function->by_address, &removed);
	}
	if (hlist_empty(&removed))
		return;

	tm_synchronize();
	hlist_for_each_entry_safe(function, next, &removed, by_address) {
		function->hook->user = NULL;
		kfree(function);
		nr_functions--;
	}
	list_for_each_entry_safe(declaration, next_declaration, &declarations,
				 list) {
		bool used = false;

		for_each_hook(hook, declaration->set)
			used |= !!hook->user;
		if (used)
			continue;
		list_del(&declaration->list);
		hook_set_destroy(declaration->set);
		kfree(declaration);
	}
}

/* Cuts the results off a request's end, and returns them; or NULL. */
static const u8 *split_results(const void *list, size_t *size)
{
	const struct tm_function *function;
	size_t at = 0, count = 0, start;

	for (; at + sizeof(*function) < *size; count++) {
		function = list + at;
		start = at;
		at += sizeof(*function);
		at += strnlen(function->name, *size - at) + 1;
		if (!function->address && !*function->name &&
		    at + count == *size) {
			*size = start;
			return list + at;
		}
	}
	return NULL;
}

static int add_functions(struct declaration *declaration, const u8 *results,
			 struct netlink_ext_ack *extack)
{
	struct hook *hook;
	int err = -ENOENT;

	for_each_hook(hook, declaration->set) {
		if (!hook->address)
			continue;
		err = 0;
		if (is_known(hook))
			continue;
		if (nr_functions == TM_MAX_DECLARED_FUNCTIONS) {
			NL_SET_ERR_MSG(
				extack,
				"at most " __stringify(
					TM_MAX_DECLARED_FUNCTIONS) " functions can be declared; unload tracemark-probe-function to start afresh");
			return -ENOSPC;
		}
		err = add_function(hook, results ? results[hook->index] :
						   TM_RESULT_WORD);
		if (err)
			return err;
		declaration->nr_functions++;
	}
	if (err)
		NL_SET_ERR_MSG(
			extack,
			"it cannot be traced, as the kernel hides it from tracing or it is the tracer's own; try its caller");
	return err;
}

static int declare(const char *name, const void *data, size_t size,
		   struct netlink_ext_ack *extack)
{
	const u8 *results = split_results(data, &size);
	struct declaration *declaration;
	int err = symbol_check_lockdown(extack);

	if (err)
		return err;
	declaration = kzalloc(sizeof(*declaration), GFP_KERNEL);
	if (!declaration)
		return -ENOMEM;

	mutex_lock(&functions_lock);
	declaration->set = hook_set_create(data, size, NULL, &recorder);
	if (IS_ERR(declaration->set)) {
		err = PTR_ERR(declaration->set);
		if (err != -ENOMEM)
			NL_SET_ERR_MSG(extack,
				       "cannot take the list of functions");
		goto out;
	}
	err = add_functions(declaration, results, extack);
	if (declaration->nr_functions) {
		list_add(&declaration->list, &declarations);
		declaration = NULL;
	} else {
		hook_set_destroy(declaration->set);
	}
out:
	mutex_unlock(&functions_lock);
	kfree(declaration);
	return err;
}

static const struct tm_provider provider = {
	.source = TM_SOURCE_FUNCTION,
	.owner = THIS_MODULE,
	.declare = declare,
};

static bool has_hooks_on(const struct module *module)
{
	const struct function *function;
	unsigned int bucket;
	bool found = false;

	mutex_lock(&functions_lock);
	hash_for_each(functions, bucket, function, by_address)
		found |= READ_ONCE(function->hook->on) &&
			 hook_is_in(function->hook, module);
	mutex_unlock(&functions_lock);
	return found;
}

static int module_changed(struct notifier_block *block, unsigned long state,
			  void *module)
{
	if (state != MODULE_STATE_GOING)
		return NOTIFY_DONE;
	profile_forget(module);
	if (has_hooks_on(module))
		hooks_await_cpus();
	mutex_lock(&functions_lock);
	remove_functions(module);
	mutex_unlock(&functions_lock);
	return NOTIFY_OK;
}

static struct notifier_block module_notifier = {
	.notifier_call = module_changed,
};

static int __init function_init(void)
{
	int err = register_module_notifier(&module_notifier);

	if (err)
		return err;
	err = profile_device_register();
	if (err)
		goto unregister_notifier;
	err = tm_provider_register(&provider);
	if (err)
		goto unregister_device;
	return 0;

unregister_device:
	profile_device_unregister();
unregister_notifier:
	unregister_module_notifier(&module_notifier);
	return err;
}

static void __exit function_exit(void)
{
	tm_provider_unregister(&provider);
	profile_device_unregister();
	unregister_module_notifier(&module_notifier);
	/* No event is enabled, so this leaves no hook on. */
	flush_work(&sweep_work);
	remove_functions(NULL);
}

module_init(function_init);
module_exit(function_exit);
MODULE_DESCRIPTION("Tracemark: function events and exact profiles");
MODULE_LICENSE("GPL");
