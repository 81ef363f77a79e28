// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Like the clock's drift, each piece of code stands in the name of a type that
 * nothing uses: that is what CTF lets a growing metadata file add unnoticed.
 */
#include "ctf/code.h"

#include "ctf/clock.h"
#include "ctf/compressed.h"

#define PREFIX "typealias uint8_t := tracemark_code_"
#define DELETED " (deleted)"

char *tm_code_plain_path(const struct tm_log_code *code)
{
	const char *path = tm_code_path(code);

	return g_strndup(path, strlen(path) - (g_str_has_suffix(path, DELETED) ?
						       strlen(DELETED) :
						       0));
}

bool tm_code_is_unchanged(const struct tm_log_code *code, const struct stat *st)
{
	return (uint64_t)st->st_size == code->size &&
	       (uint64_t)st->st_mtim.tv_sec * TM_NS_PER_SECOND +
			       st->st_mtim.tv_nsec ==
		       code->mtime;
}

char *tm_code_store_name(const struct tm_log *log)
{
	const uint8_t *uuid = tm_log_session(log)->uuid;

	return g_strdup_printf(".symbols-%02x%02x%02x%02x", uuid[0], uuid[1],
			       uuid[2], uuid[3]);
}

void tm_code_put(FILE *out, const struct tm_log_code *code)
{
	size_t size = sizeof(*code) + strlen(tm_code_path(code));

	fputs(PREFIX, out);
	for (size_t i = 0; i < size; i++)
		fprintf(out, "%02x", ((const uint8_t *)code)[i]);
	fputs(";\n\n", out);
}

static struct tm_log_code *parse(const char *digits)
{
	size_t size = strspn(digits, "0123456789abcdef") / 2;
	g_autofree uint8_t *bytes = g_malloc0(size + 1);
	const struct tm_log_code *code = (const void *)bytes;

	for (size_t i = 0; i < size; i++)
		bytes[i] = g_ascii_xdigit_value(digits[2 * i]) << 4 |
			   g_ascii_xdigit_value(digits[2 * i + 1]);
	if (digits[2 * size] != ';' || size < sizeof(*code) ||
	    code->build_id_size > TM_MAX_BUILD_ID)
		return NULL;
	return (void *)g_steal_pointer(&bytes);
}

GPtrArray *tm_code_from_trace(const char *dir)
{
	GPtrArray *codes = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *text = tm_metadata_load(dir, NULL);

	for (const char *at = text; at && (at = strstr(at, "\n" PREFIX));
	     at++) {
		struct tm_log_code *code = parse(at + strlen("\n" PREFIX));

		if (code)
			g_ptr_array_add(codes, code);
	}
	return codes;
}
