/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * One CTF trace, or a part of one. Internal to read/.
 */
#ifndef TMR_SOURCE_H
#define TMR_SOURCE_H

#include "read/news.h"
#include "read/pool.h"
#include "read/span.h"

struct tmr_source {
	char *dir;
	GPtrArray *spans; /* none of them empty */

	/* Known after tmr_source_learn() */
	struct tmr_preface preface;
	const char *session; /* interned */
	int64_t dump_ns; /* when its state dump begins */
	int64_t begin_ns, end_ns;
	/* Of the packets that have any */
	int64_t events_begin_ns, events_end_ns;

	struct tmr_schema *schema; /* NULL unless it is open */

	/* These belong to reader.c. */
	struct tmr_pool *pool;
	struct tmr_types *types;
	struct tmr_news *news;
	int64_t until_ns; /* later events are not expected to be asked for */
	GPtrArray *streams; /* once it is begun */
	unsigned int live_streams;
	bool held;

	size_t queued; /* for stream.c: events that are kept for looking ahead */
	char *metadata; /* for source.c */
};

struct tmr_source *tmr_source_new(const char *dir);
void tmr_source_free(void *source);

/* Reads the metadata, once there are spans; that is written ahead of packets. */
int tmr_source_learn(struct tmr_source *source, struct tm_error *error);

/* Only as far as packets can be searched */
int tmr_source_open_files(struct tmr_source *source, struct tm_error *error);
/* So that they can be decoded */
int tmr_source_open(struct tmr_source *source, struct tm_error *error);
/* Undoes either, once it has no streams. */
void tmr_source_close(struct tmr_source *source);

/* Those of its packets that are in the stream of that name; or NULL */
const struct tmr_span *tmr_source_span(const struct tmr_source *source,
				       const char *name);

/* For tmr_job_order() or tmr_job_finish(), while the source is open */
struct tmr_job *tmr_source_job(const struct tmr_source *source,
			       const struct tmr_span *span,
			       const struct tmr_packet *packet);

static inline int64_t tmr_source_wall(const struct tmr_source *source,
				      uint64_t cycles)
{
	return tmr_preface_wall(&source->preface, cycles);
}

#endif
