// SPDX-License-Identifier: GPL-2.0-only
/* Generated probes for the lock of address spaces. */
#ifdef TM_HAS_mmap_lock
#define TM_HEADER "trace/events/mmap_lock.h"
#include "generate.h"
#else
/* The kernel is older than these events, so nothing falls to the bridge. */
#include <linux/module.h>

MODULE_DESCRIPTION("Tracemark probes for events that this kernel lacks");
MODULE_LICENSE("GPL");
#endif
