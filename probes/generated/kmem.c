// SPDX-License-Identifier: GPL-2.0-only
/* Generated probes for the kernel's memory allocators. */
#include <linux/mm.h>
#include <linux/slab.h>
/* Where the kernel keeps struct kmem_cache to itself, the bridge serves its events. */
#if defined(CONFIG_SLUB) && defined(TM_HAS_kmem_cache_cpu)
/* Its helpers need these from mm/slab.h to compile. No probe calls them. */
struct slab {
	unsigned int objects;
};

void *slab_address(const struct slab *slab);

#include <linux/slub_def.h>
#endif

#define TM_HEADER "trace/events/kmem.h"
#include "generate.h"
