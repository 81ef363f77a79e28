/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Carries generic netlink messages to the kernel and back. */
#ifndef TM_NETLINK_H
#define TM_NETLINK_H

#include <glib.h>
#include <stdint.h>

#include "error.h"

struct nlmsghdr;

/* Call it before there is a second thread. */
int netlink_init(struct tm_error *error);

/* Appends the messages of the answer, up to the one that ends it. */
int netlink_exchange(const struct nlmsghdr *request, GByteArray *answer,
		     struct tm_error *error);

/* A socket that a multicast group makes readable, and how to empty it */
int netlink_listen(uint32_t group, struct tm_error *error);
void netlink_clear(int fd);

#endif /* TM_NETLINK_H */
