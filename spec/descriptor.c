// SPDX-License-Identifier: LGPL-2.1-or-later
/* Checks, reads and builds event descriptors. */
#include "descriptor.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"

static size_t strings_start(size_t nr_fields)
{
	return sizeof(struct tm_descriptor) +
	       nr_fields * sizeof(struct tm_field);
}

static bool has_text(const struct tm_descriptor *descriptor, uint16_t offset)
{
	return offset >= strings_start(descriptor->nr_fields) &&
	       offset < descriptor->size &&
	       memchr(tm_descriptor_text(descriptor, offset), 0,
		      descriptor->size - offset);
}

static bool is_identifier(const char *name)
{
	return strspn(name, LETTERS) &&
	       !name[strspn(name, LETTERS "0123456789")];
}

/* The fields before this one are sound. */
static const char *check_field(const struct tm_descriptor *descriptor,
			       const struct tm_field *field)
{
	const char *name;

	if (!has_text(descriptor, field->name))
		return "a field's name lies outside its descriptor";
	name = tm_descriptor_text(descriptor, field->name);
	if (!is_identifier(name))
		return "a field's name is no C identifier";
	if (tm_descriptor_field(descriptor, name) != field)
		return "two fields share a name";
	if (field->kind > TM_FIELD_STRING)
		return "a field is of an unknown kind";
	if (field->size != 1 && field->size != 2 && field->size != 4 &&
	    field->size != 8)
		return "a field has an impossible size";
	return NULL;
}

const char *tm_descriptor_check(const void *data, size_t size)
{
	const struct tm_descriptor *descriptor = data;

	if (size < sizeof(*descriptor) || descriptor->size > size)
		return "a descriptor is cut short";
	if (descriptor->version != TM_FORMAT_VERSION)
		return "a descriptor is of an unknown version";
	if (descriptor->nr_fields > TM_MAX_FIELDS)
		return "a descriptor has too many fields";
	if (descriptor->size % 8 ||
	    descriptor->size < strings_start(descriptor->nr_fields))
		return "a descriptor has an impossible size";
	if (!has_text(descriptor, descriptor->name) ||
	    !has_text(descriptor, descriptor->trace_name))
		return "an event's name lies outside its descriptor";
	if (descriptor->format && !has_text(descriptor, descriptor->format))
		return "a marker's format lies outside its descriptor";

	for (size_t i = 0; i < descriptor->nr_fields; i++) {
		const char *flaw;

		flaw = check_field(descriptor, &descriptor->fields[i]);
		if (flaw)
			return flaw;
	}
	return NULL;
}

static uint16_t add_text(struct tm_descriptor *descriptor, size_t *used,
			 const char *text)
{
	size_t offset = *used, size = strlen(text) + 1;

	memcpy((char *)descriptor + offset, text, size);
	*used += size;
	return offset;
}

struct tm_descriptor *tm_descriptor_new(uint16_t id, const char *name,
					const char *trace_name,
					const struct tm_field_def *fields,
					size_t nr_fields)
{
	size_t used = strings_start(nr_fields);
	size_t size = used + strlen(name) + 1 + strlen(trace_name) + 1;
	struct tm_descriptor *descriptor;

	for (size_t i = 0; i < nr_fields; i++)
		size += strlen(fields[i].name) + 1;
	size = (size + 7) / 8 * 8;
	if (size > UINT16_MAX) {
		errno = E2BIG;
		return NULL;
	}
	descriptor = calloc(1, size);
	if (!descriptor)
		return NULL;

	descriptor->size = size;
	descriptor->version = TM_FORMAT_VERSION;
	descriptor->id = id;
	descriptor->source = TM_SOURCE_TRACER;
	descriptor->name = add_text(descriptor, &used, name);
	descriptor->trace_name = add_text(descriptor, &used, trace_name);
	descriptor->nr_fields = nr_fields;
	for (size_t i = 0; i < nr_fields; i++) {
		struct tm_field *field = &descriptor->fields[i];

		field->name = add_text(descriptor, &used, fields[i].name);
		field->kind = fields[i].kind;
		field->size =
			field->kind == TM_FIELD_STRING ? 1 : fields[i].size;
		field->flags = fields[i].flags;
		field->count = fields[i].count;
	}

	if (tm_descriptor_check(descriptor, size)) {
		free(descriptor);
		errno = EINVAL;
		return NULL;
	}
	return descriptor;
}

const struct tm_field *tm_descriptor_field(
	const struct tm_descriptor *descriptor, const char *name)
{
	for (size_t i = 0; i < descriptor->nr_fields; i++) {
		const struct tm_field *field = &descriptor->fields[i];

		if (!strcmp(tm_descriptor_text(descriptor, field->name), name))
			return field;
	}
	return NULL;
}

/* More than @size if the field does not fit */
static size_t measure_field(const struct tm_field *field, const char *data,
			    size_t size)
{
	uint16_t count;

	switch (field->kind) {
	case TM_FIELD_ARRAY:
		return (size_t)field->count * field->size;
	case TM_FIELD_SEQUENCE:
		if (size < sizeof(count))
			return sizeof(count);
		memcpy(&count, data, sizeof(count));
		return sizeof(count) + (size_t)count * field->size;
	case TM_FIELD_STRING:
		return strnlen(data, size) + 1;
	default:
		return field->size;
	}
}

ptrdiff_t tm_descriptor_measure(const struct tm_descriptor *descriptor,
				const void *data, size_t size)
{
	size_t used = 0;

	for (size_t i = 0; i < descriptor->nr_fields; i++) {
		used += measure_field(&descriptor->fields[i],
				      (const char *)data + used, size - used);
		if (used > size)
			return -1;
	}
	return (ptrdiff_t)used;
}
