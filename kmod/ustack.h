/* SPDX-License-Identifier: GPL-2.0-only */
/* Recording the running task's user stack, as format.h describes it. */
#ifndef _TM_USTACK_H
#define _TM_USTACK_H

#include <linux/sizes.h>
#include <tracemark/internal/source.h>

/* What tm_ustack_put() needs: for the fields, and to work in */
#define TM_USTACK_ROOM (12 * SZ_1K)
#define TM_USTACK_NR_FIELDS 8

/*
 * How many bytes of the stack are searched for addresses. Even a program with
 * frame pointers is mostly caught in a library that has none: a sample in a
 * function without a frame, a system call a few functions deep.
 */
enum tm_ustack_reach {
	TM_REACH_LEAF = 64,
	TM_REACH_LIBRARY = 512,
	TM_REACH_DWARF = SZ_32K,
};

struct pt_regs;
struct tm_maps;

extern const struct tm_field_spec tm_ustack_fields[TM_USTACK_NR_FIELDS];

/*
 * Writes the fields, and returns their end. @regs are those that an interrupt
 * has just saved, or NULL.
 *
 * Context: Any, with preemption disabled.
 */
void *tm_ustack_put(void *at, struct tm_maps *maps, struct pt_regs *regs,
		    enum tm_ustack_reach reach);

#endif /* _TM_USTACK_H */
