// SPDX-License-Identifier: GPL-2.0-only
/* Finding the marker sites of modules, and turning each on and off. */
#include <linux/module.h>
#include <linux/rculist.h>
#include <linux/slab.h>
#include <tracemark/probe.h>

#include "main.h"
#include "marker.h"
#include "registry.h"

/* A probe that is attached, whether or not its marker is loaded */
struct attachment {
	struct list_head node;
	struct tracemark_probe *probe;
};

/* Under tm_mutex */
static LIST_HEAD(markers);
static LIST_HEAD(attachments);

static bool is_control(const struct tm_marker *marker)
{
	return marker->site->info->kind == TRACEMARK_SITE_CONTROL;
}

static void set_call(struct tracemark_site *site, void *call)
{
	/* Pairs with the site's read, on which its read of tracer depends. */
	smp_store_release(&site->call, call);
	if (site->info->kind == TRACEMARK_SITE_GENERIC)
		return;
	if (call)
		static_branch_enable(&site->key);
	else
		static_branch_disable(&site->key);
}

static void update(struct tm_marker *marker)
{
	set_call(marker->site, tm_marker_call(marker));
}

static void set_recorded(struct tm_event *event, bool recorded)
{
	struct tm_marker *marker = container_of(event, typeof(*marker), event);

	WRITE_ONCE(marker->recorded, recorded);
	update(marker);
}

static int enable(struct tm_event *event)
{
	set_recorded(event, true);
	return 0;
}

static void disable(struct tm_event *event)
{
	set_recorded(event, false);
}

static const struct tm_event_ops marker_ops = {
	.enable = enable,
	.disable = disable,
};

static bool is_named(const struct tm_marker *marker,
		     const struct tracemark_probe *probe)
{
	return !is_control(marker) && !strcmp(marker->name, probe->marker);
}

static bool fits(const struct tm_marker *marker,
		 const struct tracemark_probe *probe)
{
	return !probe->format || !strcmp(probe->format, marker->format);
}

static int tie(struct tm_marker *marker, struct tracemark_probe *probe)
{
	struct tm_marker_probe *tie = kzalloc(sizeof(*tie), GFP_KERNEL);

	if (!tie)
		return -ENOMEM;
	tie->probe = probe;
	hlist_add_tail_rcu(&tie->node, &marker->probes);
	update(marker);
	return 0;
}

static void untie_everywhere(const struct tracemark_probe *probe)
{
	struct tm_marker_probe *tie, *next;
	struct tm_marker *marker;
	LIST_HEAD(retired);

	list_for_each_entry(marker, &markers, node) {
		hlist_for_each_entry(tie, &marker->probes, node) {
			if (tie->probe != probe)
				continue;
			hlist_del_rcu(&tie->node);
			list_add(&tie->retired, &retired);
			update(marker);
			break;
		}
	}
	tm_synchronize();
	list_for_each_entry_safe(tie, next, &retired, retired)
		kfree(tie);
}

static struct attachment *find_attachment(const struct tracemark_probe *probe)
{
	struct attachment *attachment;

	list_for_each_entry(attachment, &attachments, node)
		if (attachment->probe == probe)
			return attachment;
	return NULL;
}

static int attach(struct tracemark_probe *probe)
{
	struct attachment *attachment;
	struct tm_marker *marker;

	if (find_attachment(probe))
		return -EEXIST;
	list_for_each_entry(marker, &markers, node)
		if (is_named(marker, probe) && !fits(marker, probe))
			return -EINVAL;

	attachment = kzalloc(sizeof(*attachment), GFP_KERNEL);
	if (!attachment)
		return -ENOMEM;
	list_for_each_entry(marker, &markers, node) {
		if (is_named(marker, probe) && tie(marker, probe)) {
			untie_everywhere(probe);
			kfree(attachment);
			return -ENOMEM;
		}
	}
	attachment->probe = probe;
	list_add_tail(&attachment->node, &attachments);
	return 0;
}

int tracemark_probe_attach(struct tracemark_probe *probe)
{
	int err;

	if (tm_locked_down())
		return -EPERM;
	mutex_lock(&tm_mutex);
	err = attach(probe);
	mutex_unlock(&tm_mutex);
	return err;
}
EXPORT_SYMBOL_GPL(tracemark_probe_attach);

void tracemark_probe_detach(struct tracemark_probe *probe)
{
	struct attachment *attachment;

	mutex_lock(&tm_mutex);
	attachment = find_attachment(probe);
	if (attachment) {
		untie_everywhere(probe);
		list_del(&attachment->node);
		kfree(attachment);
	}
	mutex_unlock(&tm_mutex);
}
EXPORT_SYMBOL_GPL(tracemark_probe_detach);

static void tie_waiting_probes(struct tm_marker *marker)
{
	struct attachment *attachment;

	list_for_each_entry(attachment, &attachments, node) {
		struct tracemark_probe *probe = attachment->probe;

		if (!is_named(marker, probe))
			continue;
		if (!fits(marker, probe))
			pr_warn("%ps is not attached to %s, whose format is not the one that it expects\n",
				probe->call, marker->name);
		else if (tie(marker, probe))
			pr_warn("no memory to attach %ps to %s\n", probe->call,
				marker->name);
	}
}

static int offer(struct tm_marker *marker)
{
	struct tm_field_spec fields[TRACEMARK_MAX_ARGS];
	struct tm_event *event = &marker->event;
	unsigned int i;
	int err;

	for (i = 0; i < marker->parsed.nr_args; i++) {
		const struct tm_marker_arg *arg = &marker->parsed.args[i];
		const struct tm_field *field = &arg->field;

		if (arg->use != TM_ARG_FIELD)
			continue;
		fields[event->nr_fields++] =
			(struct tm_field_spec){ arg->name, field->kind,
						field->size, field->flags,
						field->count };
		if (arg->pointee == TM_POINTEE_UNSERVED)
			pr_warn("marker %s records only the address in %s: it cannot follow %%p%s\n",
				marker->name, arg->name, arg->extension);
		else if (arg->pointee)
			marker->has_pointees = true;
		if (field->kind == TM_FIELD_STRING) {
			marker->has_strings = true;
			marker->size += arg->precision + 1;
		} else {
			marker->sizes[i] = field->size;
			marker->size += field->size;
		}
	}
	event->name = marker->name;
	event->trace_name = marker->name;
	if (marker->parsed.says_more && strlen(marker->format) < TM_MAX_TEXT)
		event->format = marker->format;
	event->fields = fields;
	event->source = TM_SOURCE_MARKER;
	event->ops = &marker_ops;
	err = tm_registry_add(event);
	event->fields = NULL;
	return err;
}

/* Returns NULL, or why the site stays off. */
static const char *adopt(struct module *module, struct tracemark_site *site)
{
	const struct tracemark_info *info = site->info;
	size_t name_size = strlen(module->name) + strlen(info->text) + 2;
	struct tm_marker *marker;
	const char *fault;
	int err = 0;

	marker = kzalloc(struct_size(marker, name, name_size), GFP_KERNEL);
	if (!marker)
		return "memory is short";
	snprintf(marker->name, name_size, "%s:%s", module->name, info->text);
	marker->format = info->text + strlen(info->text) + 1;
	marker->module = module;
	marker->site = site;
	site->tracer = marker;

	fault = tm_marker_parse(&marker->parsed, marker->format, info->types);
	if (!fault && !is_control(marker))
		err = offer(marker);
	if (fault || err) {
		site->tracer = NULL;
		kfree(marker);
		if (fault)
			return fault;
		return err == -EINVAL ? "its name is too long" :
					"memory is short";
	}
	list_add_tail(&marker->node, &markers);
	tie_waiting_probes(marker);
	update(marker);
	return NULL;
}

static struct tracemark_site *site_at(const struct module *module,
				      unsigned int index)
{
	struct tracepoint *tracepoint =
		tracepoint_ptr_deref(&module->tracepoints_ptrs[index]);

	if (!str_has_prefix(tracepoint->name, TRACEMARK_SITE_PREFIX))
		return NULL;
	return container_of(tracepoint, struct tracemark_site, tracepoint);
}

static bool has_sites(const struct module *module)
{
	unsigned int i;

	for (i = 0; i < module->num_tracepoints; i++)
		if (site_at(module, i))
			return true;
	return false;
}

static void module_came(struct module *module)
{
	unsigned int i;

	for (i = 0; i < module->num_tracepoints; i++) {
		struct tracemark_site *site = site_at(module, i);
		const char *fault;

		if (!site)
			continue;
		if (site->info->magic != TRACEMARK_INFO_MAGIC ||
		    site->info->version != TRACEMARK_INFO_VERSION) {
			pr_warn("%s has markers of a later version; upgrade Tracemark\n",
				module->name);
			return;
		}
		/* Inlining lists a site once for each copy. */
		fault = site->tracer ? NULL : adopt(module, site);
		if (fault)
			pr_warn("marker %s:%s stays off: %s\n", module->name,
				site->info->text, fault);
	}
}

static void module_went(struct module *module)
{
	struct tm_marker *marker, *next;
	LIST_HEAD(gone);

	list_for_each_entry_safe(marker, next, &markers, node) {
		if (marker->module != module)
			continue;
		if (!is_control(marker))
			tm_registry_remove(&marker->event);
		set_call(marker->site, NULL);
		list_move(&marker->node, &gone);
	}
	if (list_empty(&gone))
		return;

	tm_synchronize();
	list_for_each_entry_safe(marker, next, &gone, node) {
		struct tm_marker_probe *tie;
		struct hlist_node *after;

		hlist_for_each_entry_safe(tie, after, &marker->probes, node)
			kfree(tie);
		marker->site->tracer = NULL;
		kfree(marker);
	}
}

/* It hears of modules already loaded as they would come, and go at our exit. */
static int on_module(struct notifier_block *block, unsigned long state,
		     void *data)
{
	struct tp_module *tp_module = data;

	/* Other modules have no reason to wait for our mutex. */
	if (!has_sites(tp_module->mod))
		return NOTIFY_DONE;
	mutex_lock(&tm_mutex);
	if (state == MODULE_STATE_COMING)
		module_came(tp_module->mod);
	else if (state == MODULE_STATE_GOING)
		module_went(tp_module->mod);
	mutex_unlock(&tm_mutex);
	return NOTIFY_OK;
}

static struct notifier_block module_notifier = { .notifier_call = on_module };

int tm_marker_init(void)
{
	return register_tracepoint_module_notifier(&module_notifier);
}

void tm_marker_exit(void)
{
	unregister_tracepoint_module_notifier(&module_notifier);
}
