/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Stacks, summed into a tree whose roots are the names of tasks: a flame graph.
 */
#ifndef TRACECTL_REPORT_FLAME_H
#define TRACECTL_REPORT_FLAME_H

#include <json.h>
#include <stdio.h>

#include "stacks.h"

struct flame;

/* @by_line tells a function's lines apart. */
struct flame *flame_new(bool by_line);
void flame_free(struct flame *flame);
void flame_add(struct flame *flame, const char *comm,
	       const struct tma_stack *stack, int64_t weight);

/*
 * A line for each stack, as flamegraph.pl takes them, with its weight in @units.
 * Unless @root is NULL, it is the first frame of each.
 */
void flame_print_folded(const struct flame *flame, FILE *file, const char *root,
			int64_t unit);
/* For flame.js. It leaves out what is too narrow to be seen. */
json_object *flame_json(const struct flame *flame);

#endif
