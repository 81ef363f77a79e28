// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel prints { HRTIMER_MODE_ABS, "ABS" } by its compiled code, and
 * publishes the number only if the event's author remembered to. A reader on
 * another machine has no way to find it, so it is put into the saved format.
 */
#include <bpf/btf.h>
#include <string.h>

#include "events/enums.h"

/* Strings and members are matched so that the words in them are not. */
#define TOKENS "\"(?:[^\"\\\\]|\\\\.)*+\"|REC->\\w+|\\b(_*[A-Z]\\w*)"

static char *value_of(const struct btf_type *type, unsigned int i)
{
	if (btf_is_enum64(type))
		return g_strdup_printf("%llu",
				       btf_enum64_value(btf_enum64(type) + i));
	return g_strdup_printf("%d", btf_enum(type)[i].val);
}

/* Fills in the @words that have no value yet, and returns how many. */
static unsigned int find_values(const struct btf *btf, GHashTable *words)
{
	unsigned int found = 0;

	for (__u32 id = btf_first_own(btf); id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		for (unsigned int i = 0;
		     btf_is_any_enum(type) && i < btf_vlen(type); i++) {
			const char *name = btf__name_by_offset(
				btf, btf_is_enum(type) ?
					     btf_enum(type)[i].name_off :
					     btf_enum64(type)[i].name_off);
			void *value;

			if (!g_hash_table_lookup_extended(words, name, NULL,
							  &value) ||
			    value)
				continue;
			g_hash_table_insert(words, g_strdup(name),
					    value_of(type, i));
			found++;
		}
	}
	return found;
}

static void look_up(struct btf_set *types, GHashTable *words)
{
	unsigned int left = g_hash_table_size(words);
	const struct btf *btf = left ? btf_set_get(types, "") : NULL;
	g_autoptr(GDir) modules = NULL;
	const char *name;

	if (!btf)
		return;
	left -= find_values(btf, words);
	modules = g_dir_open(BTF_FOLDER, 0, NULL);
	while (left && modules && (name = g_dir_read_name(modules))) {
		btf = strcmp(name, "vmlinux") ? btf_set_get(types, name) : NULL;
		if (btf)
			left -= find_values(btf, words);
	}
}

/* Notes a word that it meets first, and replaces one that has a value. */
static gboolean replace(const GMatchInfo *match, GString *out, void *words)
{
	g_autofree char *token = g_match_info_fetch(match, 0);
	const char *value = g_hash_table_lookup(words, token);

	g_string_append(out, value ?: token);
	if (!value && g_match_info_get_match_count(match) > 1)
		g_hash_table_insert(words, g_steal_pointer(&token), NULL);
	return FALSE;
}

char *enums_resolve(struct btf_set *types, const char *format)
{
	g_autoptr(GRegex) tokens = g_regex_new(TOKENS, G_REGEX_RAW, 0, NULL);
	g_autoptr(GHashTable) words =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	const char *print = strstr(format, "\nprint fmt:");
	int start = print ? (int)(print - format) : 0;

	g_free(g_regex_replace_eval(tokens, format, -1, start, 0, replace,
				    words, NULL));
	look_up(types, words);
	return g_regex_replace_eval(tokens, format, -1, start, 0, replace, words, NULL) ?:
		       g_strdup(format);
}
