/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether the kernel's lockdown forbids tracing. */
#ifndef _TM_LOCKDOWN_H
#define _TM_LOCKDOWN_H

#include <linux/security.h>

/* Traces show kernel memory, so we obey the same rule as tracefs. */
static inline bool tm_locked_down(void)
{
	return security_locked_down(LOCKDOWN_TRACEFS);
}

#endif /* _TM_LOCKDOWN_H */
