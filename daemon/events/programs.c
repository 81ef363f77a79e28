// SPDX-License-Identifier: GPL-2.0-only
/* Declares to the kernel the sites of a uprobe:, uretprobe: or usdt: pattern. */
#include <unistd.h>

#include "events/programs.h"
#include "kernel.h"
#include "program.h"

#define MAX_SITES 1024 /* of one pattern */
#define SYS_UPROBE 336

/*
 * Whether the kernel turns a probe on a 10-byte NOP into a system call, which
 * costs less than a trap. Such a kernel answers a stray call with EPROTO. Any
 * other would step over that NOP slowly, or refuse it.
 */
static bool kernel_avoids_traps(void)
{
#ifdef __x86_64__
	return syscall(SYS_UPROBE) < 0 && errno == EPROTO;
#else
	return false;
#endif
}

static int collect(const struct program_site *site, void *data,
		   struct tm_error *error)
{
	GArray *sites = data;

	if (sites->len == MAX_SITES)
		return tm_fail(
			error, E2BIG,
			"more than %d places in %s match; use a narrower pattern",
			MAX_SITES, site->spec.path);
	g_array_append_vals(sites, site, 1);
	return 0;
}

static int declare(struct program_site *site, struct tm_error *error)
{
	GByteArray *request = kernel_request(TM_CMD_EVENT_DECLARE);

	if (site->long_nop && kernel_avoids_traps())
		site->spec.offset = site->long_nop;
	kernel_put_u32(request, TM_A_SOURCE, TM_SOURCE_UPROBE);
	kernel_put_text(request, TM_A_EVENT_NAME, site->name);
	kernel_put(request, TM_A_DATA, &site->spec, sizeof(site->spec));
	if (kernel_call(request, NULL, NULL, error))
		return tm_error_prepend(error, "%s: ", site->name);
	return 0;
}

int programs_declare(const struct tm_pattern *pattern, GPtrArray *shortfalls,
		     struct tm_error *error)
{
	g_autoptr(GArray) sites =
		g_array_new(FALSE, FALSE, sizeof(struct program_site));
	struct program_visitor visitor = { collect, sites, shortfalls, false };
	struct tm_program_word word;
	int err = tm_program_word_parse(&word, pattern->text, error) ?:
			  program_visit(&word, &visitor, error);

	for (guint i = 0; !err && i < sites->len; i++)
		err = declare(&g_array_index(sites, struct program_site, i),
			      error);
	return err;
}
