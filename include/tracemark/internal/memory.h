/* SPDX-License-Identifier: GPL-2.0-only */
/* How much memory the tracer may take. Ask before allocating more than pages. */
#ifndef _TRACEMARK_INTERNAL_MEMORY_H
#define _TRACEMARK_INTERNAL_MEMORY_H

#include <linux/types.h>

/* The most bytes that one request may take, and leave the machine room to work */
u64 tm_memory_spare(void);

/* Whether to give up halfway through a request, as others took memory too */
bool tm_memory_is_scarce(void);

#endif /* _TRACEMARK_INTERNAL_MEMORY_H */
