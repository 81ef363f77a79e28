// SPDX-License-Identifier: GPL-2.0-only
/*
 * Takes its input as all that a client sends to the control socket. Requests are
 * read and checked, but not carried out: tests/daemon does that in a guest.
 */
#include <assert.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemon/control/connection.h"
#include "daemon/control/protocol.h"
#include "daemon/control/request.h"
#include "judge.h"

/* A socket pair holds this much with nobody reading. */
#define MAX_SENT (64 << 10)

/* Whatever the request held, its refusal is one line of JSON in UTF-8. */
static void check_refusal(const struct tm_error *error)
{
	g_autoptr(json_object) reply = request_refuse(error);
	const char *line = tm_object_format(reply);
	g_autoptr(json_object) parsed = json_tokener_parse(line);

	assert(!strchr(line, '\n') && g_utf8_validate(line, -1, NULL));
	assert(tm_object_number(tm_object_get(parsed, "error"), "code"));
	assert(*tm_object_text(tm_object_get(parsed, "error"), "cause"));
}

/* What the daemon keeps of a description must pass when it comes back. */
static void check_accepted(const struct tm_settings *request)
{
	g_autoptr(auto_settings) kept = tm_settings_new();
	g_autoptr(auto_settings) again = NULL;
	g_autoptr(json_object) description = NULL;
	struct tm_error error;

	assert(request->request);
	if (strcmp(request->request, "create") != 0)
		return;
	tm_settings_take(kept, request, TM_IN_SESSION, TM_IN_CHANNEL);
	for (guint i = 0; i < request->channels->len; i++)
		g_ptr_array_add(kept->channels,
				tm_settings_copy(request->channels->pdata[i],
						 TM_IN_CHANNEL));
	for (guint i = 0; i < request->triggers->len; i++)
		g_ptr_array_add(kept->triggers,
				tm_settings_copy(request->triggers->pdata[i],
						 TM_IN_TRIGGER));
	description = tm_settings_json(kept);
	again = tm_judge(description, TM_IN_SESSION, &error);
	/* Folding can take a list past its limit. */
	assert(again || error.code == E2BIG);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct connection connection;
	struct tm_error error;
	int ends[2], length;

	size = MIN(size, MAX_SENT);
	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) ||
	    write(ends[1], data, size) != (ssize_t)size || close(ends[1]))
		abort();
	connection_init(&connection, ends[0]);
	while ((length = connection_read(&connection, &error)) > 0) {
		const char *line = connection.input->str;
		g_autoptr(auto_settings) request =
			protocol_parse_request(line, length, &error);

		assert(size >= (size_t)length && !memcmp(line, data, length));
		data += length;
		size -= length;
		if (request)
			check_accepted(request);
		else
			check_refusal(&error);
	}
	assert(!length && !(size && memchr(data, '\n', size)));
	connection_release(&connection);
	close(ends[0]);
	return 0;
}
