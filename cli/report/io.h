/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What one host's processes did with the world: their files, network peers and
 * commands, and the latency of the disks.
 */
#ifndef TRACECTL_REPORT_IO_H
#define TRACECTL_REPORT_IO_H

#include <json.h>

#include "model.h"

struct io_stats *io_new(void);
void io_free(struct io_stats *io);

void io_add_call(struct io_stats *io, const struct tma_span *call);
void io_add_request(struct io_stats *io, const struct tma_request *request);

/* Adds files, peers, commands and disks to a host's figures. */
void io_put(json_object *figures, struct io_stats *io,
	    const struct tma_host *host, int64_t origin_ns);

#endif
