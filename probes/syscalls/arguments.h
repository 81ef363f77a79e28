/* SPDX-License-Identifier: GPL-2.0-only */
/* The names and types of a system call's arguments, and where they are found. */
#ifndef _TRACEMARK_PROBES_SYSCALLS_ARGUMENTS_H
#define _TRACEMARK_PROBES_SYSCALLS_ARGUMENTS_H

#include <tracemark/internal/source.h>

#define TM_SYSCALL_ARGS 6
#define TM_SYSCALL_MAX_SIZE (sizeof(int) + TM_SYSCALL_ARGS * sizeof(long))

enum tm_syscall_abi {
	TM_ABI_I386,
	TM_ABI_X86_64
};

#define TM_REG(name) offsetof(struct pt_regs, name)

/* Where each ABI has its arguments */
static const u8 tm_registers[TM_ABI_X86_64 + 1][TM_SYSCALL_ARGS] = {
	[TM_ABI_I386] = { TM_REG(bx), TM_REG(cx), TM_REG(dx), TM_REG(si),
			  TM_REG(di), TM_REG(bp) },
#ifdef CONFIG_X86_64
	[TM_ABI_X86_64] = { TM_REG(di), TM_REG(si), TM_REG(dx), TM_REG(r10),
			    TM_REG(r8), TM_REG(r9) },
#endif
};

/* A register's way into the payload */
struct tm_move {
	u8 from; /* its offset in struct pt_regs */
	u8 to;
};

/*
 * Registers are moved whole and in order, and each covers what an int before it
 * has left past its field. The last four bytes move alone, so that nothing is
 * left past the payload. One loop thus serves both ABIs, and joins the two
 * registers of a 64-bit argument on i386. A string field has its address.
 */
struct tm_arguments {
	u8 size;
	u8 last_word; /* its offset in struct pt_regs */
	u8 nr_moves;
	struct tm_move moves[TM_SYSCALL_ARGS + 1];
	u8 nr_fields;
	u8 nr_strings;
	u8 pointer_size;
	u8 abi;
	struct tm_field_spec fields[TM_SYSCALL_ARGS + 1];
};

/* A call under way, for those who look beyond its registers */
struct tm_invocation {
	unsigned long arg[TM_SYSCALL_ARGS];
	long ret; /* 0 on entry */
	u8 pointer_size;
	bool retrying; /* the entry could not read something */
	bool faulted; /* something could not be read */
};

static __always_inline void tm_copy_registers(void *to, const void *regs,
					      const struct tm_arguments *args,
					      unsigned long size)
{
	const struct tm_move *moves = args->moves;
	unsigned int i;

	if (!size)
		return;
#pragma GCC unroll 8
	for (i = 0; i < ARRAY_SIZE(args->moves); i++) {
		if (i == args->nr_moves)
			break;
		*(long *)(to + (i ? moves[i].to : 0)) =
			*(const long *)(regs + moves[i].from);
	}
	*(u32 *)(to + size - sizeof(u32)) =
		*(const u32 *)(regs + args->last_word);
}

/*
 * Fills a zeroed description of the call that the kernel defines as sys_NAME.
 * With a NULL name it describes any call: its number, and all six registers.
 */
void tm_describe_arguments(struct tm_arguments *args, enum tm_syscall_abi abi,
			   const char *name);

/* A name without the "ia32_" of x86's wrappers around common calls */
const char *tm_syscall_common_name(const char *name);

/*
 * Whether a list of calls, each followed by a space, has this one or its twin
 * for 32-bit times.
 */
bool tm_syscall_is_among(const char *name, const char *list);

#endif /* _TRACEMARK_PROBES_SYSCALLS_ARGUMENTS_H */
