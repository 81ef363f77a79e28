/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Decodes a reader's packets, ahead of time and on several cores if the reading
 * is long. Internal to read/. Only the thread that reads calls these functions.
 */
#ifndef TMR_POOL_H
#define TMR_POOL_H

#include "read/block.h"
#include "read/packets.h"
#include "read/preface.h"
#include "read/types.h"

struct tmr_pool;
/* The decoders for one metadata text, which chunks and hosts often share */
struct tmr_schema;

/* One packet to decode. What it points to must outlast it. */
struct tmr_job {
	struct tmr_schema *schema;
	const struct tmr_preface *preface;
	const char *dir;
	const struct tmr_file *file;
	struct tmr_packet packet;
	size_t enough; /* events, after which it may stop; or 0 for all */

	/* Its outcome */
	struct tmr_block block;
	bool unsound; /* the packet could not be loaded, and the block is empty */
	struct tm_error *failure; /* that follows the block's events; or NULL */

	/* The rest belongs to pool.c. */
	enum {
		TMR_JOB_IDLE,
		TMR_JOB_QUEUED,
		TMR_JOB_RUNS,
		TMR_JOB_DONE
	} state;
	int64_t begin_ns;
	GSequenceIter *place;
};

struct tmr_pool *tmr_pool_new(struct tmr_types *types);
/* After all its jobs are freed, and its schemas put */
void tmr_pool_free(struct tmr_pool *pool);

/* Starts threads, if decoding that many bytes makes them worth their cost. */
void tmr_pool_expect(struct tmr_pool *pool, int64_t bytes);
/* How many packets of a stream are worth ordering ahead */
unsigned int tmr_pool_depth(const struct tmr_pool *pool);

/* The arguments are tmr_decoder_new()'s, though larger packets may come. */
struct tmr_schema *tmr_schema_get(struct tmr_pool *pool, const char *metadata,
				  const GArray *channels, size_t packet_size,
				  const char *dir, struct tm_error *error);
void tmr_schema_put(struct tmr_schema *schema);
/* TMR_KIND_BIT() of what it describes for the channel */
unsigned int tmr_schema_kinds(const struct tmr_schema *schema,
			      uint32_t channel);
/* Adds the type of each event that it describes to the table; before any job. */
int tmr_schema_describe(struct tmr_schema *schema, const char *dir,
			struct tm_error *error);

/* Takes a job from g_malloc(), which a thread may then begin at any time. */
void tmr_job_order(struct tmr_job *job);
/* Returns once the job is done, whether or not it was ordered. */
void tmr_job_finish(struct tmr_job *job);
/* In any state */
void tmr_job_free(void *job);

#endif
