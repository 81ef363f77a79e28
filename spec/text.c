// SPDX-License-Identifier: LGPL-2.1-or-later
/* Escapes users' text for terminals and JSON. */
#include <glib.h>
#include <json.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "text.h"

#define INVALID UINT32_MAX

/* Returns the character at text and its length, or INVALID and 1. */
static uint32_t decode(const char *text, size_t *length)
{
	gunichar code = g_utf8_get_char_validated(text, -1);
	bool valid = g_unichar_validate(code);

	*length = valid ? g_utf8_next_char(text) - text : 1;
	return valid ? code : INVALID;
}

static bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code <= 0x9f) ||
	       (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

/* One character as it is shown */
struct piece {
	char bytes[TM_TEXT_ROOM(4)];
	size_t length;
	bool escaped;
};

static const char *next_piece(struct piece *piece, const char *text,
			      bool keep_controls)
{
	static const char named[] = "\n\t\r";
	size_t length;
	uint32_t code = decode(text, &length);

	piece->escaped =
		code == INVALID || (!keep_controls && is_control(code));
	piece->length = 0;
	if (!piece->escaped) {
		memcpy(piece->bytes, text, length);
		piece->length = length;
	} else if (strchr(named, *text)) {
		piece->bytes[piece->length++] = '\\';
		piece->bytes[piece->length++] =
			"ntr"[strchr(named, *text) - named];
	} else {
		for (size_t i = 0; i < length; i++)
			piece->length +=
				snprintf(piece->bytes + 4 * i, 5, "\\x%02x",
					 (unsigned char)text[i]);
	}
	return text + length;
}

static char *convert(char *out, size_t size, const char *text,
		     bool keep_controls)
{
	struct piece piece;
	size_t used = 0;

	while (*text) {
		if (*text >= ' ' && *text <= '~' && used + 1 < size) {
			out[used++] = *text++;
			continue;
		}
		text = next_piece(&piece, text, keep_controls);
		if (used + piece.length >= size)
			break;
		memcpy(out + used, piece.bytes, piece.length);
		used += piece.length;
	}
	out[used] = '\0';
	return out;
}

char *tm_text_escape(char *out, size_t size, const char *text)
{
	return convert(out, size, text, false);
}

char *tm_text_utf8(char *out, size_t size, const char *text)
{
	return convert(out, size, text, true);
}

size_t tm_text_print(FILE *file, const char *text)
{
	struct piece piece;
	size_t width = 0;

	while (*text) {
		text = next_piece(&piece, text, false);
		fwrite_unlocked(piece.bytes, 1, piece.length, file);
		width += piece.escaped ? piece.length : 1;
	}
	return width;
}

struct json_object *tm_text_json(const char *text)
{
	size_t size = TM_TEXT_ROOM(strlen(text));
	struct json_object *string;
	char *valid = malloc(size);

	if (!valid)
		return NULL;
	string = json_object_new_string(tm_text_utf8(valid, size, text));
	free(valid);
	return string;
}

static void print_json(FILE *file, const char *text, bool serialized)
{
	size_t length;

	for (; *text; text += length) {
		uint32_t code = decode(text, &length);

		if (code == INVALID)
			fprintf(file, "\\\\x%02x", (unsigned char)*text);
		else if (!serialized && (code == '"' || code == '\\'))
			fprintf(file, "\\%c", *text);
		else if (serialized && code == '\n')
			putc_unlocked('\n', file);
		else if (code == '<' || is_control(code))
			fprintf(file, "\\u%04x", code);
		else if (length == 1)
			putc_unlocked(*text, file);
		else
			fwrite_unlocked(text, 1, length, file);
	}
}

void tm_text_print_json(FILE *file, const char *text)
{
	putc_unlocked('"', file);
	print_json(file, text, false);
	putc_unlocked('"', file);
}

void tm_text_print_document(FILE *file, struct json_object *document)
{
	int flags = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
		    JSON_C_TO_STRING_NOSLASHESCAPE;
	const char *text = json_object_to_json_string_ext(document, flags);

	print_json(file, text ? text : "null", true);
	putc_unlocked('\n', file);
}

void tm_text_print_line(FILE *file, struct json_object *value)
{
	const char *text = json_object_to_json_string_ext(
		value, JSON_C_TO_STRING_NOSLASHESCAPE);

	print_json(file, text ? text : "null", true);
	putc_unlocked('\n', file);
}

/* When strict, json-c 0.18 takes every byte beyond ASCII for a control. */
bool tm_text_is_strict_json(const char *text, size_t size)
{
	struct json_tokener *tokener = json_tokener_new();
	struct json_object *parsed = NULL;
	char *ascii = malloc(size + 1);

	if (tokener && ascii) {
		for (size_t i = 0; i < size; i++)
			ascii[i] = text[i] & 0x80 ? '?' : text[i];
		json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
		parsed = json_tokener_parse_ex(tokener, ascii, (int)size);
	}
	if (tokener)
		json_tokener_free(tokener);
	free(ascii);
	return json_object_put(parsed);
}
