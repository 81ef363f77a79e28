/* SPDX-License-Identifier: GPL-2.0-only */
/* Tells a trace's readers of the hits that kprobes and function hooks missed. */
#ifndef TRACECTLD_MISSED_H
#define TRACECTLD_MISSED_H

#include "output/writer.h"
#include "session/session.h"

/* Adds a tracemark:missed event, unless the trace already has the count. */
int missed_write(struct session *session, struct writer *writer,
		 struct tm_error *error);

#endif /* TRACECTLD_MISSED_H */
