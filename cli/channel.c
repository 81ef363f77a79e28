// SPDX-License-Identifier: GPL-2.0-only
/* tracectl channel add: gives a session another set of buffers. */
#include "session_options.h"

int cmd_channel(int argc, const char **argv)
{
	static const char *const actions[] = { "add", NULL };
	const struct poptOption table[] = {
		CLI_SESSION_OPTION, cli_settings_options(TM_IN_CHANNEL, NULL),
		POPT_TABLEEND
	};
	const char **words = cli_parse(argc, argv, table, 2, 2);
	struct json_object *request = tm_request("channel_add", cli_session);

	cli_choice("channel", words[0], actions);
	tm_settings_free(cli_settings(request, TM_IN_CHANNEL, words[1]));
	if (tm_call(cli_ctl(), request))
		return cli_ctl_fail();
	cli_say("added channel %s to %s", words[1], cli_reply_text("name"));
	return EXIT_SUCCESS;
}
