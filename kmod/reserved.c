// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reserved memory. If it holds a session when the module loads, that is the
 * trace of a crash: nothing is written there until user space gives it up.
 */
#include <linux/bitmap.h>
#include <linux/io.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/suspend.h>
#include <asm/cacheflush.h>

#include "block.h"
#include "mutex.h"
#include "reserved.h"
#include "reserved_range.h"

static char *reserved;
module_param_hw(reserved, charp, iomem, 0444);
MODULE_PARM_DESC(
	reserved,
	"RAM for sessions that outlast a reboot: SIZE@ADDRESS as given to memmap=, or a name given to reserve_mem=");

struct tm_reserved tm_reserved;

/* A bit for each page. Not every kernel is built with genalloc. */
static unsigned long *in_use;
static bool hibernating;
static DEFINE_MUTEX(in_use_lock); /* for both */

void *tm_reserved_alloc(size_t size)
{
	unsigned long total = PFN_DOWN(tm_reserved.size), count = PFN_UP(size);
	unsigned long first;

	mutex_lock(&in_use_lock);
	first = hibernating ?
			total :
			bitmap_find_next_zero_area(in_use, total, 0, count, 0);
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

/*
 * A hibernation's image leaves the range out, so the kernel would resume with
 * rings whose own pointers are gone.
 */
static int on_power(struct notifier_block *block, unsigned long event,
		    void *unused)
{
	bool refused;

	if (event != PM_HIBERNATION_PREPARE && event != PM_POST_HIBERNATION)
		return NOTIFY_DONE;
	mutex_lock(&in_use_lock);
	refused = event == PM_HIBERNATION_PREPARE &&
		  !bitmap_empty(in_use, PFN_DOWN(tm_reserved.size));
	hibernating = event == PM_HIBERNATION_PREPARE && !refused;
	mutex_unlock(&in_use_lock);
	if (!refused)
		return NOTIFY_OK;
	pr_err("hibernation does not save reserved memory; destroy the sessions in reserved memory first\n");
	return notifier_from_errno(-EBUSY);
}

static struct notifier_block power_notifier = { .notifier_call = on_power };

int tm_reserved_init(void)
{
	phys_addr_t address, size;
	void *base;
	int err;

	if (!reserved || !*reserved)
		return 0;
	err = tm_reserved_range_claim(reserved, &address, &size);
	if (err)
		return err;
	base = memremap(address, size, MEMREMAP_WB);
	if (!base)
		goto release;
	in_use = bitmap_zalloc(PFN_DOWN(size), GFP_KERNEL);
	if (!in_use)
		goto unmap;

	tm_reserved = (struct tm_reserved){ base, address, size };
	tm_reserved.held = holds_session();
	if (tm_reserved.held)
		pr_notice(
			"reserved memory holds a trace; save it with: tracectl recover --reserved -o DIR\n");
	register_pm_notifier(&power_notifier);
	return 0;

unmap:
	memunmap(base);
release:
	tm_reserved_range_release();
	return -ENOMEM;
}

void tm_reserved_exit(void)
{
	if (!tm_reserved.base)
		return;
	unregister_pm_notifier(&power_notifier);
	bitmap_free(in_use);
	memunmap(tm_reserved.base);
	tm_reserved_range_release();
}
