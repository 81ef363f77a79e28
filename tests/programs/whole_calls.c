// SPDX-License-Identifier: GPL-2.0-only
/* Makes system calls whose two ends are hard to keep together: whole_calls MODE */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096
#define CROWD 300
#define INTO_CGROUP 0x200000000ULL

/* A copy in a page that the task has not touched, which a probe cannot read */
static const char *untouched(const char *text)
{
	int fd = memfd_create("text", 0);
	const char *page;

	if (fd < 0 || ftruncate(fd, PAGE) ||
	    pwrite(fd, text, strlen(text), 0) < 0)
		err(1, "memfd");
	page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
	if (page == MAP_FAILED)
		err(1, "mmap");
	close(fd);
	return page;
}

/* A whole path needs no folder, so that argument numbers the calls from 100. */
static void look_up(void)
{
	static char longer[500], longest[3000];
	const char *const paths[] = { "/etc/passwd", "/etc/absent", "/usr",
				      "/usr/absent", longer,	    longest };
	long label = 100;

	memset(longer, '/', sizeof(longer) - 1);
	memset(stpcpy(longest, "/etc/"), 'x', sizeof(longest) - 6);
	for (size_t i = 0; i < sizeof(paths) / sizeof(*paths); i++) {
		for (long mode = 0; mode < 3; mode++) {
			const char *path =
				mode == 2 ? untouched(paths[i]) : paths[i];
			long ret = syscall(SYS_faccessat, label, path, mode);

			printf("%ld %s %ld %d\n", label++, paths[i], mode,
			       ret ? -errno : 0);
		}
	}
}

/* The mask, which is not read, carries the label. */
static void *nap(void *ms)
{
	struct timespec time = { (long)ms / 1000, (long)ms % 1000 * 1000000 };

	syscall(SYS_ppoll, NULL, 0L, &time, NULL, ms);
	return NULL;
}

static pthread_barrier_t gathered;
static int gate[2];

static void *wait_at_gate(void *unused)
{
	char byte;

	pthread_barrier_wait(&gathered);
	if (read(gate[0], &byte, 1) != 1)
		err(1, "read");
	return unused;
}

static void crowd(void)
{
	static const char bytes[CROWD];
	pthread_t threads[CROWD];
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 16);
	pthread_barrier_init(&gathered, NULL, CROWD + 1);
	if (pipe(gate))
		err(1, "pipe");
	for (int i = 0; i < CROWD; i++)
		if (pthread_create(&threads[i], &small, wait_at_gate, NULL))
			errx(1, "no thread");
	pthread_barrier_wait(&gathered);
	if (write(gate[1], bytes, CROWD) != CROWD)
		err(1, "write");
	for (int i = 0; i < CROWD; i++)
		pthread_join(threads[i], NULL);
}

static void *run_true(void *unused)
{
	char *const argv[] = { "true", NULL };
	char path[] = "/usr/bin/true";

	syscall(SYS_execveat, AT_FDCWD, path, argv, argv + 1, 0L);
	return unused;
}

static void deny_fchdir(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
			 offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_fchdir, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { 4, rules };

	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
		err(1, "seccomp");
}

/* The parent and its child make a call each, with another descriptor. */
static void fork_into(const char *cgroup)
{
	/* A struct clone_args, whose header the shim's hides */
	struct {
		uint64_t flags, ids[3], exit_signal, others[5], cgroup;
	} how = { .flags = INTO_CGROUP,
		  .exit_signal = SIGCHLD,
		  .cgroup = open(cgroup, O_PATH) };
	long child = syscall(SYS_clone3, &how, sizeof(how));

	if (child < 0)
		err(1, "clone3");
	syscall(SYS_fchdir, child ? 77L : 78L);
	if (!child)
		_exit(0);
	wait(NULL);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	pthread_t thread;

	if (!strcmp(mode, "paths")) {
		look_up();
	} else if (!strcmp(mode, "naps")) {
		for (int i = 2; i < argc; i++)
			nap((void *)strtol(argv[i], NULL, 10));
	} else if (!strcmp(mode, "crowd")) {
		crowd();
	} else if (!strcmp(mode, "exec")) {
		pthread_create(&thread, NULL, run_true, NULL);
		pthread_join(thread, NULL);
		errx(1, "execveat failed");
	} else if (!strcmp(mode, "denied")) {
		deny_fchdir();
		syscall(SYS_fchdir, 77L);
	} else if (!strcmp(mode, "into") && argc == 3) {
		fork_into(argv[2]);
	} else {
		errx(2,
		     "give paths, naps MS..., crowd, exec, denied or into CGROUP");
	}
	return 0;
}
