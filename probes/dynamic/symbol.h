/* SPDX-License-Identifier: GPL-2.0-only */
/* What kprobes and function hooks both ask about the code that they hook. */
#ifndef TM_DYNAMIC_SYMBOL_H
#define TM_DYNAMIC_SYMBOL_H

#include <linux/kallsyms.h>
#include <linux/security.h>
#include <linux/string.h>
#include <net/netlink.h>

/*
 * On a kernel that checks RCU, the trampoline of a hooked return calls these,
 * with no guard against recursion. A hook on one overflows the stack.
 */
static inline bool symbol_checks_rcu(const char *symbol)
{
	static const char *const prefixes[] = {
		"rcu_read_lock_held",	    "rcu_read_lock_any_held",
		"rcu_read_lock_sched_held", "rcu_lockdep_",
		"rcu_rdp_cpu_online",	    "rcu_rnp_online_cpus",
	};
	unsigned int i;

	if (!IS_ENABLED(CONFIG_PROVE_RCU))
		return false;
	for (i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (str_has_prefix(symbol, prefixes[i]))
			return true;
	return false;
}

/* It must be outside the tracer's modules and, if asked, a symbol's start. */
static inline bool symbol_may_be_hooked(unsigned long address, bool at_start)
{
	char symbol[KSYM_SYMBOL_LEN];

	sprint_symbol(symbol, address);
	return !strstr(symbol, " [tracemark") && !symbol_checks_rcu(symbol) &&
	       (!at_start || strstr(symbol, "+0x0/"));
}

static inline int symbol_check_lockdown(struct netlink_ext_ack *extack)
{
	int err = security_locked_down(LOCKDOWN_KPROBES);

	if (err)
		NL_SET_ERR_MSG(
			extack,
			"kernel lockdown forbids hooking functions; boot without lockdown=confidentiality");
	return err;
}

#endif /* TM_DYNAMIC_SYMBOL_H */
