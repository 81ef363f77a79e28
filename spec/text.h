/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Makes users' text (task names, paths, marker strings) safe to show. Valid
 * UTF-8 stays as it is. A byte that is not part of it appears as the four
 * characters \xNN, so that nothing is lost.
 */
#ifndef TM_TEXT_H
#define TM_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

struct json_object;

/* What people type between the words of a list */
#define TM_LIST_SEPARATORS ", \t\r\n"

/* Room for any of the forms below of a text of this length, with the NUL */
#define TM_TEXT_ROOM(length) (4 * (length) + 1)

/*
 * For terminals: control characters (C0, DEL, C1, and those that reorder or
 * break lines) are escaped too, as \n, \t, \r or \xNN. The result is cut
 * between characters to fit size, which is not 0. Returns out.
 */
char *tm_text_escape(char *out, size_t size, const char *text);
/* Prints the same, and returns the number of characters. */
size_t tm_text_print(FILE *file, const char *text);

/* For formats that need valid UTF-8 and do their own quoting. Returns out. */
char *tm_text_utf8(char *out, size_t size, const char *text);
/* A json-c string of that, or NULL when memory is short */
struct json_object *tm_text_json(const char *text);
/* Prints a JSON string with its quotes, safe in a terminal and in <script>. */
void tm_text_print_json(FILE *file, const char *text);
/* Prints a whole json-c value with its strings made safe in that way. */
void tm_text_print_document(FILE *file, struct json_object *document);
/* The same, on one line */
void tm_text_print_line(FILE *file, struct json_object *value);

/* Whether it is one value other than null, with none of json-c's liberties */
bool tm_text_is_strict_json(const char *text, size_t size);

#endif /* TM_TEXT_H */
