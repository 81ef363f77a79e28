// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * libtraceevent parses a format's C expressions, but evaluates them only on
 * the kernel's own records, and without signs. So its trees are bound to our
 * fields here, once, and then evaluated for each event.
 */
#include <event-parse.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "read/expression.h"

enum node_kind {
	NODE_NUMBER,
	NODE_FIELD,
	NODE_CAST,
	NODE_OPERATOR, /* the left is NULL if it is unary */
	NODE_CHOICE, /* left ? right->left : right->right */
	/* These give text. */
	NODE_TEXT,
	NODE_FLAGS,
	NODE_SYMBOLIC,
	NODE_HEX, /* of the left's bytes, as many as the field says */
};

/* An operator of one or two characters */
#define OP(first, second) ((first) << 8 | (second))

struct number {
	uint64_t bits;
	bool negative;
};

struct name {
	uint64_t value;
	const char *text;
};

struct tmr_node {
	enum node_kind kind;
	struct tmr_node *left, *right;
	const struct tmr_field *field;
	uint64_t number; /* also an OP(), or the bits that a cast keeps */
	bool is_signed; /* a cast is */
	const char *text; /* also what separates flags or bytes */
	GArray *names;
};

struct binding {
	const struct tmr_fields *fields;
	const struct tmr_field *first;
	bool several, names, flags, failed;
};

static void free_node(struct tmr_node *node)
{
	if (!node)
		return;
	free_node(node->left);
	free_node(node->right);
	g_clear_pointer(&node->names, g_array_unref);
	g_free(node);
}

static void bind_field(struct binding *binding, struct tmr_node *node,
		       const char *name)
{
	node->kind = NODE_FIELD;
	node->field = tmr_fields_find(binding->fields, name);
	binding->failed |= !node->field;
	binding->several |= binding->first && binding->first != node->field;
	binding->first = node->field;
}

/* A string has lost its quotes by now, so only its place tells it from a name. */
static void bind_atom(struct binding *binding, struct tmr_node *node,
		      const char *atom, bool wordy)
{
	char *end;

	if (wordy) {
		g_autofree char *text = g_strcompress(atom);

		node->kind = NODE_TEXT;
		node->text = g_intern_string(text);
		return;
	}
	node->kind = NODE_NUMBER;
	node->number = strtoull(atom, &end, 0);
	binding->failed |= end == atom;
}

/* A type that is not known is taken for a long. */
static void bind_cast(struct tmr_node *node, const char *type)
{
	static const struct {
		const char *word;
		unsigned int bits;
	} widths[] = {
		{ "*", 64 },   { "long", 64 },	{ "64", 64 }, { "char", 8 },
		{ "8", 8 },    { "short", 16 }, { "16", 16 }, { "32", 32 },
		{ "int", 32 }, { "", 64 },
	};
	size_t i = 0;

	while (!strstr(type, widths[i].word))
		i++;
	node->kind = NODE_CAST;
	node->number = widths[i].bits;
	node->is_signed = !strpbrk(type, "u*") && !strstr(type, "size_t");
}

static GArray *bind_names(const struct tep_print_flag_sym *list)
{
	GArray *names = g_array_new(FALSE, FALSE, sizeof(struct name));

	for (; list; list = list->next) {
		struct name name;
		char *end;

		if (!list->value || !list->str || !list->str[0])
			continue;
		name.value = strtoull(list->value, &end, 0);
		name.text = g_intern_string(list->str);
		/* The kernel leaves some enums as words, of unknown value. */
		if (end != list->value)
			g_array_append_val(names, name);
	}
	return names;
}

static struct tmr_node *bind(struct binding *binding,
			     const struct tep_print_arg *arg, bool wordy);

static void bind_operator(struct binding *binding, struct tmr_node *node,
			  const struct tep_print_arg_op *op, bool wordy)
{
	bool unary = !op->left || op->left->type == TEP_PRINT_NULL;

	node->kind = *op->op == '?' ? NODE_CHOICE : NODE_OPERATOR;
	node->number = OP(op->op[0], op->op[1]);
	if (!unary)
		node->left = bind(binding, op->left, wordy && *op->op == ':');
	node->right = bind(binding, op->right, wordy && strchr("?:", *op->op));
	if (node->kind == NODE_CHOICE)
		binding->failed |=
			unary || !node->right->left || !node->right->right;
	else if (unary)
		binding->failed |= !strchr("-+~!", *op->op);
	else if (*op->op == '[')
		binding->failed |= !node->left->field ||
				   node->left->field->kind != TMR_VALUE_ARRAY;
}

static struct tmr_node *bind(struct binding *binding,
			     const struct tep_print_arg *arg, bool wordy)
{
	struct tmr_node *node = g_new0(struct tmr_node, 1);

	switch (arg ? arg->type : TEP_PRINT_NULL) {
	case TEP_PRINT_ATOM:
		bind_atom(binding, node, arg->atom.atom, wordy);
		break;
	case TEP_PRINT_FIELD:
		bind_field(binding, node, arg->field.name);
		break;
	case TEP_PRINT_DYNAMIC_ARRAY:
		bind_field(binding, node, arg->dynarray.field->name);
		break;
	case TEP_PRINT_TYPE:
		bind_cast(node, arg->typecast.type);
		node->left = bind(binding, arg->typecast.item, false);
		break;
	case TEP_PRINT_OP:
		bind_operator(binding, node, &arg->op, wordy);
		break;
	case TEP_PRINT_FLAGS:
		node->kind = NODE_FLAGS;
		binding->names = binding->flags = true;
		node->left = bind(binding, arg->flags.field, false);
		node->text = g_intern_string(arg->flags.delim ?: "");
		node->names = bind_names(arg->flags.flags);
		break;
	case TEP_PRINT_SYMBOL:
		node->kind = NODE_SYMBOLIC;
		binding->names = true;
		node->left = bind(binding, arg->symbol.field, false);
		node->names = bind_names(arg->symbol.symbols);
		break;
	case TEP_PRINT_HEX:
	case TEP_PRINT_HEX_STR:
		node->kind = NODE_HEX;
		node->text = arg->type == TEP_PRINT_HEX ? " " : "";
		node->left = bind(binding, arg->hex.field, false);
		binding->failed |= !node->left->field ||
				   node->left->field->kind != TMR_VALUE_ARRAY;
		/* The length is no subject, and all of the bytes if unknown. */
		if (arg->hex.size && arg->hex.size->type == TEP_PRINT_FIELD)
			node->field = tmr_fields_find(
				binding->fields, arg->hex.size->field.name);
		break;
	default:
		binding->failed = true;
	}
	return node;
}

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
	return evaluate(node->left, event).bits ? node->right->left :
						  node->right->right;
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
	case NODE_OPERATOR:
		return operate(node, event);
	case NODE_CHOICE:
		return evaluate(choose(node, event), event);
	default:
		return (struct number){ 0 };
	}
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

	if (node->field)
		count = MIN(count, tmr_event_value(event, node->field).number);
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

static bool is_wordy(const struct tmr_node *node)
{
	if (node->kind == NODE_CHOICE)
		return is_wordy(node->right->left) &&
		       is_wordy(node->right->right);
	return node->kind >= NODE_TEXT;
}

bool tmr_expression_init(struct tmr_expression *expression,
			 const struct tep_print_arg *arg, bool wordy,
			 const struct tmr_fields *fields)
{
	struct binding binding = { .fields = fields };
	struct tmr_node *root = bind(&binding, arg, wordy);
	const struct tmr_node *inner = root;

	while (inner->kind == NODE_CAST)
		inner = inner->left;
	if (binding.failed ||
	    (inner->kind != NODE_FIELD && is_wordy(root) != wordy)) {
		free_node(root);
		return false;
	}
	expression->root = root;
	expression->subject = binding.several ? NULL : binding.first;
	expression->constant = !binding.first;
	expression->names = binding.names;
	expression->flags = binding.flags;
	expression->plain = inner->kind == NODE_FIELD;
	return true;
}

void tmr_expression_clear(struct tmr_expression *expression)
{
	g_clear_pointer(&expression->root, free_node);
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
