/* SPDX-License-Identifier: GPL-2.0-only */
/* The program is one CPU. */
#include <linux/compiler.h>

#define DECLARE_PER_CPU(type, name) extern type name
#define DEFINE_PER_CPU(type, name) type name
#define raw_cpu_read READ_ONCE
#define raw_cpu_write WRITE_ONCE
#define raw_cpu_ptr(pointer) (pointer)
