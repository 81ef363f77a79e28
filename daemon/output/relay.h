/* SPDX-License-Identifier: GPL-2.0-only */
/* The output that sends a trace to an lttng-relayd. */
#ifndef TRACECTLD_RELAY_H
#define TRACECTLD_RELAY_H

#include "output/output.h"
#include "output/relay_link.h"

/* As relay_open(), over a connected link, which it takes even if it fails. */
struct output *relay_start(const struct relay_link *link,
			   const struct relay_target *target,
			   struct tm_error *error);

#endif /* TRACECTLD_RELAY_H */
