/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An event's stack, as lines below it or as a key of its JSON. Both append nothing
 * if it has none.
 */
#ifndef TRACECTL_VIEW_STACK_H
#define TRACECTL_VIEW_STACK_H

#include "stacks.h"

void append_frames(GString *line, const struct tma_event *event);
void append_json_frames(GString *line, const struct tma_event *event);

#endif
