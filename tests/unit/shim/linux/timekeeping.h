/* SPDX-License-Identifier: GPL-2.0-only */
#include <linux/compiler.h>

u64 ktime_get_boot_fast_ns(void);
