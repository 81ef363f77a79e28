// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sums calls by process and by the file or peer that they work on.
 */
#include <errno.h>
#include <string.h>
#include <tracemark/pointee.h>

#include "report/histogram.h"
#include "report/io.h"
#include "report/rows.h"

/* So many of the busiest files and peers are kept, and of the first commands. */
#define MAX_ROWS 10000
#define MINOR_BITS 20

/* What a call's result means */
enum flow {
	FLOW_NONE,
	FLOW_IN, /* bytes read */
	FLOW_OUT,
	FLOW_FIRST_TO_SECOND, /* bytes copied between its two descriptors */
	FLOW_SECOND_TO_FIRST,
	FLOW_CONNECTION,
};

struct use {
	char *name; /* "" if unknown */
	const char *protocol; /* NULL for a file */
	int pid; /* or a tid, or 0 */
	char comm[TMA_COMM_SIZE];
	int64_t calls, errors, connections, total_ns;
	int64_t bytes_in, bytes_out;
};

struct uses {
	GHashTable *rows;
	int64_t dropped;
};

struct disk {
	uint32_t dev;
	char operation;
	int64_t requests, bytes, errors;
	struct histogram times;
};

struct io_stats {
	GHashTable *flows; /* by the name of a call */
	struct uses files, peers;
	json_object *commands;
	int64_t other_commands;
	GHashTable *disks;
};

static unsigned int hash_use(const void *data)
{
	const struct use *use = data;

	return g_str_hash(use->name) * 31 + use->pid;
}

static gboolean same_use(const void *first, const void *second)
{
	const struct use *a = first, *b = second;

	return a->pid == b->pid && a->protocol == b->protocol &&
	       !strcmp(a->name, b->name);
}

static void free_use(void *use)
{
	g_free(((struct use *)use)->name);
	g_free(use);
}

static unsigned int hash_disk(const void *disk)
{
	return ((const struct disk *)disk)->dev;
}

static gboolean same_disk(const void *first, const void *second)
{
	const struct disk *a = first, *b = second;

	return a->dev == b->dev && a->operation == b->operation;
}

static void free_disk(void *disk)
{
	histogram_clear(&((struct disk *)disk)->times);
	g_free(disk);
}

static GHashTable *new_flows(void)
{
	static const char *const calls[] = {
		[FLOW_IN] =
			"read pread64 readv preadv preadv2 recv recvfrom recvmsg",
		[FLOW_OUT] =
			"write pwrite64 writev pwritev pwritev2 send sendto sendmsg",
		[FLOW_FIRST_TO_SECOND] = "copy_file_range splice tee",
		[FLOW_SECOND_TO_FIRST] = "sendfile sendfile64",
		[FLOW_CONNECTION] = "connect accept accept4",
	};
	GHashTable *flows =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (size_t flow = FLOW_IN; flow < G_N_ELEMENTS(calls); flow++) {
		g_autofree char **names = g_strsplit(calls[flow], " ", 0);

		for (char **name = names; *name; name++)
			g_hash_table_insert(flows, *name,
					    GSIZE_TO_POINTER(flow));
	}
	return flows;
}

struct io_stats *io_new(void)
{
	struct io_stats *io = g_new0(struct io_stats, 1);

	io->flows = new_flows();
	io->files.rows =
		g_hash_table_new_full(hash_use, same_use, free_use, NULL);
	io->peers.rows =
		g_hash_table_new_full(hash_use, same_use, free_use, NULL);
	io->commands = json_object_new_array();
	io->disks =
		g_hash_table_new_full(hash_disk, same_disk, free_disk, NULL);
	return io;
}

void io_free(struct io_stats *io)
{
	g_hash_table_destroy(io->flows);
	g_hash_table_destroy(io->files.rows);
	g_hash_table_destroy(io->peers.rows);
	json_object_put(io->commands);
	g_hash_table_destroy(io->disks);
	g_free(io);
}

static int busiest_first(const void *first, const void *second)
{
	const struct use *a = first, *b = second;
	uint64_t x = (uint64_t)a->bytes_in + a->bytes_out;
	uint64_t y = (uint64_t)b->bytes_in + b->bytes_out;

	if (x != y)
		return x > y ? -1 : 1;
	if (a->total_ns != b->total_ns)
		return a->total_ns > b->total_ns ? -1 : 1;
	if (a->pid != b->pid)
		return a->pid < b->pid ? -1 : 1;
	return strcmp(a->name, b->name);
}

/* Drops all but the busiest, and returns those in order. */
static GList *trim(struct uses *uses)
{
	GList *all =
		g_list_sort(g_hash_table_get_keys(uses->rows), busiest_first);
	GList *last = g_list_nth(all, MAX_ROWS - 1);

	while (last && last->next) {
		g_hash_table_remove(uses->rows, last->next->data);
		all = g_list_delete_link(all, last->next);
		uses->dropped++;
	}
	return all;
}

static int process_of(const struct tma_task *task)
{
	if (!task)
		return 0;
	return task->pid ? task->pid : task->tid;
}

static struct use *get_use(struct uses *uses, const struct tma_task *task,
			   const char *name, const char *protocol)
{
	struct use key = { .name = (char *)(name ? name : ""),
			   .protocol = protocol,
			   .pid = process_of(task) };
	struct use *use = g_hash_table_lookup(uses->rows, &key);

	if (!use) {
		if (g_hash_table_size(uses->rows) >= 10 * MAX_ROWS)
			g_list_free(trim(uses));
		key.name = g_strdup(key.name);
		use = g_memdup2(&key, sizeof(key));
		g_hash_table_add(uses->rows, use);
	}
	/* A process goes by its leader's name, if that one uses the file at all. */
	if (task && task->comm[0] && (!use->comm[0] || task->tid == use->pid))
		memcpy(use->comm, task->comm, sizeof(use->comm));
	return use;
}

static bool is_socket(const struct tma_span *span, const char *name)
{
	return span->call.protocol && name &&
	       g_str_has_prefix(name, span->call.protocol);
}

/* NULL for what is neither a file nor a peer, or is unknown and moves no data */
static struct use *find_use(struct io_stats *io, const struct tma_span *span,
			    const char *name, enum flow flow)
{
	const char *peer = span->call.peer;

	if (is_socket(span, name) || (!name && peer)) {
		if (!peer && (!flow || flow == FLOW_CONNECTION))
			return NULL;
		return get_use(&io->peers, span->task, peer ? peer : name,
			       span->call.protocol ? span->call.protocol : "");
	}
	if (name ? g_str_has_prefix(name, "anon_inode:") :
		   !flow || flow == FLOW_CONNECTION ||
			    !(span->host->kinds & TMR_KIND_BIT(TMR_EVENT_FD)))
		return NULL;
	return get_use(&io->files, span->task, name, NULL);
}

/* Past any real count, so that a damaged trace cannot overflow a sum */
static int64_t bounded(int64_t count)
{
	return CLAMP(count, 0, INT32_MAX);
}

static void add_use(struct io_stats *io, const struct tma_span *span,
		    const char *name, enum flow flow)
{
	struct use *use = find_use(io, span, name, flow);
	int64_t ret = span->has_end ? span->call.ret : 0;

	if (!use)
		return;
	use->calls++;
	if (tma_span_is_whole(span))
		use->total_ns += tma_span_ns(span);
	if (flow == FLOW_CONNECTION && ret == -EINPROGRESS)
		ret = 0;
	use->errors += !!tmr_errno_name(ret);
	if (flow == FLOW_IN)
		use->bytes_in += bounded(ret);
	else if (flow == FLOW_OUT)
		use->bytes_out += bounded(ret);
	else if (flow == FLOW_CONNECTION)
		use->connections += span->has_end && ret >= 0;
}

/* As a shell would take it */
static char *command_line(const struct tma_command *command)
{
	GString *line = g_string_new(NULL);

	for (unsigned int i = 0; i < command->argc; i++) {
		const char *word = command->argv[i];
		bool plain =
			*word && !strpbrk(word, " \t\n\"'\\$`&|;<>()*?[]#~");
		g_autofree char *quoted = g_shell_quote(word);

		g_string_append(line, i ? " " : "");
		g_string_append(line, plain || command->flags[i] & ~TM_ARG_CUT ?
					      word :
					      quoted);
		if (command->flags[i] & TM_ARG_CUT)
			g_string_append(line, TMA_MORE);
	}
	return g_string_free(line, FALSE);
}

/* A search of PATH fails many times before it finds its program. */
static void add_command(struct io_stats *io, const struct tma_span *span)
{
	const struct tma_command *command = span->call.command;
	g_autofree char *line = NULL;
	json_object *row, *argv;

	if (!span->has_begin || (span->has_end && span->call.ret))
		return;
	if (json_object_array_length(io->commands) == MAX_ROWS) {
		io->other_commands++;
		return;
	}
	row = add_row(io->commands);
	line = command_line(command);
	put_int(row, "time_ns", span->begin_ns);
	if (span->task)
		put_int(row, "pid", process_of(span->task));
	if (span->task && span->task->ppid)
		put_int(row, "ppid", span->task->ppid);
	if (span->call.path)
		put_text(row, "path", span->call.path);
	put_text(row, "command", line);
	argv = put_array(row, "argv");
	for (unsigned int i = 0; i < command->argc; i++)
		json_object_array_add(argv,
				      json_object_new_string(command->argv[i]));
	json_object_object_add(row, "argv_whole",
			       json_object_new_boolean(command->whole));
}

void io_add_call(struct io_stats *io, const struct tma_span *span)
{
	const char *path = span->call.path;
	enum flow flow;

	if (span->call.command) {
		add_command(io, span);
		return;
	}
	if (span->call.may_repeat || span->type->role == TMR_CALL_EXEC ||
	    !(path || span->call.on_descriptor || span->call.peer))
		return;
	flow = GPOINTER_TO_SIZE(
		g_hash_table_lookup(io->flows, span->call.action));
	if (flow == FLOW_FIRST_TO_SECOND || flow == FLOW_SECOND_TO_FIRST) {
		bool forward = flow == FLOW_FIRST_TO_SECOND;

		add_use(io, span, path, forward ? FLOW_IN : FLOW_OUT);
		add_use(io, span, span->call.second_path,
			forward ? FLOW_OUT : FLOW_IN);
		return;
	}
	/* An open belongs with the calls that follow, past any symbolic link. */
	add_use(io, span, span->call.opened ? span->call.opened : path, flow);
}

void io_add_request(struct io_stats *io, const struct tma_request *request)
{
	struct disk key = { .dev = request->dev,
			    .operation = request->operation };
	struct disk *disk = g_hash_table_lookup(io->disks, &key);

	if (!disk) {
		disk = g_memdup2(&key, sizeof(key));
		g_hash_table_add(io->disks, disk);
	}
	disk->requests++;
	disk->bytes += bounded(request->bytes);
	disk->errors += request->failed;
	if (request->timed)
		histogram_add(&disk->times, request->duration_ns);
}

static void put_uses(json_object *rows, struct uses *uses)
{
	g_autoptr(GList) all = trim(uses);

	for (const GList *link = all; link; link = link->next) {
		const struct use *use = link->data;
		json_object *row = add_row(rows);
		bool peer = use->protocol;

		put_text(row, "name", use->name);
		if (use->pid)
			put_int(row, "pid", use->pid);
		put_text(row, "comm", use->comm);
		if (peer) {
			put_text(row, "protocol", use->protocol);
			put_int(row, "connections", use->connections);
		}
		put_int(row, peer ? "received_bytes" : "read_bytes",
			use->bytes_in);
		put_int(row, peer ? "sent_bytes" : "written_bytes",
			use->bytes_out);
		put_int(row, "calls", use->calls);
		put_int(row, "errors", use->errors);
		put_int(row, "total_ns", use->total_ns);
	}
}

static const char *operation_name(char letter)
{
	static const char *const names[UCHAR_MAX + 1] = {
		['R'] = "read",
		['W'] = "write",
		['F'] = "flush",
		['D'] = "discard",
	};
	const char *name = names[(unsigned char)letter];

	return name ? name : "other";
}

static int by_device(const void *first, const void *second)
{
	const struct disk *a = first, *b = second;

	if (a->dev != b->dev)
		return a->dev < b->dev ? -1 : 1;
	return a->operation - b->operation;
}

static void put_disks(json_object *rows, struct io_stats *io,
		      const struct tma_host *host)
{
	g_autoptr(GList) all =
		g_list_sort(g_hash_table_get_keys(io->disks), by_device);

	for (const GList *link = all; link; link = link->next) {
		const struct disk *disk = link->data;
		const char *name = tma_disk_name(host, disk->dev);
		g_autofree char *number =
			g_strdup_printf("%u,%u", disk->dev >> MINOR_BITS,
					disk->dev % (1 << MINOR_BITS));
		json_object *row = add_row(rows);

		put_text(row, "name", name ? name : number);
		put_text(row, "device", number);
		put_text(row, "operation", operation_name(disk->operation));
		put_int(row, "requests", disk->requests);
		put_int(row, "bytes", disk->bytes);
		put_int(row, "errors", disk->errors);
		put_times(row, &disk->times);
	}
}

static int earliest_first(const void *first, const void *second)
{
	int64_t a = get_int(*(json_object *const *)first, "time_ns");
	int64_t b = get_int(*(json_object *const *)second, "time_ns");

	return (a > b) - (a < b);
}

void io_put(json_object *figures, struct io_stats *io,
	    const struct tma_host *host, int64_t origin_ns)
{
	put_uses(put_array(figures, "files"), &io->files);
	put_int(figures, "other_files", io->files.dropped);
	put_uses(put_array(figures, "peers"), &io->peers);
	put_int(figures, "other_peers", io->peers.dropped);
	/* They have come in the order of their returns. */
	json_object_array_sort(io->commands, earliest_first);
	for (size_t i = 0; i < json_object_array_length(io->commands); i++) {
		json_object *row = json_object_array_get_idx(io->commands, i);

		put_int(row, "offset_ns",
			tmr_elapsed(origin_ns, get_int(row, "time_ns")));
	}
	json_object_object_add(figures, "commands",
			       json_object_get(io->commands));
	put_int(figures, "other_commands", io->other_commands);
	put_disks(put_array(figures, "disks"), io, host);
}
