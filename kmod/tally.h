/* SPDX-License-Identifier: GPL-2.0-only */
/* Counting hits in a table. */
#ifndef _TM_TALLY_H
#define _TM_TALLY_H

#include "subscriber.h"

struct tm_table;

/* For a table's two subscribers */
extern const struct tm_subscriber_ops tm_tally_ops;
extern const struct tm_subscriber_ops tm_tally_end_ops;

/* The bytes that the beginning of a pair leaves for its end */
size_t tm_tally_size(const struct tm_table *table);

/* Under tm_mutex: the events that it wants, but that lack one of its columns */
u32 tm_tally_ignored(const struct tm_table *table);

#endif /* _TM_TALLY_H */
