// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Decoding is most of a reading's work, and each packet decodes by itself. So
 * threads take the earliest packets that any stream of any chunk or host has
 * ordered, while the reader merges and analyses in one thread. The result cannot
 * depend on their number.
 *
 * The reader never waits for a job that nobody has begun: it does that one
 * itself. So threads may hold back whenever they like, to bound memory.
 */
#include <sched.h>
#include <string.h>

#include "read/decoder.h"
#include "read/pool.h"

/* With more than these, the reader could not keep up. */
#define MAX_THREADS 6
/* Each thread parses the metadata anew, in the time that 2 MiB take to decode. */
#define WORTH_THREADS (8 << 20)
/* Bytes of packets that are decoded ahead; they take about three times that. */
#define AHEAD_SIZE (4 << 20)
#define MAX_AHEAD_SIZE (24 << 20)
#define MIN_ROOM 4096
#define MAX_CANDIDATES 16

struct tmr_schema {
	struct tmr_pool *pool;
	char *key;
	char *metadata;
	GArray *channels;
	unsigned int *kinds; /* for each of those */
	unsigned int users;
	bool described;

	/* Under the pool's lock */
	size_t room;
	GQueue idle; /* decoders */
	unsigned int decoders; /* the busy ones too */
};

struct tmr_pool {
	struct tmr_types *types;
	GHashTable *schemas; /* by key */
	GPtrArray *threads;

	GMutex lock; /* for the rest, and for each job's state */
	GCond has_work, has_done;
	GSequence *queue; /* earliest first */
	size_t ahead; /* bytes of the jobs that run or are done */
	int64_t furthest_ns; /* of any job that was begun */
	unsigned int spares; /* decoders beyond each schema's first */
	unsigned int max_spares;
	bool closing;
};

static size_t room_for(size_t packet_size)
{
	size_t room = MIN_ROOM;

	while (room < packet_size)
		room *= 2;
	return room;
}

static size_t weight(const struct tmr_job *job)
{
	return MAX(tm_packet_size(&job->packet.header), MIN_ROOM);
}

/* Takes a decoder or NULL, and returns one that can be used again, or NULL. */
static struct tmr_decoder *decode(struct tmr_job *job,
				  struct tmr_decoder *decoder, size_t room)
{
	const struct tmr_schema *schema = job->schema;
	uint32_t channel = job->packet.header.stream_id;
	struct tmr_block *block = &job->block;
	struct tm_error error;
	bool failed;

	tmr_block_init(block, tm_packet_size(&job->packet.header));
	if (decoder && tmr_decoder_room(decoder) < room)
		g_clear_pointer(&decoder, tmr_decoder_free);
	if (!decoder)
		decoder = tmr_decoder_new(schema->metadata, schema->channels,
					  room, schema->pool->types, job->dir,
					  &error);
	job->unsound =
		decoder && !tmr_packet_load(job->file, &job->packet,
					    tmr_decoder_slot(decoder, channel));
	failed = !decoder ||
		 (!job->unsound &&
		  tmr_decoder_run(decoder, channel, job->enough ?: SIZE_MAX,
				  block, job->dir, &error));
	for (size_t i = 0; i < block->count; i++)
		block->records[i].time_ns = tmr_preface_wall(
			job->preface, block->records[i].cycles);
	if (!failed)
		return decoder;
	job->failure = g_memdup2(&error, sizeof(error));
	tmr_decoder_free(decoder);
	return NULL;
}

/* Called with the lock held, which it drops meanwhile. */
static void run(struct tmr_pool *pool, struct tmr_job *job)
{
	struct tmr_schema *schema = job->schema;
	struct tmr_decoder *decoder = g_queue_pop_head(&schema->idle);
	size_t room = MAX(schema->room, room_for(weight(job)));

	if (job->state == TMR_JOB_QUEUED)
		g_sequence_remove(job->place);
	job->state = TMR_JOB_RUNS;
	schema->room = room;
	if (!decoder && schema->decoders++)
		pool->spares++;
	pool->ahead += weight(job);
	pool->furthest_ns = MAX(pool->furthest_ns, job->begin_ns);

	g_mutex_unlock(&pool->lock);
	decoder = decode(job, decoder, room);
	g_mutex_lock(&pool->lock);

	if (decoder)
		g_queue_push_head(&schema->idle, decoder);
	else if (--schema->decoders)
		pool->spares--;
	job->state = TMR_JOB_DONE;
	g_cond_signal(&pool->has_done);
	g_cond_signal(&pool->has_work);
}

/*
 * The packets of quiet CPUs may be needed only much later, and must not use up
 * the allowance of those that are needed first.
 */
static struct tmr_job *choose(const struct tmr_pool *pool)
{
	GSequenceIter *at = g_sequence_get_begin_iter(pool->queue);

	for (int i = 0; i < MAX_CANDIDATES && !g_sequence_iter_is_end(at);
	     i++, at = g_sequence_iter_next(at)) {
		struct tmr_job *job = g_sequence_get(at);

		if (pool->ahead >= (job->begin_ns < pool->furthest_ns ?
					    MAX_AHEAD_SIZE :
					    AHEAD_SIZE))
			return NULL;
		if (job->schema->idle.length || pool->spares < pool->max_spares)
			return job;
	}
	return NULL;
}

static void *work(void *data)
{
	struct tmr_pool *pool = data;

	g_mutex_lock(&pool->lock);
	while (!pool->closing) {
		struct tmr_job *job = choose(pool);

		if (job)
			run(pool, job);
		else
			g_cond_wait(&pool->has_work, &pool->lock);
	}
	g_mutex_unlock(&pool->lock);
	return NULL;
}

static int earliest_first(const void *a, const void *b,
			  void *unused G_GNUC_UNUSED)
{
	const struct tmr_job *x = a, *y = b;

	return (x->begin_ns > y->begin_ns) - (x->begin_ns < y->begin_ns);
}

void tmr_job_order(struct tmr_job *job)
{
	struct tmr_pool *pool = job->schema->pool;

	job->begin_ns = tmr_preface_wall(job->preface,
					 job->packet.header.timestamp_begin);
	g_mutex_lock(&pool->lock);
	job->state = TMR_JOB_QUEUED;
	job->place = g_sequence_insert_sorted(pool->queue, job, earliest_first,
					      NULL);
	g_cond_signal(&pool->has_work);
	g_mutex_unlock(&pool->lock);
}

/* Takes the job back from the threads, done or not. The lock is held. */
static void recall(struct tmr_pool *pool, struct tmr_job *job)
{
	while (job->state == TMR_JOB_RUNS)
		g_cond_wait(&pool->has_done, &pool->lock);
	if (job->state == TMR_JOB_QUEUED)
		g_sequence_remove(job->place);
	if (job->state == TMR_JOB_DONE) {
		pool->ahead -= weight(job);
		g_cond_signal(&pool->has_work);
	}
	job->state = TMR_JOB_IDLE;
}

void tmr_job_finish(struct tmr_job *job)
{
	struct tmr_pool *pool = job->schema->pool;
	struct tmr_job *other;

	g_mutex_lock(&pool->lock);
	if (job->state == TMR_JOB_IDLE || job->state == TMR_JOB_QUEUED)
		run(pool, job);
	while (job->state == TMR_JOB_RUNS && (other = choose(pool)))
		run(pool, other);
	recall(pool, job);
	g_mutex_unlock(&pool->lock);
}

void tmr_job_free(void *data)
{
	struct tmr_job *job = data;
	struct tmr_pool *pool = job->schema->pool;

	g_mutex_lock(&pool->lock);
	recall(pool, job);
	g_mutex_unlock(&pool->lock);
	tmr_block_clear(&job->block);
	g_free(job->failure);
	g_free(job);
}

/* It has no jobs. */
static void free_schema(void *data)
{
	struct tmr_schema *schema = data;

	g_mutex_lock(&schema->pool->lock);
	schema->pool->spares -= MAX(schema->decoders, 1) - 1;
	g_mutex_unlock(&schema->pool->lock);
	g_queue_clear_full(&schema->idle, tmr_decoder_free);
	g_array_unref(schema->channels);
	g_free(schema->kinds);
	g_free(schema->metadata);
	g_free(schema->key);
	g_free(schema);
}

static char *key_of(const char *metadata, const GArray *channels)
{
	g_autofree char *digest = tmr_preface_digest_rest(metadata);
	GString *key = g_string_new(digest);

	for (unsigned int i = 0; i < channels->len; i++)
		g_string_append_printf(key, " %u",
				       g_array_index(channels, uint32_t, i));
	return g_string_free(key, FALSE);
}

static gboolean is_unused(void *key G_GNUC_UNUSED, void *schema,
			  void *unused G_GNUC_UNUSED)
{
	return !((struct tmr_schema *)schema)->users;
}

static struct tmr_schema *new_schema(struct tmr_pool *pool,
				     const char *metadata,
				     const GArray *channels,
				     struct tmr_decoder *decoder)
{
	struct tmr_schema *schema = g_new0(struct tmr_schema, 1);

	schema->pool = pool;
	schema->metadata = g_strdup(metadata);
	schema->channels = g_array_copy((GArray *)channels);
	schema->kinds = g_new(unsigned int, channels->len);
	for (unsigned int i = 0; i < channels->len; i++)
		schema->kinds[i] = tmr_decoder_kinds(
			decoder, g_array_index(channels, uint32_t, i));
	schema->room = tmr_decoder_room(decoder);
	schema->decoders = 1;
	g_queue_push_head(&schema->idle, decoder);
	return schema;
}

struct tmr_schema *tmr_schema_get(struct tmr_pool *pool, const char *metadata,
				  const GArray *channels, size_t packet_size,
				  const char *dir, struct tm_error *error)
{
	g_autofree char *key = key_of(metadata, channels);
	struct tmr_schema *schema = g_hash_table_lookup(pool->schemas, key);
	struct tmr_decoder *decoder;

	if (!schema) {
		/* They were kept in case the next chunk would be alike. */
		g_hash_table_foreach_remove(pool->schemas, is_unused, NULL);
		decoder = tmr_decoder_new(metadata, channels,
					  room_for(packet_size), pool->types,
					  dir, error);
		if (!decoder)
			return NULL;
		schema = new_schema(pool, metadata, channels, decoder);
		schema->key = g_steal_pointer(&key);
		g_hash_table_insert(pool->schemas, schema->key, schema);
	}
	schema->users++;
	return schema;
}

void tmr_schema_put(struct tmr_schema *schema)
{
	schema->users--;
}

unsigned int tmr_schema_kinds(const struct tmr_schema *schema, uint32_t channel)
{
	unsigned int i = 0;

	while (g_array_index(schema->channels, uint32_t, i) != channel)
		i++;
	return schema->kinds[i];
}

int tmr_schema_describe(struct tmr_schema *schema, const char *dir,
			struct tm_error *error)
{
	struct tmr_decoder *decoder = g_queue_peek_head(&schema->idle);

	if (schema->described)
		return 0;
	/* A damaged packet may have spoilt the first. */
	if (!decoder) {
		decoder = tmr_decoder_new(schema->metadata, schema->channels,
					  schema->room, schema->pool->types,
					  dir, error);
		if (!decoder)
			return -1;
		schema->decoders++;
		g_queue_push_head(&schema->idle, decoder);
	}
	tmr_decoder_describe(decoder);
	schema->described = true;
	return 0;
}

void tmr_pool_expect(struct tmr_pool *pool, int64_t bytes)
{
	cpu_set_t cpus;
	/* It fails only on a machine with more CPUs than the set can hold. */
	unsigned int count = sched_getaffinity(0, sizeof(cpus), &cpus) ?
				     MAX_THREADS :
				     MIN(CPU_COUNT(&cpus) - 1, MAX_THREADS);

	if (bytes < WORTH_THREADS || pool->threads->len)
		return;
	pool->max_spares = 2 * count;
	while (count--) {
		GThread *thread = g_thread_try_new("decoder", work, pool, NULL);

		if (thread)
			g_ptr_array_add(pool->threads, thread);
	}
}

unsigned int tmr_pool_depth(const struct tmr_pool *pool)
{
	return pool->threads->len ? pool->threads->len + 2 : 0;
}

struct tmr_pool *tmr_pool_new(struct tmr_types *types)
{
	struct tmr_pool *pool = g_new0(struct tmr_pool, 1);

	pool->types = types;
	pool->schemas = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
					      free_schema);
	pool->threads = g_ptr_array_new();
	pool->queue = g_sequence_new(NULL);
	g_mutex_init(&pool->lock);
	g_cond_init(&pool->has_work);
	g_cond_init(&pool->has_done);
	return pool;
}

void tmr_pool_free(struct tmr_pool *pool)
{
	g_mutex_lock(&pool->lock);
	pool->closing = true;
	g_cond_broadcast(&pool->has_work);
	g_mutex_unlock(&pool->lock);
	for (unsigned int i = 0; i < pool->threads->len; i++)
		g_thread_join(pool->threads->pdata[i]);
	g_ptr_array_unref(pool->threads);
	g_hash_table_destroy(pool->schemas);
	g_sequence_free(pool->queue);
	g_mutex_clear(&pool->lock);
	g_cond_clear(&pool->has_work);
	g_cond_clear(&pool->has_done);
	g_free(pool);
}
