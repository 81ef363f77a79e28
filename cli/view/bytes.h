/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Addresses and ids that an event holds as bytes.
 */
#ifndef TRACECTL_VIEW_BYTES_H
#define TRACECTL_VIEW_BYTES_H

#include <glib.h>

#include "read/event.h"

/*
 * As by the @extension of printk's %p: "I4", "IS", "M", "Ul". Appends nothing
 * and returns false for another, or for the wrong number of bytes.
 */
bool append_bytes(GString *line, const char *extension,
		  const struct tmr_field *field, struct tmr_value value);

#endif
