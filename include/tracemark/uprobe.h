/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * What TM_CMD_EVENT_DECLARE takes for TM_SOURCE_UPROBE: one struct tm_uprobe,
 * which is one instruction of a program or library. The kernel knows nothing of
 * ELF. It is told where the instruction is, and where to find each value there.
 * An event that has several sites is declared once for each.
 */
#ifndef _TRACEMARK_UPROBE_H
#define _TRACEMARK_UPROBE_H

#include <tracemark/declare.h>

#define TM_MAX_UPROBES 4096 /* declared */

/* A register is its number in x86's encoding, from ax to r15, or one of these. */
enum tm_register {
	TM_REGISTER_IP = 16, /* the address of the probed instruction */
	TM_REGISTER_NONE,
};

#define TM_OPERAND_MEMORY 0x1 /* the sum is the value's address */
#define TM_OPERAND_SIGNED 0x2
#define TM_OPERAND_HIGH_BYTE 0x4 /* as %ah is of %ax */

/* The low bytes of number + base + (index << shift) */
struct tm_operand {
	__aligned_u64 number;
	__u8 base;
	__u8 index;
	__u8 shift; /* up to 32, which joins the two halves of a 32-bit task */
	__u8 size; /* 1, 2, 4 or 8 */
	__u32 flags; /* TM_OPERAND_* */
};

/* No field, but a further limit to the next string, as the '*' of "%.*s" is */
#define TM_VALUE_LENGTH 0x80

struct tm_uprobe_value {
	char name[TM_FIELD_NAME_SIZE];
	struct tm_operand operand;
	/* TM_FIELD_INT, _STRING, _ARRAY for one character, or TM_VALUE_LENGTH */
	__u8 kind;
	__u8 size; /* of an integer */
	__u16 flags; /* TM_FIELD_* */
	__u32 max_length; /* of a string; below TM_MAX_TEXT */
};

/* As stat() gave it. A probe is never put into a file that has changed since. */
struct tm_file_version {
	__aligned_u64 inode;
	__aligned_u64 size;
	__aligned_u64 mtime_ns;
};

#define TM_UPROBE_RETURN \
	0x1 /* fires when the function that begins here returns */

struct tm_uprobe {
	char path[TM_EVENT_NAME_SIZE]; /* absolute */
	struct tm_file_version version;
	__aligned_u64 offset; /* of the instruction, in the file */
	/* The offset of a __u16 that counts the probe's users; or 0 */
	__aligned_u64 semaphore;
	__u32 flags; /* TM_UPROBE_* */
	__u32 nr_values;
	struct tm_uprobe_value values[TM_MAX_ARGUMENTS];
	char trace_name[TM_EVENT_NAME_SIZE];
	char format[TM_MAX_TEXT]; /* as in struct tm_descriptor; or "" */
};

#endif /* _TRACEMARK_UPROBE_H */
