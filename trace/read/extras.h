/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What is saved beside a trace's streams, under extra/: the kernel's symbols,
 * its strings and its events' formats. Each is read when first needed, and may
 * be missing.
 */
#ifndef TMR_EXTRAS_H
#define TMR_EXTRAS_H

#include "read/event.h"
#include "read/formats.h"

struct tmr_symbol {
	const char *name; /* lasts until the next event */
	const char *module; /* the same; NULL in the kernel proper */
	uint64_t offset;
};

bool tmr_extras_symbol(struct tmr_extras *extras, uint64_t address,
		       struct tmr_symbol *symbol);

/* The constant string that an event holds the address of; or NULL. */
const char *tmr_extras_string(struct tmr_extras *extras, uint64_t address);

/* The kernel's format for @type's payload; or NULL. */
const struct tmr_format *tmr_extras_format(struct tmr_extras *extras,
					   const struct tmr_event_type *type);

/* The folder extra/ of the session's trace that is being read */
const char *tmr_extras_dir(const struct tmr_extras *extras);

/* For reader.c, which moves a session's extras along from chunk to chunk. */
struct tmr_extras *tmr_extras_new(void);
void tmr_extras_move(struct tmr_extras *extras, const char *trace_dir);
void tmr_extras_free(struct tmr_extras *extras);

#endif
