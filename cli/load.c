// SPDX-License-Identifier: GPL-2.0-only
/* tracectl load: makes the session that a file describes. */
#include <string.h>

#include "config.h"
#include "judge.h"
#include "session.h"

static int check_file(const char *path)
{
	g_autoptr(auto_settings) settings = NULL;
	struct tm_config config;
	struct tm_error error;
	int ret = tm_config_load(&config, path, &error);

	if (!ret) {
		settings = tm_judge(config.description, TM_IN_SESSION, &error);
		ret = settings ? tm_config_write(stdout, config.description,
						 &error) :
				 tm_config_locate(&config, &error);
	}
	tm_config_release(&config);
	return ret ? cli_fail(&error) : EXIT_SUCCESS;
}

int cmd_load(int argc, const char **argv)
{
	static const char *name, *output;
	static int check;
	static const struct poptOption table[] = {
		{ "name", 0, POPT_ARG_STRING, &name, 0,
		  "call the session this instead", "NAME" },
		{ "output", 'o', POPT_ARG_STRING, &output, 0,
		  "write the trace here instead", "DIR" },
		{ "check", 0, POPT_ARG_NONE, &check, 0,
		  "only check the file, and print what it says", NULL },
		POPT_TABLEEND
	};
	const char *path = cli_parse(argc, argv, table, 1, 1)[0];
	int ret;

	if (!strcmp(path, "-"))
		path = "/dev/stdin";
	if (check)
		return check_file(path);
	ret = tracectl_session_load(cli_ctl(), path, cli_name(name), output);
	if (ret == -ENOTEMPTY && !output)
		return cli_error("%s; -o DIR replaces the file's output",
				 tracectl_error(cli_ctl()));
	if (ret)
		return cli_ctl_fail();
	cli_report_created();
	return EXIT_SUCCESS;
}
