// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes and passes descriptors in every usual way, and calls with pointees, in the
 * working folder: fd_calls files|sockets|pointees|commands|strays|hold
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <linux/io_uring.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096
#define BAD ((void *)8)

static int must(long result)
{
	if (result < 0)
		err(1, "a call failed");
	return (int)result;
}

static int create(const char *path)
{
	return must(open(path, O_RDWR | O_CREAT, 0600));
}

/* A test finds the call by its count. It may fail. */
static void put(int fd, size_t count)
{
	static const char zeros[100];

	syscall(SYS_write, fd, zeros, count);
}

static void *in_thread(void *fd)
{
	must(dup2(create("by-thread"), *(int *)fd));
	return NULL;
}

static void run_thread(void *(*run)(void *), int *fd)
{
	pthread_t thread;

	pthread_create(&thread, NULL, run, fd);
	pthread_join(thread, NULL);
}

static void files(void)
{
	int fd = create("plain"), folder, ends[2];

	put(fd, 1);
	put(must(dup(fd)), 2);
	put(must(fcntl(fd, F_DUPFD_CLOEXEC, 20)), 3);
	must(dup2(create("other"), fd));
	put(fd, 4);
	run_thread(in_thread, &fd);
	put(fd, 5);
	must(mkdir("folder", 0700));
	must(symlink("folder", "link"));
	fd = create("link/../link/./inner");
	put(fd, 6);
	folder = must(open("folder", O_PATH));
	must(renameat(folder, "inner", AT_FDCWD, "folder/renamed"));
	put(fd, 7);
	must(rename("folder", "moved"));
	put(fd, 8);
	must(fchdir(folder));
	must(unlink("renamed"));
	put(fd, 9);
	must(chdir(".."));
	must(pipe2(ends, 0));
	put(ends[1], 10);
	put(must(eventfd(0, 0)), 11);
	put(must(memfd_create("memory", 0)), 12);
	must(dup2(create("kept"), 21));
	must(dup2(21, 22));
	must(close(22));
	put(22, 13);
	if (!must(fork()))
		must(execl("/proc/self/exe", "fd_calls", "heir", NULL));
	wait(NULL);
}

static void heir(void)
{
	put(20, 14);
	put(21, 15);
}

static void pass(int from, int to, int fd)
{
	union {
		struct cmsghdr header;
		char room[CMSG_SPACE(sizeof(int))];
	} control = { .header = { CMSG_LEN(sizeof(int)), SOL_SOCKET,
				  SCM_RIGHTS } };
	char byte = 0;
	struct msghdr message = { .msg_iov = &(struct iovec){ &byte, 1 },
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof(control) };

	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	must(sendmsg(from, &message, 0));
	must(recvmsg(to, &message, 0));
	must(close(fd));
	memcpy(&fd, CMSG_DATA(&control.header), sizeof(fd));
	put(fd, 23);
}

static void converse(void *address, socklen_t size)
{
	int family = ((struct sockaddr *)address)->sa_family;
	int server = must(socket(family, SOCK_STREAM, 0));
	int client = must(socket(family, SOCK_STREAM, 0));
	struct sockaddr_storage peer;
	socklen_t room = sizeof(peer);
	int served;

	must(bind(server, address, size));
	must(listen(server, 1));
	must(getsockname(server, address, &size));
	must(connect(client, address, size));
	served = must(accept(server, (struct sockaddr *)&peer, &room));
	put(client, 21);
	put(served, 22);
	room = sizeof(peer);
	must(getpeername(client, (struct sockaddr *)&peer, &room));
}

static struct sockaddr_in loopback(uint16_t port)
{
	return (struct sockaddr_in){ .sin_family = AF_INET,
				     .sin_port = htons(port),
				     .sin_addr = { htonl(INADDR_LOOPBACK) } };
}

/* Returns a socket that has a datagram from itself waiting. */
static int send_datagram(struct sockaddr_in *address)
{
	int fd = must(socket(AF_INET, SOCK_DGRAM, 0));

	must(bind(fd, (struct sockaddr *)address, sizeof(*address)));
	must(sendto(fd, "x", 1, 0, (struct sockaddr *)address,
		    sizeof(*address)));
	return fd;
}

static void sockets(void)
{
	struct sockaddr_in in = loopback(0), udp = loopback(5353);
	struct sockaddr_in6 in6 = { .sin6_family = AF_INET6,
				    .sin6_addr = IN6ADDR_LOOPBACK_INIT };
	struct sockaddr_un local = { AF_UNIX, "socket" };
	struct sockaddr_un abstract = { AF_UNIX, "\0fd_calls" };
	socklen_t room = sizeof(in);
	int pair[2];
	char byte;

	converse(&in, sizeof(in));
	converse(&in6, sizeof(in6));
	converse(&local, sizeof(local));
	converse(&abstract, offsetof(struct sockaddr_un, sun_path) + 9);
	must(recvfrom(send_datagram(&udp), &byte, 1, 0, (struct sockaddr *)&in,
		      &room));
	must(socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	pass(pair[0], pair[1], create("passed"));
}

/* A copy in a page that is not in the task's page tables */
static void *untouched(const void *data, size_t size)
{
	int fd = must(memfd_create("untouched", 0));

	must(write(fd, data, size));
	return mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, fd, 0);
}

static void pointees(void)
{
	const uint64_t how[3] = { O_WRONLY | O_CREAT, 0640, 8 };
	const uint64_t clone_args[8] = { [0] = 1ULL << 32, [4] = SIGCHLD };
	struct sockaddr_in address = loopback(5354);
	struct {
		char room[6];
		char secret[16];
	} small = { .secret = "secret" };
	int fd = send_datagram(&address), word = 0;
	socklen_t room = sizeof(small.room);
	char byte;

	must(recvfrom(fd, &byte, 1, 0, (struct sockaddr *)&small, &room));
	(void)!connect(fd, BAD, sizeof(address));
	must(connect(fd, untouched(&address, sizeof(address)),
		     sizeof(address)));
	must(nanosleep(&(struct timespec){ 0, 1500000 }, NULL));
	nanosleep(&(struct timespec){ 0, -1 }, NULL);
	must(ppoll(NULL, 0, &(struct timespec){ 0, 2000 }, NULL));
	syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 1L,
		&(struct timespec){ 3, 250000000 });
	syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1L, BAD);
	must(syscall(SYS_openat2, (long)AT_FDCWD, "how", how, sizeof(how)));
	if (!must(syscall(SYS_clone3, clone_args, sizeof(clone_args))))
		_exit(0);
	wait(NULL);
}

static void run(const char *path, char *const *argv)
{
	char *environment[] = { "SECRET=environment", NULL };

	if (!must(fork())) {
		execve(path, argv, environment);
		_exit(1);
	}
	wait(NULL);
}

static void commands(void)
{
	static char line[9000];
	static char *many[600];
	char path[] = "/bin/true", name[] = "true", odd[] = "a \"b\"\n\xff";
	char empty[] = "", script[] = "./script";
	FILE *file = fopen(script, "w");

	fputs("#!/bin/true\n", file);
	fclose(file);
	must(chmod(script, 0700));
	memset(line, 'x', sizeof(line) - 1);
	for (size_t i = 0; i + 1 < sizeof(many) / sizeof(*many); i++)
		many[i] = name;

	run(path, (char *[]){ name, empty, odd, NULL });
	run(untouched(path, sizeof(path)),
	    (char *[]){ name, untouched("late", 5), NULL });
	run(script, (char *[]){ name, untouched("for script", 11), NULL });
	run(path, (char *[]){ name, line, name, NULL });
	run(path, many);
	run(path, (char *[]){ name, BAD, NULL });
}

static void *stray(void *fd)
{
	must(unshare(CLONE_FILES));
	return in_thread(fd);
}

/* Each child has a descriptor change where its process's table cannot show it. */
static void strays(void)
{
	struct io_uring_params params = {};
	int fd = create("first");

	if (!must(fork())) {
		run_thread(stray, &fd);
		put(fd, 31);
		_exit(0);
	}
	wait(NULL);
	if (!must(fork())) {
		if (syscall(SYS_io_uring_setup, 1L, &params) >= 0)
			put(fd, 32);
		_exit(0);
	}
	wait(NULL);
	put(fd, 33);
	if (!must(syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0L, 0L, 0L, 0L))) {
		in_thread(&fd);
		_exit(0);
	}
	wait(NULL);
	put(fd, 34);
}

/* For each line of input, makes that many writes, and then uses what it has open. */
static void hold(void)
{
	struct sockaddr_in in = loopback(0);
	struct sockaddr_un local = { AF_UNIX, "held" };
	int ends[2], last;
	char line[32];

	create("early");
	must(pipe(ends));
	converse(&in, sizeof(in));
	converse(&local, sizeof(local));
	last = create("swapped");
	puts("ready");
	while (!fflush(stdout) && fgets(line, sizeof(line), stdin)) {
		for (long i = strtol(line, NULL, 10); i > 0; i--)
			syscall(SYS_write, -1L, NULL, 0L);
		for (int fd = 0; fd <= last; fd++)
			fsync(fd);
		must(dup2(create("late"), last));
		fsync(last);
		syscall(SYS_faccessat, (long)AT_FDCWD, "relative", 0L);
		printf("did %s", line);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		{ "files", files },	  { "heir", heir },
		{ "sockets", sockets },	  { "pointees", pointees },
		{ "commands", commands }, { "strays", strays },
		{ "hold", hold },
	};

	signal(SIGPIPE, SIG_IGN);
	for (int arg = 1; arg < argc; arg++)
		for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++)
			if (!strcmp(argv[arg], cases[i].name))
				cases[i].run();
	return 0;
}
