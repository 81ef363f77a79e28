// SPDX-License-Identifier: GPL-2.0-only
/* Finds and reads a trace's extra/tables.json. */
#include "cli.h"
#include "read/files.h"
#include "settings.h"
#include "table/stored.h"
#include "totals.h"

static json_object *load_file(const char *path, struct tm_error *error)
{
	g_autoptr(json_object) file = json_object_from_file(path);
	json_object *tables = tm_object_get(file, "tables");

	if (tm_object_number(file, "version") > TM_TABLES_FILE_VERSION)
		tm_fail(error, EPROTO,
			"%s is of version %s, and this tracectl reads version %d; use a newer one",
			path, tm_object_text(file, "version"),
			TM_TABLES_FILE_VERSION);
	else if (!json_object_is_type(tables, json_type_array))
		tm_fail(error, EBADMSG,
			"%s is damaged, or cannot be read; look for a whole copy",
			path);
	else
		return json_object_get(tables);
	return NULL;
}

json_object *tables_load(const char *dir, struct tm_error *error)
{
	g_autoptr(GPtrArray) traces = g_ptr_array_new_with_free_func(g_free);

	if (tmr_find_traces(dir, traces, error))
		return NULL;
	/* The daemon's names for chunks and dumps sort by time. */
	for (guint i = traces->len; i--;) {
		g_autofree char *path = g_build_filename(
			traces->pdata[i], "extra", TM_TABLES_FILE, NULL);

		if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
			continue;
		if (traces->len > 1)
			cli_tell("reading %s", (char *)traces->pdata[i]);
		return load_file(path, error);
	}
	tm_fail(error, ENODATA,
		"%s has no tables; give its session one with 'tracectl table add'",
		dir);
	return NULL;
}
