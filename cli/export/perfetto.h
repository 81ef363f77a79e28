/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writes a trace as a perfetto.protos.Trace.
 */
#ifndef TRACECTL_EXPORT_PERFETTO_H
#define TRACECTL_EXPORT_PERFETTO_H

#include "draft.h"
#include "selection.h"

/* Stops and fails at damage in the trace; errors in writing stay with @draft. */
int perfetto_write(struct tmr_reader *reader, struct selection *selection,
		   struct draft *draft, struct tm_error *error);

#endif
