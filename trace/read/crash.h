/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The oops or panic that ended a dump or a recovered trace. Internal to read/.
 */
#ifndef TMR_CRASH_H
#define TMR_CRASH_H

#include "read/source.h"

struct tmr_crash {
	bool panic;
	int cpu; /* -1 if the message does not say */
	int64_t begin_ns, end_ns; /* while the kernel printed it */
	char *message;
};

/* From the files beside an open source. The message is the caller's. */
bool tmr_crash_find(const struct tmr_source *source, struct tmr_crash *crash);

#endif
