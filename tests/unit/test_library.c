// SPDX-License-Identifier: GPL-2.0-only
/* How the library treats callers that were built against other versions. */
#include <stdlib.h>
#include <sys/socket.h>
#include <tracemark/tracectl.h>
#include <unistd.h>

#include "client.h"
#include "unit.h"

/* A request that is sent by mistake must not reach the machine's daemon. */
static int make_handle(void **state)
{
	char folder[] = "/tmp/tracemark-XXXXXX";

	if (!mkdtemp(folder) || setenv("TRACEMARK_SOCKET", folder, 1))
		return -1;
	*state = tracectl_new(TRACECTL_NO_START);
	return !*state;
}

static int free_handle(void **state)
{
	tracectl_free(*state);
	return rmdir(getenv("TRACEMARK_SOCKET"));
}

static void options_need_their_size(void **state)
{
	struct tracectl_session_options options = { .name = "a" };

	assert_int_equal(tracectl_session_create(*state, &options), -EINVAL);
	assert_contains(tracectl_error(*state), "sizeof");
}

static void a_newer_callers_options_are_refused_only_if_set(void **state)
{
	/* The empty output ends each request before it is sent. */
	struct {
		struct tracectl_session_options known;
		uint64_t unknown;
	} newer = { .known = { .size = sizeof(newer), .output = "" } };

	assert_int_equal(tracectl_session_create(*state, &newer.known),
			 -EINVAL);
	assert_contains(tracectl_error(*state), "name is empty");
	newer.unknown = 1;
	assert_int_equal(tracectl_session_create(*state, &newer.known), -E2BIG);
	newer.unknown = 0;
	newer.known.flags = 1ULL << 40;
	assert_int_equal(tracectl_session_create(*state, &newer.known),
			 -EINVAL);
	assert_contains(tracectl_error(*state), "a flag is unknown");
}

static void an_older_callers_status_is_not_overrun(void **state)
{
	struct tracectl *ctl = *state;
	struct tracectl_status status = {
		.size = offsetof(struct tracectl_status, dumps),
		.dumps = 77,
	};

	assert_int_equal(tracectl_reply_status(ctl, &status), -ENODATA);
	ctl->reply = json_tokener_parse(
		"{\"session\": {\"name\": \"a\", \"lost_events\": 5000000000, \"dumps\": 1}}");
	assert_int_equal(tracectl_reply_status(ctl, &status), 0);
	assert_string_equal(status.name, "a");
	assert_int_equal(status.lost_events, 5000000000);
	assert_int_equal(status.dumps, 77);
}

static void settings_without_a_member_reach_the_daemon(void **state)
{
	static const char reply[] =
		"{\"error\": {\"code\": 3, \"cause\": \"a; b\", \"remedy\": \"c\"}}\n";
	struct tracectl_session_options options = {
		.size = sizeof(options),
		.keep = 2,
		.settings = "keep = 1\nchildren = yes\n",
	};
	struct tracectl *ctl = *state;
	char request[256] = "";
	int ends[2];

	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
	assert_int_equal(write(ends[1], reply, strlen(reply)), strlen(reply));
	ctl->fd = ends[0];
	assert_int_equal(tracectl_session_create(ctl, &options), -ESRCH);
	assert_true(read(ends[1], request, sizeof(request) - 1) > 0);
	close(ends[1]);
	assert_contains(request, "\"keep\":2,\"children\":true");
	assert_string_equal(tracectl_error(ctl), "a; b; c");
	assert_string_equal(tm_error_remedy(&ctl->error), "c");

	options.settings = "\nkeep = some";
	assert_int_equal(tracectl_session_create(ctl, &options), -EINVAL);
	assert_contains(tracectl_error(ctl), "settings:2: keep: ");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(options_need_their_size),
		cmocka_unit_test(
			a_newer_callers_options_are_refused_only_if_set),
		cmocka_unit_test(an_older_callers_status_is_not_overrun),
		cmocka_unit_test(settings_without_a_member_reach_the_daemon),
	};

	return cmocka_run_group_tests(tests, make_handle, free_handle);
}
