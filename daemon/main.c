// SPDX-License-Identifier: GPL-2.0-only
/* tracectld: its options, its start, its main loop and its end. */
#include <fcntl.h>
#include <poll.h>
#include <popt.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>

#include "control/server.h"
#include "message.h"
#include "netlink.h"
#include "output/files.h"
#include "recover/reserved.h"
#include "session/autostart.h"
#include "session/leave.h"
#include "session/table.h"
#include "session/takeover.h"
#include "units.h"

#define PID_FILE RUN_FOLDER "/tracectld.pid"
#define EXIT_USAGE 2
#define MOST_FILES (1 << 20) /* the default of fs.nr_open */
/* For another daemon, which is starting or dying, to answer or to be gone */
#define RIVAL_PATIENCE (120 * G_TIME_SPAN_SECOND)

static struct {
	int daemonize;
	char *log;
	char *sessions;
} options;

static int read_values(const char *drain, const char *quota,
		       struct tm_error *error)
{
	static const char *const methods[] = { [DRAIN_SPLICE] = "splice",
					       [DRAIN_READ] = "read",
					       [DRAIN_MMAP] = "mmap" };

	if (quota && tm_parse_size(quota, &daemon_options.quota, error))
		return -error->code;
	if (!drain)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(methods); i++) {
		if (!strcmp(drain, methods[i])) {
			daemon_options.drain = i;
			return 0;
		}
	}
	return tm_fail(error, EINVAL,
		       "'%s' is no way to drain; use splice, read or mmap",
		       drain);
}

static int parse_options(int argc, const char **argv, struct tm_error *error)
{
	g_autofree char *drain = NULL;
	g_autofree char *quota = NULL;
	int version = 0;
	const struct poptOption table[] = {
		{ "daemonize", 'd', POPT_ARG_NONE, &options.daemonize, 0,
		  "go to the background once ready", NULL },
		{ "log", 0, POPT_ARG_STRING, &options.log, 0,
		  "append messages to this file", "FILE" },
		{ "sessions", 0, POPT_ARG_STRING, &options.sessions, 0,
		  "start the sessions in this folder (" SESSIONS_FOLDER ")",
		  "DIR" },
		{ "quota", 0, POPT_ARG_STRING, &quota, 0,
		  "buffer memory for each user but root (256M)", "SIZE" },
		{ "drain", 0, POPT_ARG_STRING, &drain, 0,
		  "how packets leave the rings (splice)", "splice|read|mmap" },
		{ "version", 0, POPT_ARG_NONE, &version, 0, "show the version",
		  NULL },
		POPT_AUTOHELP POPT_TABLEEND
	};
	poptContext context = poptGetContext(NULL, argc, argv, table, 0);
	int result = poptGetNextOpt(context);

	if (result < -1 || poptPeekArg(context))
		result = tm_fail(error, EINVAL,
				 "%s: %s; 'tracectld --help' lists the options",
				 result < -1 ? poptBadOption(context, 0) :
					       poptPeekArg(context),
				 result < -1 ? poptStrerror(result) :
					       "unexpected argument");
	else
		result = read_values(drain, quota, error);
	poptFreeContext(context);
	if (version) {
		puts("tracectld " TRACEMARK_VERSION);
		exit(EXIT_SUCCESS);
	}
	return result;
}

/*
 * Returns in a child, with a pipe on which it says that it is ready. The parent
 * waits for that, and exits.
 */
static int detach(struct tm_error *error)
{
	int ends[2];
	pid_t child;
	char ready;

	/* Whoever started us may wait for the files that we inherit to close. */
	closefrom(STDERR_FILENO + 1);
	if (pipe2(ends, O_CLOEXEC))
		return tm_fail_errno(error, "cannot make a pipe");
	child = fork();
	if (child < 0)
		return tm_fail_errno(error, "cannot fork");
	if (child) {
		close(ends[1]);
		_exit(read(ends[0], &ready, 1) == 1 ? EXIT_SUCCESS :
						      EXIT_FAILURE);
	}
	close(ends[0]);
	setsid();
	return ends[1];
}

static void redirect(int fd)
{
	auto_fd null = open("/dev/null", O_RDWR | O_CLOEXEC);

	dup2(null, STDIN_FILENO);
	dup2(null, STDOUT_FILENO);
	dup2(fd >= 0 ? fd : null, STDERR_FILENO);
}

/* Returns -EEXIST if another daemon serves. The lock lasts as long as we do. */
static int become_the_daemon(struct tm_error *error)
{
	gint64 deadline = g_get_monotonic_time() + RIVAL_PATIENCE;
	int fd;

	mkdir(RUN_FOLDER, 0755);
	fd = open(PID_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (fd < 0)
		return tm_fail_errno(error, "cannot open " PID_FILE);
	while (flock(fd, LOCK_EX | LOCK_NB)) {
		if (server_is_answering())
			return tm_fail(
				error, EEXIST,
				"tracectld is running already; its pid is in " PID_FILE);
		if (g_get_monotonic_time() > deadline)
			return tm_fail(
				error, EBUSY,
				"another tracectld is running but does not answer; end the process named in " PID_FILE);
		g_usleep(G_TIME_SPAN_SECOND / 20);
	}
	if (ftruncate(fd, 0) || dprintf(fd, "%d\n", getpid()) < 0)
		return tm_fail_errno(error, "cannot write " PID_FILE);
	return 0;
}

/*
 * Each ring and each stream takes a descriptor, so a large machine needs more
 * than the 4,096 that even a hard limit often is. Root may raise that too.
 */
static void raise_file_limit(void)
{
	struct rlimit files, most = { MOST_FILES, MOST_FILES };

	if (getrlimit(RLIMIT_NOFILE, &files) ||
	    (files.rlim_max < MOST_FILES && !setrlimit(RLIMIT_NOFILE, &most)))
		return;
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
}

/* Returns a signalfd for the signals that end the daemon. */
static int prepare_process(struct tm_error *error)
{
	sigset_t ending;
	int fd;

	raise_file_limit();
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGHUP, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&ending);
	sigaddset(&ending, SIGTERM);
	sigaddset(&ending, SIGINT);
	sigaddset(&ending, SIGPWR);
	sigprocmask(SIG_SETMASK, &ending, NULL);
	fd = signalfd(-1, &ending, SFD_CLOEXEC);
	return fd < 0 ? tm_fail_errno(error, "cannot watch for signals") : fd;
}

static void save_reserved_memory(void)
{
	struct tm_error error;
	char path[PATH_MAX];
	int count = tm_reserved_save(path, &error);

	if (count < 0)
		daemon_message("reserved memory is left as it is: %s",
			       error.message);
	else if (count)
		daemon_message("saved an earlier boot's sessions in %s", path);
}

enum {
	SIGNALS,
	CHANGES,
	CLIENTS,
	NR_WATCHED
};

static int meet_module(struct pollfd *watched, struct tm_error *error)
{
	int err = kernel_connect(error);

	if (err)
		return err;
	watched[CHANGES].fd = kernel_watch(error);
	if (watched[CHANGES].fd < 0)
		return watched[CHANGES].fd;
	save_reserved_memory();
	return takeover_sessions(error);
}

static int start(struct pollfd *watched, struct tm_error *error)
{
	int err;

	umask(022);
	watched[SIGNALS].fd = prepare_process(error);
	if (watched[SIGNALS].fd < 0)
		return watched[SIGNALS].fd;
	err = become_the_daemon(error);
	if (err)
		return err;
	watched[CLIENTS].fd = server_listen(error);
	if (watched[CLIENTS].fd < 0)
		return watched[CLIENTS].fd;
	err = meet_module(watched, error);
	if (err)
		server_turn_away(watched[CLIENTS].fd, error);
	return err;
}

static void wake_sessions(void)
{
	g_autoptr(GPtrArray) sessions = session_list(0);

	for (guint i = 0; i < sessions->len; i++)
		session_wake(sessions->pdata[i]);
}

static void serve(struct pollfd *watched)
{
	for (int i = 0; i < NR_WATCHED; i++)
		watched[i].events = POLLIN;
	while (!watched[SIGNALS].revents) {
		if (poll(watched, NR_WATCHED, -1) < 0)
			continue;
		if (watched[CHANGES].revents) {
			/* They are all alike, so an overrun loses nothing. */
			netlink_clear(watched[CHANGES].fd);
			wake_sessions();
		}
		if (watched[CLIENTS].revents)
			server_accept(watched[CLIENTS].fd);
	}
}

/* SIGPWR says so for an init that is not systemd. */
static bool is_shutdown(int signals)
{
	struct signalfd_siginfo caught = {};

	return (read(signals, &caught, sizeof(caught)) > 0 &&
		caught.ssi_signo == SIGPWR) ||
	       leave_machine_is_stopping();
}

static int run(struct tm_error *error)
{
	g_autofree char *sessions = g_canonicalize_filename(
		options.sessions ?: SESSIONS_FOLDER, NULL);
	struct pollfd watched[NR_WATCHED] = {};
	int ready = -1; /* after a failure it closes last, at the exit */
	auto_fd log = -1;
	int err;

	if (geteuid())
		return tm_fail(error, EPERM, "only root can run it; use sudo");
	if (options.daemonize) {
		ready = detach(error);
		if (ready < 0)
			return ready;
	}
	if (options.log) {
		log = open(options.log,
			   O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0640);
		if (log < 0)
			return tm_fail_errno(error, "cannot open %s",
					     options.log);
	}
	if (chdir("/"))
		return tm_fail_errno(error, "cannot change to /");
	err = start(watched, error);
	if (err == -EEXIST && options.daemonize)
		return write(ready, "", 1) == 1 ? 0 : err;
	if (err)
		return err;
	if (options.log)
		redirect(log);
	autostart_sessions(sessions);
	if (options.daemonize && !options.log) {
		daemon_use_syslog();
		redirect(-1);
	}
	if (options.daemonize && write(ready, "", 1) != 1)
		daemon_message("the program that started the daemon has gone");
	close_fd(&ready);
	serve(watched);
	leave_sessions(is_shutdown(watched[SIGNALS].fd));
	return 0;
}

int main(int argc, const char **argv)
{
	struct tm_error error;
	int status = EXIT_SUCCESS;

	if (parse_options(argc, argv, &error))
		status = EXIT_USAGE;
	else if (run(&error))
		status = EXIT_FAILURE;
	if (status)
		daemon_message("%s", error.message);
	/* Other threads are still at work, so nothing may be torn down. */
	_exit(status);
}
