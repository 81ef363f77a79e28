/* SPDX-License-Identifier: GPL-2.0-only */
/* The generic netlink family: see <tracemark/abi.h>. */
#ifndef _TM_NETLINK_H
#define _TM_NETLINK_H

int tm_netlink_init(void);
void tm_netlink_exit(void);

#endif /* _TM_NETLINK_H */
