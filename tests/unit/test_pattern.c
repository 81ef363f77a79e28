// SPDX-License-Identifier: GPL-2.0-only
/* Every spelling of EVENTS selects what its users expect. */
#include "pattern.h"
#include "unit.h"

/* The examples call these a, b, c and so on. */
static const struct tm_event_name known[] = {
	{ "sched:sched_switch", TM_SOURCE_WRITTEN }, /* a */
	{ "sched:sched_stat_wait", TM_SOURCE_BRIDGE }, /* b */
	{ "irq:softirq_entry", TM_SOURCE_WRITTEN }, /* c */
	{ "syscalls:sys_enter_openat", TM_SOURCE_WRITTEN }, /* d */
	{ "syscalls:sys_exit_openat", TM_SOURCE_WRITTEN }, /* e */
	{ "syscalls:compat_sys_enter_openat", TM_SOURCE_WRITTEN }, /* f */
	{ "syscalls:compat_sys_exit_openat", TM_SOURCE_WRITTEN }, /* g */
	{ "syscalls:sys_enter_openat2", TM_SOURCE_WRITTEN }, /* h */
	{ "my_drv:RX_done", TM_SOURCE_MARKER }, /* i */
	{ "kprobe:vfs_read", TM_SOURCE_KPROBE }, /* j */
	{ "function:vfs_read", TM_SOURCE_FUNCTION }, /* k */
};

static void spellings_select_their_events(void **state)
{
	static const char *const examples[][2] = {
		{ "sched:sched_switch", "a" },
		{ "sched/sched_switch", "a" },
		{ "sched_switch", "a" },
		{ "SCHED_SWITCH", "a" },
		{ ":sched_switch", "a" },
		{ "sched:*", "ab" },
		{ "sched:", "ab" },
		{ "sched_*", "ab" },
		{ "sched", "ab" },
		{ " sched, irq  my_drv:* ,", "abci" },
		{ "my-drv:RX_done", "i" },
		{ "irq_softirq_entry", "c" },
		{ "syscalls", "defgh" },
		{ "syscalls:openat", "defg" },
		{ "syscalls:sys_openat", "defg" },
		{ "sys_openat", "defg" },
		{ "syscalls:open*", "defgh" },
		{ "syscalls:sys_enter_openat", "df" },
		{ "syscalls:compat_sys_exit_openat", "g" },
		{ "syscall_exit_openat", "eg" },
		{ "*", "abcdefghi" },
		{ "*:*", "abcdefghi" },
		{ "*read", "" },
		{ "markers", "i" },
		{ "default", "acdefghi" },
		{ "kprobe:vfs_read", "j" },
		{ "function:vfs_*", "k" },
		{ "sched !sched_stat_*", "a" },
		{ "!sched_stat_* sched", "ab" },
		{ "all,!default", "b" },
		{ "kprobe:vfs_read function:vfs_read sched !*", "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(examples); i++) {
		struct tm_patterns patterns = { 0 };
		char chosen[ARRAY_SIZE(known) + 1] = "";

		assert_int_equal(tm_patterns_parse(&patterns, examples[i][0],
						   false, NULL),
				 0);
		for (size_t j = 0; j < ARRAY_SIZE(known); j++) {
			if (tm_patterns_select(&patterns, known[j].name,
					       known[j].source))
				chosen[strlen(chosen)] = (char)('a' + j);
		}
		if (strcmp(chosen, examples[i][1]) != 0)
			fail_msg("'%s' selects '%s', not '%s'", examples[i][0],
				 chosen, examples[i][1]);
		tm_patterns_free(&patterns);
	}
}

static void a_miss_is_explained(void **state)
{
	static const struct {
		const char *text;
		int ret;
		const char *message;
	} examples[] = {
		{ "sched_swtich", -ENOENT, "did you mean sched:sched_switch?" },
		{ "sched:switch", -ENOENT, "did you mean sched:sched_switch?" },
		{ "shced:sched_switch", -ENOENT,
		  "did you mean sched:sched_switch?" },
		{ "shced", -ENOENT, "did you mean sched?" },
		{ "openat", -ENOENT, "did you mean syscalls:openat?" },
		{ "syscalls:opnat", -ENOENT, "did you mean syscalls:openat?" },
		{ "my_drv:nothing", -ENOENT, "'tracectl list'" },
		{ "e1000", -ENOENT, "'e1000:*' waits" },
		{ "e1000:*", TM_PATTERN_WAITS,
		  "waits for a module named e1000" },
		{ "e1000:rx_done", TM_PATTERN_WAITS, "waits for a module" },
		{ "shced:*", TM_PATTERN_WAITS, "did you mean sched?" },
	};
	struct tm_patterns patterns = { 0 };
	struct tm_error error;

	for (size_t i = 0; i < ARRAY_SIZE(examples); i++) {
		assert_int_equal(tm_patterns_parse(&patterns, examples[i].text,
						   false, NULL),
				 0);
		assert_int_equal(tm_pattern_check(&patterns.items[i], known,
						  ARRAY_SIZE(known), &error),
				 examples[i].ret);
		assert_contains(error.message, examples[i].message);
	}
	tm_patterns_free(&patterns);
}

static void the_tracers_own_events_make_no_system(void **state)
{
	const struct tm_event_name own = { "tracemark:fd_file",
					   TM_SOURCE_TRACER };
	struct tm_patterns patterns = { 0 };
	struct tm_error error;

	assert_int_equal(
		tm_patterns_parse(&patterns, "tracemark:mark", false, NULL), 0);
	assert_int_equal(tm_pattern_check(patterns.items, &own, 1, &error),
			 TM_PATTERN_WAITS);
	tm_patterns_free(&patterns);
}

static void bad_text_leaves_the_list_as_it_was(void **state)
{
	static const char *const texts[] = {
		"",	     " , ",	"irq ! sched", "irq a[b", "irq kprobe:",
		"irq len>5", "irq \033"
	};
	struct tm_patterns patterns = { 0 };
	char many[2 * TM_MAX_PATTERNS + 1] = "";

	assert_int_equal(tm_patterns_parse(&patterns, "sched", false, NULL), 0);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		assert_int_equal(
			tm_patterns_parse(&patterns, texts[i], false, NULL),
			-EINVAL);

	memset(many, 'x', sizeof(many) - 1);
	assert_int_equal(tm_patterns_parse(&patterns, many, false, NULL),
			 -ENAMETOOLONG);
	for (size_t i = 1; i < sizeof(many); i += 2)
		many[i] = ',';
	assert_int_equal(tm_patterns_parse(&patterns, many, false, NULL),
			 -E2BIG);
	assert_int_equal(patterns.count, 1);
	tm_patterns_free(&patterns);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(spellings_select_their_events),
		cmocka_unit_test(a_miss_is_explained),
		cmocka_unit_test(the_tracers_own_events_make_no_system),
		cmocka_unit_test(bad_text_leaves_the_list_as_it_was),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
