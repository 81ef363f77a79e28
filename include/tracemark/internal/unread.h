/* SPDX-License-Identifier: GPL-2.0-only */
/* How a call's entry tells the core that its exit will know better. */
#ifndef _TRACEMARK_INTERNAL_UNREAD_H
#define _TRACEMARK_INTERNAL_UNREAD_H

#include <linux/percpu.h>

/*
 * True while an entry is submitted of which something could not be read. A filter
 * on the whole call then waits for the fields that the exit repeats.
 */
DECLARE_PER_CPU(bool, tm_entry_unread);

#endif /* _TRACEMARK_INTERNAL_UNREAD_H */
