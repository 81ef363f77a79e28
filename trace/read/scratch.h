/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A temporary folder whose files are in memory, for libbabeltrace2, which reads
 * only folders. Internal to read/. One thread at a time may call these.
 */
#ifndef TMR_SCRATCH_H
#define TMR_SCRATCH_H

#include <stddef.h>

#include "error.h"

/* Returns the path of a new folder, or NULL. */
char *tmr_scratch_make(struct tm_error *error);
/* Returns a file of @size zeros, which lasts until it is closed; or -errno. */
int tmr_scratch_add(const char *dir, const char *name, size_t size);
void tmr_scratch_remove(char *dir);

#endif
