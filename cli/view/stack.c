// SPDX-License-Identifier: GPL-2.0-only
/*
 * Shows a stack innermost first, like that of the context "stack", which it continues.
 */
#include "view/stack.h"

#include <string.h>

#include "view/append.h"
#include "view/json_value.h"

static void append_last_part(GString *line, const char *path)
{
	const char *slash = strrchr(path, '/');

	append_text(line, slash ? slash + 1 : path);
}

static void append_place(GString *line, const struct tma_location *place)
{
	append_text(line, place->label);
	if (place->file) {
		g_string_append_c(line, ' ');
		append_last_part(line, place->file);
		g_string_append_printf(line, ":%d", place->line);
	}
	if (place->inlined) {
		append(line, " (inlined)");
	} else if (place->function && strcmp(place->object, "[kernel]") != 0) {
		append(line, " in ");
		append_last_part(line, place->object);
	}
}

void append_frames(GString *line, const struct tma_event *event)
{
	const struct tma_stack *stack = tma_event_stack(event);

	for (unsigned int i = 0; stack && i < stack->count; i++) {
		append(line, "\n                    => ");
		if (stack->frames[i]->missing)
			g_string_append_printf(
				line, "(callers are missing, %s)",
				tma_stack_flaw_text(stack->flaw));
		else
			append_place(line, stack->frames[i]);
	}
}

static void append_json_place(GString *line, const struct tma_location *place)
{
	append(line, "{\"name\":");
	append_json_string(line, place->label);
	append(line, ",\"object\":");
	append_json_string(line, place->object);
	if (place->file) {
		append(line, ",\"file\":");
		append_json_string(line, place->file);
		g_string_append_printf(line, ",\"line\":%d", place->line);
	}
	if (place->kernel)
		append(line, ",\"kernel\":true");
	if (place->inlined)
		append(line, ",\"inlined\":true");
	if (place->missing)
		append(line, ",\"missing\":true");
	g_string_append_c(line, '}');
}

void append_json_frames(GString *line, const struct tma_event *event)
{
	const struct tma_stack *stack = tma_event_stack(event);

	if (!stack)
		return;
	append(line, ",\"frames\":[");
	for (unsigned int i = 0; i < stack->count; i++) {
		if (i)
			g_string_append_c(line, ',');
		append_json_place(line, stack->frames[i]);
	}
	g_string_append_c(line, ']');
}
