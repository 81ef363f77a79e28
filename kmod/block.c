// SPDX-License-Identifier: GPL-2.0-only
/* Allocating a session's pages, and labelling them for a scan of memory. */
#include <linux/crc32.h>
#include <linux/gfp.h>
#include <linux/io.h>
#include <linux/mm.h>
#include <linux/ktime.h>
#include <linux/uuid.h>
#include <tracemark/internal/memory.h>

#include "block.h"
#include "reserved.h"

struct tm_arena tm_instance;
static struct tm_block *instance_block;

/*
 * Zeroed pages, which share one reference count. Tracing is never worth the
 * OOM killer, so this fails instead.
 */
void *tm_pages_alloc(const struct tm_arena *arena, size_t size, int node)
{
	struct page *page;

	if (arena->reserved)
		return tm_reserved_alloc(size);
	if (tm_memory_is_scarce())
		return NULL;
	page = alloc_pages_node(node,
				GFP_KERNEL | __GFP_ZERO | __GFP_COMP |
					__GFP_RETRY_MAYFAIL | __GFP_NOWARN,
				get_order(size));
	return page ? page_address(page) : NULL;
}

void tm_pages_free(void *memory, size_t size)
{
	if (!memory)
		return;
	if (tm_reserved_contains(memory))
		tm_reserved_free(memory, size);
	else
		put_page(virt_to_page(memory));
}

u64 tm_pages_address(const void *memory)
{
	if (tm_reserved_contains(memory))
		return tm_reserved.address + (memory - tm_reserved.base);
	return __pa(memory);
}

/* The most bytes that we may ask for, and leave the machine room to work */
u64 tm_pages_spare(const struct tm_arena *arena)
{
	return arena->reserved ? tm_reserved_available() : tm_memory_spare();
}

u32 tm_checksum(u32 so_far, const void *data, size_t size)
{
	return ~crc32_le(~so_far, data, size);
}

/* From here on a scan believes the block, so fill it in first. */
void tm_block_label(struct tm_block *block, const struct tm_arena *arena,
		    enum tm_block_type type, u64 index)
{
	const size_t covered = offsetofend(struct tm_block, crc);

	block->version = TM_FORMAT_VERSION;
	block->type = type;
	block->address = tm_pages_address(block);
	block->index = index;
	memcpy(block->owner, arena->uuid, sizeof(block->owner));
	block->crc = tm_checksum(0, (void *)block + covered,
				 sizeof(*block) - covered);
	barrier();
	memcpy(block->magic, TM_BLOCK_MAGIC, sizeof(block->magic));
}

void tm_block_free(struct tm_block *block, size_t size)
{
	if (!block)
		return;
	tm_block_wipe(block);
	tm_pages_free(block, size);
}

int tm_block_init(void)
{
	generate_random_uuid(tm_instance.uuid);
	instance_block = tm_pages_alloc(&tm_instance, sizeof(*instance_block),
					NUMA_NO_NODE);
	if (!instance_block)
		return -ENOMEM;
	tm_block_label(instance_block, &tm_instance, TM_BLOCK_INSTANCE,
		       ktime_get_real_ns());
	return 0;
}

void tm_block_exit(void)
{
	tm_block_free(instance_block, sizeof(*instance_block));
}
