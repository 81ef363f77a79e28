// SPDX-License-Identifier: GPL-2.0-only
/* Makes a site of what a search has found, whether a function or an SDT probe. */
#include <stdio.h>
#include <string.h>

#include "search.h"

struct tm_uprobe_value *values_add(struct tm_uprobe *spec, const char *name,
				   struct tm_operand operand,
				   unsigned int flags)
{
	struct tm_uprobe_value *value = &spec->values[spec->nr_values];

	*value = (struct tm_uprobe_value){ .operand = operand,
					   .kind = TM_FIELD_INT,
					   .size = operand.size,
					   .flags = flags };
	if (flags & TM_FIELD_SIGNED)
		value->operand.flags |= TM_OPERAND_SIGNED;
	if (name)
		g_strlcpy(value->name, name, sizeof(value->name));
	else
		snprintf(value->name, sizeof(value->name), "arg%u",
			 spec->nr_values);
	spec->nr_values++;
	return value;
}

void value_make_string(struct tm_uprobe_value *value)
{
	value->operand.flags &= ~TM_OPERAND_SIGNED;
	value->kind = TM_FIELD_STRING;
	value->size = 1;
	value->flags = 0;
	value->max_length = TM_MAX_TEXT - 1;
}

static void retype(struct tm_uprobe_value *value,
		   const struct tm_typing *typing)
{
	if (*typing->name)
		memcpy(value->name, typing->name, sizeof(value->name));
	if (typing->field.kind == TM_FIELD_STRING) {
		value_make_string(value);
	} else if (typing->field.size) {
		value->kind = TM_FIELD_INT;
		value->size = typing->field.size;
		value->flags = typing->field.flags;
	}
}

void values_retype(struct tm_uprobe *spec, const struct tm_typings *typings)
{
	unsigned int next = 0;

	for (unsigned int i = 0; i < spec->nr_values; i++)
		if (spec->values[i].kind != TM_VALUE_LENGTH &&
		    next < typings->count)
			retype(&spec->values[i], &typings->items[next++]);
}

static unsigned int count_fields(const struct tm_uprobe *spec)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < spec->nr_values; i++)
		count += spec->values[i].kind != TM_VALUE_LENGTH;
	return count;
}

static const char *repeated_name(const struct tm_uprobe *spec)
{
	for (unsigned int i = 0; i < spec->nr_values; i++)
		for (unsigned int j = 0; j < i; j++)
			if (spec->values[i].kind != TM_VALUE_LENGTH &&
			    spec->values[j].kind != TM_VALUE_LENGTH &&
			    !strcmp(spec->values[i].name, spec->values[j].name))
				return spec->values[i].name;
	return NULL;
}

void search_begin_site(const struct search *search, struct program_site *site)
{
	memset(site, 0, sizeof(*site));
	g_strlcpy(site->spec.path, search->file->path, sizeof(site->spec.path));
	site->spec.version = search->file->version;
}

void search_refuse(struct search *search, const char *target,
		   const char *format, ...)
{
	g_autofree char *message = NULL;
	va_list args;

	if (search->refused++)
		return;
	va_start(args, format);
	message = g_strdup_vprintf(format, args);
	va_end(args);
	tm_fail_with(&search->refusal, EINVAL, message);
	tm_error_prepend(&search->refusal, "%.200s cannot be probed: ", target);
}

void search_tell(const struct search *search, const char *format, ...)
{
	GPtrArray *notices = search->visitor->notices;
	g_autofree char *text = NULL;
	char *sentence;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	sentence = g_strdup_printf("%s: %s", search->file->path, text);
	if (notices && !g_ptr_array_find_with_equal_func(notices, sentence,
							 g_str_equal, NULL))
		g_ptr_array_add(notices, sentence);
	else
		g_free(sentence);
}

/* A trace calls an SDT probe as it does a driver's marker, and others as kprobes. */
static bool name_site(const struct search *search, struct program_site *site,
		      const char *target)
{
	const struct tm_program_word *word = search->word;
	const char *kind = tm_program_kinds[word->kind];
	char *trace_name = site->spec.trace_name;

	if (word->kind == TM_PROGRAM_USDT) {
		g_strlcpy(trace_name, target, TM_EVENT_NAME_SIZE);
	} else {
		g_snprintf(trace_name, TM_EVENT_NAME_SIZE, "%s_%s", kind,
			   target);
		g_strdelimit(trace_name, ":", '_');
	}
	return g_snprintf(site->name, sizeof(site->name), "%s:%s%s:%s", kind,
			  search->label, word->types,
			  target) < (int)sizeof(site->name);
}

int search_offer(struct search *search, struct program_site *site,
		 const char *target, struct tm_error *error)
{
	const struct tm_typings *typings = &search->word->typings;
	struct tm_uprobe *spec = &site->spec;

	values_retype(spec, typings);
	if (typings->count)
		memset(spec->format, 0, sizeof(spec->format));
	if (typings->count > count_fields(spec)) {
		search_refuse(
			search, target,
			"it has %u arguments to record, not %u; give fewer types",
			count_fields(spec), typings->count);
	} else if (repeated_name(spec)) {
		search_refuse(
			search, target,
			"two of its arguments are called %s; rename one with +NAME",
			repeated_name(spec));
	} else if (!name_site(search, site, target)) {
		search_refuse(
			search, target,
			"with its path, its name passes %d bytes; use a shorter link to the file",
			TM_EVENT_NAME_SIZE - 1);
	} else {
		search->found++;
		return search->visitor->site(site, search->visitor->data,
					     error);
	}
	return 0;
}
