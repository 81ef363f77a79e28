// SPDX-License-Identifier: GPL-2.0-only
/* Events in programs and libraries: keeps the sites that have been declared. */
#include <linux/module.h>
#include <linux/security.h>
#include <linux/slab.h>
#include <net/netlink.h>

#include "uprobe.h"

/* Taken before the core's mutex */
static DEFINE_MUTEX(declare_lock);
static LIST_HEAD(sites);
static unsigned int nr_sites;

/* Probes in programs fall under tracefs, which is where the kernel offers them. */
static int check_lockdown(void)
{
	return security_locked_down(LOCKDOWN_TRACEFS);
}

static int site_enable(struct tm_event *event)
{
	return check_lockdown() ?:
		       site_hook(container_of(event, struct site, event));
}

static void site_disable(struct tm_event *event)
{
	site_unhook(container_of(event, struct site, event));
}

static u64 site_missed(struct tm_event *event)
{
	return atomic_read(&container_of(event, struct site, event)->missed);
}

static const struct tm_event_ops site_ops = {
	.enable = site_enable,
	.disable = site_disable,
	.missed = site_missed,
};

static void free_sites(struct list_head *list)
{
	struct site *site, *next;

	if (list_empty(list))
		return;
	list_for_each_entry(site, list, list)
		tm_event_unregister(&site->event);
	site_flush_hooks();
	tm_synchronize();
	list_for_each_entry_safe(site, next, list, list) {
		kfree(site);
		nr_sites--;
	}
}

/* The kernel would go on using its copies of the instructions that were there. */
static bool is_overwritten(const struct tm_uprobe *spec)
{
	const struct site *site;

	list_for_each_entry(site, &sites, list)
		if (READ_ONCE(site->hook) &&
		    site->spec.version.inode == spec->version.inode &&
		    memcmp(&site->spec.version, &spec->version,
			   sizeof(spec->version)) &&
		    !strcmp(site->spec.path, spec->path))
			return true;
	return false;
}

/*
 * Returns whether the site is there already. It takes the place of those of an
 * earlier file at its path, unless they are in use: processes may still run that.
 */
static bool supersede(const struct site *fresh)
{
	const struct tm_uprobe *spec = &fresh->spec;
	struct site *site, *next;
	bool known = false;
	LIST_HEAD(stale);

	list_for_each_entry_safe(site, next, &sites, list) {
		bool same_file = !memcmp(&site->spec.version, &spec->version,
					 sizeof(spec->version));
		bool in_use = READ_ONCE(site->hook);

		if (strcmp(site->spec.path, spec->path))
			continue;
		if (same_file && (site->spec.offset != spec->offset ||
				  strcmp(site->name, fresh->name)))
			continue;
		if (same_file &&
		    (in_use || !memcmp(&site->spec, spec, sizeof(*spec))))
			known = true;
		else if (!in_use)
			list_move(&site->list, &stale);
	}
	free_sites(&stale);
	return known;
}

#define is_terminated(text) memchr(text, 0, sizeof(text))

static bool is_sound(const struct tm_uprobe *spec)
{
	return is_terminated(spec->path) && spec->path[0] == '/' &&
	       is_terminated(spec->trace_name) && is_terminated(spec->format) &&
	       !(spec->flags & ~TM_UPROBE_RETURN) && !(spec->semaphore & 1);
}

/* Returns 1 if it has kept the site, and 0 if there is one like it. */
static int add_site(struct site *site, struct netlink_ext_ack *extack)
{
	struct tm_field_spec fields[TM_MAX_ARGUMENTS];
	int err;

	site->event = (struct tm_event){
		.name = site->name,
		.trace_name = site->spec.trace_name,
		.format = site->spec.format[0] ? site->spec.format : NULL,
		.fields = fields,
		.source = TM_SOURCE_UPROBE,
		.ops = &site_ops,
		.owner = THIS_MODULE,
	};
	if (!is_sound(&site->spec) || !site_describe(site, fields)) {
		NL_SET_ERR_MSG(extack, "the probe is malformed");
		return -EINVAL;
	}
	err = site_check_file(site);
	if (err) {
		NL_SET_ERR_MSG(
			extack,
			"its file has changed or gone since it was read; try again");
		return err;
	}
	if (is_overwritten(&site->spec)) {
		NL_SET_ERR_MSG(
			extack,
			"its file was written to while a session probed it; stop that session first");
		return -EBUSY;
	}
	if (supersede(site))
		return 0;
	if (nr_sites >= TM_MAX_UPROBES) {
		NL_SET_ERR_MSG(
			extack,
			"at most " __stringify(
				TM_MAX_UPROBES) " places in programs can be declared; unload tracemark-probe-uprobe to start afresh");
		return -ENOSPC;
	}
	err = tm_event_register(&site->event);
	site->event.fields = NULL;
	if (err)
		return err;
	list_add_tail(&site->list, &sites);
	nr_sites++;
	return 1;
}

static int declare(const char *name, const void *data, size_t size,
		   struct netlink_ext_ack *extack)
{
	struct site *site;
	int ret = check_lockdown();

	if (ret) {
		NL_SET_ERR_MSG(
			extack,
			"kernel lockdown forbids probes in programs; boot without lockdown=confidentiality");
		return ret;
	}
	if (size != sizeof(site->spec)) {
		NL_SET_ERR_MSG(extack, "expected one struct tm_uprobe");
		return -EINVAL;
	}
	site = kzalloc(sizeof(*site), GFP_KERNEL);
	if (!site)
		return -ENOMEM;
	strscpy(site->name, name, sizeof(site->name));
	memcpy(&site->spec, data, size);

	mutex_lock(&declare_lock);
	ret = add_site(site, extack);
	mutex_unlock(&declare_lock);
	if (ret <= 0)
		kfree(site);
	return min(ret, 0);
}

static const struct tm_provider provider = {
	.source = TM_SOURCE_UPROBE,
	.owner = THIS_MODULE,
	.declare = declare,
};

static int __init uprobe_source_init(void)
{
	return tm_provider_register(&provider);
}

static void __exit uprobe_source_exit(void)
{
	tm_provider_unregister(&provider);
	free_sites(&sites);
}

module_init(uprobe_source_init);
module_exit(uprobe_source_exit);
MODULE_DESCRIPTION("Tracemark: probes in programs and libraries");
MODULE_LICENSE("GPL");
