// SPDX-License-Identifier: GPL-2.0-only
/*
 * The boot session. If it cannot be had, the module says why and loads all the
 * same: tracing the boot must not cost anyone the tracer.
 */
#include <linux/kmod.h>
#include <linux/moduleparam.h>
#include <linux/netlink.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "boot.h"
#include "channel.h"
#include "debugfs.h"
#include "mutex.h"
#include "reserved.h"
#include "rules.h"
#include "session.h"

#define SUBBUFS 16

static char *boot_events;
module_param(boot_events, charp, 0444);
MODULE_PARM_DESC(
	boot_events,
	"Start the flight session \"boot\" with these events: SYSTEM, NAME, SYSTEM:NAME, globs of them, !PATTERN or default, with commas between");

static char *boot_buffer_size = "4M";
module_param(boot_buffer_size, charp, 0444);
MODULE_PARM_DESC(boot_buffer_size,
		 "The boot session's buffer on each CPU (default 4M)");

static bool boot_reserved;
module_param(boot_reserved, bool, 0444);
MODULE_PARM_DESC(boot_reserved, "Keep the boot session in the reserved memory");

/* The probe module needs ours, so it loads once we have, and then joins. */
static void load_probes(const char *system, int length)
{
	if (length && strcspn(system, "*?[") >= length)
		request_module_nowait("tracemark-probe-%.*s", length, system);
}

static __printf(4, 5) int add_rule(struct list_head *rules, u32 sources,
				   u16 flags, const char *format, ...)
{
	struct tm_rule rule = { .sources = sources, .flags = flags };
	va_list args;
	int length;

	va_start(args, format);
	length = vsnprintf(rule.pattern, sizeof(rule.pattern), format, args);
	va_end(args);
	if (length >= sizeof(rule.pattern))
		return -ENAMETOOLONG;
	return tm_rules_add(rules, &rule, sizeof(rule), NULL);
}

/* No event is known yet, so a word gets a rule for each thing it may mean. */
static int add_word(struct list_head *rules, const char *word, u32 sources)
{
	u16 flags = *word == '!' ? TM_RULE_EXCLUDE : 0;
	const char *name;
	int length, err;

	word += !!flags;
	length = strcspn(word, ":/");
	if (!flags)
		load_probes(word, length);
	if (!word[length]) {
		if (!flags && strchr(word, '_'))
			load_probes(word, strcspn(word, "_"));
		err = add_rule(rules, sources, flags, "%s:*", word);
		return err ?: add_rule(rules, sources, flags, "*:%s", word);
	}

	name = word + length + 1;
	err = add_rule(rules, sources, flags, "%.*s:%s", length, word, name);
	if (err || str_has_prefix(word, "syscalls") != length)
		return err;
	err = add_rule(rules, sources, flags, "syscalls:sys_enter_%s", name);
	return err   ?:
		       add_rule(rules, sources, flags, "syscalls:sys_exit_%s",
				name);
}

static int add_default_rules(struct list_head *rules)
{
	static const char *const systems[] = { "sched:*", "irq:*",
					       "syscalls:*" };
	int i, err = add_word(rules, "*:*", BIT(TM_SOURCE_MARKER));

	for (i = 0; !err && i < ARRAY_SIZE(systems); i++)
		err = add_word(rules, systems[i], BIT(TM_SOURCE_WRITTEN));
	return err;
}

static int parse_events(struct list_head *rules)
{
	char *copy = kstrdup(boot_events, GFP_KERNEL), *rest = copy;
	const char *word;
	int err = copy ? 0 : -ENOMEM;

	while (!err && (word = strsep(&rest, ", "))) {
		if (!strcmp(word, "default"))
			err = add_default_rules(rules);
		else if (*word)
			err = add_word(rules, word,
				       GENMASK(TM_SOURCE_MARKER, 0));
	}
	kfree(copy);
	return err;
}

static int size_channel(struct tm_channel_spec *spec,
			struct netlink_ext_ack *extack)
{
	char *end;
	u64 size = memparse(boot_buffer_size, &end);

	if (*end || !size || size > SZ_512M) {
		NL_SET_ERR_MSG(
			extack,
			"boot_buffer_size takes a size up to 512M, such as 8M");
		return -EINVAL;
	}
	size = roundup_pow_of_two(
		max_t(u32, size, SUBBUFS * TM_MIN_SUBBUF_SIZE));
	spec->subbuf_size = min_t(u32, size / SUBBUFS, SZ_256K);
	spec->subbuf_count = (u32)size / spec->subbuf_size;
	return 0;
}

static int start(struct list_head *rules, struct netlink_ext_ack *extack)
{
	struct tm_channel_spec channel_spec = { .name = "default" };
	struct tm_session_spec spec = {
		.name = "boot",
		.mode = TM_MODE_FLIGHT,
		.flags = TM_SESSION_BOOT,
	};
	struct tm_session *session;
	struct tm_channel *channel;
	int err = size_channel(&channel_spec, extack);

	if (err)
		return err;
	if (boot_reserved && tm_reserved.held)
		pr_notice(
			"the boot session uses ordinary memory, since the reserved holds a trace\n");
	else if (boot_reserved)
		spec.flags |= TM_SESSION_RESERVED;

	session = tm_session_create(&spec, extack);
	if (IS_ERR(session))
		return PTR_ERR(session);
	channel = tm_session_add_channel(session, &channel_spec, extack);
	err = PTR_ERR_OR_ZERO(channel);
	if (!err) {
		tm_subscriber_set_rules(&channel->subscriber, rules);
		err = tm_session_start(session, extack);
	}
	if (err)
		tm_session_destroy(session);
	else
		tm_debugfs_add(session);
	return err;
}

void tm_boot_start(void)
{
	struct netlink_ext_ack extack = {};
	LIST_HEAD(rules);
	int err;

	if (!boot_events || !*boot_events)
		return;
	err = parse_events(&rules);
	if (!err) {
		mutex_lock(&tm_mutex);
		err = start(&rules, &extack);
		mutex_unlock(&tm_mutex);
	}
	tm_rules_free(&rules);
	if (err && extack._msg)
		pr_err("no boot session: %s\n", extack._msg);
	else if (err)
		pr_err("no boot session: %pe\n", ERR_PTR(err));
}
