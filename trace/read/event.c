// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The values of an event's fields, and the names of well-known numbers.
 */
#include <glib.h>
#include <string.h>

#include "read/event.h"

#define MAX_ERRNO 4095
#define FIRST_KERNEL_ERRNO 512

static struct tmr_value value_of(const uint64_t *cell, enum tmr_value_kind kind)
{
	struct tmr_value value = { .kind = kind, .text = "" };

	if (kind == TMR_VALUE_STRING) {
		value.text = (const char *)(cell + *cell);
	} else if (kind == TMR_VALUE_ARRAY) {
		value.number = cell[*cell];
		value.array = cell + *cell + 1;
	} else {
		value.number = *cell;
	}
	return value;
}

struct tmr_value tmr_event_value(const struct tmr_event *event,
				 const struct tmr_field *field)
{
	return value_of(event->payload + field->member, field->kind);
}

struct tmr_value tmr_event_context(const struct tmr_event *event,
				   const struct tmr_field *field)
{
	return value_of(event->context + field->member, field->kind);
}

struct tmr_value tmr_value_element(const struct tmr_value *array,
				   const struct tmr_field *field,
				   uint64_t index)
{
	return value_of(array->array + index, field->element);
}

int64_t tmr_event_int(const struct tmr_event *event, enum tmr_key key)
{
	const struct tmr_field *field = event->type->payload.known[key];

	return field ? (int64_t)tmr_event_value(event, field).number : 0;
}

const char *tmr_event_text(const struct tmr_event *event, enum tmr_key key)
{
	const struct tmr_field *field = event->type->payload.known[key];

	return field ? tmr_event_value(event, field).text : "";
}

const struct tmr_field *tmr_fields_find(const struct tmr_fields *fields,
					const char *name)
{
	for (unsigned int i = 0; i < fields->count; i++)
		if (!strcmp(fields->at[i].name, name))
			return &fields->at[i];
	return NULL;
}

const char *tmr_errno_name(int64_t ret)
{
	/* The kernel's own, which only a tracer sees */
	static const char *const internal[] = {
		"ERESTARTSYS",
		"ERESTARTNOINTR",
		"ERESTARTNOHAND",
		"ENOIOCTLCMD",
		"ERESTART_RESTARTBLOCK",
		"EPROBE_DEFER",
		"EOPENSTALE",
		"ENOPARAM",
		"E?",
		"EBADHANDLE",
		"ENOTSYNC",
		"EBADCOOKIE",
		"ENOTSUPP",
		"ETOOSMALL",
		"ESERVERFAULT",
		"EBADTYPE",
		"EJUKEBOX",
		"EIOCBQUEUED",
		"ERECALLCONFLICT",
		"ENOGRACE",
	};
	const char *name;

	if (ret >= 0 || ret < -MAX_ERRNO)
		return NULL;
	if (-ret >= FIRST_KERNEL_ERRNO &&
	    -ret - FIRST_KERNEL_ERRNO < (int64_t)G_N_ELEMENTS(internal))
		return internal[-ret - FIRST_KERNEL_ERRNO];
	name = strerrorname_np((int)-ret);
	return name ? name : "E?";
}

const char *tmr_softirq_name(uint64_t vec)
{
	static const char *const names[] = {
		"HI",	    "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
		"IRQ_POLL", "TASKLET", "SCHED",	 "HRTIMER", "RCU",
	};

	return vec < G_N_ELEMENTS(names) ? names[vec] : NULL;
}
