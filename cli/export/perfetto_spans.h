/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds tracks for the spans between markers, and keeps their fields until they
 * end.
 */
#ifndef TRACECTL_EXPORT_PERFETTO_SPANS_H
#define TRACECTL_EXPORT_PERFETTO_SPANS_H

#include "model.h"

struct span_tracks;

struct span_tracks *span_tracks_new(void);
void span_tracks_free(struct span_tracks *tracks);

/* The annotations of a span's beginning. Taking gives NULL if none were kept. */
void span_tracks_keep(struct span_tracks *tracks, const struct tma_span *span,
		      const GString *annotations);
GString *span_tracks_take(struct span_tracks *tracks,
			  const struct tma_span *span);

/*
 * A track under @parent, which may be 0, that is free for all of the span. A new
 * one is described in @out, and counted in @uuids.
 */
uint64_t span_tracks_find(struct span_tracks *tracks, GString *out,
			  const struct tma_span *span, uint64_t parent,
			  uint64_t *uuids);

#endif
