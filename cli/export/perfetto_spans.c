// SPDX-License-Identifier: GPL-2.0-only
/*
 * Slices of one track must nest, and spans need not: a thread may serve many
 * requests at once. So each name has as many tracks as it has spans at one time.
 * Perfetto draws such siblings as one.
 */
#include <inttypes.h>

#include "export/perfetto_fields.h"
#include "export/perfetto_spans.h"

struct lane {
	uint64_t uuid;
	int64_t free_ns;
};

struct span_tracks {
	GHashTable *annotations; /* by the span's serial */
	GHashTable *lanes; /* an array of them, by parent and name */
};

static void free_string(void *string)
{
	g_string_free(string, TRUE);
}

static void free_lanes(void *lanes)
{
	g_array_unref(lanes);
}

struct span_tracks *span_tracks_new(void)
{
	struct span_tracks *tracks = g_new(struct span_tracks, 1);

	tracks->annotations = g_hash_table_new_full(g_int64_hash, g_int64_equal,
						    g_free, free_string);
	tracks->lanes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
					      free_lanes);
	return tracks;
}

void span_tracks_free(struct span_tracks *tracks)
{
	g_hash_table_destroy(tracks->annotations);
	g_hash_table_destroy(tracks->lanes);
	g_free(tracks);
}

void span_tracks_keep(struct span_tracks *tracks, const struct tma_span *span,
		      const GString *annotations)
{
	g_hash_table_insert(
		tracks->annotations,
		g_memdup2(&span->marked.serial, sizeof(span->marked.serial)),
		g_string_new_len(annotations->str, (gssize)annotations->len));
}

GString *span_tracks_take(struct span_tracks *tracks,
			  const struct tma_span *span)
{
	g_autofree void *key = NULL;
	void *annotations = NULL;

	g_hash_table_steal_extended(tracks->annotations, &span->marked.serial,
				    &key, &annotations);
	return annotations;
}

static void describe(GString *out, const struct tma_span *span, uint64_t uuid,
		     uint64_t parent)
{
	size_t packet = begin_packet(out, span->host);
	size_t descriptor = proto_begin(out, PACKET_TRACK_DESCRIPTOR);

	proto_int(out, TRACK_UUID, uuid);
	if (parent)
		proto_int(out, TRACK_PARENT_UUID, parent);
	proto_text(out, TRACK_NAME, span->marked.name);
	proto_end(out, descriptor);
	proto_end(out, packet);
}

/* Spans come in the order of their ends. */
uint64_t span_tracks_find(struct span_tracks *tracks, GString *out,
			  const struct tma_span *span, uint64_t parent,
			  uint64_t *uuids)
{
	g_autofree char *key =
		g_strdup_printf("%" PRIu64 " %s", parent, span->marked.name);
	GArray *lanes = g_hash_table_lookup(tracks->lanes, key);
	struct lane fresh = { .free_ns = span->end_ns };

	if (!lanes) {
		lanes = g_array_new(FALSE, FALSE, sizeof(struct lane));
		g_hash_table_insert(tracks->lanes, g_steal_pointer(&key),
				    lanes);
	}
	for (guint i = 0; i < lanes->len; i++) {
		struct lane *lane = &g_array_index(lanes, struct lane, i);

		if (lane->free_ns <= span->begin_ns) {
			lane->free_ns = span->end_ns;
			return lane->uuid;
		}
	}
	fresh.uuid = ++*uuids;
	g_array_append_val(lanes, fresh);
	describe(out, span, fresh.uuid, parent);
	return fresh.uuid;
}
