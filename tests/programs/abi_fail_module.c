// SPDX-License-Identifier: GPL-2.0-only
/*
 * Has each allocation in loading and unloading a module fail in turn.
 *
 * usage: abi_fail_module FILE NAME PARAMETERS
 */
#include "abi_fail.h"

/* A module that lists hundreds of events only repeats itself from here on. */
#define EXHAUSTIVE 100

static const char *file, *name, *parameters;

static int load(void)
{
	return insert_module(file, parameters);
}

static int unload(void)
{
	return remove_module(name);
}

static void live_a_module(void)
{
	if (run_armed(load)) {
		assert_int_equal(countdown, 0);
		assert_int_equal(unload(), -ENOENT);
		return;
	}
	/* The parameters may have started one. */
	if (*parameters) {
		connect_to_module();
		destroy_all_sessions();
	}
	assert_int_equal(run_armed(unload), 0);
}

int main(int argc, char **argv)
{
	prepare_to_fail();
	assert_int_equal(argc, 4);
	file = argv[1];
	name = argv[2];
	parameters = argv[3];
	return fail_each(live_a_module, EXHAUSTIVE);
}
