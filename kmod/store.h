/* SPDX-License-Identifier: GPL-2.0-only */
/* The quick ways to store a payload in a channel. They build in user space too. */
#ifndef _TM_STORE_H
#define _TM_STORE_H

#include <linux/percpu.h>

#include "sink.h"

/* A writer on this CPU is reading the kernel's clock, which can fire events. */
DECLARE_PER_CPU(bool, tm_in_clock);

/* The take for a sink that has rings */
tm_write_fn *tm_store_for(const struct tm_sink *sink, enum tm_clock_kind clock);

/* The write of a sink's to_all, while it has a partner */
tm_write_fn tm_store_pair;

#endif /* _TM_STORE_H */
