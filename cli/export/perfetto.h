/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writes a trace as a perfetto.protos.Trace.
 */
#ifndef TRACECTL_EXPORT_PERFETTO_H
#define TRACECTL_EXPORT_PERFETTO_H

#include <stdio.h>

#include "reader.h"

/* Stops and fails at damage in the trace; errors in writing stay with @file. */
int perfetto_write(struct tmr_reader *reader, FILE *file,
		   struct tm_error *error);

#endif
