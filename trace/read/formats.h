/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * How the kernel itself would print the fields of an event.
 */
#ifndef TMR_FORMATS_H
#define TMR_FORMATS_H

#include <glib.h>

#include "read/event.h"

struct tmr_style {
	bool hex;
	bool code; /* printed as a symbol */
	bool inet; /* bytes, printed as an IP address */
	bool socket; /* bytes, printed as a struct sockaddr */
	bool flags; /* the names are of bits, not of whole values */
	GArray *names; /* or NULL */
};

/* A struct tmr_style for each of @fields, from a tracefs format; or NULL. */
GArray *tmr_styles_parse(const char *format, const struct tmr_fields *fields);

/* Appends "GFP_KERNEL|0x8" or "TCP_CLOSE"; false if @value has no name. */
bool tmr_style_name(const struct tmr_style *style,
		    const struct tmr_field *field, uint64_t value,
		    GString *out);

#endif
