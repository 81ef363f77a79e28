/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading fields out of a payload, in any context. */
#ifndef _TM_FIELD_H
#define _TM_FIELD_H

#include <linux/bitops.h>
#include <tracemark/format.h>

/* One hit of an event, on its way to those who want it */
struct tm_hit {
	const struct tm_descriptor *descriptor;
	const void *payload;
	unsigned int size;
};

/* A field's index, or one of the following: what a filter or a key names */
enum {
	TM_OPERAND_PID = TM_MAX_FIELDS,
	TM_OPERAND_TID,
	TM_OPERAND_UID,
	TM_OPERAND_CPU,
	TM_OPERAND_CGROUP, /* its id; a filter can also test its path */
	TM_OPERAND_PIDNS,
	TM_OPERAND_COMM,
	TM_OPERAND_NONE,
};

/* An operand, bound to one type of event */
struct tm_input {
	u8 operand;
	bool fixed; /* it is an integer field that is always at this offset */
	u16 offset;
};

struct tm_number {
	u64 bits;
	bool negative;
};

int tm_field_size(const struct tm_field *field, const void *at, size_t left);
const void *tm_field_items(const struct tm_field *field, const void *at,
			   size_t size, size_t *count);
bool tm_field_is_text(const struct tm_field *field);

static inline struct tm_number tm_field_number(const struct tm_field *field,
					       const void *at)
{
	u64 bits;

	if (field->size == 4)
		bits = *(const u32 *)at;
	else if (field->size == 8)
		bits = *(const u64 *)at;
	else if (field->size == 2)
		bits = *(const u16 *)at;
	else
		bits = *(const u8 *)at;

	if (!(field->flags & TM_FIELD_SIGNED))
		return (struct tm_number){ bits, false };
	bits = sign_extend64(bits, field->size * 8 - 1);
	return (struct tm_number){ bits, (s64)bits < 0 };
}

u8 tm_operand_find(const struct tm_descriptor *descriptor, const char *name);
bool tm_operand_is_number(const struct tm_descriptor *descriptor, u8 operand);
int tm_operand_offset(const struct tm_descriptor *descriptor, u8 operand);
bool tm_operand_number(const struct tm_hit *hit, u8 operand,
		       struct tm_number *number);
const char *tm_operand_text(const struct tm_hit *hit, u8 operand,
			    size_t *length);
struct tm_input tm_input_bind(const struct tm_descriptor *descriptor,
			      u8 operand);

/* As tm_operand_number(), with no search for the usual operands */
static __always_inline bool tm_input_number(const struct tm_input *input,
					    const struct tm_hit *hit,
					    struct tm_number *number)
{
	if (!input->fixed)
		return tm_operand_number(hit, input->operand, number);
	*number = tm_field_number(&hit->descriptor->fields[input->operand],
				  hit->payload + input->offset);
	return true;
}

#endif /* _TM_FIELD_H */
