// SPDX-License-Identifier: GPL-2.0-only
/* The list of events, and of the sources that make more on request. */
#include <linux/hashtable.h>
#include <linux/jhash.h>
#include <linux/module.h>
#include <linux/netlink.h>

#include "mutex.h"
#include "registry.h"
#include "route.h"
#include "subscriber.h"
#include "type.h"

DEFINE_XARRAY_ALLOC(tm_events);
static DEFINE_HASHTABLE(by_name, 10);
static const struct tm_provider *providers[__TM_SOURCE_END];

static u32 hash_name(const char *name)
{
	return jhash(name, strlen(name), 0);
}

/* tm_event_register(), for those who hold the mutex */
int tm_registry_add(struct tm_event *event)
{
	struct tm_type *type = tm_type_intern(event);
	u32 index;
	int err;

	if (IS_ERR(type))
		return PTR_ERR(type);
	err = xa_alloc(&tm_events, &index, event, xa_limit_31b, GFP_KERNEL);
	if (err) {
		tm_type_put(type);
		return err;
	}
	event->id = type->descriptor->id;
	event->error = 0;
	event->index = index;
	event->type = type;
	INIT_HLIST_HEAD(&event->sinks);
	INIT_HLIST_HEAD(&event->exits);
	if (event->entry)
		hlist_add_head(&event->by_entry, &event->entry->exits);
	tm_route_event(event);
	hash_add(by_name, &event->by_name, hash_name(tm_type_name(type)));
	tm_subscribers_offer(event);
	return 0;
}

void tm_registry_remove(struct tm_event *event)
{
	struct hlist_node *next;
	struct tm_event *exit;

	if (event->entry)
		hlist_del(&event->by_entry);
	hlist_for_each_entry_safe(exit, next, &event->exits, by_entry)
		exit->entry = NULL;
	hash_del(&event->by_name);
	xa_erase(&tm_events, event->index);
	tm_subscribers_withdraw(event);
	tm_type_put(event->type);
}

int tm_event_register(struct tm_event *event)
{
	int err;

	mutex_lock(&tm_mutex);
	err = tm_registry_add(event);
	mutex_unlock(&tm_mutex);
	return err;
}
EXPORT_SYMBOL_GPL(tm_event_register);

void tm_event_unregister(struct tm_event *event)
{
	mutex_lock(&tm_mutex);
	tm_registry_remove(event);
	mutex_unlock(&tm_mutex);
}
EXPORT_SYMBOL_GPL(tm_event_unregister);

static bool is_tier(const struct tm_event *event)
{
	return event->source <= TM_SOURCE_BRIDGE;
}

/* Walks the other tiers' offers of the same kernel event, from NULL to NULL. */
struct tm_event *tm_registry_next_twin(const struct tm_event *event,
				       const struct tm_event *after)
{
	const char *name = tm_type_name(event->type);
	struct tm_event *twin;

	if (!is_tier(event))
		return NULL;
	hash_for_each_possible(by_name, twin, by_name, hash_name(name)) {
		if (after) {
			if (twin == after)
				after = NULL;
		} else if (twin->source != event->source && is_tier(twin) &&
			   !strcmp(tm_type_name(twin->type), name)) {
			return twin;
		}
	}
	return NULL;
}

int tm_provider_register(const struct tm_provider *provider)
{
	int err = -EEXIST;

	mutex_lock(&tm_mutex);
	if (!providers[provider->source]) {
		providers[provider->source] = provider;
		err = 0;
	}
	mutex_unlock(&tm_mutex);
	return err;
}
EXPORT_SYMBOL_GPL(tm_provider_register);

void tm_provider_unregister(const struct tm_provider *provider)
{
	mutex_lock(&tm_mutex);
	providers[provider->source] = NULL;
	mutex_unlock(&tm_mutex);
}
EXPORT_SYMBOL_GPL(tm_provider_unregister);

/* Context: Without tm_mutex, since the provider will register an event. */
int tm_registry_declare(enum tm_source source, const char *name,
			const void *data, size_t size,
			struct netlink_ext_ack *extack)
{
	const struct tm_provider *provider;
	int err;

	mutex_lock(&tm_mutex);
	provider = providers[source];
	if (provider && !try_module_get(provider->owner))
		provider = NULL;
	mutex_unlock(&tm_mutex);
	if (!provider) {
		NL_SET_ERR_MSG(
			extack,
			"the probe module for such events is not loaded, or did not compile for this kernel; see its build's log");
		return -ENOPKG;
	}
	err = provider->declare(name, data, size, extack);
	module_put(provider->owner);
	return err;
}
