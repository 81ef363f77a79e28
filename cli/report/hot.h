/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a report makes of one host's stacks: where CPU time goes, and where tasks block.
 */
#ifndef TRACECTL_REPORT_HOT_H
#define TRACECTL_REPORT_HOT_H

#include "report/flame.h"

enum hot_graph {
	HOT_CPU,
	HOT_OFF_CPU,
};

struct hot;

struct hot *hot_new(const struct tma_host *host);
void hot_free(struct hot *hot);

void hot_add_event(struct hot *hot, const struct tma_event *event);
void hot_add_span(struct hot *hot, const struct tma_span *span);

/* Adds its keys to a host's figures, while the model lasts. */
void hot_put_figures(const struct hot *hot, json_object *host);
void hot_put_notes(const struct hot *hot, json_object *notes);
void hot_put_flames(const struct hot *hot, json_object *host);

/* Returns false if there is nothing to print. @root is as for a flame. */
bool hot_print_folded(const struct hot *hot, enum hot_graph graph, FILE *file,
		      const char *root);

#endif
