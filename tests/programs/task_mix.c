// SPDX-License-Identifier: GPL-2.0-only
/*
 * task_mix SEED DEPTH: a seeded mix of all that can happen to a task: forks,
 * threads, execs from any thread, new names, signals, stops, sleeps, moves and
 * calls that seccomp denies. It runs itself again through the links mix0 to mix3
 * in the working folder, which give it other names.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define STEPS 10

struct mix {
	unsigned int seed;
	int depth;
};

static void run(struct mix mix);

static int draw(struct mix *mix, int bound)
{
	return rand_r(&mix->seed) % bound;
}

static struct mix offspring(struct mix *mix)
{
	return (struct mix){ rand_r(&mix->seed), mix->depth - 1 };
}

static long count_sleeps(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

/* On a stalled machine, the timer can expire before the task has left its CPU. */
static void nap(struct mix *mix)
{
	int us = 500 + draw(mix, 3000);
	long before = count_sleeps();

	do
		usleep(us);
	while (count_sleeps() == before);
}

/* Its arguments make each call one of a kind. */
static void make_calls(struct mix *mix)
{
	for (int i = draw(mix, 60); i >= 0; i--)
		syscall(SYS_dup, 1000 + rand_r(&mix->seed) / 2);
}

/* A trace shows one change of name between two switches, so a nap follows. */
static void rename_self(struct mix *mix)
{
	char name[16];
	int fd;

	snprintf(name, sizeof(name), "name%d", draw(mix, 100000));
	if (draw(mix, 2)) {
		prctl(PR_SET_NAME, name);
	} else {
		fd = open("/proc/thread-self/comm", O_WRONLY);
		if (write(fd, name, strlen(name)) < 0)
			abort();
		close(fd);
	}
	make_calls(mix);
	nap(mix);
}

static void move(struct mix *mix)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(draw(mix, (int)sysconf(_SC_NPROCESSORS_ONLN)), &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

static void be_denied(struct mix *mix)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mkdir, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { 4, rules };

	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
		abort();
	for (int i = draw(mix, 3); i >= 0; i--)
		syscall(SYS_mkdir, "denied", 0700);
}

static void *exec_self(void *data)
{
	struct mix *mix = data;
	char path[16], seed[16], depth[16];

	snprintf(path, sizeof(path), "./mix%d", draw(mix, 4));
	snprintf(seed, sizeof(seed), "%u", mix->seed);
	snprintf(depth, sizeof(depth), "%d", mix->depth);
	execl(path, path, seed, depth, NULL);
	abort();
}

static void *run_thread(void *mix)
{
	run(*(struct mix *)mix);
	return NULL;
}

static void with_thread(void *(*fn)(void *), struct mix mix)
{
	struct mix own = offspring(&mix);
	pthread_t thread;

	if (pthread_create(&thread, NULL, fn, &mix))
		abort();
	make_calls(&own);
	pthread_join(thread, NULL);
}

static void be_child(struct mix mix)
{
	int way = draw(&mix, 4);

	if (way == 0)
		exec_self(&mix);
	else if (way == 1)
		with_thread(exec_self, mix);
	run(mix);
	_exit(0);
}

static void with_child(struct mix *mix)
{
	struct mix its = offspring(mix);
	pid_t child = fork();

	if (!child)
		be_child(its);
	for (int i = draw(mix, 3); i >= 0; i--) {
		nap(mix);
		kill(child, draw(mix, 2) ? SIGWINCH : SIGSTOP);
		nap(mix);
		kill(child, SIGCONT);
	}
	while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
		;
}

static void run(struct mix mix)
{
	static void (*const steps[])(struct mix *) = {
		nap, make_calls, make_calls, rename_self, move, be_denied,
	};

	nap(&mix);
	for (int i = 0; i < STEPS; i++) {
		int step = draw(&mix, mix.depth > 0 ? 9 : 6);

		if (step < 6)
			steps[step](&mix);
		else if (step == 6)
			with_thread(run_thread, offspring(&mix));
		else
			with_child(&mix);
	}
}

static void on_signal(int number)
{
	(void)number;
	getppid();
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	sigaction(SIGWINCH, &(struct sigaction){ .sa_handler = on_signal },
		  NULL);
	run((struct mix){ strtoul(argv[1], NULL, 10),
			  (int)strtol(argv[2], NULL, 10) });
	return 0;
}
