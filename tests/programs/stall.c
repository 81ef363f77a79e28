// SPDX-License-Identifier: GPL-2.0-only
/*
 * Plants a stall of a known cause. The task that suffers it prints its tid, and
 * the ns that it lost by its own clock.
 *
 *   stall journal FILE   srv waits for a mutex that flusher holds across fsync
 *   stall pipeline       sink waits for filter, and that for the busy source
 *   stall server         client waits for a server on the loopback, which sleeps
 *   stall hog            victim wakes while a SCHED_FIFO task has its CPU
 *   stall softirq FILE   victim wakes during what a write to FILE sets off
 *   stall throttle       victim computes, in whatever cgroup it was started
 *   stall inversion      audio waits for logger, which mixer keeps off the CPU
 *   stall fault FILE     victim touches a page of FILE that is on the disk alone
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define MS INT64_C(1000000)
#define STALL_MS 200
#define PAGE 4096

#define CHECK(condition)                          \
	do {                                      \
		if (!(condition))                 \
			err(1, "%s", #condition); \
	} while (0)

static const char *path;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t ready, go;
static atomic_bool over;
static int first[2], second[2], listener;

static int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000 * MS + time.tv_nsec;
}

static void compute(int ms)
{
	for (int64_t end = now() + ms * MS; now() < end;)
		for (volatile int i = 0; i < 20000; i++)
			;
}

static void nap(int ms)
{
	usleep(ms * 1000);
}

/* A priority of 0 is an ordinary task's. */
static void become(const char *name, int priority)
{
	struct sched_param param = { priority };

	prctl(PR_SET_NAME, name);
	CHECK(!sched_setscheduler(0, priority ? SCHED_FIFO : SCHED_OTHER,
				  &param));
}

static void keep_to_one_cpu(void)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	CHECK(!sched_setaffinity(0, sizeof(one), &one));
}

static pthread_t start(void *(*run)(void *))
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, run, NULL));
	return thread;
}

static __attribute__((noinline)) int64_t wait_for_mutex(void)
{
	int64_t begin = now();

	pthread_mutex_lock(&mutex);
	return now() - begin;
}

static int64_t wait_for_byte(int fd)
{
	int64_t begin = now();
	char byte;

	CHECK(read(fd, &byte, 1) == 1);
	return now() - begin;
}

/* How late the latest of many short naps has ended */
static int64_t nap_until_over(void)
{
	int64_t worst = 0;

	sem_post(&go);
	while (!over) {
		int64_t due = now() + 2 * MS;

		nap(2);
		if (now() - due > worst)
			worst = now() - due;
	}
	return worst;
}

static __attribute__((noinline)) void flush_journal(int fd)
{
	pthread_mutex_lock(&mutex);
	sem_post(&ready);
	CHECK(!fsync(fd));
	pthread_mutex_unlock(&mutex);
}

static void *flusher(void *unused)
{
	static const char entry[PAGE] = "entry";
	int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0644);

	become("flusher", 0);
	CHECK(fd >= 0 && write(fd, entry, sizeof(entry)) > 0);
	flush_journal(fd);
	return unused;
}

static int64_t journal(void)
{
	become("srv", 0);
	start(flusher);
	sem_wait(&ready);
	return wait_for_mutex();
}

static void *source(void *unused)
{
	become("source", 1);
	sem_wait(&go);
	compute(STALL_MS);
	CHECK(write(first[1], "x", 1) == 1);
	return unused;
}

static void *filter(void *unused)
{
	become("filter", 2);
	wait_for_byte(first[0]);
	CHECK(write(second[1], "x", 1) == 1);
	return unused;
}

static int64_t pipeline(void)
{
	CHECK(!pipe(first) && !pipe(second));
	/* The priorities have both readers asleep before the source begins. */
	keep_to_one_cpu();
	become("sink", 3);
	start(source);
	start(filter);
	nap(10);
	sem_post(&go);
	return wait_for_byte(second[0]);
}

static void *serve(void *unused)
{
	int fd;

	become("server", 0);
	fd = accept(listener, NULL, NULL);
	wait_for_byte(fd);
	nap(STALL_MS);
	CHECK(write(fd, "x", 1) == 1);
	return unused;
}

static int64_t server(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET };
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t size = sizeof(address);

	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	listener = socket(AF_INET, SOCK_STREAM, 0);
	CHECK(!bind(listener, (void *)&address, size) && !listen(listener, 1) &&
	      !getsockname(listener, (void *)&address, &size));
	start(serve);
	become("client", 0);
	/* The server's wait for us is the longer one, and is no stall. */
	nap(2 * STALL_MS);
	CHECK(!connect(fd, (void *)&address, size) && write(fd, "x", 1) == 1);
	return wait_for_byte(fd);
}

static void *hog_cpu(void *unused)
{
	become("hog", 50);
	sem_wait(&go);
	nap(5);
	compute(STALL_MS);
	over = true;
	return unused;
}

static void *set_off(void *unused)
{
	int fd = open(path, O_WRONLY);

	become("bystander", 0);
	sem_wait(&go);
	nap(5);
	CHECK(dprintf(fd, "%d", STALL_MS) > 0);
	over = true;
	return unused;
}

static int64_t suffer(void *(*culprit)(void *))
{
	keep_to_one_cpu();
	start(culprit);
	become("victim", 10);
	return nap_until_over();
}

static int64_t hog(void)
{
	return suffer(hog_cpu);
}

static int64_t softirq(void)
{
	return suffer(set_off);
}

static int64_t throttle(void)
{
	int64_t worst = 0;

	become("victim", 0);
	for (int64_t end = now() + 5000 * MS;
	     worst < STALL_MS * MS / 2 && now() < end;) {
		int64_t begin = now();

		for (volatile int i = 0; i < 20000; i++)
			;
		worst = now() - begin;
	}
	return worst;
}

static void *logger(void *unused)
{
	become("logger", 10);
	pthread_mutex_lock(&mutex);
	sem_post(&ready);
	compute(1);
	pthread_mutex_unlock(&mutex);
	return unused;
}

static void *mixer(void *unused)
{
	become("mixer", 20);
	sem_wait(&go);
	compute(STALL_MS);
	return unused;
}

static int64_t inversion(void)
{
	keep_to_one_cpu();
	become("audio", 30);
	start(mixer);
	start(logger);
	sem_wait(&ready);
	sem_post(&go);
	return wait_for_mutex();
}

static int64_t fault(void)
{
	int fd = open(path, O_RDONLY);
	const volatile char *page =
		mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, 0);
	int64_t begin;

	become("victim", 0);
	CHECK(page != MAP_FAILED &&
	      !posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED));
	begin = now();
	(void)*page;
	return now() - begin;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		int64_t (*plant)(void);
		int argc;
	} stalls[] = {
		{ "journal", journal, 3 },     { "pipeline", pipeline, 2 },
		{ "server", server, 2 },       { "hog", hog, 2 },
		{ "softirq", softirq, 3 },     { "throttle", throttle, 2 },
		{ "inversion", inversion, 2 }, { "fault", fault, 3 },
	};

	sem_init(&ready, 0, 0);
	sem_init(&go, 0, 0);
	for (size_t i = 0; i < sizeof(stalls) / sizeof(*stalls); i++) {
		if (argc != stalls[i].argc ||
		    strcmp(argv[1], stalls[i].name) != 0)
			continue;
		path = argv[2];
		printf("%d %" PRId64 "\n", gettid(), stalls[i].plant());
		return 0;
	}
	errx(2, "name a stall; see the top of stall.c");
}
