/* SPDX-License-Identifier: GPL-2.0-only */
/* The general write path. Sources use <tracemark/internal/source.h>. */
#ifndef _TM_EMIT_H
#define _TM_EMIT_H

#include <tracemark/internal/source.h>

/* A ring whose fast path is shut for good. tm_no_rings points to it. */
extern struct tm_ring tm_no_ring;

/* Scratch memory, or NULL. Return it, newest first, before preemption is back. */
void *tm_scratch_take(unsigned int size);
void tm_scratch_return(void *scratch);

void tm_emit_repair(void);

int tm_emit_init(void);
void tm_emit_exit(void);

#endif /* _TM_EMIT_H */
