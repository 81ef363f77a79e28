// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds the tracer's blocks in a memory image. */
#include "recover/scan.h"

#include <string.h>
#include <zlib.h>

#define PROGRESS_STEP (16 << 20)

/* Bounds the memory that a scan takes, at about 100 MiB. */
#define MAX_BLOCKS 1000000

union page_start {
	struct tm_block block;
	struct tm_packet_header packet;
};

static int compare(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
	const struct tm_block *first = a, *second = b;

	return (first->type - second->type)				 ?:
		       memcmp(first->owner, second->owner, TM_UUID_SIZE) ?:
		       (first->index > second->index) -
			       (first->index < second->index);
}

static void keep(struct tm_scan *scan, const struct tm_block *block)
{
	void *copy;

	if (g_tree_lookup(scan->blocks, block))
		return;
	if (g_tree_nnodes(scan->blocks) == MAX_BLOCKS) {
		scan->damaged++;
		return;
	}
	copy = g_memdup2(block, sizeof(*block));
	g_tree_insert(scan->blocks, copy, copy);
}

static void see_block(struct tm_scan *scan, const struct tm_block *block,
		      uint64_t address)
{
	size_t covered = sizeof(*block) - offsetof(struct tm_block, version);

	if (block->crc != crc32(0, (const Bytef *)&block->version, covered))
		scan->damaged++;
	else if (block->address != address)
		scan->base_hint = block->address - address;
	else if (block->version != TM_FORMAT_VERSION)
		scan->unknown_version = block->version;
	else
		keep(scan, block);
}

static void see_packet(struct tm_scan *scan,
		       const struct tm_packet_header *packet)
{
	struct tm_block ring = {
		.type = TM_BLOCK_PACKETS,
		.index = (uint64_t)packet->stream_id << 32 | packet->cpu_id,
	};

	memcpy(ring.owner, packet->uuid, TM_UUID_SIZE);
	if (packet->format_version == TM_FORMAT_VERSION &&
	    packet->stream_instance_id == packet->cpu_id)
		keep(scan, &ring);
}

static void see_page(struct tm_scan *scan, uint64_t address)
{
	union page_start start;

	if (!tm_image_read(scan->image, address, &start, sizeof(start)))
		scan->unreadable++;
	else if (!memcmp(start.block.magic, TM_BLOCK_MAGIC,
			 sizeof(start.block.magic)))
		see_block(scan, &start.block, address);
	else if (start.packet.magic == TM_PACKET_MAGIC)
		see_packet(scan, &start.packet);
}

static uint64_t image_size(struct tm_image *image)
{
	uint64_t start = 0, end, size = 0;

	for (; image->ops->next_range(image, &start, &end); start = end)
		size += end - start;
	return size;
}

void tm_scan_image(struct tm_scan *scan, struct tm_image *image,
		   tm_progress_fn *progress)
{
	uint64_t start = 0, end, done = 0, total = image_size(image);

	*scan = (struct tm_scan){
		.image = image,
		.blocks = g_tree_new_full(compare, NULL, g_free, NULL),
	};
	for (; image->ops->next_range(image, &start, &end); start = end) {
		uint64_t address = start + -start % TM_BLOCK_ALIGN;

		for (; address + sizeof(union page_start) <= end;
		     address += TM_BLOCK_ALIGN) {
			if (progress && done % PROGRESS_STEP == 0)
				progress(MIN(done, total - 1), total);
			see_page(scan, address);
			done += TM_BLOCK_ALIGN;
		}
	}
	if (progress)
		progress(total, total);
}

void tm_scan_release(struct tm_scan *scan)
{
	g_tree_destroy(scan->blocks);
}

const struct tm_block *tm_scan_find(const struct tm_scan *scan, uint16_t type,
				    const uint8_t *owner, uint64_t index)
{
	struct tm_block key = { .type = type, .index = index };

	memcpy(key.owner, owner, TM_UUID_SIZE);
	return g_tree_lookup(scan->blocks, &key);
}

const struct tm_block *tm_scan_next(const struct tm_scan *scan, uint16_t type,
				    const uint8_t *owner,
				    const struct tm_block *previous)
{
	struct tm_block first = { .type = type };
	const struct tm_block *block;
	GTreeNode *node;

	if (owner)
		memcpy(first.owner, owner, TM_UUID_SIZE);
	node = previous ? g_tree_upper_bound(scan->blocks, previous) :
			  g_tree_lower_bound(scan->blocks, &first);
	if (!node)
		return NULL;
	block = g_tree_node_key(node);
	if (block->type != type ||
	    (owner && memcmp(block->owner, owner, TM_UUID_SIZE) != 0))
		return NULL;
	return block;
}
