/* SPDX-License-Identifier: GPL-2.0-only */
/* Carries generic netlink messages to the kernel and back. */
#ifndef TRACECTLD_NETLINK_H
#define TRACECTLD_NETLINK_H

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

#endif /* TRACECTLD_NETLINK_H */
