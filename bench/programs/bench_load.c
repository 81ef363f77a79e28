// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs one of the benchmark's workloads several times, and prints a line of
 * JSON with the cost of each run.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <tracemark/marker.h>
#include <unistd.h>
#include <x86intrin.h>

#define BURST 20000
#define STEADY_BURST 5000
#define BURST_PAUSE_US 2000
#define LAST_PAUSE_US 20000
#define NOBODY 65534

static char **arguments;

static void run_getuid(long count)
{
	while (count--)
		syscall(SYS_getuid);
}

static void run_mark(long count)
{
	while (count--)
		MARK(pair, "number %d address %p", (int)count, arguments);
}

/* The flags are invalid, so the call is short and always costs the same. */
static void run_open(long count)
{
	char path[] = "/tmp/a-path-of-thirty-one-chars";

	while (count--)
		syscall(SYS_openat, AT_FDCWD, path, O_TMPFILE | O_RDONLY, 0);
}

/* A datagram socket takes a new peer at once, and sends nothing. */
static void run_connect(long count)
{
	struct sockaddr_in peer = { .sin_family = AF_INET,
				    .sin_port = htons(9),
				    .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	static int fd = -1;

	if (fd < 0)
		fd = socket(AF_INET, SOCK_DGRAM, 0);
	while (count--)
		if (syscall(SYS_connect, fd, &peer, sizeof(peer)))
			err(1, "cannot connect");
}

/* Becomes a user who may have no process, and has a zombie already. */
static void exceed_process_limit(void)
{
	siginfo_t end;

	if (!fork())
		_exit(setuid(NOBODY));
	if (waitid(P_ALL, 0, &end, WEXITED | WNOWAIT) ||
	    setrlimit(RLIMIT_NPROC, &(struct rlimit){}) || setuid(NOBODY))
		err(1, "cannot exceed the limit on processes");
}

/*
 * The kernel refuses a user who has too many processes before it makes an address
 * space, whose cost varies by more than tracing adds.
 */
static void run_execve(long count)
{
	char path[] = "/dev/null/thirty-one-characters";
	char words[][16] = { "cc", "-O2", "-c", "src/main.c" };
	char *argv[] = { words[0], words[1], words[2], words[3], NULL };

	if (!getuid())
		exceed_process_limit();
	while (count--)
		syscall(SYS_execve, path, argv, argv + 4);
	if (errno != EAGAIN)
		err(1, "execve was not refused at once");
}

/* Nobody handles this signal, so it is only ever generated. */
static void run_signal(long count)
{
	pid_t self = getpid();

	while (count--)
		kill(self, SIGURG);
}

/*
 * The scheduler does a little more while another task waits for the CPU. Whether
 * one does would be chance, so this one always does.
 */
static void add_waiting_task(void)
{
	if (fork())
		return;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 });
	for (;;)
		;
}

static void run_switch(long count)
{
	static int there[2] = { -1, -1 }, back[2];
	char ball = 0;

	if (there[0] < 0) {
		add_waiting_task();
		if (pipe(there) || pipe(back))
			err(1, "pipe");
		if (!fork()) {
			close(there[1]);
			while (read(there[0], &ball, 1) == 1)
				if (write(back[1], &ball, 1) != 1)
					break;
			_exit(0);
		}
		close(back[1]);
	}
	for (; count > 0; count -= 2)
		if (write(there[1], &ball, 1) != 1 ||
		    read(back[0], &ball, 1) != 1)
			errx(1, "the other process has gone");
}

/* Sends a KiB there and back over the loopback, with a process at each end. */
static void run_tcp(long count)
{
	struct sockaddr_in address = { .sin_family = AF_INET };
	int listener = socket(AF_INET, SOCK_STREAM, 0), fd;
	socklen_t size = sizeof(address);
	static char data[1024];

	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	if (bind(listener, (void *)&address, size) || listen(listener, 1) ||
	    getsockname(listener, (void *)&address, &size))
		err(1, "cannot listen");
	if (!fork()) {
		fd = accept(listener, NULL, NULL);
		while (recv(fd, data, sizeof(data), MSG_WAITALL) > 0)
			send(fd, data, sizeof(data), 0);
		_exit(0);
	}
	fd = socket(AF_INET, SOCK_STREAM, 0);
	if (connect(fd, (void *)&address, size))
		err(1, "cannot connect");
	while (count--)
		if (send(fd, data, sizeof(data), 0) <= 0 ||
		    recv(fd, data, sizeof(data), MSG_WAITALL) <= 0)
			errx(1, "the other process has gone");
	close(fd);
	close(listener);
	wait(NULL);
}

/* The least that storing can cost: each operation appends a MiB to a file. */
static void run_store(long count)
{
	static char data[1 << 20];
	static int fd = -1;

	if (fd < 0)
		fd = open("/tmp", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
	while (count--)
		if (write(fd, data, sizeof(data)) != sizeof(data))
			err(1, "cannot write to /tmp");
}

static void run_loop(long count)
{
	static const char path[] = "/sys/module/tm_bench/parameters/run";
	static int fd = -1;

	if (fd < 0)
		fd = open(path, O_WRONLY | O_CLOEXEC);
	if (fd < 0 || dprintf(fd, "%s %ld", arguments[0], count) < 0)
		err(1, "%s", path);
}

/* Leaves a reader the time to keep up, and to finish. */
static void run_paced(long count)
{
	for (; count > 0; count -= BURST) {
		run_loop(count < BURST ? count : BURST);
		usleep(BURST_PAUSE_US);
	}
	usleep(LAST_PAUSE_US);
}

static uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static uint64_t wall_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

/* Keeps a rate, in events a millisecond. A reader gets the time that is left. */
static void run_steady(long count)
{
	uint64_t rate = strtoull(arguments[1], NULL, 10), due = wall_ns();

	for (; rate && count > 0; count -= STEADY_BURST) {
		struct timespec until;

		run_loop(STEADY_BURST);
		due += STEADY_BURST * 1000000ULL / rate;
		until.tv_sec = (time_t)(due / 1000000000);
		until.tv_nsec = (long)(due % 1000000000);
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
	}
}

static void run_command(long count)
{
	int status;

	while (count--) {
		if (!fork()) {
			dup2(STDERR_FILENO, STDOUT_FILENO);
			execvp(arguments[0], arguments);
			err(1, "%s", arguments[0]);
		}
		if (wait(&status) < 0 || status)
			errx(1, "%s failed", arguments[0]);
	}
}

static const struct workload {
	const char *name;
	void (*run)(long count);
	int nr_arguments;
	/* It has priority on its CPU, and is timed; others count busy time. */
	bool alone;
} workloads[] = {
	{ "getuid", run_getuid, 0, true },
	{ "signal", run_signal, 0, true },
	{ "switch", run_switch, 0, true },
	{ "loop", run_loop, 1, true },
	{ "steady", run_steady, 2, true },
	{ "paced", run_paced, 1, false },
	{ "command", run_command, 1, false },
	{ "mark", run_mark, 0, true },
	{ "open", run_open, 0, true },
	{ "connect", run_connect, 0, true },
	{ "execve", run_execve, 0, true },
	{ "tcp", run_tcp, 0, true },
	{ "store", run_store, 0, true },
	{ NULL, NULL, 0, false },
};

/* The time that all CPUs have spent on tasks other than the idle one */
static uint64_t busy_ns(void)
{
	uint64_t sum = 0, one;
	char line[512];
	FILE *file;

	/* The scheduler adds a task's time when it leaves the CPU. */
	usleep(100);
	file = fopen("/proc/schedstat", "re");
	if (!file)
		err(1, "/proc/schedstat");
	while (fgets(line, sizeof(line), file))
		/* NOLINTNEXTLINE(cert-err34-c): the kernel prints a u64 */
		if (sscanf(line, "cpu%*s %*s %*s %*s %*s %*s %*s %" SCNu64,
			   &one) == 1)
			sum += one;
	fclose(file);
	return sum;
}

static void take_the_cpu(void)
{
	const struct sched_param priority = { .sched_priority = 50 };
	cpu_set_t first;

	CPU_ZERO(&first);
	CPU_SET(0, &first);
	if (sched_setaffinity(0, sizeof(first), &first) ||
	    sched_setscheduler(0, SCHED_FIFO, &priority))
		err(1, "cannot have CPU 0 to itself");
}

static void measure(const struct workload *workload, long count)
{
	uint64_t (*read_ns)(void) = workload->alone ? wall_ns : busy_ns;
	uint64_t ns = read_ns(), cycles = __rdtsc();
	uint64_t own = workload->alone ? 0 : clock_ns(CLOCK_THREAD_CPUTIME_ID);

	workload->run(count);
	cycles = __rdtsc() - cycles;
	own = workload->alone ? 0 : clock_ns(CLOCK_THREAD_CPUTIME_ID) - own;
	ns = read_ns() - ns;
	printf("{\"ns\": %" PRIu64, ns);
	if (workload->alone)
		printf(", \"cycles\": %" PRIu64, cycles);
	else
		printf(", \"others\": %" PRId64, (int64_t)(ns - own));
	puts("}");
	fflush(stdout);
}

int main(int argc, char **argv)
{
	const struct workload *workload = workloads;

	while (argc > 3 && workload->name && strcmp(workload->name, argv[3]))
		workload++;
	if (!workload->name || argc < 4 + workload->nr_arguments)
		errx(2,
		     "usage: bench_load RUNS COUNT getuid|mark|open|connect|execve|tcp|store|signal|switch|loop NAME|steady NAME RATE|paced NAME|command WORD...");
	arguments = argv + 4;
	if (workload->alone)
		take_the_cpu();
	for (long runs = strtol(argv[1], NULL, 10); runs > 0; runs--)
		measure(workload, strtol(argv[2], NULL, 10));
	return 0;
}
