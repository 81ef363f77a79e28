// SPDX-License-Identifier: GPL-2.0-only
/* tracectl trigger: adds, lists and removes a session's triggers. */
#include <string.h>

#include "session_options.h"
#include "status.h"

static struct {
	int all, json;
} given;

static int add_trigger(void)
{
	struct json_object *request = tm_request("trigger_add", cli_session);

	tm_settings_free(cli_settings(request, TM_IN_TRIGGER, NULL));
	if (tm_call(cli_ctl(), request))
		return cli_ctl_fail();
	cli_say("added trigger %s to %s",
		tm_object_text(cli_ctl()->reply, "id"), cli_reply_text("name"));
	return EXIT_SUCCESS;
}

/* Gives the triggers of the chosen session, or else of the caller's newest. */
static int query(struct json_object **triggers)
{
	struct json_object *request = tm_request("describe", cli_session);

	if (tm_call(cli_ctl(), request) ||
	    tracectl_session_query(
		    cli_ctl(), tm_object_text(tm_object_get(cli_ctl()->reply,
							    "description"),
					      "name")))
		return cli_ctl_fail();
	*triggers = tm_object_get(tm_reply_session(cli_ctl()), "triggers");
	return EXIT_SUCCESS;
}

static int list_triggers(void)
{
	struct json_object *triggers = NULL;

	if (query(&triggers))
		return EXIT_FAILURE;
	if (given.json) {
		cli_print_json("triggers", triggers);
		return EXIT_SUCCESS;
	}
	cli_say("%s%s", cli_reply_text("name"),
		tm_list_length(triggers) ? ":" : " has no triggers");
	for (size_t i = 0; i < tm_list_length(triggers); i++)
		cli_show_trigger(tm_list_item(triggers, i));
	return EXIT_SUCCESS;
}

static int remove_trigger(const char *number)
{
	uint32_t id = TRACECTL_ALL_TRIGGERS;
	struct json_object *triggers = NULL;

	if (number && given.all)
		return cli_usage("give either a trigger's number or --all");
	if (number) {
		id = cli_count("trigger remove", number, 0, UINT32_MAX - 1);
	} else if (!given.all) {
		if (query(&triggers))
			return EXIT_FAILURE;
		if (!tm_list_length(triggers))
			return cli_error("%s has no triggers",
					 cli_reply_text("name"));
		if (tm_list_length(triggers) > 1)
			return cli_usage(
				"%s has several triggers; give a number from 'tracectl trigger list', or --all",
				cli_reply_text("name"));
		id = tm_object_number(tm_list_item(triggers, 0), "id");
	}

	if (tracectl_trigger_remove(cli_ctl(), cli_session, id))
		return cli_ctl_fail();
	if (given.all)
		cli_say("removed all triggers from %s", cli_reply_text("name"));
	else
		cli_say("removed trigger %u from %s", id,
			cli_reply_text("name"));
	return EXIT_SUCCESS;
}

int cmd_trigger(int argc, const char **argv)
{
	static const char *const actions[] = { "add", "list", "remove", NULL };
	const struct poptOption table[] = {
		CLI_SESSION_OPTION,
		{ "json", 0, POPT_ARG_NONE, &given.json, 0, "list: print JSON",
		  NULL },
		{ "all", 'a', POPT_ARG_NONE, &given.all, 0,
		  "remove: every trigger", NULL },
		cli_settings_options(TM_IN_TRIGGER, "Options of add:"),
		POPT_TABLEEND
	};
	const char **words = cli_parse(argc, argv, table, 1, 2);
	const char *action = cli_choice("trigger", words[0], actions);

	if (strcmp(action, "add") != 0 && cli_settings_given())
		return cli_usage(
			"a trigger is described only to 'trigger add'; afterwards it goes by its number");
	if (!strcmp(action, "remove"))
		return remove_trigger(words[1]);
	if (words[1])
		return cli_usage(
			"unexpected argument '%s'; name a session with -s",
			words[1]);
	return strcmp(action, "add") ? list_triggers() : add_trigger();
}
