/* SPDX-License-Identifier: GPL-2.0-only */
/* The quick ways to store a payload in a channel. They build in user space too. */
#ifndef _TM_STORE_H
#define _TM_STORE_H

#include "sink.h"

/* The take for a sink that has rings */
tm_write_t *tm_store_for(const struct tm_sink *sink, enum tm_clock_kind clock);

/* The write of a sink's to_all, while it has a partner */
tm_write_t tm_store_pair;

/* The same while it has a timer, and no contexts */
tm_write_t tm_store_and_time;

#endif /* _TM_STORE_H */
