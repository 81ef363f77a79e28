// SPDX-License-Identifier: GPL-2.0-only
/* tracectl create: makes a session. */
#include "session_options.h"

int cmd_create(int argc, const char **argv)
{
	static int start;
	const struct poptOption table[] = {
		{ "start", 0, POPT_ARG_NONE, &start, 0, "start at once", NULL },
		cli_settings_options(TM_IN_SESSION, NULL),
		POPT_TABLEEND
	};
	const char *name = cli_parse(argc, argv, table, 0, 1)[0];
	struct json_object *request = tm_request("create", NULL);

	if (start)
		tm_object_set_flag(request, "start", true);
	tm_settings_free(cli_settings(request, TM_IN_SESSION, name));
	if (tm_call(cli_ctl(), request))
		return cli_ctl_fail();
	cli_report_created();
	return EXIT_SUCCESS;
}
