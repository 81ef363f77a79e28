/* SPDX-License-Identifier: GPL-2.0-only */
/* The daemon's own messages: to stderr or, once it has detached, to syslog. */
#ifndef TRACECTLD_MESSAGE_H
#define TRACECTLD_MESSAGE_H

#include "error.h"

void daemon_use_syslog(void);
__printf(1, 2) void daemon_message(const char *format, ...);

#endif /* TRACECTLD_MESSAGE_H */
