// SPDX-License-Identifier: LGPL-2.1-or-later
/* Knows the contexts and the perf counters by name. */
#include <linux/perf_event.h>
#include <stdio.h>

#include "context.h"
#include "suggest.h"

/* The aliases are LTTng's. */
static const struct {
	const char *name;
	const char *alias;
	__u32 bit;
} facts[] = {
	{ "tid", "", TM_CONTEXT_TID },
	{ "pid", "", TM_CONTEXT_PID },
	{ "comm", "procname", TM_CONTEXT_COMM },
	{ "uid", "", TM_CONTEXT_UID },
	{ "cgroup", "", TM_CONTEXT_CGROUP },
	{ "pidns", "pid_ns", TM_CONTEXT_PIDNS },
	{ "irq_state", "", TM_CONTEXT_IRQ_STATE },
	{ "stack", "callstack_kernel", TM_CONTEXT_STACK },
	{ "ustack", "callstack_user", TM_CONTEXT_USTACK },
};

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

/* Letter case makes no difference, nor does '-' for '_'. */
static bool spells(const char *typed, const char *name)
{
	g_autofree char *a = g_strdelimit(g_strdup(typed), "-", '_');
	g_autofree char *b = g_strdelimit(g_strdup(name), "-", '_');

	return *b && !g_ascii_strcasecmp(a, b);
}

static const struct counter *look_up(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		if (spells(name, counters[i].name) ||
		    spells(name, counters[i].alias))
			return &counters[i];
	return NULL;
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

int tm_counter_parse(const char *name, struct tm_counter_spec *spec,
		     struct tm_error *error)
{
	const struct counter *counter = look_up(name);

	if (!counter)
		return fail_unknown(name, error);
	memset(spec, 0, sizeof(*spec));
	spec->type = counter->type;
	spec->config = counter->config;
	snprintf(spec->field, sizeof(spec->field), "counter_%s", counter->name);
	g_strdelimit(spec->field, "-", '_');
	return 0;
}

static int add_context(struct tm_contexts *contexts, const char *name,
		       struct tm_error *error)
{
	struct tm_counter_spec spec;

	for (size_t i = 0; i < ARRAY_SIZE(facts); i++) {
		if (spells(name, facts[i].name) ||
		    spells(name, facts[i].alias)) {
			contexts->bits |= facts[i].bit;
			return 0;
		}
	}
	if (tm_counter_parse(name, &spec, NULL)) {
		tm_fail(error, EINVAL, "'%s' is not a context; use ", name);
		for (size_t i = 0; i < ARRAY_SIZE(facts); i++)
			tm_error_append(error, "%s, ", facts[i].name);
		return tm_error_append(error,
				       "or a counter such as page-faults");
	}
	for (unsigned int i = 0; i < contexts->nr_counters; i++)
		if (!strcmp(contexts->counters[i].field, spec.field))
			return 0;
	if (contexts->nr_counters == TM_MAX_COUNTERS)
		return tm_fail(error, E2BIG,
			       "a channel takes at most %d counters; drop some",
			       TM_MAX_COUNTERS);
	contexts->counters[contexts->nr_counters++] = spec;
	return 0;
}

int tm_contexts_parse(struct tm_contexts *contexts, const GPtrArray *names,
		      struct tm_error *error)
{
	*contexts = (struct tm_contexts){ 0 };
	for (guint i = 0; i < names->len; i++) {
		if (add_context(contexts, names->pdata[i], error))
			return tm_error_word(error, names->pdata[i]);
	}
	return 0;
}

const char *tm_context_name(unsigned int index)
{
	return index < ARRAY_SIZE(facts) ? facts[index].name : NULL;
}
