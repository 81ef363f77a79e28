// SPDX-License-Identifier: LGPL-2.1-or-later
/* Keeps one copy of each text and location, so that pointers can be compared. */
#include "stacks/names.h"

#define TEXTS_BLOCK_SIZE 4096

static guint hash_location(const void *data)
{
	const struct tma_location *location = data;

	return g_direct_hash(location->label) * 31 + location->line;
}

static gboolean same_location(const void *first, const void *second)
{
	const struct tma_location *a = first, *b = second;

	return a->label == b->label && a->function == b->function &&
	       a->file == b->file && a->line == b->line &&
	       a->object == b->object && a->kernel == b->kernel &&
	       a->inlined == b->inlined && a->missing == b->missing;
}

void tma_names_init(struct names *names)
{
	names->texts = g_string_chunk_new(TEXTS_BLOCK_SIZE);
	names->locations = g_hash_table_new_full(hash_location, same_location,
						 g_free, NULL);
}

void tma_names_clear(struct names *names)
{
	g_hash_table_destroy(names->locations);
	g_string_chunk_free(names->texts);
}

static const char *keep(struct names *names, const char *text)
{
	return text ? g_string_chunk_insert_const(names->texts, text) : NULL;
}

const struct tma_location *tma_names_locate(struct names *names,
					    struct tma_location like)
{
	struct tma_location *location;

	like.function = keep(names, like.function);
	like.label = keep(names, like.label) ?: like.function;
	like.file = keep(names, like.file);
	like.object = keep(names, like.object ?: "");
	location = g_hash_table_lookup(names->locations, &like);
	if (!location) {
		location = g_memdup2(&like, sizeof(like));
		g_hash_table_add(names->locations, location);
	}
	return location;
}
