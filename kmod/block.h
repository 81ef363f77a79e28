/* SPDX-License-Identifier: GPL-2.0-only */
/* Memory that a crash dump can use: contiguous, and in blocks that say so. */
#ifndef _TM_BLOCK_H
#define _TM_BLOCK_H

#include <linux/string.h>
#include <tracemark/format.h>

/* Whose blocks they are, and where they come from */
struct tm_arena {
	u8 uuid[TM_UUID_SIZE];
	bool reserved;
};

/* This load of the module */
extern struct tm_arena tm_instance;

void *tm_pages_alloc(const struct tm_arena *arena, size_t size, int node);
void tm_pages_free(void *memory, size_t size);
u64 tm_pages_address(const void *memory);
u64 tm_pages_spare(const struct tm_arena *arena);

void tm_block_label(struct tm_block *block, const struct tm_arena *arena,
		    enum tm_block_type type, u64 index);
void tm_block_free(struct tm_block *block, size_t size);
u32 tm_checksum(u32 so_far, const void *data, size_t size);

int tm_block_init(void);
void tm_block_exit(void);

static inline void tm_block_wipe(struct tm_block *block)
{
	memzero_explicit(block->magic, sizeof(block->magic));
}

#endif /* _TM_BLOCK_H */
