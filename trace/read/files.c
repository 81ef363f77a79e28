// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Finds traces, and their streams.
 */
#include <dirent.h>
#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

#include "ctf/compressed.h"
#include "read/files.h"

/* A relay stores HOST/SESSION/archives/CHUNK/kernel; allow a little more. */
#define MAX_DEPTH 8

int tmr_fail_to_read(const char *dir, const char *name, int code,
		     struct tm_error *error)
{
	g_autofree char *path = g_build_filename(dir, name, NULL);
	const char *remedy = "";

	if (code == EACCES)
		remedy =
			"; a trace belongs to whoever recorded it, so use sudo or chown -R";
	else if (code == ENOENT || code == ENOTDIR)
		remedy = "; name a trace's folder";
	else if (code == EMFILE || code == ENFILE)
		remedy = "; " TMR_MORE_FILES;
	return tm_fail(error, code, "cannot read %s: %s%s", path,
		       strerror(code), remedy);
}

static bool is_file(const char *dir, const char *name)
{
	g_autofree char *path = g_build_filename(dir, name, NULL);
	struct stat st;

	if (!stat(path, &st))
		return S_ISREG(st.st_mode);
	/* It may just have been compressed. */
	return errno == ENOENT && lstat(path, &st);
}

bool tmr_is_trace(const char *dir)
{
	g_autofree char *path = g_build_filename(dir, "metadata", NULL);
	struct stat st;

	/* A relay leaves an empty one if its sender is cut off early. */
	return !stat(path, &st) && S_ISREG(st.st_mode) && st.st_size;
}

static int compare_names(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

GPtrArray *tmr_list_dir(const char *dir, struct tm_error *error)
{
	DIR *entries = opendir(dir);
	const struct dirent *entry;
	GPtrArray *names;

	if (!entries) {
		tmr_fail_to_read(dir, NULL, errno, error);
		return NULL;
	}
	names = g_ptr_array_new_with_free_func(g_free);
	while ((entry = readdir(entries)))
		if (strcmp(entry->d_name, ".") != 0 &&
		    strcmp(entry->d_name, "..") != 0)
			g_ptr_array_add(names, g_strdup(entry->d_name));
	closedir(entries);
	g_ptr_array_sort(names, compare_names);
	return names;
}

static bool is_new_dir(const char *path, GHashTable *seen)
{
	struct stat st;

	return !stat(path, &st) && S_ISDIR(st.st_mode) &&
	       g_hash_table_add(seen,
				g_strdup_printf("%ju:%ju", (uintmax_t)st.st_dev,
						(uintmax_t)st.st_ino));
}

static int find_traces(const char *dir, int depth, GHashTable *seen,
		       GPtrArray *traces, struct tm_error *error)
{
	g_autoptr(GPtrArray) names = tmr_list_dir(dir, error);

	if (!names)
		return -1;
	if (tmr_is_trace(dir)) {
		g_ptr_array_add(traces, g_strdup(dir));
		return 0;
	}
	for (unsigned int i = 0; i < names->len && depth < MAX_DEPTH; i++) {
		g_autofree char *path =
			g_build_filename(dir, names->pdata[i], NULL);

		if (strcmp(names->pdata[i], "lost+found") != 0 &&
		    is_new_dir(path, seen) &&
		    find_traces(path, depth + 1, seen, traces, error))
			return -1;
	}
	return 0;
}

int tmr_find_traces(const char *dir, GPtrArray *traces, struct tm_error *error)
{
	g_autoptr(GHashTable) seen =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	is_new_dir(dir, seen);
	return find_traces(dir, 0, seen, traces, error);
}

GPtrArray *tmr_list_streams(const char *dir, struct tm_error *error)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	GPtrArray *names = tmr_list_dir(dir, error);

	for (unsigned int i = names ? names->len : 0; i-- > 0;) {
		char *name = names->pdata[i];
		bool file = name[0] != '.' && is_file(dir, name);

		if (g_str_has_suffix(name, TM_COMPRESSED_SUFFIX))
			*strrchr(name, '.') = '\0';
		if (!file || !strcmp(name, "metadata") ||
		    g_hash_table_contains(seen, name))
			g_ptr_array_remove_index(names, i);
		else
			g_hash_table_add(seen, name);
	}
	return names;
}
