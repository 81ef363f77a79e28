/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Saves the symbols of the code that a session's user stacks point into, as soon
 * as the first stack does. They wait in a hidden folder of the session's, and
 * each finished trace gets links to them. A failure only leaves a file out.
 *
 * All but the first function do nothing to NULL.
 */
#ifndef TRACECTLD_CODE_H
#define TRACECTLD_CODE_H

#include <stdint.h>

#include "identity.h"

struct code_store;

/*
 * Without a @path nothing is saved, and the kernel only lets go of its files. If
 * it is to be @durable, a trace that is recovered after a crash can use it.
 */
struct code_store *code_store_new(uint32_t session,
				  const struct identity *owner,
				  const char *path, bool durable);
void code_store_free(struct code_store *store);

/* Has a thread of its own save what is due, since that can take long. */
void code_store_wake(struct code_store *store);
/* Saves what is due, and gives all that is saved to a trace of the @user's. */
void code_store_share(struct code_store *store, const struct identity *user,
		      int trace_dir);
/* Frees it too. */
void code_store_remove(struct code_store *store);

#endif /* TRACECTLD_CODE_H */
