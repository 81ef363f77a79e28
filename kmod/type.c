// SPDX-License-Identifier: GPL-2.0-only
/* Building descriptors from what a source declares, and giving them ids. */
#include <linux/ctype.h>
#include <linux/hashtable.h>
#include <linux/idr.h>
#include <linux/jhash.h>
#include <linux/log2.h>
#include <linux/slab.h>

#include "mutex.h"
#include "type.h"

static DEFINE_HASHTABLE(types, 10);
static DEFINE_IDA(ids);

static bool is_identifier(const char *name)
{
	size_t length = strnlen(name, TM_FIELD_NAME_SIZE);

	if (!length || length == TM_FIELD_NAME_SIZE || isdigit(*name))
		return false;
	for (; *name; name++)
		if (!isascii(*name) || (!isalnum(*name) && *name != '_'))
			return false;
	return true;
}

static bool field_is_sound(const struct tm_field_spec *fields, unsigned int n)
{
	const struct tm_field_spec *field = &fields[n];
	bool text =
		field->kind == TM_FIELD_STRING || field->flags & TM_FIELD_TEXT;

	if (!is_identifier(field->name) || field->kind > TM_FIELD_STRING ||
	    !is_power_of_2(field->size) || field->size > (text ? 1 : 8))
		return false;
	while (n--)
		if (!strcmp(fields[n].name, field->name))
			return false;
	return true;
}

static u16 add_text(struct tm_descriptor *descriptor, const char *text)
{
	size_t size = strlen(text) + 1;
	u16 offset = descriptor->size;

	memcpy((char *)descriptor + offset, text, size);
	descriptor->size += size;
	return offset;
}

/* The result has id 0, and is the caller's to kfree(). */
struct tm_descriptor *tm_descriptor_build(const struct tm_event *event)
{
	const char *colon = strchr(event->name, ':');
	const char *trace_name = event->trace_name;
	struct tm_descriptor *descriptor;
	size_t fixed, size;
	unsigned int i;

	if (!colon || event->nr_fields > TM_MAX_FIELDS)
		return ERR_PTR(-EINVAL);
	if (!trace_name)
		trace_name = colon + 1;
	if (max(strlen(event->name), strlen(trace_name)) >= TM_EVENT_NAME_SIZE)
		return ERR_PTR(-EINVAL);

	fixed = struct_size(descriptor, fields, event->nr_fields);
	size = fixed + strlen(event->name) + 1 + strlen(trace_name) + 1;
	if (event->format)
		size += strlen(event->format) + 1;
	for (i = 0; i < event->nr_fields; i++) {
		if (!field_is_sound(event->fields, i))
			return ERR_PTR(-EINVAL);
		size += strlen(event->fields[i].name) + 1;
	}
	size = ALIGN(size, 8);
	descriptor = kzalloc(size, GFP_KERNEL);
	if (!descriptor)
		return ERR_PTR(-ENOMEM);

	descriptor->size = fixed;
	descriptor->version = TM_FORMAT_VERSION;
	descriptor->source = event->source;
	descriptor->nr_fields = event->nr_fields;
	descriptor->name = add_text(descriptor, event->name);
	descriptor->trace_name = add_text(descriptor, trace_name);
	if (event->format)
		descriptor->format = add_text(descriptor, event->format);
	for (i = 0; i < event->nr_fields; i++) {
		const struct tm_field_spec *spec = &event->fields[i];

		descriptor->fields[i] = (struct tm_field){
			.name = add_text(descriptor, spec->name),
			.kind = spec->kind,
			.size = spec->size,
			.flags = spec->flags,
			.count = spec->count,
		};
	}
	descriptor->size = size;
	return descriptor;
}

static bool alike(const struct tm_descriptor *a, const struct tm_descriptor *b)
{
	const size_t skip = offsetofend(struct tm_descriptor, id);

	return a->size == b->size &&
	       !memcmp((void *)a + skip, (void *)b + skip, a->size - skip);
}

struct tm_type *tm_type_intern(const struct tm_event *event)
{
	struct tm_descriptor *descriptor = tm_descriptor_build(event);
	struct tm_type *type;
	u32 hash;
	int id;

	lockdep_assert_held(&tm_mutex);
	if (IS_ERR(descriptor))
		return ERR_CAST(descriptor);

	hash = jhash(descriptor, descriptor->size, 0);
	hash_for_each_possible(types, type, by_content, hash) {
		if (type->hash == hash && alike(type->descriptor, descriptor)) {
			kfree(descriptor);
			return tm_type_get(type);
		}
	}

	type = kzalloc(sizeof(*type), GFP_KERNEL);
	id = type ? ida_alloc_max(&ids, TM_RECORD_EXTENDED - 1, GFP_KERNEL) :
		    -ENOMEM;
	if (id < 0) {
		kfree(type);
		kfree(descriptor);
		return ERR_PTR(id);
	}
	descriptor->id = id;
	type->descriptor = descriptor;
	type->hash = hash;
	hash_add(types, &type->by_content, hash);
	return tm_type_get(type);
}

struct tm_type *tm_type_get(struct tm_type *type)
{
	lockdep_assert_held(&tm_mutex);
	type->users++;
	return type;
}

void tm_type_put(struct tm_type *type)
{
	lockdep_assert_held(&tm_mutex);
	if (--type->users)
		return;
	hash_del(&type->by_content);
	ida_free(&ids, type->descriptor->id);
	kfree(type->descriptor);
	kfree(type);
}
