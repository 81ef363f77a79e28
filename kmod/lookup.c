// SPDX-License-Identifier: GPL-2.0-only
/* Finds the kernel's tracepoints by name, since few of them are exported. */
#include <linux/export.h>
#include <linux/string.h>
#include <tracemark/internal/tracepoint.h>

struct search {
	const char *name;
	struct tracepoint *found;
};

static void compare(struct tracepoint *tracepoint, void *data)
{
	struct search *search = data;

	if (!search->found && !strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

struct tracepoint *tm_tracepoint_find(const char *name)
{
	struct search search = { .name = name };

	for_each_kernel_tracepoint(compare, &search);
	return search.found;
}
EXPORT_SYMBOL_GPL(tm_tracepoint_find);
