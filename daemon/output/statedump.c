// SPDX-License-Identifier: GPL-2.0-only
/*
 * The state dump. Its events have LTTng's names, by which Trace Compass knows
 * them.
 */
#include <fcntl.h>
#include <stdlib.h>

#include "ctf/metadata.h"
#include "descriptor.h"
#include "output/cgroups.h"
#include "output/files.h"
#include "output/statedump.h"

#define PACKET_ROOM (64 << 10)
#define MAX_STATE_FIELDS 5

enum state_event {
	BEGIN,
	TASK,
	INTERRUPT,
	DISK,
	MODULE,
	END,
	MISSED, /* no part of a dump, but of its stream */
	CGROUP,
	CONTAINER_TASK,
	NR_EVENTS
};

enum task_status {
	TASK_WAITS_FOR_CPU = 2,
	TASK_ZOMBIE = 4,
	TASK_WAITS = 5,
	TASK_DEAD = 7,
};

#define INT(name) name, TM_FIELD_INT, 4, TM_FIELD_SIGNED, 0
#define STRING(name) name, TM_FIELD_STRING, 1, 0, 0

static const struct {
	const char *name;
	struct tm_field_def fields[MAX_STATE_FIELDS + 1];
} definitions[NR_EVENTS] = {
	[BEGIN] = { .name = "start" },
	[TASK] = { "process_state",
		   { { INT("tid") },
		     { INT("pid") },
		     { INT("ppid") },
		     { INT("status") },
		     { STRING("name") } } },
	[INTERRUPT] = { "interrupt",
			{ { INT("irq") },
			  { STRING("name") },
			  { STRING("action") } } },
	[DISK] = { "block_device",
		   { { "dev", TM_FIELD_INT, 4, 0, 0 },
		     { STRING("diskname") } } },
	[MODULE] = { "module",
		     { { STRING("name") },
		       { "address", TM_FIELD_INT, 8, TM_FIELD_HEX, 0 },
		       { "size", TM_FIELD_INT, 8, 0, 0 } } },
	[CGROUP] = { "cgroup",
		     { { "id", TM_FIELD_INT, 8, 0, 0 }, { STRING("path") } } },
	[CONTAINER_TASK] = { "container_task",
			     { { INT("tid") }, { INT("vtid") } } },
	[END] = { .name = "end" },
	[MISSED] = { "tracemark:missed",
		     { { "total", TM_FIELD_INT, 8, 0, 0 } } },
};

struct dump {
	const struct identity *user;
	const struct tm_log *log;
	const struct tm_anchor *now;
	uint64_t seq;
	GPtrArray *packets;
	struct tm_packet_header *open;
	struct tm_descriptor *events[NR_EVENTS];
};

static struct tm_descriptor *describe(enum state_event event)
{
	g_autofree char *name =
		g_strconcat(event == MISSED ? "" : "lttng_statedump_",
			    definitions[event].name, NULL);
	g_autofree char *full =
		g_strconcat(event == MISSED ? "" : "tracemark:", name, NULL);
	const struct tm_field_def *fields = definitions[event].fields;
	struct tm_descriptor *descriptor;
	size_t count = 0;

	while (fields[count].name)
		count++;
	descriptor = tm_descriptor_new(event, full, name, fields, count);
	if (!descriptor)
		g_error("out of memory");
	return descriptor;
}

void statedump_write_metadata(FILE *out)
{
	tm_metadata_stream(out, TM_STATE_STREAM_ID, NULL);
	for (int i = 0; i < NR_EVENTS; i++) {
		g_autofree struct tm_descriptor *event = describe(i);

		tm_metadata_event(out, TM_STATE_STREAM_ID, event);
	}
}

static void add(struct dump *dump, enum state_event event,
		const struct tm_value *values)
{
	if (dump->open &&
	    !tm_builder_add(dump->open, PACKET_ROOM, dump->events[event],
			    dump->now->time, values))
		return;
	dump->open = g_malloc(PACKET_ROOM);
	g_ptr_array_add(dump->packets, dump->open);
	tm_builder_begin(dump->open, dump->log, dump->seq++, dump->now);
	tm_builder_add(dump->open, PACKET_ROOM, dump->events[event],
		       dump->now->time, values);
}

/* The start of dir/entry/name; empty if it cannot be read */
static char *read_entry(int dir, const char *entry, const char *name,
			char *text, size_t size)
{
	g_autofree char *path = g_strconcat(entry, "/", name, NULL);
	auto_fd fd = openat(dir, path, O_RDONLY | O_CLOEXEC);
	ssize_t got = fd < 0 ? 0 : read(fd, text, size - 1);

	text[MAX(got, 0)] = '\0';
	return g_strchomp(text);
}

static const char *after(const char *text, const char *label)
{
	const char *found = strstr(text, label);

	return found ? found + strlen(label) : "";
}

static uint64_t number(const char *text)
{
	return strtoull(text, NULL, 10);
}

static enum task_status task_status(char state)
{
	switch (state) {
	case 'R':
		return TASK_WAITS_FOR_CPU;
	case 'Z':
		return TASK_ZOMBIE;
	case 'X':
		return TASK_DEAD;
	default:
		return TASK_WAITS;
	}
}

/* The line has an id for each pid namespace, from ours to the task's own. */
static void add_container_task(struct dump *dump, const char *status)
{
	const char *ids = after(status, "\nNSpid:\t");
	const char *last = memrchr(ids, '\t', strcspn(ids, "\n"));

	if (last)
		add(dump, CONTAINER_TASK,
		    (struct tm_value[]){ { .number = number(ids) },
					 { .number = number(last) } });
}

/* Unlike stat, status does not wait for a task that hangs in execve. */
static uint64_t add_task(struct dump *dump, int dir, const char *tid)
{
	g_autofree char *escaped = NULL;
	g_autofree char *name = NULL;
	char text[4096];
	const char *start;

	if (!*read_entry(dir, tid, "status", text, sizeof(text)))
		return 0;
	start = after(text, "Name:\t");
	escaped = g_strndup(start, strcspn(start, "\n"));
	name = g_strcompress(escaped);
	add(dump, TASK,
	    (struct tm_value[]){
		    { .number = number(tid) },
		    { .number = number(after(text, "\nTgid:\t")) },
		    { .number = number(after(text, "\nPPid:\t")) },
		    { .number = task_status(*after(text, "\nState:\t")) },
		    { .data = name } });
	add_container_task(dump, text);
	return number(after(text, "\nThreads:\t"));
}

static void add_process(struct dump *dump, int dir, const char *pid)
{
	g_autoptr(GPtrArray) tids = NULL;
	g_autofree char *path = NULL;
	auto_fd tasks = -1;

	if (!g_ascii_isdigit(*pid) || add_task(dump, dir, pid) == 1)
		return;
	path = g_strconcat(pid, "/task", NULL);
	tasks = files_open_folder(dump->user, dir, path, false);
	tids = files_list(dump->user, tasks);
	for (guint i = 0; i < tids->len; i++)
		if (strcmp(tids->pdata[i], pid) != 0)
			add_task(dump, tasks, tids->pdata[i]);
}

static void add_interrupt(struct dump *dump, int dir, const char *irq)
{
	char chip[64], actions[256];

	if (!*read_entry(dir, irq, "actions", actions, sizeof(actions)))
		return;
	read_entry(dir, irq, "chip_name", chip, sizeof(chip));
	add(dump, INTERRUPT,
	    (struct tm_value[]){ { .number = number(irq) },
				 { .data = chip },
				 { .data = actions } });
}

static void add_disk(struct dump *dump, int dir, const char *name)
{
	const unsigned int minor_bits = 20; /* of the kernel's dev_t */
	char text[32];

	if (!*read_entry(dir, name, "dev", text, sizeof(text)))
		return;
	add(dump, DISK,
	    (struct tm_value[]){ { .number = number(text) << minor_bits |
					     number(after(text, ":")) },
				 { .data = name } });
}

static void add_each(struct dump *dump, const char *path,
		     void (*add_one)(struct dump *, int, const char *))
{
	auto_fd dir = files_open_folder(dump->user, AT_FDCWD, path, false);
	g_autoptr(GPtrArray) names = files_list(dump->user, dir);

	for (guint i = 0; i < names->len; i++)
		add_one(dump, dir, names->pdata[i]);
}

static void add_modules(struct dump *dump)
{
	g_autofree char *text = NULL;
	char *rest, *line;

	if (!g_file_get_contents("/proc/modules", &text, NULL, NULL))
		return;
	for (rest = text; (line = strsep(&rest, "\n"));) {
		const char *name = strsep(&line, " ");

		if (!line)
			continue;
		add(dump, MODULE,
		    (struct tm_value[]){
			    { .data = name },
			    { .number =
				      strtoull(after(line, " 0x"), NULL, 16) },
			    { .number = number(line) } });
	}
}

static void add_cgroups(struct dump *dump)
{
	g_autoptr(GPtrArray) cgroups = cgroups_list(dump->log);

	for (guint i = 0; i < cgroups->len; i++) {
		const struct cgroup_name *cgroup = cgroups->pdata[i];

		add(dump, CGROUP,
		    (struct tm_value[]){ { .number = cgroup->id },
					 { .data = cgroup->path } });
	}
}

GPtrArray *statedump_collect(const struct identity *user,
			     const struct tm_log *log, uint64_t seq,
			     const struct tm_anchor *now)
{
	struct dump dump = { .user = user,
			     .log = log,
			     .now = now,
			     .seq = seq,
			     .packets =
				     g_ptr_array_new_with_free_func(g_free) };

	for (int i = 0; i < NR_EVENTS; i++)
		dump.events[i] = describe(i);
	identity_assume(user);
	add(&dump, BEGIN, NULL);
	add_each(&dump, "/proc", add_process);
	add_each(&dump, "/sys/kernel/irq", add_interrupt);
	add_each(&dump, "/sys/class/block", add_disk);
	add_modules(&dump);
	add_cgroups(&dump);
	add(&dump, END, NULL);
	identity_resume(user);
	for (int i = 0; i < NR_EVENTS; i++)
		free(dump.events[i]);
	return dump.packets;
}

struct tm_packet_header *statedump_missed(const struct tm_log *log,
					  uint64_t seq,
					  const struct tm_anchor *now,
					  uint64_t total)
{
	g_autofree struct tm_descriptor *event = describe(MISSED);
	struct tm_packet_header *packet = g_malloc(PACKET_ROOM);

	tm_builder_begin(packet, log, seq, now);
	tm_builder_add(packet, PACKET_ROOM, event, now->time,
		       &(struct tm_value){ .number = total });
	return packet;
}
