/* SPDX-License-Identifier: GPL-2.0-only */
/* Each session's folder in debugfs, for a machine that has only a shell. */
#ifndef _TM_DEBUGFS_H
#define _TM_DEBUGFS_H

struct tm_session;

/* Under tm_mutex. A session does without its folder if that cannot be had. */
void tm_debugfs_add(struct tm_session *session);
void tm_debugfs_remove(struct tm_session *session);

int tm_debugfs_init(void);
void tm_debugfs_exit(void);

#endif /* _TM_DEBUGFS_H */
