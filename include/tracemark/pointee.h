/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The special values in the fields that hold what system calls point to, and in
 * the events that track descriptors.
 */
#ifndef _TRACEMARK_POINTEE_H
#define _TRACEMARK_POINTEE_H

/* sa_family. It is 0, with nothing in sa_addr, if the call has no address. */
#define TM_FAMILY_UNREADABLE 0xffff
#define TM_FAMILY_CUT 0x8000 /* a flag: the buffer held too little of it */

/* timeout_ns */
#define TM_TIMEOUT_NONE (-1)
#define TM_TIMEOUT_UNREADABLE (-2)
#define TM_TIMEOUT_INVALID (-3)

/* fd0 and fd1 */
#define TM_FD_NONE (-1)
#define TM_FD_UNREADABLE (-2)

/* All the members of an open_how or a clone_args */
#define TM_MEMBER_UNREADABLE (~0ULL)

/*
 * cmdline has the arguments with a space between each two. arg_lengths has the
 * length of each, and these flags.
 */
#define TM_MAX_CMDLINE 8000
#define TM_MAX_ARGS 512
#define TM_ARG_LENGTH 0x1fff
#define TM_ARG_REST 0x2000 /* it stands for any number of further arguments */
#define TM_ARG_CUT 0x4000
#define TM_ARG_UNREADABLE 0x8000

/* tracemark:fd_task: what a task has in common with its process or its parent */
#define TM_SHARES_FILES 0x1
#define TM_SHARES_FOLDER 0x2
#define TM_COPIED_FILES 0x4 /* and no other thread changed them meanwhile */

/* tracemark:fd_dump */
#define TM_DUMP_LAST 0x1 /* it ends a pass over all processes */
#define TM_DUMP_BREAK 0x2 /* changes may have been missed up to here */
#define TM_DUMP_CUT 0x4 /* it has left descriptors out, for lack of room */

#endif /* _TRACEMARK_POINTEE_H */
