/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * What TM_CMD_EVENT_DECLARE takes from each source. A declared event stays
 * known until its probe module is unloaded, and costs nothing until a rule
 * selects it.
 *
 *   Source    EVENT_NAME                        DATA
 *   BRIDGE    SYSTEM:NAME, as tracefs has it    none
 *   KPROBE    kprobe:[MODULE:]SYMBOL            struct tm_argument[]
 *             kretprobe:[MODULE:]SYMBOL         the result's, or none
 *   FUNCTION  function:GLOB, for messages       struct tm_function, repeated;
 *                                               then perhaps their results
 *   UPROBE    any                               see <tracemark/uprobe.h>
 *
 * The bridge declares the events of modules by itself, as they are loaded.
 * Each traceable function becomes two events named function:SYMBOL, one for
 * its entry and one for its exit; if none is traceable the command fails.
 */
#ifndef _TRACEMARK_DECLARE_H
#define _TRACEMARK_DECLARE_H

#include <tracemark/abi.h>

#define TM_MAX_ARGUMENTS 12
#define TM_MAX_KPROBES 1024 /* declared */
#define TM_MAX_FUNCTIONS 1024 /* in one request */
#define TM_MAX_DECLARED_FUNCTIONS 8192
#define TM_MAX_DATA 64000 /* bytes in one request */

/*
 * Arguments are counted in machine words, as the calling convention lays them
 * out: those in registers, then those on the stack. The result is in word 0,
 * and on i386 perhaps in word 1 too.
 */
struct tm_argument {
	char name[TM_FIELD_NAME_SIZE];
	__u8 kind; /* TM_FIELD_INT; or TM_FIELD_STRING for a pointer to one */
	__u8 size; /* of an integer */
	__u16 flags; /* TM_FIELD_* */
	__u16 word; /* the first, if it takes two */
	__u16 reserved;
};

/* The next follows the name's NUL, with no padding. */
struct tm_function {
	__u64 address;
	char name[];
} __attribute__((packed));

/*
 * After the functions may come one with address 0 and an empty name, and then
 * a byte for each function's result: one of these, or an integer's size.
 */
#define TM_RESULT_WORD 0 /* a pointer, or unknown: the whole register, in hex */
#define TM_RESULT_VOID 0x40
#define TM_RESULT_SIGNED 0x80 /* with a size */

#endif /* _TRACEMARK_DECLARE_H */
