// SPDX-License-Identifier: GPL-2.0-only
/*
 * A program with markers and functions whose every argument is known.
 *
 *	marked_server COUNT	serves so many requests
 *	marked_server lines	serves one for each line of its input
 *
 * After each batch it prints how many times a marker's arguments were evaluated.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <tracemark/marker.h>

#define SLOW_ID 3
#define SLOW_NS 200000000

/* Keeps the calling convention, and the call. */
#ifdef __clang__
#define PROBED __attribute__((noinline))
#else
#define PROBED __attribute__((noipa))
#endif

static unsigned int evaluated;

static const char *path_of(uint64_t id)
{
	evaluated++;
	return id % 2 ? "/odd" : "/even";
}

static inline __attribute__((always_inline)) void step(int number)
{
	MARK(step, "number %d", number);
}

PROBED int64_t handle(int id, const char *path, double weight, short small,
		      int64_t wide, unsigned char byte, int sixth, int seventh)
{
	return wide + id + (int)weight + small + byte + sixth + seventh + *path;
}

PROBED const char *verdict(int id)
{
	return id == SLOW_ID ? "slow" : "quick";
}

static void serve(uint64_t id)
{
	MARK(request_begin, "id %" PRIu64 " path %s", id, path_of(id));
	step(1);
	handle((int)id, "/index", 2.5, -7, -((int64_t)1 << 40), 200, 6, -70);
	step(2);
	if (!strcmp(verdict((int)id), "slow"))
		nanosleep(&(struct timespec){ .tv_nsec = SLOW_NS }, NULL);
	MARK(request_end, "id %" PRIu64 " status %d", id, -(int)id);
}

/* The magic of its own file, in a page that it never touches */
static const char *untouched(void)
{
	return mmap(NULL, 1, PROT_READ, MAP_PRIVATE,
		    open("/proc/self/exe", O_RDONLY), 0);
}

static void mark_oddities(int one)
{
	const char *volatile null = NULL, *volatile wild = (const char *)16;
	char *edge = mmap(NULL, 8192, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char text[3000] = "";

	munmap(edge + 4096, 4096);
	/* NOLINTNEXTLINE(bugprone-not-null-terminated-result): "%.*s" needs none */
	memcpy(edge + 4093, "end", 3);
	memset(text, 'x', sizeof(text) - 1);
	MARK(bare, "");
	MARK(numbers, "small %hd byte %hhu hex 0x%x wide %lld letter %c at %p",
	     (short)-one, (unsigned char)(254 + one), 0xbeefU * one,
	     -5000000000LL * one, 'a' + one, (void *)0x1000);
	MARK(strings, "null %s wild %s cold %.4s edge %.*s text %s", null, wild,
	     untouched(), 3 * one, edge + 4093, text);
	MARK(prose, "queue %d is full", one);
	MARK(dozen, "%d %d %d %d %d %d %d %d %d %d %d %d", one, one + 1,
	     one + 2, one + 3, one + 4, one + 5, one + 6, one + 7, one + 8,
	     one + 9, one + 10, one + 11);
}

int main(int argc, char **argv)
{
	int count = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
	uint64_t id = 100;
	char line[16];

	if (count)
		mark_oddities(argc - 1);
	for (int i = 1; i <= count; i++)
		serve(i);
	printf("evaluated %u\n", evaluated);
	while (!count && !fflush(stdout) && fgets(line, sizeof(line), stdin)) {
		serve(++id);
		printf("served %" PRIu64 " evaluated %u\n", id, evaluated);
	}
	return 0;
}
