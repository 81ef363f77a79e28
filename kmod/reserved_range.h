/* SPDX-License-Identifier: GPL-2.0-only */
/* From the text of reserved= to a range that is safe to overwrite. */
#ifndef _TM_RESERVED_RANGE_H
#define _TM_RESERVED_RANGE_H

#include <linux/types.h>

/* It logs why it fails. */
int tm_reserved_range_claim(const char *text, phys_addr_t *address,
			    phys_addr_t *size);
void tm_reserved_range_release(void);

#endif /* _TM_RESERVED_RANGE_H */
