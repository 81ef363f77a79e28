/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * export --format ctf without a selection: the same packets, plain or compressed.
 */
#ifndef TRACECTL_EXPORT_COPY_H
#define TRACECTL_EXPORT_COPY_H

#include "draft.h"
#include "read/reader.h"

/* Each of the reader's traces gets the place below the draft that it had. */
int copy_write(struct tmr_reader *reader, struct draft *draft, bool compress,
	       struct tm_error *error);

#endif
