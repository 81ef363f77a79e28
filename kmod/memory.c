// SPDX-License-Identifier: GPL-2.0-only
/*
 * How much memory the tracer may take. An allocation of ours that fails is
 * harmless. The harm is in those that succeed, and leave the next fork() to
 * wake the OOM killer. So a reserve is kept, of the memory that the kernel
 * itself can use: not high memory, the movable zone or CMA, all of which
 * MemAvailable counts.
 */
#include <linux/export.h>
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/vmstat.h>
#include <tracemark/internal/memory.h>

/* The reserve is this part of the kernel's memory, within these bounds. */
#define RESERVE_SHARE 8
#define MIN_RESERVE (SZ_32M / PAGE_SIZE)
#define MAX_RESERVE (SZ_512M / PAGE_SIZE)

/* In pages */
struct census {
	long available;
	long reserve;
};

/* Half of the page cache is left alone, lest the machine thrash. */
static long available_in(struct zone *zone)
{
	long cache = zone_page_state(zone, NR_ZONE_INACTIVE_FILE) +
		     zone_page_state(zone, NR_ZONE_ACTIVE_FILE);
	long free = zone_page_state(zone, NR_FREE_PAGES) -
		    zone_page_state(zone, NR_FREE_CMA_PAGES);
	long kept = high_wmark_pages(zone) + zone->lowmem_reserve[ZONE_NORMAL];

	return max(free + cache / 2 - kept, 0L);
}

static struct census take_census(void)
{
	unsigned long managed = 0;
	/* Slabs are all in those zones, and can be most of a file server's. */
	long available =
		global_node_page_state_pages(NR_SLAB_RECLAIMABLE_B) / 2;
	struct census census;
	int node, type;

	for (node = first_online_node; node < MAX_NUMNODES;
	     node = next_online_node(node)) {
		for (type = 0; type <= ZONE_NORMAL; type++) {
			struct zone *zone = &NODE_DATA(node)->node_zones[type];

			managed += zone_managed_pages(zone);
			available += available_in(zone);
		}
	}
	census.available = available;
	census.reserve =
		clamp(managed / RESERVE_SHARE, MIN_RESERVE, MAX_RESERVE);
	return census;
}

u64 tm_memory_spare(void)
{
	struct census census = take_census();
	long pages = max(census.available - census.reserve, 0L);

	return (u64)(pages - pages / 4) << PAGE_SHIFT;
}
EXPORT_SYMBOL_GPL(tm_memory_spare);

bool tm_memory_is_scarce(void)
{
	struct census census = take_census();

	return census.available < census.reserve / 2;
}
EXPORT_SYMBOL_GPL(tm_memory_is_scarce);
