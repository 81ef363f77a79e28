/* SPDX-License-Identifier: GPL-2.0-only */
/* Watching containers come and tasks enter them, for the sessions that care. */
#ifndef _TM_MEMBERSHIP_H
#define _TM_MEMBERSHIP_H

struct tm_channel;

/* Under tm_mutex. The first may be repeated; the second needs no first. */
int tm_membership_watch(struct tm_channel *channel);
void tm_membership_unwatch(struct tm_channel *channel);

#endif /* _TM_MEMBERSHIP_H */
