// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds programs and libraries by the names that users give them. */
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <glob.h>
#include <gnu/lib-names.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "program_path.h"
#include "program_word.h"
#include "text.h"

static bool is_file(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode);
}

/* libc.so, for one, is a script for the linker. */
static bool is_elf(const char *path)
{
	int fd = is_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	char magic[SELFMAG];
	bool found = fd >= 0 && read(fd, magic, SELFMAG) == SELFMAG &&
		     !memcmp(magic, ELFMAG, SELFMAG);

	if (fd >= 0)
		close(fd);
	return found;
}

static char *join(const char *folder, const char *name)
{
	char *path;

	while (!strncmp(name, "./", 2))
		name += 1 + strspn(name + 1, "/");
	return asprintf(&path, "%s/%s", strcmp(folder, "/") ? folder : "",
			name) < 0 ?
		       NULL :
		       path;
}

/* Takes over the path, which may be NULL. */
static char *make_absolute(char *path)
{
	char *folder, *whole;

	if (!path || *path == '/')
		return path;
	folder = get_current_dir_name();
	whole = folder ? join(folder, path) : NULL;
	free(folder);
	free(path);
	return whole;
}

static char *find_command(const char *name)
{
	char *folders = strdup(getenv("PATH") ?: ""), *rest = folders;
	char *folder, *path = NULL;

	while (!path && (folder = strsep(&rest, ":"))) {
		path = join(*folder ? folder : ".", name);
		if (path && (!is_file(path) || access(path, X_OK))) {
			free(path);
			path = NULL;
		}
	}
	free(folders);
	return path;
}

/* Of libz.so.1 and libz.so.1.3 the first, and of several versions the newest */
static bool is_better(const char *path, const char *than)
{
	if (!strncmp(path, than, strlen(than)) && path[strlen(than)] == '.')
		return false;
	return strverscmp(path, than) > 0;
}

static char *find_library_in(const char *folder, const char *name)
{
	char *pattern, *path = NULL;
	const char *best = NULL;
	glob_t found = { 0 };

	if (asprintf(&pattern, "%s/{,lib}%s{,.so}{,.[0-9]*}", folder, name) < 0)
		return NULL;
	glob(pattern, GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (is_elf(found.gl_pathv[i]) &&
		    (!best || is_better(found.gl_pathv[i], best)))
			best = found.gl_pathv[i];
	if (best)
		path = strdup(best);
	globfree(&found);
	free(pattern);
	return path;
}

/* The loader lists its folders, but for the one that only its cache knows. */
static char *find_library(const char *name)
{
	void *libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
	Dl_serinfo size, *folders = NULL;
	char *path = NULL;

	if (libc && !dlinfo(libc, RTLD_DI_SERINFOSIZE, &size))
		folders = malloc(size.dls_size);
	if (folders) {
		*folders = size;
		dlinfo(libc, RTLD_DI_SERINFO, folders);
	}
	for (unsigned int i = 0; folders && !path && i < folders->dls_cnt; i++)
		path = find_library_in(folders->dls_serpath[i].dls_name, name);
	free(folders);
	if (libc)
		dlclose(libc);
	return path ?: find_library_in("/usr/local/lib", name);
}

char *tm_program_find(const char *name)
{
	char *path = NULL;

	/* No shell expands a tilde in the middle of a word. */
	if (!strncmp(name, "~/", 2) && getenv("HOME"))
		return make_absolute(join(getenv("HOME"), name + 2));
	if (!strchr(name, '/'))
		path = find_command(name) ?: find_library(name);
	if (!path && (strchr(name, '/') || is_file(name)))
		path = strdup(name);
	return make_absolute(path);
}

/* What was typed stays as it is, with its wildcards and escapes. */
static void put_file(FILE *out, const char *typed)
{
	bool bare = !strchr(typed, '/');
	char *path =
		bare && strpbrk(typed, "*?[") ? NULL : tm_program_find(typed);
	size_t kept = 0, length = path ? strlen(path) : 0;
	char *escaped = NULL;

	while (!bare && kept < length && kept < strlen(typed) &&
	       path[length - 1 - kept] == typed[strlen(typed) - 1 - kept])
		kept++;
	if (path) {
		path[length - kept] = '\0';
		escaped = tm_program_escape(path);
	}
	fprintf(out, "%s%s", escaped ?: "",
		escaped ? typed + strlen(typed) - kept : typed);
	free(escaped);
	free(path);
}

static void anchor_text(struct json_object *value)
{
	const char *text = json_object_get_string(value);
	char *anchored = NULL;
	size_t size;
	FILE *out = open_memstream(&anchored, &size);

	while (out && *text) {
		size_t lead = strspn(text, TM_LIST_SEPARATORS "!");
		const char *file = tm_program_word_file(text + lead);
		const char *rest = text + lead;

		if (file) {
			char *typed = strndup(
				file, strcspn(file, TM_LIST_SEPARATORS ":"));

			fwrite(text, 1, file - text, out);
			text = rest = file;
			if (typed && *typed) {
				put_file(out, typed);
				text = rest = file + strlen(typed);
			}
			free(typed);
		}
		rest += strcspn(rest, TM_LIST_SEPARATORS);
		fwrite(text, 1, rest - text, out);
		text = rest;
	}
	if (out && !fclose(out))
		json_object_set_string(value, anchored);
	free(anchored);
}

static bool holds_patterns(const char *key)
{
	return !strcmp(key, "events") || !strcmp(key, "on") ||
	       !strcmp(key, "latency") || !strcmp(key, "pattern");
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as a session's settings nest */
static void anchor(struct json_object *value, bool patterns)
{
	if (json_object_is_type(value, json_type_object)) {
		json_object_object_foreach(value, key, member)
			anchor(member, holds_patterns(key));
	} else if (patterns && json_object_is_type(value, json_type_string)) {
		anchor_text(value);
	}
	for (size_t i = 0; i < tm_list_length(value); i++)
		anchor(tm_list_item(value, i), patterns);
}

void tm_programs_anchor(struct json_object *request)
{
	anchor(request, false);
}
