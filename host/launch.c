// SPDX-License-Identifier: LGPL-2.1-or-later
/* Runs modprobe and tracectld, and turns their failures into remedies. */
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launch.h"
#include "machine.h"

#define MODULES "/lib/modules/"

/* What a program left behind */
struct outcome {
	int status;
	char text[768]; /* its output, on one line */
};

static int spawn(pid_t *pid, const char *const *argv, int output)
{
	/* We read the messages, so they must not be translated. */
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

/* Finds an installed tracemark.ko of a kernel that the glob release matches. */
static bool find_installed(const char *release, char *found, size_t size)
{
	char pattern[256];
	glob_t files;
	bool any;

	snprintf(pattern, sizeof(pattern),
		 MODULES "%s/{extra,updates,updates/dkms}/tracemark.ko*",
		 release);
	any = !glob(pattern, GLOB_BRACE, NULL, &files);
	if (any) {
		const char *name = files.gl_pathv[0] + strlen(MODULES);

		snprintf(found, size, "%.*s", (int)strcspn(name, "/"), name);
	}
	globfree(&files);
	return any;
}

static int advise_rebuild(const char *release, struct tm_error *error)
{
	if (!tm_machine_has_headers())
		return tm_error_append(
			error,
			", and this kernel's headers are missing; install linux-headers-%s, then run 'dkms autoinstall' or build Tracemark again",
			release);
	return tm_error_append(
		error,
		"; install tracemark-dkms and run 'dkms autoinstall', or build and install Tracemark for this kernel");
}

static int explain_missing(const char *release, struct tm_error *error)
{
	char other[128];

	if (find_installed(release, other, sizeof(other)))
		return tm_fail(
			error, ENOENT,
			"tracemark.ko is installed, but modprobe does not know of it; run 'depmod'");
	if (find_installed("*", other, sizeof(other)))
		tm_fail(error, ENOENT,
			"tracemark.ko is installed for Linux %s, but not for the running %s",
			other, release);
	else
		tm_fail(error, ENOENT,
			"tracemark.ko is not installed for Linux %s", release);
	return advise_rebuild(release, error);
}

static int explain_unsigned(struct tm_error *error)
{
	const char *who = "this kernel";

	if (tm_machine_has_secure_boot())
		who = "Secure Boot";
	else if (tm_machine_lockdown() != TM_LOCKDOWN_NONE)
		who = "kernel lockdown";
	return tm_fail(
		error, EKEYREJECTED,
		"%s allows only modules signed with a key that it trusts; sign tracemark.ko, or enrol the key of DKMS with 'mokutil --import /var/lib/dkms/mok.pub' and reboot",
		who);
}

static int explain_modprobe(const char *text, struct tm_error *error)
{
	struct utsname kernel = { 0 };
	char reason[256], other[128];

	uname(&kernel);
	tm_machine_last_message("tracemark: ", reason, sizeof(reason));
	if (strstr(text, "not found") || strstr(text, "could not find module"))
		return explain_missing(kernel.release, error);
	/* Modprobe also calls a file that has gone since depmod an unknown symbol. */
	if (strstr(text, "Unknown symbol") &&
	    !strstr(reason, "Unknown symbol") &&
	    !find_installed(kernel.release, other, sizeof(other)))
		return explain_missing(kernel.release, error);
	if (strstr(text, "Exec format error") ||
	    strstr(text, "Unknown symbol") ||
	    strstr(reason, "Unknown symbol")) {
		tm_fail(error, ENOEXEC,
			"tracemark.ko was built for another kernel than the running %s",
			kernel.release);
		return advise_rebuild(kernel.release, error);
	}
	if (strcasestr(text, "key was rejected") ||
	    strstr(text, "Required key"))
		return explain_unsigned(error);
	if (!strstr(text, "not permitted"))
		return tm_fail(
			error, EIO,
			"cannot load tracemark.ko (%s%s%s); check its options in /etc/modprobe.d, and 'dmesg'",
			text, *reason ? ": " : "", reason);

	if (tm_machine_modules_disabled())
		return tm_fail(
			error, EPERM,
			"kernel.modules_disabled forbids loading tracemark.ko; load it at boot, from /etc/modules-load.d");
	if (tm_machine_lockdown() == TM_LOCKDOWN_CONFIDENTIALITY)
		return tm_fail(error, EPERM, TM_LOCKDOWN_MESSAGE);
	if (tm_machine_lockdown() == TM_LOCKDOWN_INTEGRITY)
		return explain_unsigned(error);
	return tm_fail(
		error, EPERM,
		"you have no permission to load tracemark.ko, which takes CAP_SYS_MODULE; in a container, load it on the host");
}

bool tm_module_is_loaded(void)
{
	return !access("/sys/module/tracemark", F_OK);
}

int tm_launch_module(struct tm_error *error)
{
	static const char *const argv[] = { "/sbin/modprobe", "tracemark",
					    NULL };
	struct outcome outcome;
	int code;

	if (tm_module_is_loaded())
		return 0;
	code = run(argv, &outcome);
	if (code)
		return tm_fail(
			error, code,
			"cannot run modprobe: %s; install the package kmod",
			strerror(code));
	return outcome.status ? explain_modprobe(outcome.text, error) : 0;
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
	return tm_fail(error, EIO, "cannot start tracectld: %s",
		       *text ? text : "it gave no reason; see the system log");
}
