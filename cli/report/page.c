// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes the page: its template, style and scripts, with the figures as JSON.
 */
#include <glib.h>
#include <string.h>

#include "assets.h"
#include "report/render.h"
#include "text.h"

/* Safe inside <script>, and with no white space, as a timeline is long. */
static void render_json(FILE *file, json_object *figures)
{
	const char *separator = "";

	if (json_object_is_type(figures, json_type_object)) {
		fputc('{', file);
		json_object_object_foreach(figures, key, value) {
			fprintf(file, "%s\"%s\":", separator, key);
			render_json(file, value);
			separator = ",";
		}
		fputc('}', file);
	} else if (json_object_is_type(figures, json_type_array)) {
		fputc('[', file);
		for (size_t i = 0; i < json_object_array_length(figures); i++) {
			fputs(i ? "," : "", file);
			render_json(file,
				    json_object_array_get_idx(figures, i));
		}
		fputc(']', file);
	} else if (json_object_is_type(figures, json_type_string)) {
		tm_text_print_json(file, json_object_get_string(figures));
	} else if (json_object_is_type(figures, json_type_boolean)) {
		fputs(json_object_get_string(figures), file);
	} else {
		fprintf(file, "%" G_GINT64_FORMAT,
			json_object_get_int64(figures));
	}
}

/* Copies the template up to its next slot, and returns what follows that. */
static const char *copy_to_slot(FILE *file, const char *template)
{
	static const char slot[] = "/* slot */";
	const char *found = strstr(template, slot);

	fwrite(template, 1, found - template, file);
	return found + strlen(slot);
}

void render_page(FILE *file, json_object *figures)
{
	const char *rest = copy_to_slot(file, asset_page_html);

	fputs(asset_page_css, file);
	rest = copy_to_slot(file, rest);
	render_json(file, figures);
	rest = copy_to_slot(file, rest);
	fputs(asset_format_js, file);
	fputs(asset_table_js, file);
	fputs(asset_slices_js, file);
	fputs(asset_chain_js, file);
	fputs(asset_painter_js, file);
	fputs(asset_timeline_js, file);
	fputs(asset_flame_js, file);
	fputs(asset_page_js, file);
	fputs(rest, file);
}
