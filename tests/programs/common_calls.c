// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes the commonest system calls, with the arguments that programs give them
 * and some that are wrong. Many fail, which is no matter: the test compares
 * two accounts of them. It leaves files in the working folder.
 */
#include <fcntl.h>
#include <linux/futex.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wunused-result"
/* NOLINTBEGIN(bugprone-unused-return-value) */

static char buffer[4096];

static void use_paths(void)
{
	struct statx extended;
	struct statfs system;
	struct stat status;

	umask(027);
	mkdir("folder", 0755);
	mkdirat(AT_FDCWD, "folder", 01777);
	close(openat(AT_FDCWD, "a", O_WRONLY | O_CREAT | O_EXCL, 0640));
	access("a", R_OK | W_OK);
	access("absent", F_OK);
	faccessat(AT_FDCWD, "a", X_OK, AT_EACCESS);
	fstatat(AT_FDCWD, "a", &status, AT_SYMLINK_NOFOLLOW);
	statx(AT_FDCWD, "a", AT_NO_AUTOMOUNT, STATX_MODE | STATX_SIZE,
	      &extended);
	statfs(".", &system);
	chmod("a", 04755);
	chown("a", -1, 100);
	fchownat(AT_FDCWD, "a", 4000000000U, -1, AT_SYMLINK_NOFOLLOW);
	utimensat(AT_FDCWD, "a", NULL, 0);
	rename("a", "b");
	renameat2(AT_FDCWD, "b", AT_FDCWD, "c", RENAME_NOREPLACE);
	symlink("c", "link");
	readlink("link", buffer, 64);
	unlink("link");
	unlinkat(AT_FDCWD, "folder", AT_REMOVEDIR);
	chdir(".");
	getcwd(buffer, sizeof(buffer));
}

static void use_descriptors(void)
{
	int fd = open("c", O_RDWR | O_APPEND | O_CLOEXEC), ends[2];
	struct iovec piece = { buffer, 4 };

	write(fd, "some text", 9);
	writev(fd, &piece, 1);
	pwrite(fd, "more", 4, 5000000000);
	lseek(fd, -3, SEEK_END);
	read(fd, buffer, 2);
	readv(-5, &piece, 1);
	pread(fd, buffer, 4, 1);
	ftruncate(fd, 100);
	fsync(fd);
	fchmod(fd, 0);
	flock(fd, LOCK_EX | LOCK_NB);
	posix_fadvise(fd, 0, 0, POSIX_FADV_SEQUENTIAL);
	fcntl(fd, F_SETFD, FD_CLOEXEC);
	fcntl(fd, F_SETFL, O_NONBLOCK);
	fcntl(fd, F_GETFL);
	fcntl(fd, F_DUPFD_CLOEXEC, 20);
	ioctl(fd, TIOCGWINSZ, buffer);
	ioctl(fd, FIONREAD, buffer);
	dup(-1);
	dup2(fd, 30);
	dup3(fd, 31, O_CLOEXEC);
	pipe2(ends, O_CLOEXEC | O_NONBLOCK);
	close(-100);
	syscall(SYS_getdents64, open(".", O_DIRECTORY), buffer, sizeof(buffer));
}

static void use_memory(void)
{
	void *at = mmap(NULL, 8192, PROT_READ | PROT_WRITE,
			MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);

	mprotect(at, 4096, PROT_NONE);
	madvise(at, 4096, MADV_DONTNEED);
	munmap(mremap(at, 4096, 1 << 20, MREMAP_MAYMOVE), 1 << 20);
	mmap(NULL, 4096, PROT_READ, MAP_SHARED, 30, 0x2000);
	sbrk(4096);
}

static void use_sockets(void)
{
	struct sockaddr_in address = { AF_INET, htons(9), { 0 }, { 0 } };
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, IPPROTO_TCP);
	int poller = epoll_create1(EPOLL_CLOEXEC), one = 1, ends[2];
	struct epoll_event event = { .events = EPOLLIN };
	struct pollfd polled = { fd, POLLIN, 0 };
	socklen_t size = sizeof(one);
	struct msghdr message = { 0 };

	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &one, sizeof(one));
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &one, sizeof(one));
	getsockopt(fd, SOL_SOCKET, SO_ERROR, &one, &size);
	bind(fd, (struct sockaddr *)&address, sizeof(address));
	listen(fd, 128);
	accept4(fd, NULL, NULL, SOCK_CLOEXEC);
	connect(fd, (struct sockaddr *)&address, sizeof(address));
	epoll_ctl(poller, EPOLL_CTL_ADD, fd, &event);
	epoll_wait(poller, &event, 1, 0);
	epoll_wait(-1, &event, 1, -1);
	poll(&polled, 1, 0);
	eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, ends);
	send(ends[0], "hello", 5, MSG_NOSIGNAL);
	recv(ends[1], buffer, 16, MSG_PEEK | MSG_DONTWAIT);
	sendmsg(ends[0], &message, 0);
	recvmsg(ends[1], &message, MSG_CMSG_CLOEXEC);
	shutdown(ends[0], SHUT_RDWR);
}

static void use_tasks(void)
{
	struct timespec time = { 0, 1000 }, spent;
	struct utsname system;
	struct rusage usage;
	struct rlimit limit;
	cpu_set_t cpus;
	sigset_t set;
	int word = 0;

	sigemptyset(&set);
	sigprocmask(SIG_BLOCK, &set, NULL);
	signal(SIGUSR1, SIG_IGN);
	signal(SIGRTMIN + 1, SIG_IGN);
	kill(getpid(), SIGUSR1);
	kill(-getppid(), 0);
	tgkill(getpid(), gettid(), SIGWINCH);
	if (!fork())
		_exit(3);
	waitpid(-1, NULL, WUNTRACED);
	waitpid(-1, NULL, WNOHANG);
	setresuid(-1, geteuid(), -1);
	setresgid(-1, getegid(), -1);
	getrlimit(RLIMIT_NOFILE, &limit);
	getrusage(RUSAGE_CHILDREN, &usage);
	setpriority(PRIO_PROCESS, 0, -5);
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	sched_getaffinity(0, sizeof(cpus), &cpus);
	sched_yield();
	uname(&system);
	getrandom(buffer, 8, GRND_NONBLOCK);
	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &spent);
	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
	syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
	syscall(SYS_futex, &word,
		FUTEX_WAIT_BITSET_PRIVATE | FUTEX_CLOCK_REALTIME, 1, NULL, NULL,
		FUTEX_BITSET_MATCH_ANY);
}

/* NOLINTEND(bugprone-unused-return-value) */

int main(void)
{
	use_paths();
	use_descriptors();
	use_memory();
	use_sockets();
	use_tasks();
	return 0;
}
