// SPDX-License-Identifier: GPL-2.0-only
/* Taking rules from user space, and matching events against them. */
#include <linux/glob.h>
#include <linux/netlink.h>
#include <linux/slab.h>

#include "filter.h"
#include "rules.h"

struct entry {
	struct list_head node;
	u64 rule[]; /* a struct tm_rule */
};

static const struct tm_rule *rule_of(const struct entry *entry)
{
	return (const struct tm_rule *)entry->rule;
}

static const char *check(const struct tm_rule *rule, size_t size)
{
	if (size < sizeof(*rule) ||
	    size != struct_size(rule, tests, rule->nr_tests))
		return "a rule has the wrong size";
	if (!memchr(rule->pattern, 0, sizeof(rule->pattern)))
		return "a rule's pattern has no end";
	if (rule->flags & ~(TM_RULE_EXCLUDE | TM_RULE_LITERAL | TM_RULE_CALLS))
		return "a rule has flags that this module does not know";
	return tm_filter_check(rule);
}

int tm_rules_add(struct list_head *rules, const void *rule, size_t size,
		 struct netlink_ext_ack *extack)
{
	struct entry *entry;
	const char *fault;

	entry = kvmalloc(sizeof(*entry) + size, GFP_KERNEL);
	if (!entry)
		return -ENOMEM;
	memcpy(entry->rule, rule, size);
	fault = check(rule_of(entry), size);
	if (fault) {
		if (extack)
			extack->_msg = fault;
		kvfree(entry);
		return -EINVAL;
	}
	list_add(&entry->node, rules);
	return 0;
}

void tm_rules_free(struct list_head *rules)
{
	struct entry *entry, *next;

	list_for_each_entry_safe(entry, next, rules, node)
		kvfree(entry);
	INIT_LIST_HEAD(rules);
}

/* The rule that asks for an event, or NULL */
const struct tm_rule *tm_rules_match(const struct list_head *rules,
				     const char *name, enum tm_source source)
{
	const struct entry *entry;

	list_for_each_entry(entry, rules, node) {
		const struct tm_rule *rule = rule_of(entry);

		if (!(rule->sources & BIT(source)))
			continue;
		if (rule->flags & TM_RULE_LITERAL ?
			    !strcmp(rule->pattern, name) :
			    glob_match(rule->pattern, name))
			return rule->flags & TM_RULE_EXCLUDE ? NULL : rule;
	}
	return NULL;
}
