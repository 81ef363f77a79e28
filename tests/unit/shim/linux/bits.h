/* SPDX-License-Identifier: GPL-2.0-only */
#define BITS_PER_LONG (8 * sizeof(long))
#define BIT(n) (1UL << (n))
