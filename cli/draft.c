// SPDX-License-Identifier: GPL-2.0-only
/*
 * A draft is made beside its final name, and renamed. A signal's handler can
 * remove a file; a folder is removed once its writer has noticed the signal.
 */
#include <fcntl.h>
#include <ftw.h>
#include <glib.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"
#include "draft.h"
#include "read/files.h"

#define OPEN_FOLDERS 4

static const char *volatile draft_file;
static volatile sig_atomic_t has_folder, caught;

static void on_signal(int number)
{
	caught = number;
	if (has_folder)
		return;
	if (draft_file)
		unlink(draft_file);
	raise(number);
}

static void catch_signals(void)
{
	static const int numbers[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM,
				       SIGXFSZ };
	const struct sigaction action = { .sa_handler = on_signal,
					  .sa_flags =
						  SA_RESETHAND | SA_RESTART };
	struct sigaction before;

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		if (!sigaction(numbers[i], NULL, &before) &&
		    before.sa_handler != SIG_IGN)
			sigaction(numbers[i], &action, NULL);
}

static int fail(struct draft *draft, int code, const char *remedy)
{
	g_clear_pointer(&draft->path, g_free);
	g_clear_pointer(&draft->final, g_free);
	return cli_error("cannot write %s: %s%s", draft->given, strerror(code),
			 remedy);
}

static int check_place(const char *path)
{
	g_autofree char *whole = g_canonicalize_filename(path, NULL);
	g_autofree char *dir = g_path_get_dirname(whole);

	if (!tmr_is_trace(dir))
		return 0;
	return cli_error(
		"%s would be inside a trace, where readers take every file for a stream; put it in another folder",
		path);
}

/* A link goes on naming what it names. */
static void choose_names(struct draft *draft)
{
	char *real = realpath(draft->given, NULL);

	draft->final = g_strdup(real ? real : draft->given);
	free(real);
	while (strlen(draft->final) > 1 && g_str_has_suffix(draft->final, "/"))
		draft->final[strlen(draft->final) - 1] = '\0';
	draft->path = g_strconcat(draft->final, ".part-XXXXXX", NULL);
	catch_signals();
}

static FILE *open_beside(struct draft *draft, mode_t mode)
{
	int fd;

	choose_names(draft);
	draft_file = draft->path;
	fd = g_mkstemp_full(draft->path, O_WRONLY | O_CLOEXEC, (int)mode);
	if (fd >= 0)
		return fdopen(fd, "w");
	draft_file = NULL;
	return NULL;
}

int draft_begin_file(struct draft *draft, const char *path)
{
	struct stat st;

	*draft = (struct draft){ .given = path, .file = stdout };
	if (!strcmp(path, "-"))
		return 0;
	if (check_place(path))
		return EXIT_FAILURE;
	if (stat(path, &st))
		draft->file = open_beside(draft, DEFFILEMODE);
	else if (S_ISREG(st.st_mode) && !access(path, W_OK))
		draft->file = open_beside(draft, st.st_mode & ACCESSPERMS);
	else
		draft->file = fopen(path, "we");
	if (draft->file)
		return 0;
	return fail(draft, errno,
		    errno == EISDIR ?
			    "; name the file to write, as well as the trace" :
			    "");
}

int draft_begin_folder(struct draft *draft, const char *path)
{
	g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);

	*draft = (struct draft){ .given = path };
	if (check_place(path))
		return EXIT_FAILURE;
	if (dir ? !!g_dir_read_name(dir) : !access(path, F_OK))
		return fail(draft, EEXIST, "; name a new folder");
	has_folder = true;
	choose_names(draft);
	if (!g_mkdtemp_full(draft->path, ACCESSPERMS))
		return fail(draft, errno, "");
	return 0;
}

bool draft_goes_on(const struct draft *draft)
{
	return !caught && !draft->error &&
	       !(draft->file && ferror_unlocked(draft->file));
}

static int remove_entry(const char *path, const struct stat *st G_GNUC_UNUSED,
			int type G_GNUC_UNUSED, struct FTW *at G_GNUC_UNUSED)
{
	return remove(path);
}

int draft_finish(struct draft *draft)
{
	FILE *file = draft->file;
	int code = draft->error;

	if (file && (fflush(file) || ferror(file)))
		code = errno ? errno : EIO;
	if (file && file != stdout && fclose(file) && !code)
		code = errno;
	if (draft->path && !code && !caught &&
	    rename(draft->path, draft->final))
		code = errno;
	if (draft->path && (code || caught))
		nftw(draft->path, remove_entry, OPEN_FOLDERS,
		     FTW_DEPTH | FTW_PHYS);
	draft_file = NULL;
	has_folder = false;
	if (caught)
		raise(caught);
	if (code)
		return fail(draft, code, "");
	g_free(draft->path);
	g_free(draft->final);
	return EXIT_SUCCESS;
}
