// SPDX-License-Identifier: GPL-2.0-only
/* The daemon's door: a request's line becomes a struct here, and an error JSON. */
#include "control/protocol.h"
#include "judge.h"
#include "message.h"
#include "text.h"

#define MAX_DEPTH 8

/* The keys that a request has, beside those of every request */
static const struct {
	const char *request;
	enum tm_scope scope;
} requests[] = {
	{ "create", TM_IN_SESSION },
	{ "enable", TM_IN_RULE },
	{ "disable", TM_IN_RULE },
	{ "channel_add", TM_IN_CHANNEL },
	{ "follow", TM_IN_FOLLOW },
	{ "flush", TM_IN_OUTPUT },
	{ "snapshot", TM_IN_OUTPUT },
	{ "mark", TM_IN_MARK },
	{ "trigger_add", TM_IN_TRIGGER },
	{ "trigger_remove", TM_IN_REMOVAL },
	{ "list", TM_IN_LISTING },
	{ "table_add", TM_IN_TABLE },
	{ "table_show", TM_IN_TABLE_CHOICE },
	{ "table_remove", TM_IN_TABLE_CHOICE },
};

static struct tm_settings *read_request(json_object *request,
					struct tm_error *error)
{
	json_object *version = tm_object_get(request, "version");
	unsigned int scopes = TM_IN_REQUEST;

	if (!json_object_is_type(version, json_type_int) ||
	    json_object_get_int64(version) != PROTOCOL_VERSION) {
		tm_fail(error, EPROTO,
			"the request is not of protocol version %d, which tracectld speaks; install tracectl and tracectld from one release, and restart the daemon",
			PROTOCOL_VERSION);
		return NULL;
	}
	for (size_t i = 0; i < ARRAY_SIZE(requests); i++)
		if (!strcmp(tm_object_text(request, "request"),
			    requests[i].request))
			scopes |= requests[i].scope;
	return tm_judge(request, scopes, error);
}

struct tm_settings *protocol_parse_request(const char *line, size_t size,
					   struct tm_error *error)
{
	json_tokener *tokener = json_tokener_new_ex(MAX_DEPTH);
	g_autoptr(json_object) request = NULL;

	if (!tokener) {
		tm_fail_memory(error);
		return NULL;
	}
	if (tm_text_is_strict_json(line, size))
		request = json_tokener_parse_ex(tokener, line, (int)size);
	json_tokener_free(tokener);
	if (json_object_is_type(request, json_type_object))
		return read_request(request, error);
	tm_fail(error, EBADMSG,
		"the request is not a JSON object; send one object on one line");
	return NULL;
}

/* For the failures of system calls that seldom fail */
static const char *usual_remedy(int code)
{
	if (code == EMFILE)
		return TOO_MANY_FILES_REMEDY;
	if (code == ENOMEM)
		return "free some memory, or destroy a session";
	return "'tracectl doctor' and 'dmesg' may say more";
}

void protocol_set_error(json_object *object, const char *key,
			const struct tm_error *error)
{
	g_autofree char *cause = g_strndup(error->message, error->cause_length);
	const char *remedy = tm_error_remedy(error);
	json_object *value = json_object_new_object();

	tm_object_set_number(value, "code", error->code);
	tm_object_set(value, "cause", tm_text_json(cause));
	tm_object_set(
		value, "remedy",
		tm_text_json(*remedy ? remedy : usual_remedy(error->code)));
	if (*error->setting)
		tm_object_set_text(value, "setting", error->setting);
	if (*error->word)
		tm_object_set(value, "word", tm_text_json(error->word));
	tm_object_set(object, key, value);
}
