// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reserved memory. If it holds a session when the module loads, that is the
 * trace of a crash: nothing is written there until user space gives it up.
 */
#include <linux/bitmap.h>
#include <linux/ctype.h>
#include <linux/io.h>
#include <linux/ioport.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <asm/cacheflush.h>

#include "block.h"
#include "mutex.h"
#include "reserved.h"

static char *reserved;
module_param_hw(reserved, charp, iomem, 0444);
MODULE_PARM_DESC(
	reserved,
	"RAM for sessions that outlast a reboot: SIZE@ADDRESS as given to memmap=, or a name given to reserve_mem=");

struct tm_reserved tm_reserved;

/* A bit for each page. Not every kernel is built with genalloc. */
static unsigned long *in_use;
static DEFINE_MUTEX(in_use_lock);

void *tm_reserved_alloc(size_t size)
{
	unsigned long total = PFN_DOWN(tm_reserved.size), count = PFN_UP(size);
	unsigned long first;

	mutex_lock(&in_use_lock);
	first = bitmap_find_next_zero_area(in_use, total, 0, count, 0);
	if (first < total)
		bitmap_set(in_use, first, count);
	mutex_unlock(&in_use_lock);
	if (first >= total)
		return NULL;
	return memset(tm_reserved.base + first * PAGE_SIZE, 0,
		      count * PAGE_SIZE);
}

void tm_reserved_free(void *memory, size_t size)
{
	mutex_lock(&in_use_lock);
	bitmap_clear(in_use, PFN_DOWN(memory - tm_reserved.base), PFN_UP(size));
	mutex_unlock(&in_use_lock);
}

size_t tm_reserved_available(void)
{
	unsigned long total = PFN_DOWN(tm_reserved.size);

	return (total - bitmap_weight(in_use, total)) * PAGE_SIZE;
}

/* A reset does not write dirty cache lines back. */
void tm_reserved_write_back(void)
{
	phys_addr_t at;

	for (at = 0; at < tm_reserved.size; at += PAGE_SIZE)
		clflush_cache_range(tm_reserved.base + at, PAGE_SIZE);
}

void tm_reserved_clear(void)
{
	phys_addr_t at;

	lockdep_assert_held(&tm_mutex);
	if (!tm_reserved.held)
		return;
	for (at = 0; at < tm_reserved.size; at += TM_BLOCK_ALIGN)
		tm_block_wipe(tm_reserved.base + at);
	tm_reserved.held = false;
}

/* Any version counts: a later module's crash is no less precious. */
static bool holds_session(void)
{
	phys_addr_t at;

	for (at = 0; at < tm_reserved.size; at += TM_BLOCK_ALIGN) {
		const struct tm_block *block = tm_reserved.base + at;

		if (!memcmp(block->magic, TM_BLOCK_MAGIC, sizeof(block->magic)))
			return true;
	}
	return false;
}

/* Only newer kernels have it; symbol_get() needs no test for which. */
int reserve_mem_find_by_name(const char *name, phys_addr_t *start,
			     phys_addr_t *size);

static int find_by_name(phys_addr_t *address, phys_addr_t *size)
{
	typeof(&reserve_mem_find_by_name) find;
	bool found;

	find = symbol_get(reserve_mem_find_by_name);
	if (!find) {
		pr_err("reserved=%s: this kernel has no reserve_mem=; boot with memmap=SIZE$ADDRESS and give reserved=SIZE@ADDRESS\n",
		       reserved);
		return -EINVAL;
	}
	found = find(reserved, address, size);
	symbol_put(reserve_mem_find_by_name);
	if (!found) {
		pr_err("reserved=%s: no such region; boot with reserve_mem=SIZE:4096:%s\n",
		       reserved, reserved);
		return -ENOENT;
	}
	return 0;
}

static int find_by_address(phys_addr_t *address, phys_addr_t *size)
{
	char *end;
	u64 bytes = memparse(reserved, &end);
	u64 start = *end == '@' || *end == '$' ? memparse(end + 1, &end) : 0;

	if (*end || !start || !bytes || (phys_addr_t)(start + bytes) <= start) {
		pr_err("reserved=%s: give SIZE@ADDRESS, such as 64M@0x10000000\n",
		       reserved);
		return -EINVAL;
	}
	/* A typing slip must not hand us the kernel's memory, or a device's. */
	if (region_intersects(start, bytes, IORESOURCE_SYSTEM_RAM,
			      IORES_DESC_NONE) != REGION_DISJOINT ||
	    region_intersects(start, bytes, IORESOURCE_MEM,
			      IORES_DESC_RESERVED) != REGION_INTERSECTS) {
		pr_err("reserved=%s: that memory is not set aside; boot with memmap=%lluK$%#llx\n",
		       reserved, bytes / SZ_1K, start);
		return -EINVAL;
	}
	*address = start;
	*size = bytes;
	return 0;
}

int tm_reserved_init(void)
{
	phys_addr_t address, size;
	void *base;
	int err;

	if (!reserved || !*reserved)
		return 0;
	err = isdigit(*reserved) ? find_by_address(&address, &size) :
				   find_by_name(&address, &size);
	if (err)
		return err;
	if (!PAGE_ALIGNED(address | size) || size > LONG_MAX) {
		pr_err("reserved=%s: size and address must be whole pages\n",
		       reserved);
		return -EINVAL;
	}

	base = memremap(address, size, MEMREMAP_WB);
	if (!base)
		return -ENOMEM;
	in_use = bitmap_zalloc(PFN_DOWN(size), GFP_KERNEL);
	if (!in_use) {
		memunmap(base);
		return -ENOMEM;
	}

	tm_reserved = (struct tm_reserved){ base, address, size };
	tm_reserved.held = holds_session();
	if (tm_reserved.held)
		pr_notice(
			"reserved memory holds a trace; save it with: tracectl recover --reserved -o DIR\n");
	return 0;
}

void tm_reserved_exit(void)
{
	if (!tm_reserved.base)
		return;
	bitmap_free(in_use);
	memunmap(tm_reserved.base);
}
