// SPDX-License-Identifier: GPL-2.0-only
/* Finding and decoding fields. No read here leaves the bytes it was given. */
#include <linux/cred.h>
#include <linux/sched.h>
#include <linux/string.h>

#include "container.h"
#include "field.h"
#include "type.h"

/* The bytes that a field takes, or -1 if they are more than are left */
int tm_field_size(const struct tm_field *field, const void *at, size_t left)
{
	size_t size;

	switch (field->kind) {
	case TM_FIELD_INT:
		size = field->size;
		break;
	case TM_FIELD_ARRAY:
		size = field->size * field->count;
		break;
	case TM_FIELD_SEQUENCE:
		if (left < sizeof(u16))
			return -1;
		size = sizeof(u16) + field->size * *(const u16 *)at;
		break;
	default:
		size = strnlen(at, left) + 1;
		break;
	}
	return size <= left ? (int)size : -1;
}

/* The integers or characters of a field whose size is known */
const void *tm_field_items(const struct tm_field *field, const void *at,
			   size_t size, size_t *count)
{
	if (field->kind == TM_FIELD_SEQUENCE) {
		at += sizeof(u16);
		size -= sizeof(u16);
	}
	*count = tm_field_is_text(field) ? strnlen(at, size) :
					   size / field->size;
	return at;
}

bool tm_field_is_text(const struct tm_field *field)
{
	return field->kind == TM_FIELD_STRING || field->flags & TM_FIELD_TEXT;
}

u8 tm_operand_find(const struct tm_descriptor *descriptor, const char *name)
{
	static const struct {
		const char *name;
		u8 operand;
	} common[] = {
		{ "pid", TM_OPERAND_PID },	  { "tid", TM_OPERAND_TID },
		{ "common_pid", TM_OPERAND_TID }, { "uid", TM_OPERAND_UID },
		{ "cpu", TM_OPERAND_CPU },	  { "comm", TM_OPERAND_COMM },
		{ "cgroup", TM_OPERAND_CGROUP },  { "pidns", TM_OPERAND_PIDNS },
	};
	unsigned int i;

	for (i = 0; i < descriptor->nr_fields; i++)
		if (!strcmp(tm_text(descriptor, descriptor->fields[i].name),
			    name))
			return i;
	for (i = 0; i < ARRAY_SIZE(common); i++)
		if (!strcmp(common[i].name, name))
			return common[i].operand;
	return TM_OPERAND_NONE;
}

bool tm_operand_is_number(const struct tm_descriptor *descriptor, u8 operand)
{
	if (operand < TM_MAX_FIELDS)
		return descriptor->fields[operand].kind == TM_FIELD_INT;
	return operand < TM_OPERAND_COMM;
}

/* Where every payload has this field, or -1 if there is no such place */
int tm_operand_offset(const struct tm_descriptor *descriptor, u8 operand)
{
	const struct tm_field *field = descriptor->fields;
	int offset = 0;

	if (operand >= TM_MAX_FIELDS)
		return -1;
	for (; operand--; field++) {
		if (field->kind != TM_FIELD_INT &&
		    field->kind != TM_FIELD_ARRAY)
			return -1;
		offset += field->size *
			  (field->kind == TM_FIELD_ARRAY ? field->count : 1);
	}
	return offset < TM_MAX_PAYLOAD ? offset : -1;
}

struct tm_input tm_input_bind(const struct tm_descriptor *descriptor,
			      u8 operand)
{
	int offset = tm_operand_offset(descriptor, operand);

	return (struct tm_input){
		operand,
		offset >= 0 && tm_operand_is_number(descriptor, operand),
		offset,
	};
}

static __always_inline const void *locate(const struct tm_hit *hit, u8 index,
					  int *size)
{
	const struct tm_field *field = hit->descriptor->fields;
	const void *at = hit->payload;
	size_t left = hit->size;

	for (;; field++) {
		*size = tm_field_size(field, at, left);
		if (*size < 0)
			return NULL;
		if (!index--)
			return at;
		at += *size;
		left -= *size;
	}
}

bool tm_operand_number(const struct tm_hit *hit, u8 operand,
		       struct tm_number *number)
{
	const void *at;
	int size;

	if (!tm_operand_is_number(hit->descriptor, operand))
		return false;
	if (operand < TM_MAX_FIELDS) {
		at = locate(hit, operand, &size);
		if (at)
			*number = tm_field_number(
				&hit->descriptor->fields[operand], at);
		return at;
	}

	number->negative = false;
	if (operand == TM_OPERAND_PID)
		number->bits = current->tgid;
	else if (operand == TM_OPERAND_TID)
		number->bits = current->pid;
	else if (operand == TM_OPERAND_UID)
		number->bits = __kuid_val(current_uid());
	else if (operand == TM_OPERAND_CGROUP)
		number->bits = tm_current_cgroup();
	else if (operand == TM_OPERAND_PIDNS)
		number->bits = tm_current_pidns();
	else
		number->bits = raw_smp_processor_id();
	return true;
}

/* The text need not end in a NUL. NULL if the operand is no text. */
const char *tm_operand_text(const struct tm_hit *hit, u8 operand,
			    size_t *length)
{
	const struct tm_field *field;
	const void *at;
	int size;

	if (operand == TM_OPERAND_COMM) {
		*length = strnlen(current->comm, TASK_COMM_LEN);
		return current->comm;
	}
	if (operand >= TM_MAX_FIELDS)
		return NULL;
	field = &hit->descriptor->fields[operand];
	at = tm_field_is_text(field) ? locate(hit, operand, &size) : NULL;
	return at ? tm_field_items(field, at, size, length) : NULL;
}
