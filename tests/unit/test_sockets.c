// SPDX-License-Identifier: GPL-2.0-only
/* The daemon's lookup of sockets, on some of this program's own. */
#include <netinet/in.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/sockets.h"
#include "unit.h"

#define COUNT 8

/* Returns how many of COUNT sockets it knows, each with its right port. */
static unsigned int known_under(unsigned int limit)
{
	struct sockets *sockets = sockets_new(limit);
	unsigned int known = 0;
	int fds[COUNT];

	for (int i = 0; i < COUNT; i++) {
		struct sockaddr_in own = { .sin_family = AF_INET,
					   .sin_addr.s_addr =
						   htonl(INADDR_LOOPBACK) };

		fds[i] = socket(AF_INET, SOCK_DGRAM, 0);
		assert_int_equal(bind(fds[i], (void *)&own, sizeof(own)), 0);
	}
	for (int i = 0; i < COUNT; i++) {
		struct sockaddr_in own = {};
		socklen_t size = sizeof(own);
		struct socket_facts facts;
		struct stat status;

		assert_int_equal(fstat(fds[i], &status), 0);
		assert_int_equal(getsockname(fds[i], (void *)&own, &size), 0);
		if (sockets_find(sockets, getpid(), "UDP", status.st_ino,
				 &facts)) {
			assert_int_equal(facts.local.port, ntohs(own.sin_port));
			known++;
		}
		close(fds[i]);
	}
	sockets_free(sockets);
	return known;
}

static void sockets_past_the_limit_are_unknown(void **state)
{
	assert_int_equal(known_under(UINT_MAX), COUNT);
	assert_in_range(known_under(3), 0, 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sockets_past_the_limit_are_unknown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
