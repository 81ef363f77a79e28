/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Finds when a trace's last event happened. Internal to read/.
 */
#ifndef TMR_TAIL_H
#define TMR_TAIL_H

#include "read/source.h"

/* Raises *@last_ns to the time of @source's last event, state dumps aside. */
int tmr_tail_find(const struct tmr_source *source, struct tmr_types *types,
		  int64_t *last_ns, struct tm_error *error);

#endif
