// SPDX-License-Identifier: GPL-2.0-only
/* The session log: checksummed entries, laid end to end across blocks. */
#include <linux/sizes.h>
#include <linux/uaccess.h>

#include "log.h"
#include "notice.h"

#define PIECE_SIZE ((u32)(TM_BLOCK_ALIGN - sizeof(struct tm_block)))
#define MAX_LOG_SIZE SZ_64M

void tm_log_init(struct tm_log *log, const struct tm_arena *arena)
{
	log->arena = arena;
	mutex_init(&log->lock);
	xa_init(&log->pieces);
}

void tm_log_destroy(struct tm_log *log)
{
	struct tm_block *piece;
	unsigned long index;

	xa_for_each(&log->pieces, index, piece)
		tm_block_free(piece, TM_BLOCK_ALIGN);
	xa_destroy(&log->pieces);
}

static void *piece_at(struct tm_log *log, u32 pos)
{
	struct tm_block *piece = xa_load(&log->pieces, pos / PIECE_SIZE);

	return piece + 1;
}

static int grow(struct tm_log *log, u32 size)
{
	u32 index;

	if (size > MAX_LOG_SIZE)
		return -ENOSPC;
	for (index = log->size / PIECE_SIZE; index * PIECE_SIZE < size;
	     index++) {
		struct tm_block *piece = xa_load(&log->pieces, index);

		if (piece)
			continue;
		piece = tm_pages_alloc(log->arena, TM_BLOCK_ALIGN,
				       NUMA_NO_NODE);
		if (!piece)
			return -ENOMEM;
		tm_block_label(piece, log->arena, TM_BLOCK_LOG, index);
		if (xa_insert(&log->pieces, index, piece, GFP_KERNEL)) {
			tm_block_free(piece, TM_BLOCK_ALIGN);
			return -ENOMEM;
		}
	}
	return 0;
}

static void write_at(struct tm_log *log, u32 pos, const void *data, size_t size)
{
	while (size) {
		size_t part =
			min_t(size_t, size, PIECE_SIZE - pos % PIECE_SIZE);

		memcpy(piece_at(log, pos) + pos % PIECE_SIZE, data, part);
		pos += part;
		data += part;
		size -= part;
	}
}

/* Appends an entry of a fixed part, a descriptor, or both; or nothing. */
int tm_log_append(struct tm_log *log, enum tm_log_type type, u32 channel,
		  const void *fixed, size_t fixed_size,
		  const struct tm_descriptor *descriptor)
{
	size_t descriptor_size = descriptor ? descriptor->size : 0;
	struct tm_log_entry entry = {
		.size = sizeof(entry) + fixed_size + descriptor_size,
		.type = type,
		.channel = channel,
	};
	u32 body;
	int err;

	mutex_lock(&log->lock);
	body = log->size + sizeof(entry);
	err = grow(log, log->size + entry.size);
	if (err)
		goto unlock;

	entry.crc = tm_checksum(0, (void *)&entry + sizeof(entry.crc),
				sizeof(entry) - sizeof(entry.crc));
	entry.crc = tm_checksum(entry.crc, fixed, fixed_size);
	entry.crc = tm_checksum(entry.crc, descriptor, descriptor_size);

	/* The header goes last: to a crash dump, the log ends at a zero size. */
	write_at(log, body, fixed, fixed_size);
	write_at(log, body + fixed_size, descriptor, descriptor_size);
	barrier();
	write_at(log, log->size, &entry, sizeof(entry));

	/* Pairs with the acquire in tm_log_size(). */
	smp_store_release(&log->size, log->size + entry.size);
	tm_notify();
unlock:
	mutex_unlock(&log->lock);
	return err;
}

u32 tm_log_size(const struct tm_log *log)
{
	/* Pairs with the release in tm_log_append(). */
	return smp_load_acquire(&log->size);
}

ssize_t tm_log_read(struct tm_log *log, char __user *to, size_t count,
		    loff_t *pos)
{
	u32 size = tm_log_size(log);
	size_t total = 0;

	while (total < count && *pos >= 0 && *pos < size) {
		u32 at = *pos;
		size_t part = min3(count - total, (size_t)(size - at),
				   (size_t)(PIECE_SIZE - at % PIECE_SIZE));

		if (copy_to_user(to + total,
				 piece_at(log, at) + at % PIECE_SIZE, part))
			return total ?: -EFAULT;
		total += part;
		*pos += part;
	}
	return total;
}
