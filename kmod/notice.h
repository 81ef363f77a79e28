/* SPDX-License-Identifier: GPL-2.0-only */
/* Telling the daemon that something has changed. */
#ifndef _TM_NOTICE_H
#define _TM_NOTICE_H

/* Tells the daemon to look again. Context: Any. */
void tm_notify(void);

/* The sender runs in a task, and runs again if it fails. */
void tm_notices_start(int (*sender)(void));
void tm_notices_stop(void);

#endif /* _TM_NOTICE_H */
