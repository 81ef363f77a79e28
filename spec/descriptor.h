/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checks, reads and builds event descriptors. */
#ifndef TM_DESCRIPTOR_H
#define TM_DESCRIPTOR_H

#include <stddef.h>
#include <stdint.h>
#include <tracemark/format.h>

/* As struct tm_field */
struct tm_field_def {
	const char *name;
	uint8_t kind;
	uint8_t size;
	uint16_t flags;
	uint16_t count;
};

/**
 * tm_descriptor_check() - make sure that a descriptor is safe to use
 * @data: the descriptor, aligned to 2 bytes
 * @size: the bytes available there, which may be more than it takes
 *
 * Return: NULL if it is sound, or else a phrase that says what is wrong.
 */
const char *tm_descriptor_check(const void *data, size_t size);

/**
 * tm_descriptor_new() - describe an event that user space writes
 * @id: its number in record headers
 * @name: SYSTEM:NAME
 * @trace_name: its name in the trace
 * @fields: in the order of the payload
 * @nr_fields: their number
 *
 * Return: A sound descriptor, to free(); or NULL, with errno set.
 */
struct tm_descriptor *tm_descriptor_new(uint16_t id, const char *name,
					const char *trace_name,
					const struct tm_field_def *fields,
					size_t nr_fields);

/* The text of a name, such as descriptor->name or field->name */
static inline const char *tm_descriptor_text(
	const struct tm_descriptor *descriptor, uint16_t offset)
{
	return (const char *)descriptor + offset;
}

/* NULL if it has no such field */
const struct tm_field *tm_descriptor_field(
	const struct tm_descriptor *descriptor, const char *name);

/* The bytes that the fields take at @data, or -1 if more than @size */
ptrdiff_t tm_descriptor_measure(const struct tm_descriptor *descriptor,
				const void *data, size_t size);

#endif
