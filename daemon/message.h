/* SPDX-License-Identifier: GPL-2.0-only */
/* What the daemon says: in its own log, and in notices to a client. */
#ifndef TRACECTLD_MESSAGE_H
#define TRACECTLD_MESSAGE_H

#include <glib.h>

#include "error.h"

#define TOO_MANY_FILES_REMEDY \
	"destroy a session, or raise the daemon's limit of open files"

/* Messages go to stderr or, after this, to syslog. */
void daemon_use_syslog(void);
__printf(1, 2) void daemon_message(const char *format, ...);

/* Adds a sentence to a list of strings, unless it has it or is NULL. */
__printf(2, 3) void notice(GPtrArray *notices, const char *format, ...);

#endif /* TRACECTLD_MESSAGE_H */
