/* SPDX-License-Identifier: GPL-2.0-only */
/* Noting in each session's log how the TSC drifts from the kernel's time. */
#ifndef _TM_DRIFT_H
#define _TM_DRIFT_H

struct tm_session;

/* Under tm_mutex. The first is for a new session, the second before a reader. */
int tm_drift_begin(struct tm_session *session);
void tm_drift_update(void);

int tm_drift_init(void);
void tm_drift_exit(void);

#endif /* _TM_DRIFT_H */
