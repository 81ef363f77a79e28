// SPDX-License-Identifier: GPL-2.0-only
/* Searches each file that a word names, and explains a search that finds nothing. */
#include <glob.h>
#include <string.h>

#include "search.h"

static int explain(const struct search *search, struct tm_error *error)
{
	const struct program_file *file = search->file;
	bool usdt = search->word->kind == TM_PROGRAM_USDT;

	if (search->refused) {
		*error = search->refusal;
		return -error->code;
	}
	tm_fail(error, ENOENT, "%s has no %s that matches '%s'", file->path,
		usdt ? "probe" : "function", search->word->target);
	if (tm_suggestions_append(&search->near, error))
		return -ENOENT;
	if (!usdt && file->stripped)
		tm_error_append(
			error,
			", and is stripped; install its debug symbols, or choose from 'tracectl list --program %s'",
			file->path);
	else
		tm_error_append(
			error,
			"; 'tracectl list --program %s' shows what it has",
			file->path);
	return -ENOENT;
}

/* Returns 1, with the reason in @error, if the file has nothing to visit. */
static int visit_file(const struct tm_program_word *word,
		      const struct program_visitor *visitor, const char *path,
		      const char *label, struct tm_error *error)
{
	struct search search = { word, visitor, program_file_open(path, error),
				 .label = label };
	int ret;

	if (!search.file)
		return -error->code;
	ret = word->kind == TM_PROGRAM_USDT ? sdt_search(&search, error) :
					      functions_search(&search, error);
	if (!ret && search.refused && (search.found || visitor->may_be_none))
		search_tell(&search,
			    "left out %u of %u, since for example %.*s",
			    search.refused, search.refused + search.found,
			    (int)search.refusal.cause_length,
			    search.refusal.message);
	if (!ret && !search.found) {
		explain(&search, error);
		ret = 1;
	}
	program_file_close(search.file);
	return ret;
}

/* A glob also matches scripts and folders, which are passed over. */
static int visit_files(const struct tm_program_word *word,
		       const struct program_visitor *visitor,
		       const char *pattern, struct tm_error *error)
{
	glob_t files = { 0 };
	bool found = false;
	int ret = 0;

	tm_fail(error, ENOENT, "no file matches %s; check the path", pattern);
	glob(pattern, 0, NULL, &files);
	for (size_t i = 0; ret >= 0 && i < files.gl_pathc; i++) {
		g_autofree char *label = tm_program_escape(files.gl_pathv[i]);

		ret = label ? visit_file(word, visitor, files.gl_pathv[i],
					 label, error) :
			      tm_fail_memory(error);
		found |= !ret;
		if (ret == -ENOEXEC)
			ret = 1;
	}
	globfree(&files);
	return ret < 0 ? ret : !found;
}

int program_visit(const struct tm_program_word *word,
		  const struct program_visitor *visitor, struct tm_error *error)
{
	g_autofree char *unescaped = g_uri_unescape_string(word->file, NULL);
	const char *path = unescaped ?: word->file;
	int ret;

	if (*path != '/')
		return tm_fail(
			error, ENOENT,
			"'%s' is no command on PATH, library or file here; give its path",
			word->file);
	if (strlen(path) >= TM_EVENT_NAME_SIZE)
		return tm_fail(
			error, ENAMETOOLONG,
			"the path %.40s... is too long; use a link to it",
			path);
	ret = strpbrk(word->file, "*?[") ?
		      visit_files(word, visitor, path, error) :
		      visit_file(word, visitor, path, word->file, error);
	if (ret <= 0)
		return ret;
	return visitor->may_be_none ? 0 : -error->code;
}
