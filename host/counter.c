// SPDX-License-Identifier: LGPL-2.1-or-later
/* Asks perf whether this machine has a counter. */
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "context.h"
#include "counter.h"

int tm_counter_check(const struct tm_counter_spec *spec, struct tm_error *error)
{
	struct perf_event_attr attr = {
		.type = spec->type,
		.size = sizeof(attr),
		.config = spec->config,
		.disabled = 1,
	};
	g_autofree char *name = g_strdup(spec->field + strlen("counter_"));
	/* Of a CPU: the first counter of a task would wait for all CPUs. */
	long fd = syscall(SYS_perf_event_open, &attr, -1, sched_getcpu(), -1,
			  PERF_FLAG_FD_CLOEXEC);

	if (fd >= 0)
		close((int)fd);
	/* Other failures, such as a lack of permission, do not concern the kernel. */
	if (fd >= 0 || (errno != ENOENT && errno != EOPNOTSUPP))
		return 0;
	return tm_fail(
		error, EOPNOTSUPP,
		"this machine has no hardware counter for %s, as is usual in a virtual machine; page-faults and context-switches work everywhere",
		g_strdelimit(name, "_", '-'));
}

int tm_counter_find(const char *name, struct tm_counter_spec *spec,
		    struct tm_error *error)
{
	return tm_counter_parse(name, spec, error) ?:
		       tm_counter_check(spec, error);
}
