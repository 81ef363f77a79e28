/* SPDX-License-Identifier: GPL-2.0-only */
/* Noticing that a process's executable mappings have changed. */
#ifndef _TM_MAPS_WATCH_H
#define _TM_MAPS_WATCH_H

#include <linux/types.h>

struct tm_maps;

/* Layouts exist only while they are watched. Under tm_mutex; @maps may be NULL. */
void tm_maps_watch(struct tm_maps *maps, bool watched);

void tm_maps_watch_exit(void);

#endif /* _TM_MAPS_WATCH_H */
