// SPDX-License-Identifier: LGPL-2.1-or-later
/* Starts the daemon, and passes on what it says if that fails. */
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launch.h"
#include "machine.h"

/* What a program left behind */
struct outcome {
	int status;
	char text[768]; /* its output, on one line */
};

static int spawn(pid_t *pid, const char *const *argv, int output)
{
	/* The daemon serves everyone, so it takes nothing from its first client. */
	static char *const environment[] = {
		"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
		"LC_ALL=C", NULL
	};
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	sigset_t none, all;
	int code;

	sigemptyset(&none);
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK |
						      POSIX_SPAWN_SETSIGDEF |
						      POSIX_SPAWN_SETSID);
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&files, output, STDERR_FILENO);
	posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null",
					 O_RDONLY, 0);
	posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

	code = posix_spawn(pid, argv[0], &files, &attributes,
			   (char *const *)argv, environment);
	/* Installed elsewhere than we were told? */
	if (code == ENOENT)
		code = posix_spawnp(pid, strrchr(argv[0], '/') + 1, &files,
				    &attributes, (char *const *)argv,
				    environment);
	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attributes);
	return code;
}

/* Returns 0, or the errno with which the program would not start. */
static int run(const char *const *argv, struct outcome *outcome)
{
	/* Not a pipe, whose end a daemon might keep open */
	int output = memfd_create("output", MFD_CLOEXEC), code;
	ssize_t size;
	pid_t pid;

	memset(outcome, 0, sizeof(*outcome));
	if (output < 0)
		return errno;
	code = spawn(&pid, argv, output);
	if (!code)
		TEMP_FAILURE_RETRY(waitpid(pid, &outcome->status, 0));

	size = pread(output, outcome->text, sizeof(outcome->text) - 1, 0);
	close(output);
	while (size > 0 && outcome->text[size - 1] == '\n')
		outcome->text[--size] = '\0';
	for (char *c = outcome->text; (c = strchr(c, '\n'));)
		*c = ' ';
	return code;
}

int tm_launch_daemon(struct tm_error *error)
{
	static const char *const argv[] = { TRACEMARK_SBINDIR "/tracectld",
					    "--daemonize", NULL };
	static const char prefix[] = "tracectld: ";
	struct outcome outcome;
	const char *text = outcome.text;
	int code = run(argv, &outcome);

	if (code)
		return tm_fail(error, code,
			       "cannot run %s: %s; install Tracemark's tools",
			       argv[0], strerror(code));
	if (!outcome.status)
		return 0;
	if (tm_machine_lockdown() == TM_LOCKDOWN_CONFIDENTIALITY)
		return tm_fail(error, EPERM, TM_LOCKDOWN_MESSAGE);
	if (!strncmp(text, prefix, strlen(prefix)))
		text += strlen(prefix);
	tm_fail_with(error, EIO,
		     *text ? text : "it gave no reason; see the system log");
	return tm_error_prepend(error, "cannot start tracectld: ");
}
