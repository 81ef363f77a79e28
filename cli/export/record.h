/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Turns an event that was read back into a descriptor and a record's fields.
 */
#ifndef TRACECTL_EXPORT_RECORD_H
#define TRACECTL_EXPORT_RECORD_H

#include <glib.h>

#include "descriptor.h"
#include "read/event.h"

/* How events of one type differ in the new trace; all may be left out. */
struct ctf_change {
	const char *name;
	const struct tmr_field *text_field; /* becomes this number: */
	uint32_t (*number_of)(const char *text);
};

/* Both return what is to free(); or NULL, with errno set. */
struct tm_descriptor *record_describe(uint16_t id,
				      const struct tmr_event_type *type,
				      const struct ctf_change *change);
struct tm_descriptor *record_describe_contexts(
	const struct tmr_fields *contexts);

/* Appends the low @size bytes. */
void record_put_number(GString *packet, uint64_t number, size_t size);
/* Appends the contexts and the payload, as those two describe them. */
void record_put_fields(GString *packet, const struct tmr_event *event,
		       const struct ctf_change *change);

#endif
