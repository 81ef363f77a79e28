/* SPDX-License-Identifier: GPL-2.0-only */
/* Noticing that a process's executable mappings have changed. */
#ifndef _TM_MAPS_WATCH_H
#define _TM_MAPS_WATCH_H

/* They nest. Context: Under tm_mutex. */
int tm_maps_watch(void);
void tm_maps_unwatch(void);

void tm_maps_watch_exit(void);

#endif /* _TM_MAPS_WATCH_H */
