/* SPDX-License-Identifier: GPL-2.0-only */
/* A session's log, from which its packets can be decoded. */
#ifndef _TM_LOG_H
#define _TM_LOG_H

#include <linux/mutex.h>
#include <linux/xarray.h>

#include "block.h"

struct tm_log {
	const struct tm_arena *arena;
	struct xarray pieces;
	struct mutex lock; /* for appending; any task that maps code may */
	u32 size; /* read without the lock */
};

void tm_log_init(struct tm_log *log, const struct tm_arena *arena);
void tm_log_destroy(struct tm_log *log);
int tm_log_append(struct tm_log *log, enum tm_log_type type, u32 channel,
		  const void *fixed, size_t fixed_size,
		  const struct tm_descriptor *descriptor);
u32 tm_log_size(const struct tm_log *log);
ssize_t tm_log_read(struct tm_log *log, char __user *to, size_t count,
		    loff_t *pos);

#endif /* _TM_LOG_H */
