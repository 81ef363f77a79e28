// SPDX-License-Identifier: GPL-2.0-only
/* Starts the sessions that the files in the configuration folder describe. */
#include <glob.h>

#include "config.h"
#include "control/schema.h"
#include "message.h"
#include "session/autostart.h"
#include "session/create.h"

static int start_from(const char *path, json_object *notices,
		      struct tm_error *error)
{
	static const struct identity root;
	g_autoptr(json_object) description = NULL;
	struct session *session;
	int err = tm_config_load(path, &description, error);

	if (err)
		return err;
	if (schema_check_description(description, error))
		return tm_error_prepend(error, "%s: ", path);
	session = session_find(0, value_text(description, "name") ?: "", error);
	if (session) {
		session_put(session);
		return 0;
	}
	/* Each boot gets a folder of its own in the one that the file names. */
	if (value_get(description, "output")) {
		value_set_text(description, "output_parent",
			       value_text(description, "output"));
		json_object_object_del(description, "output");
	}
	if (!value_get(description, "start"))
		value_set(description, "start", json_object_new_boolean(true));
	session = create_session(description, &root, true, notices, error);
	if (!session)
		return tm_config_locate(path, error);
	session_put(session);
	return 0;
}

void autostart_sessions(const char *folder)
{
	g_autofree char *pattern = g_build_filename(folder, "*.ini", NULL);
	glob_t files = {};

	glob(pattern, 0, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		g_autoptr(json_object) notices = json_object_new_array();
		struct tm_error error;

		if (start_from(files.gl_pathv[i], notices, &error))
			daemon_message("%s", error.message);
		for (size_t j = 0; j < value_count(notices); j++)
			daemon_message(
				"%s: %s", files.gl_pathv[i],
				json_object_get_string(value_at(notices, j)));
	}
	globfree(&files);
}
