/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Changing a session's state, and asking for its dump. All of it takes no lock
 * and runs in any context, under tm_mutex or with preemption disabled.
 */
#ifndef _TM_STATE_H
#define _TM_STATE_H

#include <tracemark/abi.h>

struct tm_session;

void tm_session_enter(struct tm_session *session, enum tm_state state);
void tm_session_halt(struct tm_session *session);
void tm_session_resume(struct tm_session *session, bool even_stopped);
void tm_session_freeze(struct tm_session *session, bool panicking);

void tm_session_ask_dump(struct tm_session *session, enum tm_cause cause,
			 u32 trigger);
enum tm_cause tm_session_dump_due(struct tm_session *session);
int tm_session_dump_done(struct tm_session *session, u32 serial);

void tm_sessions_shut(void);

#endif /* _TM_STATE_H */
