/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * One argument of a tracefs "print fmt", worked out for our own events.
 */
#ifndef TMR_EXPRESSION_H
#define TMR_EXPRESSION_H

#include <glib.h>

#include "read/event.h"

#define TMR_WORD \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

struct tmr_node;

struct tmr_expression {
	struct tmr_node *root;
	const struct tmr_field *subject; /* if it reads just one field */
	bool constant; /* it reads none */
	bool plain; /* it is its subject, but for casts */
	bool names; /* it looks a value up in a list */
	bool flags; /* of bits */
};

/* The comma, the closing bracket or the NUL that ends the one at @text */
const char *tmr_expression_end(const char *text);

/*
 * @wordy says that it should give text, as for a %s, and not a number. False if
 * it needs what a trace does not hold, such as a variable of the kernel.
 */
bool tmr_expression_init(struct tmr_expression *expression, const char *text,
			 bool wordy, const struct tmr_fields *fields);
void tmr_expression_clear(struct tmr_expression *expression);

uint64_t tmr_expression_number(const struct tmr_expression *expression,
			       const struct tmr_event *event);

/* Appends "GFP_KERNEL|0x8" or "TCP_CLOSE"; nothing for a value with no name. */
void tmr_expression_text(const struct tmr_expression *expression,
			 const struct tmr_event *event, GString *out);

/* One lasting copy of each text. GLib's own interning leaks as its table grows. */
const char *tmr_expression_keep(const char *text);

#endif
