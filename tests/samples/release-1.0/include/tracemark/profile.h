/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * How user space drives the function profiler of tracemark-probe-function: it
 * opens the device, which needs CAP_SYS_ADMIN, and sends START, and then STOP.
 * read() then gives a struct tm_profile_node for each path of calls, in no
 * order. Closing the file ends the profile. There is one at a time.
 */
#ifndef _TRACEMARK_PROFILE_H
#define _TRACEMARK_PROFILE_H

#include <tracemark/declare.h>

#define TM_PROFILE_DEVICE "/dev/tracemark-profile"

#define TM_PROFILE_NODES 16384
#define TM_PROFILE_ROOT TM_PROFILE_NODES /* the parent of outermost calls */

enum tm_measure {
	TM_MEASURE_TIME, /* in ns */
	TM_MEASURE_COUNTER,
	TM_MEASURES
};

#define TM_PROFILE_COUNTER 0x1

struct tm_profile_start {
	__u32 abi; /* TM_ABI_VERSION; else EPROTO */
	__u32 flags;
	struct tm_counter_spec counter;
	__aligned_u64 functions; /* points to struct tm_function, repeated */
	__u32 size; /* of those, in bytes */
	/* Count this process, from its next exec, and its children; 0 for all */
	__u32 pid;
	__u8 hooked[TM_MAX_FUNCTIONS]; /* out: whether each can be traced */
};

/* Hooks' costs are the sums over this many calls. */
#define TM_PROFILE_ROUND 64

struct tm_profile_summary {
	__aligned_u64 missed_calls; /* not counted at all */
	__aligned_u64 missed_tasks; /* children that could not be followed */
	__aligned_u64 pathless_calls; /* no node was free: shown as outermost */
	/* What hooking a call costs, and the parts of it that nodes include */
	__aligned_u64 cost[TM_MEASURES];
	__aligned_u64 callee_cost[TM_MEASURES];
	__aligned_u64 caller_cost[TM_MEASURES];
};

/* Calls in an interrupt are outermost, whatever they interrupted. */
struct tm_profile_node {
	__u32 id; /* below TM_PROFILE_NODES */
	__u32 parent;
	__u32 function; /* its place in the request */
	__u32 reserved;
	__aligned_u64 calls;
	/* Without hooked callees, and without the next two */
	__aligned_u64 self[TM_MEASURES];
	__aligned_u64 interrupted_ns;
	__aligned_u64 switched_out_ns;
};

/*
 * ENOENT: none of the functions can be traced. EOPNOTSUPP: there is no such
 * counter. EBUSY: another profile runs. EPERM: lockdown. ESRCH: no such pid.
 */
#define TM_IOC_PROFILE_START _IOWR(TM_IOC_TYPE, 0x40, struct tm_profile_start)
#define TM_IOC_PROFILE_STOP _IOR(TM_IOC_TYPE, 0x41, struct tm_profile_summary)

#endif /* _TRACEMARK_PROFILE_H */
