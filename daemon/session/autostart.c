// SPDX-License-Identifier: GPL-2.0-only
/* Starts the sessions that the files in the configuration folder describe. */
#include <glob.h>

#include "config.h"
#include "judge.h"
#include "message.h"
#include "session/autostart.h"
#include "session/create.h"
#include "session/table.h"

static int start_from(const struct tm_config *config, GPtrArray *notices,
		      struct tm_error *error)
{
	static const struct identity root;
	g_autoptr(auto_settings) settings =
		tm_judge(config->description, TM_IN_SESSION, error);
	struct session *session;

	if (!settings)
		return tm_config_locate(config, error);
	/* Each boot gets a folder of its own in the one that the file names. */
	if (settings->output) {
		g_free(settings->output_parent);
		settings->output_parent = g_steal_pointer(&settings->output);
	}
	if (!settings->given[TM_SETTING_start])
		settings->start = true;
	session = session_find(0, settings->name ?: "", error);
	if (!session)
		session = create_session(settings, &root, true, notices, error);
	if (!session)
		return tm_config_locate(config, error);
	session_put(session);
	return 0;
}

void autostart_sessions(const char *folder)
{
	g_autofree char *pattern = g_build_filename(folder, "*.ini", NULL);
	glob_t files = {};

	glob(pattern, 0, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		g_autoptr(GPtrArray) notices =
			g_ptr_array_new_with_free_func(g_free);
		struct tm_config config;
		struct tm_error error;

		if (tm_config_load(&config, files.gl_pathv[i], &error) ||
		    start_from(&config, notices, &error))
			daemon_message("%s", error.message);
		for (guint j = 0; j < notices->len; j++)
			daemon_message("%s: %s", config.path,
				       (char *)notices->pdata[j]);
		tm_config_release(&config);
	}
	globfree(&files);
}
