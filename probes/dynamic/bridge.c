// SPDX-License-Identifier: GPL-2.0-only
/* Offers the kernel's trace events: built-in ones on request, modules' always. */
#undef pr_fmt
#define pr_fmt(fmt) "tracemark: " fmt

#include <linux/hashtable.h>
#include <linux/idr.h>
#include <linux/module.h>
#include <linux/security.h>
#include <linux/slab.h>
#include <net/netlink.h>

#include "bridge.h"

struct bridged *bridge_slots[BRIDGE_SLOTS];
static DEFINE_IDA(used_slots);

/* Taken before the core's mutex */
static DEFINE_MUTEX(events_lock);
static DEFINE_HASHTABLE(events, 10);

static int bridged_enable(struct tm_event *event)
{
	struct bridged *bridged = container_of(event, struct bridged, event);
	int err = security_locked_down(LOCKDOWN_TRACEFS);

	return err ?: tm_attach(&bridged->attachment);
}

static void bridged_disable(struct tm_event *event)
{
	struct bridged *bridged = container_of(event, struct bridged, event);

	tm_detach(&bridged->attachment);
}

static const struct tm_event_ops bridged_ops = {
	.enable = bridged_enable,
	.disable = bridged_disable,
};

static bool is_known(const struct trace_event_call *call)
{
	struct bridged *bridged;

	hash_for_each_possible(events, bridged, by_call, (unsigned long)call)
		if (bridged->call == call)
			return true;
	return false;
}

static int add_event(struct trace_event_call *call)
{
	struct bridged *bridged;
	int slot, size, err;

	lockdep_assert_held(&events_lock);
	if (!(call->flags & TRACE_EVENT_FL_TRACEPOINT) ||
	    !call->class->perf_probe)
		return -EOPNOTSUPP;
	/* The kernel frees such an event with no word to us. */
	if (call->flags & TRACE_EVENT_FL_DYNAMIC)
		return -ESTALE;
	if (is_known(call))
		return 0;

	size = strlen(call->class->system) + 1 + strlen(call->tp->name) + 1;
	bridged = kzalloc(struct_size(bridged, name, size), GFP_KERNEL);
	if (!bridged)
		return -ENOMEM;
	slot = ida_alloc_max(&used_slots, BRIDGE_SLOTS - 1, GFP_KERNEL);
	if (slot < 0) {
		err = slot;
		goto free;
	}

	snprintf(bridged->name, size, "%s:%s", call->class->system,
		 call->tp->name);
	bridged->call = call;
	bridged->stand_in.event.type = bridge_slot(slot);
	bridged->stand_in.perf_events = bridge_perf_lists();
	bridged->attachment =
		(struct tm_attachment){ call->tp, call->class->perf_probe,
					&bridged->stand_in };
	bridged->event.name = bridged->name;
	bridged->event.source = TM_SOURCE_BRIDGE;
	bridged->event.ops = &bridged_ops;
	bridged->event.owner = THIS_MODULE;
	bridge_slots[slot] = bridged;

	err = bridge_layout_register(&bridged->layout, &bridged->event, call);
	if (err)
		goto free_slot;
	hash_add(events, &bridged->by_call, (unsigned long)call);
	return 0;

free_slot:
	ida_free(&used_slots, slot);
free:
	kfree(bridged);
	return err;
}

/* With NULL, removes them all. */
static void remove_events(const struct module *module)
{
	struct hlist_node *next;
	struct bridged *bridged;
	HLIST_HEAD(removed);
	unsigned int bucket;

	lockdep_assert_held(&events_lock);
	hash_for_each_safe(events, bucket, next, bridged, by_call) {
		if (module &&
		    !within_module((unsigned long)bridged->call, module))
			continue;
		tm_event_unregister(&bridged->event);
		hash_del(&bridged->by_call);
		hlist_add_head(&bridged->by_call, &removed);
	}
	if (hlist_empty(&removed))
		return;

	tm_detach_wait();
	tm_synchronize();
	hlist_for_each_entry_safe(bridged, next, &removed, by_call) {
		ida_free(&used_slots,
			 bridge_slot(bridged->stand_in.event.type));
		bridge_layout_free(&bridged->layout);
		kfree(bridged);
	}
}

static void add_events(const struct module *module)
{
	unsigned int i;

	for (i = 0; i < module->num_trace_events; i++) {
		struct trace_event_call *call = module->trace_events[i];
		int err = add_event(call);

		if (err && err != -EOPNOTSUPP)
			pr_warn("cannot bridge %s:%s: error %d\n",
				call->class->system, trace_event_name(call),
				err);
	}
}

/* Runs before a module's init function and after its exit function. */
static int module_changed(struct notifier_block *block, unsigned long state,
			  void *data)
{
	const struct tp_module *changed = data;

	mutex_lock(&events_lock);
	if (state == MODULE_STATE_COMING)
		add_events(changed->mod);
	else if (state == MODULE_STATE_GOING)
		remove_events(changed->mod);
	mutex_unlock(&events_lock);
	return NOTIFY_OK;
}

static struct notifier_block module_notifier = {
	.notifier_call = module_changed,
};

static int declare(const char *name, const void *data, size_t size,
		   struct netlink_ext_ack *extack)
{
	const char *colon = strchr(name, ':');
	char system[TM_EVENT_NAME_SIZE];
	struct trace_event_file *file;
	int err;

	if (!colon || colon - name >= sizeof(system) || size) {
		NL_SET_ERR_MSG(extack,
			       "a bridged event is SYSTEM:NAME, with no data");
		return -EINVAL;
	}
	strscpy(system, name, colon - name + 1);

	/* This holds the event's module, so that its removal comes later. */
	file = trace_get_event_file(NULL, system, colon + 1);
	if (IS_ERR(file)) {
		NL_SET_ERR_MSG(extack, "the kernel has no such event");
		return -ENOENT;
	}
	mutex_lock(&events_lock);
	err = add_event(file->event_call);
	mutex_unlock(&events_lock);
	trace_put_event_file(file);

	if (err == -EOPNOTSUPP)
		NL_SET_ERR_MSG(extack,
			       "only events of tracepoints can be bridged");
	else if (err == -ESTALE)
		NL_SET_ERR_MSG(
			extack,
			"a program's own event can be deleted at any moment, so it cannot be bridged");
	else if (err && err != -ENOMEM)
		NL_SET_ERR_MSG(extack,
			       "the event is beyond the bridge's limits");
	return err == -ESTALE ? -EOPNOTSUPP : err;
}

static const struct tm_provider provider = {
	.source = TM_SOURCE_BRIDGE,
	.owner = THIS_MODULE,
	.declare = declare,
};

static void remove_all(void)
{
	unregister_tracepoint_module_notifier(&module_notifier);
	mutex_lock(&events_lock);
	remove_events(NULL);
	mutex_unlock(&events_lock);
}

static int __init bridge_init(void)
{
	int err = security_locked_down(LOCKDOWN_TRACEFS) ?: bridge_perf_init();

	if (err)
		return err;
	err = register_tracepoint_module_notifier(&module_notifier);
	if (err)
		goto release;
	err = tm_provider_register(&provider);
	if (err)
		goto remove;
	return 0;

remove:
	remove_all();
release:
	bridge_perf_exit();
	return err;
}

static void __exit bridge_exit(void)
{
	tm_provider_unregister(&provider);
	remove_all();
	bridge_perf_exit();
}

module_init(bridge_init);
module_exit(bridge_exit);
MODULE_DESCRIPTION("Tracemark: any trace event, through its perf probe");
MODULE_LICENSE("GPL");
