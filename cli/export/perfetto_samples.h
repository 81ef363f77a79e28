/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One host's CPU samples, as those of Perfetto's own profiler.
 */
#ifndef TRACECTL_EXPORT_PERFETTO_SAMPLES_H
#define TRACECTL_EXPORT_PERFETTO_SAMPLES_H

#include "model.h"

struct samples;

struct samples *samples_new(void);
void samples_free(struct samples *samples);
void samples_put(GString *out, struct samples *samples,
		 const struct tma_event *event);

#endif
