// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs in a guest and executes the host's shell commands; see agent.py.
 *
 * A request is "ID LENGTH\n" and a script. A reply is "@ID PID STATUS OUT
 * ERR\n" and OUT + ERR bytes of output. Each script gets two: one with status
 * -1 once it runs, and one when it ends. Output goes through files, so that a
 * daemon that the script leaves behind delays nothing.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

static int port;

static void send_file(int fd, off_t size)
{
	char buffer[32768];
	off_t done = 0;

	while (done < size) {
		off_t left = size - done;
		size_t wanted = sizeof(buffer);
		ssize_t length;

		if (left < (off_t)wanted)
			wanted = (size_t)left;
		length = pread(fd, buffer, wanted, done);
		if (length > 0)
			length = write(port, buffer, length);
		if (length <= 0)
			err(1, "sending output");
		done += length;
	}
}

static void reply(int id, pid_t pid, int status, int out, int errors)
{
	int lock = open("/run/agent", O_RDONLY | O_CLOEXEC);
	long out_size = status < 0 ? 0 : lseek(out, 0, SEEK_END);
	long errors_size = status < 0 ? 0 : lseek(errors, 0, SEEK_END);

	if (lock < 0 || flock(lock, LOCK_EX))
		err(1, "locking the port");
	dprintf(port, "@%d %d %d %ld %ld\n", id, pid, status, out_size,
		errors_size);
	send_file(out, out_size);
	send_file(errors, errors_size);
	close(lock);
}

static int open_output(char *path, size_t size, int id, const char *suffix)
{
	int fd;

	snprintf(path, size, "/run/agent/%d.%s", id, suffix);
	fd = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

static void supervise(int id, const char *script)
{
	char out_path[64], errors_path[64];
	int out = open_output(out_path, sizeof(out_path), id, "out");
	int errors = open_output(errors_path, sizeof(errors_path), id, "err");
	int status;
	pid_t pid;

	signal(SIGCHLD, SIG_DFL);
	pid = fork();
	if (pid < 0)
		err(1, "fork");
	if (!pid) {
		setsid();
		dup2(out, STDOUT_FILENO);
		dup2(errors, STDERR_FILENO);
		execl("/bin/bash", "bash", "-ec", script, NULL);
		/* The script that mounts /usr has only busybox. */
		execl("/busybox/sh", "sh", "-ec", script, NULL);
		err(127, "no shell");
	}
	reply(id, pid, -1, out, errors);
	waitpid(pid, &status, 0);
	status = WIFEXITED(status) ? WEXITSTATUS(status) :
				     128 + WTERMSIG(status);
	reply(id, pid, status, out, errors);
	unlink(out_path);
	unlink(errors_path);
}

/* Returns false once the port is gone. */
static bool serve(FILE *requests)
{
	char line[64], *script, *rest;
	size_t length;
	int id;

	/* The port reads as empty until the host's side is connected. */
	if (!fgets(line, sizeof(line), requests)) {
		if (ferror(requests) && errno == ENODEV)
			return false;
		clearerr(requests);
		usleep(10000);
		return true;
	}
	id = (int)strtol(line, &rest, 10);
	length = strtoul(rest, NULL, 10);
	script = calloc(1, length + 1);
	if (!script || fread(script, 1, length, requests) != length)
		errx(1, "request %d is incomplete", id);
	if (!fork()) {
		supervise(id, script);
		_exit(0);
	}
	free(script);
	return true;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: agent PORT");
	/* As the first process, reap all orphans. */
	signal(SIGCHLD, SIG_IGN);

	/* The port goes and comes back if suspend.sh has to reset it. */
	for (;; usleep(10000)) {
		FILE *requests = fopen(argv[1], "r+e");

		if (!requests)
			continue;
		port = fileno(requests);
		dprintf(port, "@agent is ready@\n");
		while (serve(requests))
			;
		fclose(requests);
	}
}
