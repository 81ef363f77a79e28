/* SPDX-License-Identifier: GPL-2.0-only */
/* Hearing of the kernel's warnings. */
#ifndef _TM_WARNING_H
#define _TM_WARNING_H

#include <linux/types.h>

/* From now on, a warning calls heard(), in any context. False if we cannot hear. */
bool tm_warnings_listen(void (*heard)(void));
void tm_warnings_ignore(void);

#endif /* _TM_WARNING_H */
