// SPDX-License-Identifier: GPL-2.0-only
/*
 * Our two hotplug states. Only one among those of a CPU that is not running can
 * give it a ring before its first event, and only one among those of a running
 * CPU can give it a perf counter.
 */
#include <linux/cpu.h>
#include <linux/export.h>
#include <linux/mutex.h>
#include <tracemark/internal/hotplug.h>

/* Changed under this and hotplug's lock for readers, which keeps the calls out. */
static DEFINE_MUTEX(listeners_lock);
static HLIST_HEAD(listeners);
static enum cpuhp_state prepare_state, online_state;

void tm_hotplug_add(struct tm_hotplug *hotplug)
{
	cpus_read_lock();
	mutex_lock(&listeners_lock);
	hlist_add_head(&hotplug->node, &listeners);
	mutex_unlock(&listeners_lock);
	cpus_read_unlock();
}
EXPORT_SYMBOL_GPL(tm_hotplug_add);

void tm_hotplug_remove(struct tm_hotplug *hotplug)
{
	cpus_read_lock();
	mutex_lock(&listeners_lock);
	hlist_del_init(&hotplug->node);
	mutex_unlock(&listeners_lock);
	cpus_read_unlock();
}
EXPORT_SYMBOL_GPL(tm_hotplug_remove);

/* These never fail: tracing must not keep a CPU from coming or going. */
static int prepare(unsigned int cpu)
{
	struct tm_hotplug *hotplug;

	hlist_for_each_entry(hotplug, &listeners, node)
		if (hotplug->prepare)
			hotplug->prepare(hotplug, cpu);
	return 0;
}

static int online(unsigned int cpu)
{
	struct tm_hotplug *hotplug;

	hlist_for_each_entry(hotplug, &listeners, node)
		if (hotplug->online)
			hotplug->online(hotplug, cpu);
	return 0;
}

static int dead(unsigned int cpu)
{
	struct tm_hotplug *hotplug;

	hlist_for_each_entry(hotplug, &listeners, node)
		if (hotplug->dead)
			hotplug->dead(hotplug, cpu);
	return 0;
}

int tm_hotplug_init(void)
{
	int state = cpuhp_setup_state_nocalls(
		CPUHP_BP_PREPARE_DYN, "tracemark:prepare", prepare, dead);

	if (state < 0)
		return state;
	prepare_state = state;
	state = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN,
					  "tracemark:online", online, NULL);
	if (state < 0) {
		cpuhp_remove_state_nocalls(prepare_state);
		return state;
	}
	online_state = state;
	return 0;
}

void tm_hotplug_exit(void)
{
	cpuhp_remove_state_nocalls(online_state);
	cpuhp_remove_state_nocalls(prepare_state);
}
