/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A reader's table of event types. Internal to read/.
 */
#ifndef TMR_TYPES_H
#define TMR_TYPES_H

#include <babeltrace2/babeltrace.h>
#include <glib.h>

#include "read/event.h"

struct tmr_types;

struct tmr_types *tmr_types_new(void);
void tmr_types_free(struct tmr_types *types);

const struct tmr_event_type *tmr_types_get(struct tmr_types *types,
					   const bt_event_class *class);
/* All that tmr_types_get() has given, by index. The array is the caller's. */
GPtrArray *tmr_types_list(const struct tmr_types *types);
const struct tmr_event_type *tmr_types_lost(const struct tmr_types *types);
const struct tmr_event_type *tmr_types_gap(const struct tmr_types *types);
const struct tmr_event_type *tmr_types_crash(const struct tmr_types *types,
					     bool panic);

/* What an event of that name is, if it has the fields for it */
enum tmr_event_kind tmr_kind_by_name(const char *name);

#endif
