/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Saves the sessions that an earlier boot left in reserved memory. */
#ifndef TRACE_RECOVER_RESERVED_H
#define TRACE_RECOVER_RESERVED_H

#include <limits.h>

#include "recover/recover.h"

#define TM_RECOVERED_DIR "/var/lib/tracemark/recovered"

/**
 * tm_reserved_save() - save reserved memory, as the daemon does at its start
 * @path: gets the new folder under TM_RECOVERED_DIR
 * @error: gets the failure
 *
 * The module is loaded. It is told to give up the memory only once the traces
 * are synced, so a failure loses nothing.
 *
 * Return: The number of sessions saved, 0 if none was waiting, or a negative
 * errno.
 */
int tm_reserved_save(char path[PATH_MAX], struct tm_error *error);

/*
 * The same into a folder of one's choice. These two fail with -ENODEV if the
 * module is not loaded.
 */
int tm_reserved_recover(struct tm_recovery *recovery, struct tm_error *error);

/* Gives the memory up unsaved. Returns 1, or 0 if nothing was waiting. */
int tm_reserved_discard(struct tm_error *error);

/*
 * Copies what tm_reserved_save() has saved in this boot to @folder, and names
 * the original in @path. Returns 1, 0 if there is none, or a negative errno.
 */
int tm_reserved_copy(const char *folder, char path[PATH_MAX],
		     struct tm_error *error);

#endif
