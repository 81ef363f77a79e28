// SPDX-License-Identifier: GPL-2.0-only
/* Finding functions by name and glob, in a made-up /proc/kallsyms. */
#include <glib.h>
#include <stdio.h>
#include <sys/mman.h>

#include "kallsyms.h"
#include "unit.h"

#define GLOBS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const char symbols[] = "10 T __pfx_vfs_read\n"
			      "20 T vfs_read\n"
			      "30 t vfs_read.cold\n"
			      "40 T vfs_write\n"
			      "50 D vfs_data\n"
			      "60 t __do_sys_getpid\n"
			      "60 T __x64_sys_getpid\n"
			      "70 t helper.isra.0\n"
			      "80 t show\t[one]\n"
			      "90 t show\t[two]\n"
			      "\n"
			      "a0 T\n";

static struct tm_functions functions;
static struct tm_error error;

static const char *file_of(const char *text)
{
	static char path[64];
	int fd = memfd_create("kallsyms", 0);

	assert_int_equal(dprintf(fd, "%s", text), strlen(text));
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return path;
}

/* The names found, each after a space; or the error */
static const char *find(const char *text, const char *const *globs)
{
	static char names[256];

	if (tm_functions_find(file_of(text), globs, &functions, &error))
		return error.message;
	names[0] = '\0';
	for (size_t i = 0; i < functions.count; i++) {
		g_strlcat(names, " ", sizeof(names));
		g_strlcat(names, functions.items[i]->name, sizeof(names));
	}
	return names;
}

static void globs_select_only_whole_functions(void **state)
{
	assert_string_equal(find(symbols, GLOBS("*vfs_*")),
			    " vfs_read vfs_write");
	assert_int_equal(functions.items[1]->address, 0x40);
	assert_string_equal(find(symbols, GLOBS("vfs_*", "!*read", "sho[w]")),
			    " vfs_write show show");
}

static void each_alias_is_found_but_only_one_is_listed(void **state)
{
	assert_string_equal(find(symbols, GLOBS("__x64_sys_getpid")),
			    " __x64_sys_getpid");
	assert_string_equal(find(symbols, GLOBS("*getpid")),
			    " __do_sys_getpid");
}

static void a_renamed_copy_is_suggested(void **state)
{
	assert_string_equal(
		find(symbols, GLOBS("vfs_read", "helper")),
		"no kernel function matches 'helper'; did you mean helper.isra.0?");
}

static void hidden_addresses_name_the_setting(void **state)
{
	assert_contains(find("00 T vfs_read\n", GLOBS("vfs_read")),
			"kptr_restrict");
}

static void the_limit_is_reached_but_not_passed(void **state)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (int i = 0; i <= TM_MAX_FUNCTIONS; i++)
		g_string_append_printf(text, "%x t f%d\n", i + 1, i);
	assert_contains(find(text->str, GLOBS("f*")),
			"matches 1025 functions, and at most 1024");
	find(text->str, GLOBS("f*", "!f7"));
	assert_int_equal(functions.count, TM_MAX_FUNCTIONS);
}

static void a_module_tells_namesakes_apart(void **state)
{
	const char *file = file_of(symbols);
	char module[TM_NAME_SIZE];

	assert_int_equal(tm_function_locate(file, NULL, "show", module, &error),
			 -ENOTUNIQ);
	assert_int_equal(
		tm_function_locate(file, "two", "show", module, &error), 0);
	assert_string_equal(module, "two");
	assert_int_equal(
		tm_function_locate(file, "six", "show", module, &error),
		-ENOENT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(globs_select_only_whole_functions),
		cmocka_unit_test(each_alias_is_found_but_only_one_is_listed),
		cmocka_unit_test(a_renamed_copy_is_suggested),
		cmocka_unit_test(hidden_addresses_name_the_setting),
		cmocka_unit_test(the_limit_is_reached_but_not_passed),
		cmocka_unit_test(a_module_tells_namesakes_apart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
