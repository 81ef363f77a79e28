// SPDX-License-Identifier: GPL-2.0-only
/* Anybody may read any command line in /proc, unless it is mounted with hidepid. */
#include <fcntl.h>

#include "output/files.h"
#include "session/privacy.h"

static const char *const revealing[] = {
	"syscalls:sys_enter_execve",
	"syscalls:sys_exit_execve",
	"syscalls:sys_enter_execveat",
	"syscalls:sys_exit_execveat",
	"syscalls:compat_sys_enter_execve",
	"syscalls:compat_sys_exit_execve",
	"syscalls:compat_sys_enter_execveat",
	"syscalls:compat_sys_exit_execveat",
};

static bool sees_all(const struct identity *user)
{
	auto_fd fd = -1;

	if (!user->uid)
		return true;
	identity_assume(user);
	fd = open("/proc/1/cmdline", O_RDONLY | O_CLOEXEC);
	identity_resume(user);
	return fd >= 0;
}

static uint8_t shifted(uint8_t next)
{
	return next < TM_MAX_TESTS ? next + 1 : next;
}

/* The rule for one event, with a test of the user ahead of its own */
static struct tm_rule *confined(const struct tm_rule *rule, const char *name,
				uid_t uid)
{
	struct tm_rule *copy =
		g_malloc0(tm_rule_size(rule) + sizeof(struct tm_test));

	g_strlcpy(copy->pattern, name, sizeof(copy->pattern));
	copy->sources = rule->sources;
	copy->flags = rule->flags;
	copy->nr_tests = rule->nr_tests + 1;
	copy->tests[0] = (struct tm_test){
		.op = TM_TEST_EQ,
		.if_true = rule->nr_tests ? 1 : TM_FILTER_ACCEPT,
		.if_false = TM_FILTER_REJECT,
		.value = uid,
		.field = "uid",
	};
	for (unsigned int i = 0; i < rule->nr_tests; i++) {
		struct tm_test *test = &copy->tests[i + 1];

		*test = rule->tests[i];
		test->if_true = shifted(test->if_true);
		test->if_false = shifted(test->if_false);
	}
	return copy;
}

int privacy_confine(const struct identity *user, struct tm_rules *rules,
		    struct tm_error *error)
{
	if (sees_all(user))
		return 0;
	for (size_t i = 0; i < G_N_ELEMENTS(revealing); i++) {
		const struct tm_rule *rule =
			tm_rules_find(rules, revealing[i], TM_SOURCE_WRITTEN);

		if (!rule)
			continue;
		if (rule->nr_tests == TM_MAX_TESTS ||
		    rules->count == TM_MAX_RULES)
			return tm_fail(
				error, E2BIG,
				"no room is left to limit execve to your own processes; use fewer patterns, or a shorter filter");
		rules->items[rules->count++] =
			confined(rule, revealing[i], user->uid);
	}
	return 0;
}

const char *privacy_shortfall(const struct identity *user,
			      const struct tm_patterns *patterns)
{
	for (size_t i = 0; i < G_N_ELEMENTS(revealing); i++)
		if (tm_patterns_select(patterns, revealing[i],
				       TM_SOURCE_WRITTEN) &&
		    !sees_all(user))
			return "other users' calls of execve are not recorded, as /proc hides their command lines from you";
	return NULL;
}
