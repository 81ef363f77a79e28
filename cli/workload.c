// SPDX-License-Identifier: GPL-2.0-only
/* Runs the traced command, and waits for its end, a deadline or a signal. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "cli.h"
#include "workload.h"

#define SECOND 1000000000ULL
/* A command that was told to end gets this long to do so within the trace. */
#define GRACE_NS (2 * SECOND)
#define NEVER UINT64_MAX

/* As in a shell */
#define EXIT_NOT_RUNNABLE 126
#define EXIT_NOT_FOUND 127
#define EXIT_SIGNALLED 128

/* Blocked, and taken with sigtimedwait() */
static sigset_t awaited;

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

static int check_runnable(const char *path)
{
	struct stat status;

	if (stat(path, &status) || access(path, X_OK))
		return errno;
	return S_ISDIR(status.st_mode) ? EISDIR : 0;
}

/*
 * Searches as execvp() does, but beforehand: a mistyped command then leaves no
 * trace behind, and a trace has no failed attempts in it. Returns an errno.
 */
static int find_program(const char *name, char *path, size_t size)
{
	const char *folder = getenv("PATH");
	int worst = ENOENT;

	snprintf(path, size, "%s", name);
	if (!*name || strchr(name, '/'))
		return check_runnable(name);

	for (folder = folder ? folder : "/bin:/usr/bin";; folder++) {
		int length = (int)strcspn(folder, ":"), code;

		snprintf(path, size, "%.*s/%s", length ? length : 1,
			 length ? folder : ".", name);
		code = check_runnable(path);
		if (!code)
			return 0;
		if (code == EACCES && !access(path, F_OK))
			worst = code;
		folder += length;
		if (!*folder)
			return worst;
	}
}

static int refuse_program(const char *name, int code)
{
	cli_tell("cannot run %s: %s", name,
		 code == ENOENT && !strchr(name, '/') ? "command not found" :
							strerror(code));
	return code == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_RUNNABLE;
}

static void run_child(const char *path, const char **argv, int gate,
		      const sigset_t *mask)
{
	char go;

	/* Without the byte, tracectl has failed or was killed. */
	sigprocmask(SIG_SETMASK, mask, NULL);
	if (read(gate, &go, 1) != 1)
		_exit(EXIT_FAILURE);
	execvp(path, (char *const *)argv);
	_exit(refuse_program(argv[0], errno));
}

static void block_signals(sigset_t *before)
{
	struct sigaction hangup;

	sigemptyset(&awaited);
	sigaddset(&awaited, SIGCHLD);
	sigaddset(&awaited, SIGINT);
	sigaddset(&awaited, SIGQUIT);
	sigaddset(&awaited, SIGTERM);
	/* nohup means it. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&awaited, SIGHUP);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &awaited, before);
}

int workload_prepare(struct workload *workload, const char **argv,
		     uint64_t duration_ns)
{
	char path[PATH_MAX];
	sigset_t before;
	int gate[2], code;

	*workload = (struct workload){ .gate = -1, .duration_ns = duration_ns };
	block_signals(&before);
	if (!argv[0])
		return 0;
	code = find_program(argv[0], path, sizeof(path));
	if (code)
		return refuse_program(argv[0], code);

	if (pipe2(gate, O_CLOEXEC))
		return cli_error("cannot make a pipe: %s", strerror(errno));
	workload->pid = fork();
	if (workload->pid < 0)
		return cli_error("cannot fork: %s", strerror(errno));
	if (!workload->pid) {
		close(gate[1]);
		run_child(path, argv, gate[0], &before);
	}
	close(gate[0]);
	workload->gate = gate[1];
	/* The command may be dead by the time that we write to it. */
	signal(SIGPIPE, SIG_IGN);
	return 0;
}

static void reap(struct workload *workload, int flags)
{
	int status;

	if (!workload->pid || waitpid(workload->pid, &status, flags) <= 0)
		return;
	workload->pid = 0;
	workload->status = WIFSIGNALED(status) ?
				   EXIT_SIGNALLED + WTERMSIG(status) :
				   WEXITSTATUS(status);
	workload->deadline_ns = 0;
}

void workload_cancel(struct workload *workload)
{
	if (workload->pid)
		close(workload->gate);
	reap(workload, 0);
}

void workload_release(struct workload *workload)
{
	workload->began_ns = now_ns();
	workload->deadline_ns =
		workload->duration_ns ?
			workload->began_ns + workload->duration_ns :
			NEVER;
	if (!workload->pid)
		return;
	if (write(workload->gate, "", 1) != 1)
		reap(workload, 0);
	close(workload->gate);
}

uint64_t workload_elapsed_ns(const struct workload *workload)
{
	return now_ns() - workload->began_ns;
}

static void pass_on(struct workload *workload, const siginfo_t *info)
{
	bool again = workload->signal;

	workload->signal = info->si_signo;
	/* The terminal has sent its signal to the command too. */
	if (workload->pid && info->si_code != SI_KERNEL)
		kill(workload->pid, info->si_signo);
	if (workload->pid && !again)
		workload->deadline_ns =
			MIN(workload->deadline_ns, now_ns() + GRACE_NS);
	else
		workload->deadline_ns = 0;
}

/* Returns whether a signal has asked us to finish. */
static bool wait_until(struct workload *workload, uint64_t end_ns)
{
	uint64_t now = now_ns(), left = end_ns > now ? end_ns - now : 0;
	struct timespec timeout = { (time_t)(left / SECOND),
				    (long)(left % SECOND) };
	siginfo_t info;
	int taken = sigtimedwait(&awaited, &info,
				 end_ns == NEVER ? NULL : &timeout);
	bool asked = taken > 0 && taken != SIGCHLD;

	if (asked)
		pass_on(workload, &info);
	reap(workload, WNOHANG);
	return asked;
}

bool workload_runs(struct workload *workload, unsigned int timeout_ms)
{
	wait_until(workload, MIN(workload->deadline_ns,
				 now_ns() + timeout_ms * (SECOND / 1000)));
	if (now_ns() < workload->deadline_ns)
		return true;
	workload->expired = workload->deadline_ns && !workload->signal;
	return false;
}

int workload_finish(struct workload *workload)
{
	uint64_t patience = now_ns() + GRACE_NS;
	bool ended_by_us;

	reap(workload, WNOHANG);
	ended_by_us = workload->pid && workload->expired;
	if (ended_by_us)
		kill(workload->pid, SIGTERM);

	while (workload->pid) {
		if (wait_until(workload, patience) && workload->pid) {
			cli_tell("the command is still running, as process %d",
				 workload->pid);
			return EXIT_SIGNALLED + workload->signal;
		}
		if (workload->pid && now_ns() >= patience) {
			cli_tell(
				"waiting for the command to end; Ctrl-C leaves it running");
			patience = NEVER;
		}
	}
	if (ended_by_us && workload->status == EXIT_SIGNALLED + SIGTERM)
		return EXIT_SUCCESS;
	return workload->status;
}
