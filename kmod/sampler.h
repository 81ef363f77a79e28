/* SPDX-License-Identifier: GPL-2.0-only */
/* A channel's own events: its stacks at CPU samples, and where tasks block. */
#ifndef _TM_SAMPLER_H
#define _TM_SAMPLER_H

#include <tracemark/abi.h>

struct tm_maps;
struct tm_sampler;
struct tm_subscriber;

static inline bool tm_sampler_is_wanted(const struct tm_stacks_spec *spec)
{
	return spec->sample_hz || spec->flags & TM_STACKS_BLOCKS;
}

/* Under tm_mutex. The events are on while the subscriber is armed. */
struct tm_sampler *tm_sampler_create(struct tm_subscriber *subscriber,
				     struct tm_maps *maps,
				     const struct tm_stacks_spec *spec);
/* No writer is in flight. It does nothing to NULL. */
void tm_sampler_destroy(struct tm_sampler *sampler);

#endif /* _TM_SAMPLER_H */
