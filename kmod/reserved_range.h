/* SPDX-License-Identifier: GPL-2.0-only */
/* From the text of reserved= to a range that is safe to overwrite. */
#ifndef _TM_RESERVED_RANGE_H
#define _TM_RESERVED_RANGE_H

#include <linux/types.h>

/* Only newer kernels have it; symbol_get() needs no test for which. */
int reserve_mem_find_by_name(const char *name, phys_addr_t *start,
			     phys_addr_t *size);

/* It logs why it fails. */
int tm_reserved_range_claim(const char *text, phys_addr_t *address,
			    phys_addr_t *size);
void tm_reserved_range_release(void);

#endif /* _TM_RESERVED_RANGE_H */
