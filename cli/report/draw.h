/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Puts the model's spans and events on the page's timeline.
 */
#ifndef TRACECTL_REPORT_DRAW_H
#define TRACECTL_REPORT_DRAW_H

#include "model.h"
#include "report/timeline.h"

struct drawing;

struct drawing *drawing_new(struct timeline *timeline);
void drawing_free(struct drawing *drawing);

void draw_span(struct drawing *drawing, const struct tma_span *span);
void draw_event(struct drawing *drawing, const struct tma_event *event);

#endif
