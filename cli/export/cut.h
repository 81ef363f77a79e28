/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * export --format ctf with a selection: a small trace of just those events.
 */
#ifndef TRACECTL_EXPORT_CUT_H
#define TRACECTL_EXPORT_CUT_H

#include "draft.h"
#include "selection.h"

/* Writes one trace, or if there are several sessions a folder for each. */
int cut_write(struct tmr_reader *reader, struct selection *selection,
	      struct draft *draft, bool compress, struct tm_error *error);

#endif
