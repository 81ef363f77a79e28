/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writes one host's events as a new CTF trace, whose clock counts nanoseconds
 * since 1970.
 */
#ifndef TRACECTL_EXPORT_CTF_H
#define TRACECTL_EXPORT_CTF_H

#include "export/record.h"
#include "read/reader.h"

struct ctf_trace;

/* @dir is an empty folder. */
struct ctf_trace *ctf_begin(const char *dir, const struct tmr_host *host);

/* Adds an event or a loss at @time_ns, or as soon after as its stream allows. */
void ctf_add(struct ctf_trace *trace, const struct tmr_event *event,
	     int64_t time_ns, const struct ctf_change *change);

/* The errno of the first failure to write, or 0 */
int ctf_error(const struct ctf_trace *trace);

/* Frees the trace, and returns the same. */
int ctf_finish(struct ctf_trace *trace);

#endif
