/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * How the kernel itself would print the fields of an event.
 */
#ifndef TMR_FORMATS_H
#define TMR_FORMATS_H

#include <glib.h>

#include "read/event.h"

/* Conversions that make one value, as "%d,%d" does of a device's number */
struct tmr_phrase;

struct tmr_style {
	unsigned int base; /* 8, 10 or 16; or 0 if the format does not say */
	bool is_signed;
	bool code; /* printed as a symbol */
	bool string; /* the address of a string of the kernel's */
	char pointee[3]; /* bytes, printed as by this extension of %p */
	const struct tmr_phrase *phrase; /* or NULL */
};

/* What the kernel works out from the fields, as "timeout=%ld" */
struct tmr_derived {
	const char *name;
	const struct tmr_phrase *phrase;
};

struct tmr_format {
	struct tmr_style *styles; /* one for each field */
	GArray *derived; /* of struct tmr_derived */
	GPtrArray *phrases;
};

/* A value's own bits, without the extension of its sign */
static inline uint64_t tmr_field_bits(const struct tmr_field *field,
				      uint64_t number)
{
	return field->bits ? number & (UINT64_MAX >> (64 - field->bits)) :
			     number;
}

/* From the text of a tracefs format; NULL if that cannot be understood. */
struct tmr_format *tmr_format_parse(const char *text,
				    const struct tmr_fields *fields);
void tmr_format_free(struct tmr_format *format);

/* Sets @out, which is not yet safe to show. False if the value has no name. */
bool tmr_phrase_text(const struct tmr_phrase *phrase,
		     const struct tmr_event *event, GString *out);

#endif
