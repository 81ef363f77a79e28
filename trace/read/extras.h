/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What is saved beside a trace's streams, under extra/: the kernel's symbols
 * and its events' formats. Each is read when first needed, and may be missing.
 */
#ifndef TMR_EXTRAS_H
#define TMR_EXTRAS_H

#include "read/event.h"
#include "read/formats.h"

struct tmr_symbol {
	const char *name; /* lasts until the next event */
	uint64_t offset;
};

bool tmr_extras_symbol(struct tmr_extras *extras, uint64_t address,
		       struct tmr_symbol *symbol);

/* A style for each field of @type's payload, in order; or NULL. */
const struct tmr_style *tmr_extras_styles(struct tmr_extras *extras,
					  const struct tmr_event_type *type);

/* For reader.c, which moves a session's extras along from chunk to chunk. */
struct tmr_extras *tmr_extras_new(void);
void tmr_extras_move(struct tmr_extras *extras, const char *trace_dir);
void tmr_extras_free(struct tmr_extras *extras);

#endif
