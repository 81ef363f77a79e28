/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The descriptors that processes have open, as events of the state stream. A pass
 * over all processes is made in steps, so that rings can be drained in between.
 */
#ifndef TRACECTLD_FD_DUMP_H
#define TRACECTLD_FD_DUMP_H

#include <stdio.h>

#include "ctf/builder.h"
#include "identity.h"

struct fd_pass;

void fd_dump_write_metadata(FILE *out);

/* Takes over pids, an array of int, and goes through it from its end. */
struct fd_pass *fd_pass_new(const struct identity *user, GArray *pids);
void fd_pass_free(struct fd_pass *pass);
bool fd_pass_is_done(const struct fd_pass *pass);

/* The fields of tracemark:fd_dump that the caller knows */
struct fd_dump_moment {
	struct tm_anchor now;
	gint64 now_us; /* g_get_monotonic_time(), just before that */
	uint64_t unbroken_ns;
	uint32_t flags;
};

/*
 * Returns the packets of one step, yet to be numbered. It ends after the process
 * with which it passes @budget_us. With no pass, it has only tracemark:fd_dump, which ends each step.
 */
GPtrArray *fd_dump_step(struct fd_pass *pass, const struct tm_log *log,
			const struct fd_dump_moment *moment, gint64 budget_us);

#endif /* TRACECTLD_FD_DUMP_H */
