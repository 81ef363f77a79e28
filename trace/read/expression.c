// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Works out an argument of a "print fmt" for one event. Numbers have 64 bits
 * and a sign, and only a cast or the conversion narrows them.
 */
#include <inttypes.h>

#include "read/node.h"

struct number {
	uint64_t bits;
	bool negative;
};

static struct number signed_number(uint64_t bits)
{
	return (struct number){ bits, (int64_t)bits < 0 };
}

static struct number of_value(struct tmr_value value)
{
	return value.kind == TMR_VALUE_SIGNED ?
		       signed_number(value.number) :
		       (struct number){ value.number, false };
}

static struct number cast(const struct tmr_node *node, struct number from)
{
	unsigned int unused = 64 - node->number;

	if (node->is_signed)
		return signed_number((int64_t)(from.bits << unused) >> unused);
	return (struct number){ from.bits << unused >> unused, false };
}

static bool is_less(struct number a, struct number b)
{
	return a.negative != b.negative ? a.negative : a.bits < b.bits;
}

static struct number divide(struct number a, struct number b, bool remainder)
{
	uint64_t x = a.negative ? -a.bits : a.bits;
	uint64_t y = b.negative ? -b.bits : b.bits;
	uint64_t result = !y ? 0 : remainder ? x % y : x / y;
	bool negative = result && a.negative != (b.negative && !remainder);

	return (struct number){ negative ? -result : result, negative };
}

static uint64_t combine(unsigned int op, struct number a, struct number b)
{
	switch (op) {
	case OP('&', 0):
		return a.bits & b.bits;
	case OP('|', 0):
		return a.bits | b.bits;
	case OP('^', 0):
		return a.bits ^ b.bits;
	case OP('~', 0):
		return ~b.bits;
	case OP('+', 0):
		return a.bits + b.bits;
	case OP('*', 0):
		return a.bits * b.bits;
	case OP('<', '<'):
		return a.bits << (b.bits & 63);
	case OP('>', '>'):
		return a.negative ? ~(~a.bits >> (b.bits & 63)) :
				    a.bits >> (b.bits & 63);
	case OP('!', 0):
		return !b.bits;
	case OP('&', '&'):
		return a.bits && b.bits;
	case OP('|', '|'):
		return a.bits || b.bits;
	case OP('=', '='):
		return a.bits == b.bits;
	case OP('!', '='):
		return a.bits != b.bits;
	case OP('<', 0):
		return is_less(a, b);
	case OP('>', 0):
		return is_less(b, a);
	case OP('<', '='):
		return !is_less(b, a);
	case OP('>', '='):
		return !is_less(a, b);
	default:
		return 0;
	}
}

static struct number evaluate(const struct tmr_node *node,
			      const struct tmr_event *event);

static const struct tmr_node *choose(const struct tmr_node *node,
				     const struct tmr_event *event)
{
	return evaluate(node->condition, event).bits ? node->left : node->right;
}

static struct number element(const struct tmr_field *field, uint64_t index,
			     const struct tmr_event *event)
{
	struct tmr_value array = tmr_event_value(event, field);

	if (index >= array.number)
		return (struct number){ 0 };
	return of_value(tmr_value_element(&array, field, index));
}

static struct number operate(const struct tmr_node *node,
			     const struct tmr_event *event)
{
	struct number a = evaluate(node->left, event);
	struct number b = evaluate(node->right, event);
	uint64_t bits;

	switch (node->number) {
	case OP('[', 0):
		return element(node->left->field, b.bits, event);
	case OP('-', 0):
		return signed_number(a.bits - b.bits);
	case OP('/', 0):
	case OP('%', 0):
		return divide(a, b, node->number == OP('%', 0));
	default:
		bits = combine(node->number, a, b);
		return a.negative || b.negative ?
			       signed_number(bits) :
			       (struct number){ bits, false };
	}
}

static struct number evaluate(const struct tmr_node *node,
			      const struct tmr_event *event)
{
	switch (node ? node->kind : NODE_TEXT) {
	case NODE_NUMBER:
		return (struct number){ node->number, false };
	case NODE_FIELD:
		return of_value(tmr_event_value(event, node->field));
	case NODE_CAST:
		return cast(node, evaluate(node->left, event));
	case NODE_SWAP:
		return (struct number){ GUINT64_SWAP_LE_BE(tmr_node_number(
						node->left, event)) >>
						(64 - node->number),
					false };
	case NODE_OPERATOR:
		return operate(node, event);
	case NODE_CHOICE:
		return evaluate(choose(node, event), event);
	default:
		return (struct number){ 0 };
	}
}

uint64_t tmr_node_number(const struct tmr_node *node,
			 const struct tmr_event *event)
{
	return evaluate(node, event).bits;
}

/* A list may spell -1 where an unsigned field has its largest value. */
static uint64_t mask_of(const struct tmr_node *node)
{
	if (node->kind == NODE_FIELD && node->field->bits)
		return UINT64_MAX >> (64 - node->field->bits);
	return UINT64_MAX;
}

static void name_value(const struct tmr_node *node,
		       const struct tmr_event *event, GString *out)
{
	uint64_t mask = mask_of(node->left);
	uint64_t value = evaluate(node->left, event).bits & mask;
	bool flags = node->kind == NODE_FLAGS, named = false;

	for (unsigned int i = 0; i < node->names->len; i++) {
		const struct name *name =
			&g_array_index(node->names, struct name, i);
		uint64_t bits = name->value & mask;

		if (flags && bits ? (value & bits) != bits : value != bits)
			continue;
		if (named)
			g_string_append(out, node->text);
		g_string_append(out, name->text);
		named = true;
		value &= ~bits;
		if (!value)
			return;
	}
	if (named)
		g_string_append_printf(out, "|%#" PRIx64, value);
}

static void print_bytes(const struct tmr_node *node,
			const struct tmr_event *event, GString *out)
{
	const struct tmr_field *field = node->left->field;
	uint64_t count = tmr_event_value(event, field).number;

	count = MIN(count, tmr_node_number(node->right, event));
	for (uint64_t i = 0; i < count; i++)
		g_string_append_printf(out, "%s%02x", i ? node->text : "",
				       (uint8_t)element(field, i, event).bits);
}

static void print(const struct tmr_node *node, const struct tmr_event *event,
		  GString *out)
{
	if (node->kind == NODE_CHOICE)
		print(choose(node, event), event, out);
	else if (node->kind == NODE_TEXT)
		g_string_append(out, node->text);
	else if (node->kind == NODE_HEX)
		print_bytes(node, event, out);
	else if (node->names)
		name_value(node, event, out);
}

uint64_t tmr_expression_number(const struct tmr_expression *expression,
			       const struct tmr_event *event)
{
	return evaluate(expression->root, event).bits;
}

void tmr_expression_text(const struct tmr_expression *expression,
			 const struct tmr_event *event, GString *out)
{
	print(expression->root, event, out);
}
