// SPDX-License-Identifier: GPL-2.0-only
/* Relay URLs, and what the user is told of a peer that answers wrongly. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cmocka.h>

#include "daemon/output/relay.h"

#define VERSION_2_13 "\0\0\0\2\0\0\0\15"
#define REFUSED "\0\0\0\0\0\0\0\0\0\0\0\31"

static void assert_says(const struct tm_error *error, const char *text)
{
	if (!strstr(error->message, text))
		fail_msg("expected \"%s\" in \"%s\"", text, error->message);
}

static void urls_give_the_host_and_both_ports(void **state)
{
	static const struct {
		const char *text;
		struct relay_url url;
	} cases[] = {
		{ "net://collector", { "collector", 5342, 5343 } },
		{ "NET://a-b.example/", { "a-b.example", 5342, 5343 } },
		{ "net://10.0.0.1:1", { "10.0.0.1", 1, 5343 } },
		{ "net://h:7000:65535", { "h", 7000, 65535 } },
		{ "net://[::1]:1:2", { "::1", 1, 2 } },
		{ "net6://[fe80::1%eth0]", { "fe80::1%eth0", 5342, 5343 } },
	};
	struct relay_url url;

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(relay_url_parse(cases[i].text, &url, NULL), 0);
		assert_string_equal(url.host, cases[i].url.host);
		assert_int_equal(url.control_port, cases[i].url.control_port);
		assert_int_equal(url.data_port, cases[i].url.data_port);
	}
}

static void bad_urls_are_refused_with_the_cause(void **state)
{
	static const char *const cases[][2] = {
		{ "collector", "does not start with net://" },
		{ "tcp://h:1", "does not start with net://" },
		{ "net://", "no valid host" },
		{ "net://::1", "no valid host" },
		{ "net://[::1", "no valid host" },
		{ "net://h:", "from 1 to 65535" },
		{ "net://h:0", "from 1 to 65535" },
		{ "net://h:-1", "from 1 to 65535" },
		{ "net://h:1:65537", "from 1 to 65535" },
		{ "net://h:99999999999999999999999", "from 1 to 65535" },
		{ "net://h:1:2:3", "more than a host and two ports" },
		{ "net://h/folder", "more than a host and two ports" },
		{ "net://h:5343", "one port for both" },
	};
	struct tm_error error;
	struct relay_url url;

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(relay_url_parse(cases[i][0], &url, &error),
				 -EINVAL);
		assert_says(&error, cases[i][1]);
	}
}

/* Fails to start a trace with a peer that replies so, and returns its end. */
static int start_with(const char *replies, size_t size, const char *hostname,
		      struct tm_error *error)
{
	const struct output_target target = { .hostname = hostname,
					      .session = "session",
					      .name = "trace" };
	struct relay_link link = { .url = { "peer", 1, 2 }, .data = -1 };
	int ends[2];

	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
	assert_int_equal(write(ends[1], replies, size), size);
	assert_int_equal(shutdown(ends[1], SHUT_WR), 0);
	link.control = ends[0];
	assert_null(relay_start(&link, &target, error));
	return ends[1];
}

static void wrong_replies_are_explained(void **state)
{
	static const struct {
		const char *replies;
		size_t size;
		const char *message;
	} cases[] = {
		{ "", 0, "peer port 1 broke off" },
		{ "SSH-2.0-", 8, "does not answer as lttng-relayd does" },
		{ "\0\0\0\2\0\0\0\11", 8, "speaks protocol 2.9" },
		{ "\0\0\0\3\0\0\0\12", 8, "speaks protocol 3.10" },
		{ VERSION_2_13 REFUSED, 15, "broke off" },
		{ VERSION_2_13 REFUSED, 20, "refused the trace (error 25)" },
	};
	struct tm_error error;

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		close(start_with(cases[i].replies, cases[i].size, "h", &error));
		assert_says(&error, cases[i].message);
	}
}

static void a_host_name_cannot_leave_the_relays_folder(void **state)
{
	struct {
		struct relay_request first;
		struct relay_version version;
		struct relay_request second;
		struct relay_create_session session;
	} sent;
	int peer = start_with(VERSION_2_13, 8, "../a\n/b", NULL);

	(void)state;
	assert_int_equal(read(peer, &sent, sizeof(sent)), sizeof(sent));
	assert_string_equal(sent.session.hostname, "_._a__b");
	close(peer);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(urls_give_the_host_and_both_ports),
		cmocka_unit_test(bad_urls_are_refused_with_the_cause),
		cmocka_unit_test(wrong_replies_are_explained),
		cmocka_unit_test(a_host_name_cannot_leave_the_relays_folder),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
