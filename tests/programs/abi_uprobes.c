// SPDX-License-Identifier: GPL-2.0-only
/*
 * Declarations of probes in this very program, sound and otherwise. Needs the
 * probe module uprobe.
 */
#include <dlfcn.h>
#include <sys/stat.h>
#include <tracemark/uprobe.h>

#include "abi_client.h"

#define EVENT "uprobe:self:probed"

static __attribute__((noinline)) void probed(void)
{
	asm volatile("nop");
}

/* Its one value is read from address 8, where nothing is mapped. */
static struct tm_uprobe sound_probe(void)
{
	struct tm_uprobe spec = {
		.nr_values = 1,
		.values = { { "value",
			      { 8, TM_REGISTER_NONE, TM_REGISTER_NONE, 0, 4,
				TM_OPERAND_MEMORY },
			      TM_FIELD_INT,
			      4,
			      0,
			      0 } },
		.trace_name = "probed",
	};
	struct stat status;
	Dl_info self;

	assert_true(dladdr(probed, &self));
	spec.offset = (uintptr_t)probed - (uintptr_t)self.dli_fbase;
	checked(readlink("/proc/self/exe", spec.path, sizeof(spec.path) - 1));
	checked(stat(spec.path, &status));
	spec.version = (struct tm_file_version){
		status.st_ino, status.st_size,
		status.st_mtim.tv_sec * 1000000000ULL + status.st_mtim.tv_nsec
	};
	return spec;
}

static int declare(const struct tm_uprobe *spec, size_t size)
{
	struct nlmsghdr *message = request(TM_CMD_EVENT_DECLARE);

	mnl_attr_put_u32(message, TM_A_SOURCE, TM_SOURCE_UPROBE);
	mnl_attr_put_strz(message, TM_A_EVENT_NAME, EVENT);
	mnl_attr_put(message, TM_A_DATA, size, spec);
	return ask(message);
}

#define assert_refused(change, code)                                     \
	do {                                                             \
		struct tm_uprobe spec = sound_probe();                   \
		change;                                                  \
		assert_int_equal(declare(&spec, sizeof(spec)), -(code)); \
	} while (0)

TEST(a_malformed_or_outdated_probe_is_refused)
{
	struct tm_uprobe whole = sound_probe();

	assert_int_equal(declare(&whole, sizeof(whole) - 8), -EINVAL);
	assert_refused(spec.nr_values = TM_MAX_ARGUMENTS + 1, EINVAL);
	assert_refused(spec.flags = 2, EINVAL);
	assert_refused(spec.offset = spec.version.size, EINVAL);
	assert_refused(spec.semaphore = 3, EINVAL);
	assert_refused(spec.values->operand.base = 18, EINVAL);
	assert_refused(spec.values->operand.size = 16, EINVAL);
	assert_refused(spec.values->operand.shift = 64, EINVAL);
	assert_refused(spec.values->size = 3, EINVAL);
	assert_refused(spec.values->kind = TM_FIELD_SEQUENCE, EINVAL);
	assert_refused(spec.values->name[0] = '"', EINVAL);
	assert_refused(memset(spec.path, '/', sizeof(spec.path)), EINVAL);
	assert_refused(memset(spec.format, 'x', sizeof(spec.format)), EINVAL);
	assert_refused(memcpy(spec.path, "/dev/null", 10), EINVAL);
	assert_refused(spec.version.mtime_ns++, ESTALE);
}

TEST(a_hit_whose_value_cannot_be_read_is_counted_once_as_lost)
{
	uint32_t session = start_session(TM_MODE_FLIGHT, 4096, 2);
	struct tm_rule rule = { .pattern = EVENT, .sources = ALL_SOURCES };
	struct tm_uprobe spec = sound_probe();
	struct nlmsghdr *message;

	assert_int_equal(declare(&spec, sizeof(spec)), 0);
	assert_int_equal(declare(&spec, sizeof(spec)), 0);
	message = rules_request(session);
	mnl_attr_put(message, TM_A_RULE, sizeof(rule), &rule);
	assert_int_equal(ask(message), 0);
	for (int i = 0; i < 5; i++)
		probed();
	assert_int_equal(dump(request_on(session, TM_CMD_CHANNEL_GET)), 0);
	assert_int_equal(reply.values[TM_A_LOST], 5);
	assert_int_not_equal(remove_module("tracemark_probe_uprobe"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CONNECTED(a_malformed_or_outdated_probe_is_refused),
		CONNECTED(
			a_hit_whose_value_cannot_be_read_is_counted_once_as_lost),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
