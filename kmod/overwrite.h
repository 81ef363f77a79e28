/* SPDX-License-Identifier: GPL-2.0-only */
/* What keeps flight rings from overwriting their oldest packets. */
#ifndef _TM_OVERWRITE_H
#define _TM_OVERWRITE_H

#include <linux/atomic.h>

extern bool tm_freeze_on_oops;
/* Set while console.c reads the rings */
extern atomic_t tm_console_printing;

#endif /* _TM_OVERWRITE_H */
