/* SPDX-License-Identifier: GPL-2.0-only */
/* The output that sends a trace to an lttng-relayd. */
#ifndef TRACECTLD_RELAY_H
#define TRACECTLD_RELAY_H

#include "output/output.h"
#include "output/relay_link.h"

extern const struct output_ops relay_ops;

/* Opens a trace over a connected link, which it takes even if it fails. */
struct output *relay_start(const struct relay_link *link,
			   const struct output_target *target,
			   struct tm_error *error);

#endif /* TRACECTLD_RELAY_H */
