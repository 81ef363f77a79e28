// SPDX-License-Identifier: GPL-2.0-only
/*
 * Parsing a marker's format, once, into fields.
 *
 * A field shows what printk would. The conversion gives its sign and base; its
 * size is the argument's, or less if the conversion says so.
 */
#ifdef __KERNEL__
#include <linux/kernel.h>
#include <linux/string.h>
#else
#include <stdio.h>
#include <string.h>
#endif

#include "marker_format.h"

#define MAX_NAME_LENGTH 48 /* leaves room for a number after it */
#define MAX_HEX_BYTES 64 /* printk's limit for %ph */
#define MAX_AMOUNT (8 * TM_MAX_POINTEE)

struct parser {
	struct tm_marker_format *parsed;
	const __u8 *types;
	const char *at;
};

/* The first that starts an extension applies. Any other is a plain %p. */
static const struct extension {
	char prefix[4];
	enum tm_pointee pointee;
	unsigned int length; /* of its text, at most; 0 for a number */
} extensions[] = {
	{ "ad", TM_POINTEE_DMA_ADDR, 0 },
	{ "a", TM_POINTEE_PHYS_ADDR, 0 },
	{ "NF", TM_POINTEE_FEATURES, 0 },
	{ "I4", TM_POINTEE_U32, 15 },
	{ "i4", TM_POINTEE_U32, 15 },
	{ "I6", TM_POINTEE_16_BYTES, 47 },
	{ "i6", TM_POINTEE_16_BYTES, 47 },
	{ "IS", TM_POINTEE_SOCKADDR, 79 },
	{ "iS", TM_POINTEE_SOCKADDR, 79 },
	{ "M", TM_POINTEE_MAC, 17 },
	{ "m", TM_POINTEE_MAC, 17 },
	{ "U", TM_POINTEE_16_BYTES, 36 },
	{ "h", TM_POINTEE_BYTES, 3 * MAX_HEX_BYTES },
	{ "E", TM_POINTEE_BYTES, TM_MAX_TEXT - 1 },
	{ "b", TM_POINTEE_BITS, TM_MAX_TEXT - 1 },
	{ "4c", TM_POINTEE_U32, 47 },
	/* Where %pra means the smaller struct range, this covers that too. */
	{ "r", TM_POINTEE_RESOURCE, 127 },
	{ "R", TM_POINTEE_RESOURCE, 127 },
	{ "tR", TM_POINTEE_RTC_TIME, 79 },
	{ "tT", TM_POINTEE_U64, 79 },
	{ "Gg", TM_POINTEE_U32, TM_MAX_TEXT - 1 },
	{ "Gp", TM_POINTEE_LONG, TM_MAX_TEXT - 1 },
	{ "Gv", TM_POINTEE_LONG, TM_MAX_TEXT - 1 },
	{ "d", TM_POINTEE_DENTRY, TM_MAX_TEXT - 1 },
	{ "D", TM_POINTEE_FILE, TM_MAX_TEXT - 1 },
	{ "g", TM_POINTEE_BLOCK_DEVICE, 47 },
};

/* The others that printk follows: they take locks, or lead anywhere. */
#define UNSERVED "4ACGINOVfiktu"

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static bool is_alnum(char c)
{
	return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

static bool is_word(char c)
{
	return is_alnum(c) || c == '_';
}

static bool accept_any(struct parser *parser, const char *set)
{
	if (!*parser->at || !strchr(set, *parser->at))
		return false;
	parser->at++;
	return true;
}

static struct tm_marker_arg *take_arg(struct parser *parser,
				      enum tm_arg_use use)
{
	unsigned int n = parser->parsed->nr_args;

	if (n == TRACEMARK_MAX_ARGS || (parser->types && !parser->types[n]))
		return NULL;
	parser->parsed->nr_args++;
	parser->parsed->args[n].use = use;
	return &parser->parsed->args[n];
}

/* Reads a number or a star, which takes an argument. */
static const char *parse_amount(struct parser *parser, unsigned int *amount,
				struct tm_marker_arg **star)
{
	*amount = 0;
	while (is_digit(*parser->at)) {
		if (*amount < MAX_AMOUNT)
			*amount = *amount * 10 + (*parser->at - '0');
		parser->at++;
	}
	if (!accept_any(parser, "*"))
		return NULL;
	*amount = MAX_AMOUNT;
	*star = take_arg(parser, TM_ARG_UNUSED);
	return *star ? NULL : "it has more conversions than arguments";
}

static void describe_integer(struct tm_field *field, __u8 type,
			     unsigned int shorts, char conversion)
{
	unsigned int given = type & ~TRACEMARK_ARG_SIGNED;
	unsigned int shown = shorts ? 4U >> shorts : 4;
	bool is_signed = conversion == 'd' || conversion == 'i';

	field->size = shorts && shown < given ? shown : given;
	/* A narrow unsigned argument stays positive when it is promoted. */
	if (given < shown && !(type & TRACEMARK_ARG_SIGNED))
		is_signed = false;
	if (is_signed)
		field->flags = TM_FIELD_SIGNED;
	else if (conversion == 'o')
		field->flags = TM_FIELD_OCTAL;
	else if (conversion == 'x' || conversion == 'X')
		field->flags = TM_FIELD_HEX;
}

static unsigned int least(unsigned int a, unsigned int b)
{
	return a < b ? a : b;
}

static const struct extension *find_extension(const char *text)
{
	unsigned int i;

	for (i = 0; i < sizeof(extensions) / sizeof(*extensions); i++)
		if (!strncmp(text, extensions[i].prefix,
			     strlen(extensions[i].prefix)))
			return &extensions[i];
	return NULL;
}

/* Parses what follows a "%p". As in printk, that is every letter and digit. */
static void parse_pointer(struct parser *parser, struct tm_marker_arg *arg,
			  __u8 type, unsigned int width)
{
	const struct extension *known = find_extension(parser->at);
	const char *start = parser->at;

	while (is_alnum(*parser->at))
		parser->at++;
	memcpy(arg->extension, start,
	       least(parser->at - start, sizeof(arg->extension) - 1));

	arg->field =
		(struct tm_field){ 0, TM_FIELD_INT, type, TM_FIELD_HEX, 0 };
	if (!known) {
		if (*start && strchr("SsB", *start))
			arg->field.flags |= TM_FIELD_SYMBOL;
		else if (*start && strchr(UNSERVED, *start))
			arg->pointee = TM_POINTEE_UNSERVED;
		return;
	}
	arg->pointee = known->pointee;
	arg->precision = known->length;
	if (known->length)
		arg->field = (struct tm_field){ 0, TM_FIELD_STRING, 1, 0, 0 };
	else
		arg->field.size = sizeof(__u64);

	if (arg->pointee == TM_POINTEE_BITS)
		arg->width = least(width, 8 * TM_MAX_POINTEE);
	else if (arg->pointee == TM_POINTEE_BYTES)
		arg->width =
			least(width ? width : 1,
			      *start == 'h' ? MAX_HEX_BYTES : TM_MAX_POINTEE);
}

/* Parses what follows a '%'. Its field is then the last argument. */
static const char *parse_conversion(struct parser *parser)
{
	struct tm_marker_arg *arg, *width_star = NULL, *precision_star = NULL;
	unsigned int width, precision = TM_MAX_TEXT, shorts = 0;
	const char *fault;
	__u8 type;

	while (accept_any(parser, "-+ #0"))
		;
	fault = parse_amount(parser, &width, &width_star);
	if (!fault && accept_any(parser, "."))
		fault = parse_amount(parser, &precision, &precision_star);
	if (fault)
		return fault;
	while (shorts < 2 && accept_any(parser, "h"))
		shorts++;
	while (accept_any(parser, "lLqzZtj"))
		;

	arg = take_arg(parser, TM_ARG_FIELD);
	if (!arg)
		return "it has more conversions than arguments";
	type = parser->types ? parser->types[parser->parsed->nr_args - 1] : 8;

	if (accept_any(parser, "diuoxX")) {
		describe_integer(&arg->field, type, shorts, parser->at[-1]);
	} else if (accept_any(parser, "c")) {
		arg->field = (struct tm_field){ 0, TM_FIELD_ARRAY, 1,
						TM_FIELD_TEXT, 1 };
	} else if (accept_any(parser, "s")) {
		arg->field = (struct tm_field){ 0, TM_FIELD_STRING, 1, 0, 0 };
		arg->precision = least(precision, TM_MAX_TEXT - 1);
		if (precision_star)
			precision_star->use = TM_ARG_AMOUNT;
	} else if (accept_any(parser, "p")) {
		parse_pointer(parser, arg, type, width);
		if (width_star && arg->width)
			width_star->use = TM_ARG_AMOUNT;
	} else {
		return "it has a conversion other than d i u o x X c s p";
	}
	return NULL;
}

static bool is_taken(const struct tm_marker_format *parsed, const char *name)
{
	unsigned int i;

	for (i = 0; i + 1 < parsed->nr_args; i++)
		if (!strcmp(parsed->args[i].name, name))
			return true;
	return false;
}

/* The end of the text before a conversion, less the "0x" of "0x%x" */
static const char *before_prefix(const char *start, const char *end)
{
	if (end - start >= 2 && !strncmp(end - 2, "0x", 2) &&
	    (end - start == 2 || !is_word(end[-3])))
		return end - 2;
	return end;
}

/* The last word of the text from start to end; returns its length. */
static int last_word(const char *start, const char *end, const char **word)
{
	end = before_prefix(start, end);
	while (end > start && !is_word(end[-1]))
		end--;
	*word = end;
	while (*word > start && (is_word((*word)[-1]) ||
				 ((*word)[-1] == '-' && *word - start > 1 &&
				  is_word((*word)[-2]))))
		--*word;
	return (int)(end - *word);
}

/*
 * Names the last argument, field number index, after the text before it.
 * Returns where the name is in that text, or else its end.
 */
static const char *name_field(struct tm_marker_format *parsed,
			      unsigned int index, const char *start,
			      const char *end)
{
	char *name = parsed->args[parsed->nr_args - 1].name;
	const char *word;
	int length = last_word(start, end, &word);
	unsigned int copy;
	char *dash;

	/* A word that clings to the conversion before is its unit: "%dms". */
	if (!length || is_digit(*word) || (index && word == start)) {
		length = snprintf(name, TM_FIELD_NAME_SIZE, "arg%u", index);
		word = before_prefix(start, end);
	} else {
		length = snprintf(name, TM_FIELD_NAME_SIZE, "%.*s",
				  (int)least(length, MAX_NAME_LENGTH), word);
	}
	while ((dash = strchr(name, '-')))
		*dash = '_';
	for (copy = 2; is_taken(parsed, name); copy++)
		snprintf(name + length, TM_FIELD_NAME_SIZE - length, "_%u",
			 copy);
	return word;
}

bool tm_marker_is_text(const char *start, const char *end)
{
	for (; start < end; start++)
		if (is_alnum(*start) || *start == '%' || *start & 0x80)
			return true;
	return false;
}

const char *tm_marker_parse(struct tm_marker_format *parsed, const char *format,
			    const __u8 *types)
{
	struct parser parser = { parsed, types, format };
	const char *text = format, *percent;
	unsigned int index = 0;

	memset(parsed, 0, sizeof(*parsed));
	while ((percent = strchr(parser.at, '%'))) {
		struct tm_marker_arg *arg;
		const char *fault;

		parser.at = percent + 1;
		if (accept_any(&parser, "%"))
			continue;
		fault = parse_conversion(&parser);
		if (fault)
			return fault;
		arg = &parsed->args[parsed->nr_args - 1];
		arg->label =
			name_field(parsed, index++, text, percent) - format;
		arg->percent = percent - format;
		arg->end = parser.at - format;
		parsed->says_more |=
			*arg->extension ||
			tm_marker_is_text(text, format + arg->label);
		text = parser.at;
	}
	parsed->says_more |= tm_marker_is_text(text, text + strlen(text));
	if (types && take_arg(&parser, TM_ARG_UNUSED))
		return "it has fewer conversions than arguments";
	return NULL;
}
