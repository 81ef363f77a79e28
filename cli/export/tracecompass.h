/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writes a trace as the CTF that Trace Compass's kernel analyses need.
 */
#ifndef TRACECTL_EXPORT_TRACECOMPASS_H
#define TRACECTL_EXPORT_TRACECOMPASS_H

#include "draft.h"
#include "selection.h"

/*
 * Fills the draft's folder with one trace, or with a folder for each host.
 * Stops and fails at damage in the trace; errors in writing stay with @draft.
 */
int tracecompass_write(struct tmr_reader *reader, struct selection *selection,
		       struct draft *draft, struct tm_error *error);

#endif
