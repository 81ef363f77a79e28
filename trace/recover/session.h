/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns the blocks of one session into a trace. */
#ifndef TRACE_RECOVER_SESSION_H
#define TRACE_RECOVER_SESSION_H

#include "recover/recover.h"
#include "recover/scan.h"

/* As much of its log as is sound; or NULL, if not even the first entry is. */
struct tm_log *tm_salvage_log(const struct tm_scan *scan,
			      const struct tm_block *session);

/* Writes the trace to @folder, and reports it to @recovery's callback. */
int tm_salvage_session(const struct tm_scan *scan,
		       const struct tm_block *session, const struct tm_log *log,
		       const char *folder, const struct tm_recovery *recovery,
		       struct tm_error *error);

#endif
