// SPDX-License-Identifier: GPL-2.0-only
/*
 * A client that knows only release 1.0. It writes 1, 2 and 3 bytes to /dev/mydrv:
 * the 2 from a child that is not followed, and the 3 once that child is.
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <tracemark/tracectl.h>
#include <unistd.h>

static struct tracectl *ctl;

static void check(int status)
{
	if (status)
		errx(EXIT_FAILURE, "%s", tracectl_error(ctl));
}

static void submit(size_t length)
{
	int fd = open("/dev/mydrv", O_WRONLY);

	if (write(fd, "abc", length) != (ssize_t)length)
		err(EXIT_FAILURE, "/dev/mydrv");
	close(fd);
}

static void run_child(void)
{
	pid_t self = getpid();

	raise(SIGSTOP);
	submit(2);
	ctl = tracectl_new(0);
	check(tracectl_session_follow(ctl, "old", &self, 1));
	submit(3);
	_exit(EXIT_SUCCESS);
}

static void copy_trace(const char *folder)
{
	char copy[4096];
	int status = 0;

	snprintf(copy, sizeof(copy), "%s-flushed", folder);
	if (!fork())
		_exit(execlp("cp", "cp", "-r", folder, copy, NULL));
	if (wait(&status) < 0 || status)
		errx(EXIT_FAILURE, "cannot copy %s", folder);
}

int main(int argc, char **argv)
{
	pid_t self = getpid(), child = fork();
	struct tracectl_session_options options = {
		.size = sizeof(options),
		.name = "old",
		.output = argv[argc - 1],
		.events = "mydrv:submit",
		.pids = &self,
		.nr_pids = 1,
		.keep = 3,
		.flags = TRACECTL_SESSION_START | TRACECTL_SESSION_TIED,
	};
	int status = 0;
	char *saved;

	if (!child)
		run_child();
	waitpid(child, NULL, WUNTRACED);
	ctl = tracectl_new(0);
	puts(tracectl_reply_json(ctl));
	check(tracectl_session_create(ctl, &options));
	submit(1);
	kill(child, SIGCONT);
	if (wait(&status) < 0 || status)
		errx(EXIT_FAILURE, "the child has failed");

	check(tracectl_session_flush(ctl, "old"));
	puts(tracectl_reply_json(ctl));
	copy_trace(options.output);
	check(tracectl_session_save(ctl, "old", &saved));
	puts(tracectl_reply_json(ctl));
	free(saved);
	check(tracectl_session_destroy(ctl, "old"));
	tracectl_free(ctl);
	return EXIT_SUCCESS;
}
