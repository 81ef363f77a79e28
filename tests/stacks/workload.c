// SPDX-License-Identifier: GPL-2.0-only
/*
 * Spends its time, and sleeps, in known places. Tests build it in several ways, and
 * find its lines by the comments at their ends.
 */
#include <assert.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Aligned, since an emulator runs a loop slowly if it crosses a page */
#define APART __attribute__((noinline, aligned(256)))
/* Keeps the call before it from becoming a jump. */
#define RETURNS_HERE() asm volatile("")
#define NAP_US 20000
#define SECRET 0x5ec2e75ec2e7abcdULL

#define SPINNER(name, tenths)                                     \
	APART void name(void)                                     \
	{                                                         \
		for (volatile int i = 0; i < (tenths)*20000; i++) \
			;                                         \
	}

SPINNER(half, 5)
SPINNER(third, 3)
SPINNER(fifth, 2)

APART void branch(void)
{
	third();
	fifth();
	RETURNS_HERE();
}

APART void spin(int rounds)
{
	while (rounds--) {
		half();
		branch();
	}
}

APART void nap(void)
{
	volatile uint64_t secret = SECRET;

	/* NOLINTNEXTLINE(bugprone-signal-handler): its own thread raises that */
	usleep(NAP_US);
	(void)secret;
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t held;

/* A barrier's last arrival does not sleep, so wait for what the kernel shows. */
static void await_futex(pid_t tid, const void *word, size_t size)
{
	unsigned long address = 0;
	char path[64];

	snprintf(path, sizeof(path), "/proc/self/task/%d/syscall", tid);
	while (address - (unsigned long)word >= size) {
		char text[64] = "";
		int fd = open(path, O_RDONLY);

		assert(read(fd, text, sizeof(text) - 1) > 0);
		close(fd);
		address = strtoul(strchr(text, ' ') ?: "", NULL, 16);
		usleep(NAP_US);
	}
}

APART void *holder(void *unused)
{
	pthread_mutex_lock(&lock);
	pthread_barrier_wait(&held);
	await_futex(getpid(), &lock, sizeof(lock));
	pthread_mutex_unlock(&lock);
	await_futex(getpid(), &changed, sizeof(changed));
	pthread_cond_signal(&changed);
	return unused;
}

APART void handle_request(void)
{
	pthread_mutex_lock(&lock); /* lock */
	pthread_cond_wait(&changed, &lock); /* condition */
	pthread_mutex_unlock(&lock);
}

static inline __attribute__((always_inline)) void commit(int fd)
{
	assert(!fsync(fd)); /* fsync */
}

/* A quick disk may answer before the task has left its CPU. */
APART void flush_journal(void)
{
	int fd = open("journal", O_WRONLY | O_CREAT, 0600);

	for (int i = 0; i < 20; i++) {
		assert(write(fd, "x", 1) == 1);
		commit(fd); /* commit */
	}
	close(fd);
}

APART void serve(void)
{
	pthread_t thread;

	pthread_barrier_init(&held, NULL, 2);
	pthread_create(&thread, NULL, holder, NULL);
	pthread_barrier_wait(&held);
	handle_request(); /* request */
	flush_journal(); /* flush */
	pthread_join(thread, NULL);
}

/* The two have one size, and so take the same place in turn. */
APART void load_plugins(void)
{
	void *first = NULL;

	for (int i = 0; i < 2; i++) {
		void *plugin = dlopen(i ? "./b.so" : "./a.so", RTLD_NOW);
		void (*run)(void (*)(void)) =
			dlsym(plugin, i ? "plugin_b" : "plugin_a");

		first = first ?: run;
		assert(run && first == run);
		run(nap);
		dlclose(plugin);
	}
}

APART void run_compiled(void)
{
#ifdef __x86_64__
	/* push %rbp; mov %rsp,%rbp; call *%rdi; leave; ret */
	static const char code[] = "\x55\x48\x89\xe5\xff\xd7\xc9\xc3";
#else
	/* push %ebp; mov %esp,%ebp; sub $8,%esp; call *8(%ebp); leave; ret */
	static const char code[] =
		"\x55\x89\xe5\x83\xec\x08\xff\x55\x08\xc9\xc3";
#endif
	void *page = mmap(NULL, sizeof(code), PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];
	FILE *map;

	memcpy(page, code, sizeof(code));
	assert(!mprotect(page, sizeof(code), PROT_READ | PROT_EXEC));
	((void (*)(void (*)(void)))page)(nap);
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "w");
	fprintf(map, "%lx %zx JS:<b>a;b</b> \033[1m\n", (unsigned long)page,
		sizeof(code));
	fclose(map);
}

APART void in_child(void)
{
	if (!fork()) {
		nap();
		_exit(0);
	}
	wait(NULL);
}

APART void on_signal(int number)
{
	nap();
	RETURNS_HERE();
}

APART void in_handler(void)
{
	signal(SIGUSR1, on_signal);
	raise(SIGUSR1);
	RETURNS_HERE();
}

/* NOLINTNEXTLINE(misc-no-recursion) */
APART void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	else
		nap();
	RETURNS_HERE();
}

/* Its frame has noise for a caller and for a link, until it has slept. */
APART void corrupted(void)
{
	volatile unsigned long *frame = __builtin_frame_address(0);
	unsigned long link = frame[0], caller = frame[1];

	frame[0] = (unsigned long)frame;
	frame[1] = 0x41414141;
	nap();
	frame[0] = link;
	frame[1] = caller;
}

APART void wander(void)
{
	load_plugins();
	run_compiled();
	in_child();
	in_handler();
	descend(5000);
	corrupted();
	RETURNS_HERE();
}

APART void await_input(void)
{
	char byte;

	puts("ready");
	fflush(stdout);
	assert(read(0, &byte, 1) >= 0);
	nap();
	RETURNS_HERE();
}

APART void crash_kernel(void)
{
	int fd = open("/proc/sysrq-trigger", O_WRONLY);

	assert(write(fd, "c", 1)); /* crash */
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "spin"))
			spin((int)strtol(argv[++i], NULL, 10));
		else if (!strcmp(argv[i], "serve"))
			serve(); /* serve */
		else if (!strcmp(argv[i], "wander"))
			wander();
		else if (!strcmp(argv[i], "compile"))
			run_compiled();
		else if (!strcmp(argv[i], "await"))
			await_input();
		else if (!strcmp(argv[i], "crash"))
			crash_kernel();
		else
			nap();
	}
	return 0;
}
