/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Finds times in a source, by decoding a few packets or none. Internal to read/.
 */
#ifndef TMR_SEEK_H
#define TMR_SEEK_H

#include "read/source.h"

/*
 * These lower or raise *@time_ns to the time of an open source's first or last
 * event, state dumps aside.
 */
void tmr_seek_first(const struct tmr_source *source, int64_t *time_ns);
void tmr_seek_last(const struct tmr_source *source, int64_t *time_ns);

/*
 * Narrows the spans, whose files are open, to that time and some of what leads
 * up to it. Returns when the last packet ends that is left out before, or 0.
 */
int64_t tmr_seek_window(struct tmr_source *source, int64_t begin_ns,
			int64_t end_ns);

#endif
