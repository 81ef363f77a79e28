// SPDX-License-Identifier: GPL-2.0-only
/* Makes an entry and an exit event for each call in the kernel's own tables. */
#include <linux/module.h>
#include <linux/slab.h>
#include <trace/events/sched.h>
#include <trace/events/syscalls.h>
#include <tracemark/internal/tracepoint.h>

#include "details.h"
#include "record.h"

/* The kernel's tables, under every spelling that their lines have had */
/* clang-format off */
#define __SYSCALL(number, entry) \
	[number] = #entry,
/* clang-format on */
#define __SYSCALL_NORETURN __SYSCALL
#define __SYSCALL_WITH_COMPAT(number, native, compat) __SYSCALL(number, native)
#define __SYSCALL_COMMON __SYSCALL
#define __SYSCALL_64 __SYSCALL
#define __SYSCALL_I386 __SYSCALL
#define __SYSCALL_X32(number, entry)

#ifdef CONFIG_X86_64
static const char *const x86_64_entries[] = {
#include <asm/syscalls_64.h>
};
#endif

#if defined(CONFIG_X86_32) || defined(CONFIG_IA32_EMULATION)
/* Some tables have two names for a call, and we want the 32-bit kernel's. */
#pragma push_macro("CONFIG_X86_32")
#define CONFIG_X86_32 1
static const char *const i386_entries[] = {
#include <asm/syscalls_32.h>
};
#pragma pop_macro("CONFIG_X86_32")
#endif

struct table {
	enum tm_syscall_abi abi;
	const char *prefix;
	const char *const *entries;
	struct tm_syscall **calls;
	unsigned int count;
};

#define TABLE(abi, prefix, entries, calls)                                   \
	{                                                                    \
		abi, prefix, entries, calls,                                 \
			ARRAY_SIZE(entries) +                                \
				BUILD_BUG_ON_ZERO(ARRAY_SIZE(entries) + 1 != \
						  ARRAY_SIZE(calls))         \
	}

static const struct table tables[] = {
#ifdef CONFIG_X86_64
	TABLE(TM_ABI_X86_64, "", x86_64_entries, tm_native_calls),
#else
	TABLE(TM_ABI_I386, "", i386_entries, tm_native_calls),
#endif
#ifdef CONFIG_IA32_EMULATION
	TABLE(TM_ABI_I386, "compat_", i386_entries, tm_compat_calls),
#endif
};

static struct tm_syscall_hook enter_hook = {
	.attachment.probe = TM_CHECKED_PROBE(sys_enter, tm_probe_sys_enter),
};
static struct tm_syscall_hook exit_hook = {
	.attachment.probe = TM_CHECKED_PROBE(sys_exit, tm_probe_sys_exit),
};
static struct tm_syscall_hook fork_hook = {
	.attachment.probe = TM_CHECKED_PROBE(sched_process_fork, tm_probe_fork),
};

/*
 * A probe may come upon any event of the tables, so none is attached until all
 * are registered. The mutex nests inside the core's.
 */
static DEFINE_MUTEX(hooks_lock);
static bool tables_whole;

static int update_hook(struct tm_syscall_hook *hook)
{
	if (tables_whole && hook->users)
		return tm_attach(&hook->attachment);
	tm_detach(&hook->attachment);
	return 0;
}

/* A call whose entry is seen has its exit seen too. */
static int update_hooks(void)
{
	int err = update_hook(&fork_hook);

	err = err ?: update_hook(&exit_hook);
	return err ?: update_hook(&enter_hook);
}

static int set_tables_whole(bool whole)
{
	int err;

	mutex_lock(&hooks_lock);
	tables_whole = whole;
	if (whole)
		tm_syscall_refresh(NULL);
	err = update_hooks();
	mutex_unlock(&hooks_lock);
	return err;
}

static int set_enabled(struct tm_event *base, bool enabled)
{
	struct tm_syscall_event *event =
		container_of(base, typeof(*event), event);
	int err;

	mutex_lock(&hooks_lock);
	event->hook->users += enabled ? 1 : -1;
	err = update_hook(event->hook);
	if (err)
		event->hook->users--;
	else
		WRITE_ONCE(event->enabled, enabled);
	if (tables_whole)
		tm_syscall_refresh(event);
	mutex_unlock(&hooks_lock);
	return err;
}

static int enable(struct tm_event *event)
{
	return set_enabled(event, true);
}

static void disable(struct tm_event *event)
{
	set_enabled(event, false);
}

static const struct tm_event_ops ops = { .enable = enable, .disable = disable };

static int add_trackers(int count)
{
	bool was_tracking = tm_descriptors_are_tracked();

	fork_hook.users += count;
	enter_hook.users += count;
	exit_hook.users += count;
	WRITE_ONCE(tm_descriptor_users, tm_descriptor_users + count);
	if (tables_whole && was_tracking != tm_descriptors_are_tracked())
		tm_syscall_refresh(NULL);
	return update_hooks();
}

static int enable_tracker(struct tm_event *event)
{
	int err;

	mutex_lock(&hooks_lock);
	err = add_trackers(1);
	if (err)
		add_trackers(-1);
	mutex_unlock(&hooks_lock);
	return err;
}

static void disable_tracker(struct tm_event *event)
{
	mutex_lock(&hooks_lock);
	add_trackers(-1);
	mutex_unlock(&hooks_lock);
}

/* For the events that track descriptors */
static const struct tm_event_ops tracker_ops = { .enable = enable_tracker,
						 .disable = disable_tracker };

/* Names are needed only while an event is being registered. */
struct names {
	char listed[96];
	char traced[96];
};

static int __init add_event(struct tm_syscall_event *event,
			    struct tm_syscall_hook *hook,
			    const struct names *names,
			    const struct tm_field_spec *fields,
			    unsigned int nr_fields)
{
	int err;

	event->event = (struct tm_event){
		.name = names->listed,
		.trace_name = names->traced,
		.fields = fields,
		.nr_fields = nr_fields,
		.source = TM_SOURCE_WRITTEN,
		.flags = event->event.flags | TM_EVENT_SYSCALL,
		.entry = event->event.entry,
		.ops = &ops,
		.owner = THIS_MODULE,
	};
	event->hook = hook;
	err = tm_event_register(&event->event);
	if (err)
		event->hook = NULL;
	return err;
}

/* Whether a call comes back under its own number */
static bool __init returns(const char *name)
{
	return strcmp(name, "exit") && strcmp(name, "exit_group") &&
	       !strstr(name, "sigreturn");
}

static int __init add_events(struct tm_syscall *call, const char *prefix,
			     const char *name)
{
	const struct tm_arguments *args = &call->args;
	const struct tm_field_spec ret = { "ret", TM_FIELD_INT, sizeof(long),
					   TM_FIELD_SIGNED, 0 };
	struct tm_field_spec
		fields[ARRAY_SIZE(args->fields) + TM_POINTEE_FIELDS];
	unsigned int i, count = args->nr_fields;
	struct names names;
	int err;

	if (strstarts(name, "execve"))
		call->enter.event.flags = TM_EVENT_EXEC;
	call->exit.event.entry = returns(name) ? &call->enter.event : NULL;
	call->late_exit.event.entry = call->exit.event.entry;

	snprintf(names.listed, sizeof(names.listed), "syscalls:%ssys_enter_%s",
		 prefix, name);
	snprintf(names.traced, sizeof(names.traced), "%ssys_%s", prefix, name);
	memcpy(fields, args->fields, sizeof(args->fields));
	count += tm_pointee_fields(&call->in.pointee, fields + count);
	err = add_event(&call->enter, &enter_hook, &names, fields, count);
	if (err)
		return err;

	snprintf(names.listed, sizeof(names.listed), "syscalls:%ssys_exit_%s",
		 prefix, name);
	strscpy(names.traced, "exit_syscall", sizeof(names.traced));
	fields[0] = ret;
	count = 1 + tm_pointee_fields(&call->out.pointee, fields + 1);
	err = add_event(&call->exit, &exit_hook, &names, fields, count);
	if (err || !call->retries)
		return err;

	/* No call with a second try has a pointee of its exit's own. */
	for (i = 0; i < args->nr_fields; i++)
		if (args->fields[i].kind == TM_FIELD_STRING)
			fields[count++] = args->fields[i];
	count += tm_pointee_fields(&call->in.pointee, fields + count);
	return add_event(&call->late_exit, &exit_hook, &names, fields, count);
}

static int __init add_table(const struct table *table)
{
	unsigned int i;

	for (i = 0; i <= table->count; i++) {
		const char *entry = i ? table->entries[i - 1] : NULL;
		const char *name = entry ? entry + strlen("sys_") : NULL;
		struct tm_syscall *call;
		int err;

		if (i && (!name || !strcmp(name, "ni_syscall"))) {
			table->calls[i] = table->calls[0];
			continue;
		}
		call = kzalloc(sizeof(*call), GFP_KERNEL);
		if (!call)
			return -ENOMEM;
		table->calls[i] = call;
		call->enter.number = (int)i - 1;
		call->exit.number = call->enter.number;
		call->late_exit.number = call->enter.number;
		tm_describe_arguments(&call->args, table->abi, name);
		name = name ? tm_syscall_common_name(name) : "unknown";
		tm_details_describe(call, name);
		err = add_events(call, table->prefix, name);
		if (err)
			return err;
	}
	return 0;
}

static void remove_call(struct tm_syscall *call)
{
	if (!call)
		return;
	if (call->enter.hook)
		tm_event_unregister(&call->enter.event);
	if (call->exit.hook)
		tm_event_unregister(&call->exit.event);
	if (call->late_exit.hook)
		tm_event_unregister(&call->late_exit.event);
	kfree(call);
}

static void remove_tables(void)
{
	const struct table *table;
	unsigned int i;

	set_tables_whole(false);
	tm_detach_wait();
	tm_descriptors_unregister();
	for (table = tables; table < tables + ARRAY_SIZE(tables); table++) {
		for (i = 1; i <= table->count; i++)
			if (table->calls[i] != table->calls[0])
				remove_call(table->calls[i]);
		remove_call(table->calls[0]);
	}
}

static int __init syscalls_probe_init(void)
{
	unsigned int i;
	int err = 0;

	enter_hook.attachment.tracepoint = tm_tracepoint_find("sys_enter");
	exit_hook.attachment.tracepoint = tm_tracepoint_find("sys_exit");
	fork_hook.attachment.tracepoint =
		tm_tracepoint_find("sched_process_fork");
	if (!enter_hook.attachment.tracepoint ||
	    !exit_hook.attachment.tracepoint ||
	    !fork_hook.attachment.tracepoint)
		return -ENODEV;

	for (i = 0; i < ARRAY_SIZE(tables) && !err; i++)
		err = add_table(&tables[i]);
	err = err ?: tm_descriptors_register(&tracker_ops);
	err = err ?: set_tables_whole(true);
	if (err)
		remove_tables();
	return err;
}
module_init(syscalls_probe_init);

static void __exit syscalls_probe_exit(void)
{
	remove_tables();
}
module_exit(syscalls_probe_exit);

MODULE_DESCRIPTION("Tracemark probes for system calls");
MODULE_LICENSE("GPL");
