// SPDX-License-Identifier: GPL-2.0-only
/* Making a ring, flushing it from afar, and swapping out what is still lent. */
#include <linux/cpu.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "buffer.h"
#include "channel.h"
#include "clock.h"
#include "session.h"

#define SAME_PLACE(field)                                \
	static_assert(offsetof(struct tm_ring, field) == \
		      offsetof(struct tm_ring_block, field))

SAME_PLACE(subbuf_size);
SAME_PLACE(subbuf_count);
SAME_PLACE(directory);
SAME_PLACE(head);
SAME_PLACE(done);
SAME_PLACE(lost);

static size_t block_size(const struct tm_channel *channel)
{
	return sizeof(struct tm_ring) + channel->subbuf_count * sizeof(u64);
}

static void place(struct tm_ring *ring, unsigned int index, void *subbuf)
{
	u64 *directory = (void *)ring + ring->directory;

	WRITE_ONCE(ring->subbufs[index], subbuf);
	directory[index] = tm_pages_address(subbuf);
}

static void *alloc_subbuf(const struct tm_buffer *buffer)
{
	return tm_pages_alloc(&buffer->channel->session->arena,
			      buffer->channel->subbuf_size,
			      cpu_to_node(buffer->cpu));
}

static void wake_later(struct work_struct *work)
{
	wake_up_interruptible(
		&container_of(work, struct tm_buffer, wake_later)->readers);
}

static void wake_readers(struct irq_work *work)
{
	struct tm_buffer *buffer =
		container_of(work, typeof(*buffer), wake.work);

	/* There, a wait queue's lock can sleep. */
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		queue_work(system_dfl_wq, &buffer->wake_later);
	else
		wake_up_interruptible(&buffer->readers);
}

void tm_ring_wake(struct tm_ring *ring)
{
	struct tm_buffer *buffer = ring->owner;

	/* A new consumer sees the packet, or we it. Pairs with its xchg(). */
	smp_mb();
	if (READ_ONCE(buffer->has_consumer))
		tm_defer(&buffer->wake);
	tm_keep_check(&buffer->keep);
}

struct tm_buffer *tm_buffer_create(struct tm_channel *channel, int cpu)
{
	struct tm_session *session = channel->session;
	int node = cpu_to_node(cpu);
	struct tm_buffer *buffer;
	struct tm_ring *ring;
	unsigned int i;

	buffer = kzalloc_node(sizeof(*buffer), GFP_KERNEL, node);
	if (!buffer)
		return NULL;
	buffer->channel = channel;
	buffer->cpu = cpu;
	tm_deferred_setup(&buffer->wake, wake_readers);
	INIT_WORK(&buffer->wake_later, wake_later);
	init_waitqueue_head(&buffer->readers);
	mutex_init(&buffer->lock);

	ring = tm_pages_alloc(&session->arena, block_size(channel), node);
	if (!ring)
		goto fail;
	buffer->ring = ring;
	tm_keep_setup(&buffer->keep, ring);
	ring->subbuf_size = channel->subbuf_size;
	ring->subbuf_count = channel->subbuf_count;
	ring->shift = ilog2(channel->subbuf_size);
	ring->directory = sizeof(*ring);
	ring->state = &session->state;
	ring->clock = session->clock;
	ring->keep = session->mode == TM_MODE_STREAM;
	ring->owner = buffer;

	/* The second half is for the spares. */
	ring->subbufs = kcalloc_node(2 * ring->subbuf_count, sizeof(void *),
				     GFP_KERNEL, node);
	if (!ring->subbufs)
		goto fail;
	buffer->spares = ring->subbufs + ring->subbuf_count;
	for (i = 0; i < ring->subbuf_count; i++) {
		void *subbuf = alloc_subbuf(buffer);

		if (!subbuf)
			goto fail;
		place(ring, i, subbuf);
		cond_resched();
	}

	tm_block_label(&ring->block, &session->arena, TM_BLOCK_RING,
		       (u64)channel->id << 32 | cpu);
	preempt_disable();
	tm_ring_start(ring);
	preempt_enable();
	return buffer;

fail:
	tm_buffer_destroy(buffer);
	return NULL;
}

/* Pages that a pipe or socket still holds live on until it lets go. */
void tm_buffer_destroy(struct tm_buffer *buffer)
{
	struct tm_ring *ring = buffer->ring;
	unsigned int i;

	tm_deferred_sync(&buffer->wake);
	cancel_work_sync(&buffer->wake_later);
	if (ring) {
		tm_keep_destroy(&buffer->keep);
		tm_block_wipe(&ring->block);
		for (i = 0; ring->subbufs && i < 2 * ring->subbuf_count; i++)
			tm_pages_free(ring->subbufs[i], ring->subbuf_size);
		kfree(ring->subbufs);
		tm_pages_free(ring, block_size(buffer->channel));
	}
	kfree(buffer);
}

struct flush {
	struct tm_ring *ring;
	bool empty;
	u64 *time;
	u64 *end_seq;
	int result;
};

static void flush_here(void *data)
{
	struct flush *flush = data;

	flush->result = tm_ring_flush(flush->ring, flush->empty, flush->time,
				      flush->end_seq);
}

/* Does the flush from here if it has nothing to write, and spares the CPU. */
static bool flush_nothing(struct tm_ring *ring, u64 *time, u64 *end_seq)
{
	unsigned long done;

	*time = max_t(u64, tm_clock_read(ring->clock),
		      local64_read(&ring->latest));
	/* Whatever is reserved later is stamped later. */
	mb();
	/* Pairs with tm_ring_catch_up(), which sets finished first. */
	done = smp_load_acquire(&ring->done);
	*end_seq = atomic64_read_acquire(&ring->finished);
	return !(done & (ring->subbuf_size - 1)) &&
	       READ_ONCE(ring->head) == done &&
	       atomic64_read(&ring->lost) == ring->lost_reported;
}

int tm_buffer_flush(struct tm_buffer *buffer, bool empty, u64 *time,
		    u64 *end_seq)
{
	struct flush flush = { buffer->ring, empty, time, end_seq };

	lockdep_assert_held(&buffer->lock);
	if (!empty && flush_nothing(buffer->ring, time, end_seq))
		return 0;
	cpus_read_lock();
	if (smp_call_function_single(buffer->cpu, flush_here, &flush, true)) {
		/* The CPU is offline, and stays so: we are the only writer. */
		preempt_disable();
		flush_here(&flush);
		preempt_enable();
	}
	cpus_read_unlock();
	return flush.result;
}

static bool is_ours_alone(void *subbuf)
{
	if (page_count(virt_to_page(subbuf)) != 1)
		return false;
	/* The last borrower's reads precede its put_page(), and so our writes. */
	smp_mb();
	return true;
}

/* A place among the spares, holding a sub-buffer that nobody else does */
static void **find_spare(struct tm_buffer *buffer)
{
	unsigned int i;

	for (i = 0; i < buffer->nr_spares; i++)
		if (is_ours_alone(buffer->spares[i]))
			return &buffer->spares[i];
	if (i == buffer->ring->subbuf_count)
		return NULL;
	buffer->spares[i] = alloc_subbuf(buffer);
	return buffer->spares[i] ? &buffer->spares[buffer->nr_spares++] : NULL;
}

/* Gives the room of the oldest packet, number seq, back to the writers. */
int tm_buffer_release(struct tm_buffer *buffer, u64 seq)
{
	struct tm_ring *ring = buffer->ring;
	unsigned int index = tm_ring_index(ring, seq);
	void *subbuf = ring->subbufs[index];

	lockdep_assert_held(&buffer->lock);
	if (buffer->lent && !is_ours_alone(subbuf)) {
		void **spare = find_spare(buffer);

		if (!spare)
			return -EBUSY;
		place(ring, index, *spare);
		*spare = subbuf;
	}
	buffer->lent = false;
	tm_ring_release(ring);
	return 0;
}
