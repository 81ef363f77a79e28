// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Parses the C expressions of a "print fmt", and binds them to our fields.
 *
 * libtraceevent would not do: it takes a & (b | c) for (a & b) | c, a - b - c
 * for a - (b - c) and an unknown name for 0, and gives up a whole format over
 * one argument. Here, what is not understood costs that argument alone.
 */
#include <stdlib.h>
#include <string.h>

#include "read/node.h"

#define MAX_STEPS 2000 /* for one expression, which bounds all recursion */

struct parser {
	const char *at;
	const struct tmr_fields *fields;
	unsigned int steps;
	bool failed;
};

static struct tmr_node *parse_choice(struct parser *parser);

static bool accept(struct parser *parser, const char *token)
{
	parser->at += strspn(parser->at, " \t\n");
	if (parser->failed || !g_str_has_prefix(parser->at, token))
		return false;
	parser->at += strlen(token);
	return true;
}

static void expect(struct parser *parser, const char *token)
{
	parser->failed |= !accept(parser, token);
}

static struct tmr_node *new_node(struct tmr_node node)
{
	return g_memdup2(&node, sizeof(node));
}

static void free_node(struct tmr_node *node)
{
	if (!node)
		return;
	free_node(node->condition);
	free_node(node->left);
	free_node(node->right);
	g_clear_pointer(&node->names, g_array_unref);
	g_free(node);
}

/* The closing quote of the string or character that opens at @at, or its NUL */
static const char *closing_quote(const char *at)
{
	char quote = *at++;

	while (*at && *at != quote)
		at += *at == '\\' && at[1] ? 2 : 1;
	return at;
}

const char *tmr_expression_end(const char *at)
{
	for (int depth = 0; *at; at += !!*at) {
		if (*at == '"' || *at == '\'')
			at = closing_quote(at);
		else if (strchr("([{", *at))
			depth++;
		else if (strchr(")]}", *at) ? !depth-- : *at == ',' && !depth)
			break;
	}
	return at;
}

static const char *parse_word(struct parser *parser)
{
	size_t length = accept(parser, "") ? strspn(parser->at, TMR_WORD) : 0;
	g_autofree char *word = g_strndup(parser->at, length);

	parser->at += length;
	return tmr_expression_keep(word);
}

/* Strings that follow each other are one. */
static const char *parse_string(struct parser *parser)
{
	g_autoptr(GString) text = g_string_new(NULL);

	while (accept(parser, "\"")) {
		const char *end = closing_quote(parser->at - 1);

		for (; parser->at < end; parser->at++) {
			parser->at +=
				*parser->at == '\\' && parser->at + 1 < end;
			g_string_append_c(text, *parser->at);
		}
		expect(parser, "\"");
	}
	return tmr_expression_keep(text->str);
}

static struct tmr_node *parse_field(struct parser *parser)
{
	const struct tmr_field *field =
		parser->fields ?
			tmr_fields_find(parser->fields, parse_word(parser)) :
			NULL;

	parser->failed |= !field;
	return new_node((struct tmr_node){ NODE_FIELD, .field = field });
}

/* The kernel leaves some enums as words, and those entries are passed over. */
static GArray *parse_names(struct parser *parser)
{
	GArray *names = g_array_new(FALSE, FALSE, sizeof(struct name));

	while (accept(parser, ",") && accept(parser, "{")) {
		struct parser entry = { parser->at, NULL, parser->steps,
					false };
		struct tmr_node *value = parse_choice(&entry);
		struct name name;

		expect(&entry, ",");
		name.text = parse_string(&entry);
		if (!entry.failed && *name.text) {
			name.value = tmr_node_number(value, NULL);
			g_array_append_val(names, name);
		}
		free_node(value);
		do
			parser->at = tmr_expression_end(parser->at);
		while (accept(parser, ","));
		expect(parser, "}");
	}
	return names;
}

static bool is_array(const struct tmr_node *node)
{
	return node->field && node->field->kind == TMR_VALUE_ARRAY;
}

/* From after the opening bracket up to the closing one */
static struct tmr_node *parse_call(struct parser *parser, const char *name)
{
	struct tmr_node *node;

	/* To the evaluator, an array's number is its length. */
	if (g_str_has_prefix(name, "__get_") && !strstr(name, "mask"))
		return parse_field(parser);
	node = new_node((struct tmr_node){ .left = parse_choice(parser) });
	if (g_str_has_prefix(name, "__print_flags")) {
		node->kind = NODE_FLAGS;
		expect(parser, ",");
		node->text = parse_string(parser);
		node->names = parse_names(parser);
	} else if (g_str_has_prefix(name, "__print_symbolic")) {
		node->kind = NODE_SYMBOLIC;
		node->names = parse_names(parser);
	} else if (!strcmp(name, "__print_hex") ||
		   !strcmp(name, "__print_hex_str")) {
		node->kind = NODE_HEX;
		node->text = g_str_has_suffix(name, "_str") ? "" : " ";
		expect(parser, ",");
		node->right = parse_choice(parser);
		parser->failed |= !is_array(node->left);
	} else if (!strcmp(name, "__fswab16") || !strcmp(name, "__fswab32")) {
		node->kind = NODE_SWAP;
		node->number = g_str_has_suffix(name, "16") ? 16 : 32;
	} else {
		/* It is 0 for a field, which a new node is. */
		parser->failed |= strcmp(name, "__builtin_constant_p") != 0;
	}
	return node;
}

static struct tmr_node *parse_primary(struct parser *parser)
{
	struct tmr_node node = { .kind = NODE_NUMBER };
	struct tmr_node *inner;
	const char *word;

	if (accept(parser, "REC->"))
		return parse_field(parser);
	if (*parser->at == '"')
		return new_node((struct tmr_node){
			NODE_TEXT, .text = parse_string(parser) });
	if (*parser->at == '\'' && parser->at[1] && accept(parser, "'")) {
		node.number = (unsigned char)*parser->at++;
		expect(parser, "'");
		return new_node(node);
	}
	word = parse_word(parser);
	if (accept(parser, "(")) {
		inner = *word ? parse_call(parser, word) : parse_choice(parser);
		expect(parser, ")");
		return inner;
	}
	node.number = strcmp(word, "true") ? strtoull(word, NULL, 0) : 1;
	parser->failed |= !g_ascii_isdigit(*word) && !node.number &&
			  strcmp(word, "false") != 0;
	return new_node(node);
}

/* Takes "(unsigned int)" and the like. A typedef is taken for a long. */
static bool accept_cast(struct parser *parser, struct tmr_node *cast)
{
	static const struct {
		const char *word;
		unsigned int bits;
	} types[] = {
		{ "*", 64 },	{ "long", 64 }, { "u64", 64 },
		{ "s64", 64 },	{ "u32", 32 },	{ "s32", 32 },
		{ "be32", 32 }, { "int", 32 },	{ "u16", 16 },
		{ "s16", 16 },	{ "be16", 16 }, { "short", 16 },
		{ "u8", 8 },	{ "s8", 8 },	{ "char", 8 },
		{ "_t", 64 },	{ "enum", 32 }, { "unsigned", 32 },
	};
	struct parser ahead = *parser;
	g_autofree char *type = NULL;

	if (!accept(&ahead, "("))
		return false;
	type = g_strndup(ahead.at, strspn(ahead.at, TMR_WORD " *"));
	ahead.at += strlen(type);
	if (g_ascii_isdigit(*g_strstrip(type)) || !accept(&ahead, ")"))
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
		if (!g_str_has_suffix(type, types[i].word) &&
		    !g_str_has_prefix(type, types[i].word))
			continue;
		cast->kind = NODE_CAST;
		cast->number = types[i].bits;
		cast->is_signed = !strpbrk(type, "u*b") && !strstr(type, "_t");
		*parser = ahead;
		return true;
	}
	return false;
}

static struct tmr_node *parse_unary(struct parser *parser)
{
	struct tmr_node cast = { 0 }, *node;
	char sign;

	parser->failed |= ++parser->steps > MAX_STEPS;
	if (!accept(parser, ""))
		return new_node(cast);
	if (accept_cast(parser, &cast)) {
		cast.left = parse_unary(parser);
		return new_node(cast);
	}
	/* A field's address, as for %pI4, stands for the field. */
	if (accept(parser, "&"))
		return parse_unary(parser);
	sign = *parser->at;
	if (accept(parser, "-") || accept(parser, "~") || accept(parser, "!"))
		return new_node(
			(struct tmr_node){ NODE_OPERATOR, .number = OP(sign, 0),
					   .right = parse_unary(parser) });

	node = parse_primary(parser);
	if (!is_array(node) || !accept(parser, "["))
		return node;
	node = new_node((struct tmr_node){ NODE_OPERATOR, .number = OP('[', 0),
					   .left = node,
					   .right = parse_choice(parser) });
	expect(parser, "]");
	return node;
}

/* Takes the operators that bind at least as tightly as @least. */
static struct tmr_node *parse_binary(struct parser *parser, int least)
{
	static const struct {
		char text[3];
		int binding;
	} operators[] = {
		{ "||", 1 }, { "&&", 2 }, { "==", 6 }, { "!=", 6 }, { "<<", 8 },
		{ ">>", 8 }, { "<=", 7 }, { ">=", 7 }, { "|", 3 },  { "^", 4 },
		{ "&", 5 },  { "<", 7 },  { ">", 7 },  { "+", 9 },  { "-", 9 },
		{ "*", 10 }, { "/", 10 }, { "%", 10 }, { "", 0 },
	};
	struct tmr_node *node = parse_unary(parser);

	while (accept(parser, "")) {
		size_t i = 0;

		while (!g_str_has_prefix(parser->at, operators[i].text))
			i++;
		if (operators[i].binding < least)
			break;
		parser->at += strlen(operators[i].text);
		node = new_node((struct tmr_node){
			NODE_OPERATOR,
			.number =
				OP(operators[i].text[0], operators[i].text[1]),
			.left = node,
			.right = parse_binary(parser,
					      operators[i].binding + 1) });
	}
	return node;
}

static struct tmr_node *parse_choice(struct parser *parser)
{
	struct tmr_node *node = parse_binary(parser, 1);

	if (!accept(parser, "?"))
		return node;
	node = new_node((struct tmr_node){ NODE_CHOICE, .condition = node });
	node->left = parse_choice(parser);
	expect(parser, ":");
	node->right = parse_choice(parser);
	return node;
}

static void survey(struct tmr_expression *expression,
		   const struct tmr_node *node)
{
	if (!node)
		return;
	if (node->field && expression->constant)
		expression->subject = node->field;
	else if (node->field && node->field != expression->subject)
		expression->subject = NULL;
	expression->constant &= !node->field;
	expression->names |= !!node->names;
	expression->flags |= node->kind == NODE_FLAGS;
	survey(expression, node->left);
	if (node->kind != NODE_HEX)
		survey(expression, node->right);
	/* In "found ? status : 0", the subject is the status. */
	if (expression->constant)
		survey(expression, node->condition);
}

static bool is_wordy(const struct tmr_node *node)
{
	if (node->kind == NODE_CHOICE)
		return is_wordy(node->left) && is_wordy(node->right);
	return node->kind >= NODE_TEXT;
}

bool tmr_expression_init(struct tmr_expression *expression, const char *text,
			 bool wordy, const struct tmr_fields *fields)
{
	struct parser parser = { text, fields, 0, false };
	struct tmr_node *root = parse_choice(&parser);
	const struct tmr_node *inner = root;

	while (inner->kind == NODE_CAST)
		inner = inner->left;
	if (!accept(&parser, "") || parser.at != tmr_expression_end(text) ||
	    (inner->kind != NODE_FIELD && is_wordy(root) != wordy)) {
		free_node(root);
		return false;
	}
	*expression = (struct tmr_expression){ .root = root, .constant = true };
	expression->plain = inner->kind == NODE_FIELD;
	survey(expression, root);
	return true;
}

void tmr_expression_clear(struct tmr_expression *expression)
{
	g_clear_pointer(&expression->root, free_node);
}

const char *tmr_expression_keep(const char *text)
{
	static GStringChunk *kept;

	kept = kept ?: g_string_chunk_new(4096);
	return g_string_chunk_insert_const(kept, text);
}
