/* SPDX-License-Identifier: GPL-2.0-only */
/* The program is one CPU. */
#include <linux/compiler.h>

#define DECLARE_PER_CPU(type, name) extern type name
#define DEFINE_PER_CPU(type, name) type name
#define raw_cpu_read READ_ONCE
#define raw_cpu_write WRITE_ONCE
#define raw_cpu_ptr(pointer) (pointer)
#define per_cpu_ptr(pointer, cpu) (pointer)
#define for_each_possible_cpu(cpu) for ((cpu) = 0; (cpu) < 1; (cpu)++)
#define alloc_percpu(type) calloc(1, sizeof(type))
#define free_percpu free
