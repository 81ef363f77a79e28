// SPDX-License-Identifier: LGPL-2.1-or-later
/* Knows the entry of a call that the kernel held back until it returned. */
#include <string.h>

#include "call.h"
#include "model.h"

const struct tmr_field *tma_held_duration(const struct tmr_event_type *type)
{
	const struct tmr_field *last;

	if (type->kind != TMR_EVENT_SYSCALL_ENTRY || !type->payload.count)
		return NULL;
	last = &type->payload.at[type->payload.count - 1];
	return strcmp(last->name, TM_DURATION) ? NULL : last;
}
