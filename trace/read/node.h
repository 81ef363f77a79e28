/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The tree that expression_parse.c makes and expression.c evaluates.
 */
#ifndef TMR_NODE_H
#define TMR_NODE_H

#include "read/expression.h"

enum node_kind {
	NODE_NUMBER,
	NODE_FIELD,
	NODE_CAST,
	NODE_SWAP, /* of the left's bytes */
	NODE_OPERATOR, /* the left is NULL if it is unary */
	NODE_CHOICE, /* condition ? left : right */
	/* These give text. */
	NODE_TEXT,
	NODE_FLAGS,
	NODE_SYMBOLIC,
	NODE_HEX, /* of the left's bytes, as many as the right says */
};

/* An operator of one or two characters */
#define OP(first, second) ((first) << 8 | (second))

struct name {
	uint64_t value;
	const char *text;
};

struct tmr_node {
	enum node_kind kind;
	struct tmr_node *condition, *left, *right;
	const struct tmr_field *field;
	uint64_t number; /* also an OP(), or a cast's or swap's bits */
	bool is_signed; /* a cast is */
	const char *text; /* interned; also what separates flags or bytes */
	GArray *names;
};

/* @event may be NULL if no node is a field. */
uint64_t tmr_node_number(const struct tmr_node *node,
			 const struct tmr_event *event);

#endif
