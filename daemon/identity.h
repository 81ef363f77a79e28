/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Who a caller is, and acting as them. The daemon never checks a path for a
 * user: the thread becomes that user, and the kernel checks.
 */
#ifndef TRACECTLD_IDENTITY_H
#define TRACECTLD_IDENTITY_H

#include <stdbool.h>
#include <sys/types.h>

#include "settings.h"

#define MAX_GROUPS 1024

struct identity {
	pid_t pid;
	uid_t uid;
	gid_t gid;
	size_t nr_groups;
	gid_t groups[MAX_GROUPS];
};

/* Fails for a peer that is neither root nor in the tracing group. */
int identity_of_peer(int socket, struct identity *identity,
		     struct tm_error *error);

json_object *identity_save(const struct identity *identity);
void identity_load(struct identity *identity, json_object *saved);

/* Between these the calling thread has the user's rights alone. They nest. */
void identity_assume(const struct identity *identity);
void identity_resume(const struct identity *identity);

/* For a child of the daemon: it has the user's rights alone, for good. */
void identity_become(const struct identity *identity);

#endif /* TRACECTLD_IDENTITY_H */
