// SPDX-License-Identifier: GPL-2.0-only
/*
 * Handing a ring's packets to user space. Only a packet's content is ever read
 * or spliced: what lies behind it in the sub-buffer is stale.
 *
 * The buffer's lock nests inside a pipe's, and outside mmap_lock, which a copy to
 * user space can take. So mmap does without it.
 */
#include <linux/mm.h>
#include <linux/pipe_fs_i.h>
#include <linux/splice.h>
#include <linux/uaccess.h>

#include "buffer.h"
#include "channel.h"
#include "session.h"
#include "stream.h"

static struct tm_session *session_of(const struct tm_stream *stream)
{
	return stream->buffer->channel->session;
}

static bool consumes(const struct tm_stream *stream)
{
	return session_of(stream)->mode == TM_MODE_STREAM;
}

int tm_stream_open(struct tm_stream *stream, struct tm_buffer *buffer)
{
	stream->buffer = buffer;
	if (consumes(stream) && xchg(&buffer->has_consumer, true))
		return -EBUSY;
	return 0;
}

void tm_stream_close(struct tm_stream *stream)
{
	/* Pairs with the xchg() of the next consumer. */
	smp_store_release(&stream->buffer->has_consumer, false);
}

static int get(struct tm_stream *stream, struct file *file, void __user *arg)
{
	struct tm_ring *ring = stream->buffer->ring;
	struct tm_packet packet = {};
	const void *data;
	u64 seq;

	if (!tm_ring_oldest(ring, &seq))
		return -EAGAIN;
	data = ring->subbufs[tm_ring_index(ring, seq)];
	memcpy(&packet.header, data, sizeof(packet.header));
	packet.size = packet.header.content_size / 8;
	packet.map_offset = (u64)tm_ring_index(ring, seq) << ring->shift;
	packet.log_size = tm_log_size(&session_of(stream)->log);
	if (copy_to_user(arg, &packet, sizeof(packet)))
		return -EFAULT;

	stream->packet = data;
	stream->seq = seq;
	stream->size = packet.size;
	vfs_setpos(file, 0, stream->size);
	return 0;
}

static int put(struct tm_stream *stream)
{
	int err;

	if (!stream->packet)
		return -ENODATA;
	err = tm_buffer_release(stream->buffer, stream->seq);
	if (!err)
		stream->packet = NULL;
	return err;
}

static int flush(struct tm_stream *stream, void __user *arg)
{
	struct tm_flush flush;
	u64 time, end_seq;
	int err;

	if (copy_from_user(&flush, arg, sizeof(flush)))
		return -EFAULT;
	if (flush.flags & ~TM_FLUSH_EMPTY || flush.reserved)
		return -EINVAL;
	err = tm_buffer_flush(stream->buffer, flush.flags & TM_FLUSH_EMPTY,
			      &time, &end_seq);
	if (err)
		return err;
	flush.time = time;
	flush.end_seq = end_seq;
	return copy_to_user(arg, &flush, sizeof(flush)) ? -EFAULT : 0;
}

static int range(struct tm_stream *stream, void __user *arg)
{
	struct tm_range range;
	u64 first, end;

	tm_ring_range(stream->buffer->ring, &first, &end);
	/* An oops wants the last events, whatever else has asked for a dump. */
	stream->ranged_kept =
		!atomic_read(&session_of(stream)->dump.holding) &&
		tm_keep_range(&stream->buffer->keep, &first, &end);
	range = (struct tm_range){ first, end };
	return copy_to_user(arg, &range, sizeof(range)) ? -EFAULT : 0;
}

/* Returns the packet's size, or a negative errno. */
static int read_ring(const struct tm_ring *ring, u64 seq, void __user *to)
{
	struct tm_packet_header header;
	const void *packet = tm_ring_peek(ring, seq, &header);
	u32 size;

	if (!packet)
		return -ESTALE;
	size = header.content_size / 8;
	if (copy_to_user(to, &header, sizeof(header)) ||
	    copy_to_user(to + sizeof(header), packet + sizeof(header),
			 size - sizeof(header)))
		return -EFAULT;
	return tm_ring_intact(ring, seq) ? size : -ESTALE;
}

static int copy(struct tm_stream *stream, void __user *arg)
{
	struct tm_buffer *buffer = stream->buffer;
	struct tm_copy copy;
	void __user *to;
	int size;

	if (copy_from_user(&copy, arg, sizeof(copy)))
		return -EFAULT;
	if (copy.size < buffer->ring->subbuf_size)
		return -EMSGSIZE;
	to = u64_to_user_ptr(copy.buffer);
	size = read_ring(buffer->ring, copy.seq, to);
	if (size == -ESTALE)
		size = tm_keep_read(&buffer->keep, copy.seq,
				    stream->ranged_kept, to);
	if (size < 0)
		return size;
	copy.size = size;
	copy.log_size = tm_log_size(&session_of(stream)->log);
	return copy_to_user(arg, &copy, sizeof(copy)) ? -EFAULT : 0;
}

static long dispatch(struct tm_stream *stream, struct file *file,
		     unsigned int cmd, void __user *arg)
{
	switch (cmd) {
	case TM_IOC_GET:
		return consumes(stream) ? get(stream, file, arg) : -EOPNOTSUPP;
	case TM_IOC_PUT:
		return put(stream);
	case TM_IOC_FLUSH:
		return consumes(stream) ? flush(stream, arg) : -EOPNOTSUPP;
	case TM_IOC_RANGE:
		return range(stream, arg);
	case TM_IOC_COPY:
		return copy(stream, arg);
	default:
		return -ENOTTY;
	}
}

long tm_stream_ioctl(struct tm_stream *stream, struct file *file,
		     unsigned int cmd, void __user *arg)
{
	long err;

	if (mutex_lock_killable(&stream->buffer->lock))
		return -EINTR;
	err = dispatch(stream, file, cmd, arg);
	mutex_unlock(&stream->buffer->lock);
	return err;
}

__poll_t tm_stream_poll(struct tm_stream *stream, struct file *file,
			poll_table *wait)
{
	__poll_t mask = 0;
	u64 seq;

	poll_wait(file, &stream->buffer->readers, wait);
	if (consumes(stream) && tm_ring_oldest(stream->buffer->ring, &seq))
		mask |= EPOLLIN | EPOLLRDNORM;
	if (READ_ONCE(session_of(stream)->destroyed))
		mask |= EPOLLHUP;
	return mask;
}

ssize_t tm_stream_read(struct tm_stream *stream, char __user *to, size_t count,
		       loff_t *pos)
{
	ssize_t result = -ENODATA;

	if (mutex_lock_killable(&stream->buffer->lock))
		return -EINTR;
	if (stream->packet)
		result = simple_read_from_buffer(to, count, pos, stream->packet,
						 stream->size);
	mutex_unlock(&stream->buffer->lock);
	return result;
}

/* A swap would leave a mapping behind, so a file does one or the other. */
static bool settle_use(struct tm_stream *stream, enum tm_stream_use use)
{
	int was = atomic_cmpxchg(&stream->use, TM_STREAM_UNUSED, use);

	return was == TM_STREAM_UNUSED || was == use;
}

/* The pipe's operations are the kernel's own, since it may outlive us. */
static ssize_t lend(struct tm_stream *stream, u32 from, u32 to,
		    struct pipe_inode_info *pipe)
{
	ssize_t added = 0;
	u32 at;

	for (at = from; at < to; at += added) {
		struct pipe_buffer piece = {
			.page = virt_to_page(stream->packet + at),
			.offset = offset_in_page(at),
			.len = min_t(u32, to - at,
				     PAGE_SIZE - offset_in_page(at)),
			.ops = &nosteal_pipe_buf_ops,
		};

		get_page(piece.page);
		added = add_to_pipe(pipe, &piece);
		if (added < 0)
			break;
	}
	return at > from ? (ssize_t)(at - from) : added;
}

/* Context: With the pipe locked. */
ssize_t tm_stream_splice(struct tm_stream *stream, loff_t *pos,
			 struct pipe_inode_info *pipe, size_t count)
{
	ssize_t result = 0;

	if (*pos < 0)
		return -EINVAL;
	if (mutex_lock_killable(&stream->buffer->lock))
		return -EINTR;
	if (!stream->packet) {
		result = -ENODATA;
	} else if (!settle_use(stream, TM_STREAM_SPLICED)) {
		result = -EBUSY;
	} else if (*pos < stream->size) {
		count = min_t(size_t, count, stream->size - *pos);
		stream->buffer->lent = true;
		result = lend(stream, *pos, *pos + count, pipe);
		if (result > 0)
			*pos += result;
	}
	mutex_unlock(&stream->buffer->lock);
	return result;
}

int tm_stream_mmap(struct tm_stream *stream, struct vm_area_struct *vma)
{
	struct tm_ring *ring = stream->buffer->ring;
	unsigned long size = vma->vm_end - vma->vm_start;
	unsigned long at;

	if (!consumes(stream))
		return -EOPNOTSUPP;
	/* Only a file that is open for writing gets VM_SHARED. */
	if (vma->vm_flags & (VM_SHARED | VM_WRITE))
		return -EACCES;
	if (vma->vm_pgoff || size != (unsigned long)ring->subbuf_count
					     << ring->shift)
		return -EINVAL;
	/* An earlier file's splice can still cause a swap at the next PUT. */
	if (READ_ONCE(stream->buffer->lent) ||
	    !settle_use(stream, TM_STREAM_MAPPED))
		return -EBUSY;

	for (at = 0; at < size; at += PAGE_SIZE) {
		void *page = ring->subbufs[at >> ring->shift] +
			     (at & (ring->subbuf_size - 1));
		int err = vm_insert_page(vma, vma->vm_start + at,
					 virt_to_page(page));

		if (err)
			return err;
		cond_resched();
	}
	return 0;
}
