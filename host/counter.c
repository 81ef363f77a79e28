// SPDX-License-Identifier: LGPL-2.1-or-later
/* The perf counters that a context or a profile can use, by name. */
#include <ctype.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "counter.h"
#include "suggest.h"

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name

/* Both spellings are perf's. */
static const struct counter {
	const char *name;
	const char *alias;
	__u32 type;
	__u32 config;
} counters[] = {
	{ "cycles", "cpu-cycles", HARDWARE(CPU_CYCLES) },
	{ "instructions", "", HARDWARE(INSTRUCTIONS) },
	{ "cache-references", "", HARDWARE(CACHE_REFERENCES) },
	{ "cache-misses", "", HARDWARE(CACHE_MISSES) },
	{ "branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "branch-misses", "", HARDWARE(BRANCH_MISSES) },
	{ "page-faults", "faults", SOFTWARE(PAGE_FAULTS) },
	{ "minor-faults", "", SOFTWARE(PAGE_FAULTS_MIN) },
	{ "major-faults", "", SOFTWARE(PAGE_FAULTS_MAJ) },
	{ "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES) },
	{ "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS) },
};

static bool spells(const char *typed, const char *name)
{
	for (; *typed && *name; typed++, name++)
		if ((*typed == '_' ? '-' : tolower((unsigned char)*typed)) !=
		    *name)
			return false;
	return *typed == *name;
}

static const struct counter *look_up(const char *name)
{
	for (size_t i = 0; *name && i < ARRAY_SIZE(counters); i++)
		if (spells(name, counters[i].name) ||
		    spells(name, counters[i].alias))
			return &counters[i];
	return NULL;
}

bool tm_is_counter(const char *name)
{
	return look_up(name);
}

static int fail_unknown(const char *name, struct tm_error *error)
{
	struct tm_suggestions near = { .typed = name };

	tm_fail(error, ENOENT, "there is no counter named '%.100s'", name);
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		tm_suggest(&near, counters[i].name, counters[i].name);
	if (tm_suggestions_append(&near, error))
		return -ENOENT;
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		tm_error_append(error, "%s %s", i ? "," : "; use one of",
				counters[i].name);
	return -ENOENT;
}

/* Other failures, such as a lack of permission, do not concern the kernel. */
static bool machine_lacks(const struct counter *counter)
{
	struct perf_event_attr attr = {
		.type = counter->type,
		.size = sizeof(attr),
		.config = counter->config,
		.disabled = 1,
	};
	long fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1,
			  PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return errno == ENOENT || errno == EOPNOTSUPP;
	close((int)fd);
	return false;
}

int tm_counter_find(const char *name, struct tm_counter_spec *spec,
		    struct tm_error *error)
{
	const struct counter *counter = look_up(name);

	if (!counter)
		return fail_unknown(name, error);
	if (machine_lacks(counter))
		return tm_fail(
			error, EOPNOTSUPP,
			"this machine has no hardware counter for %s, as is usual in a virtual machine; page-faults and context-switches work everywhere",
			counter->name);

	memset(spec, 0, sizeof(*spec));
	spec->type = counter->type;
	spec->config = counter->config;
	snprintf(spec->field, sizeof(spec->field), "counter_%s", counter->name);
	for (char *dash = spec->field; (dash = strchr(dash, '-'));)
		*dash = '_';
	return 0;
}
