// SPDX-License-Identifier: GPL-2.0-only
/* Fills a trace's folder extra/ with what helps to read it. */
#include <fcntl.h>
#include <sys/klog.h>
#include <tracefs.h>

#include "descriptor.h"
#include "output/extras.h"
#include "output/files.h"

#define SYMBOLS_STEP (32 << 10)
#define MESSAGES_SIZE (64 << 10)
#define SYSLOG_ACTION_READ_ALL 3

void extras_init(struct extras *extras, const struct identity *user,
		 int trace_dir, struct extras_source *source)
{
	*extras = (struct extras){ .user = user,
				   .trace_dir = trace_dir,
				   .source = source,
				   .own.dir = -1,
				   .symbols_fd = -1 };
}

static int own_dir(struct extras *extras)
{
	if (extras->own.dir < 0)
		extras->own.dir = files_open_folder(
			extras->user, extras->trace_dir, "extra", true);
	return extras->own.dir;
}

int extras_add(struct extras *extras, const char *name, const void *data,
	       size_t size)
{
	int dir = own_dir(extras);

	return dir < 0 ? dir :
			 files_replace(extras->user, dir, name, data, size);
}

static bool link_from_source(struct extras *extras, const char *path, int dir,
			     const char *name)
{
	bool linked;

	if (!extras->source || extras->source->dir < 0)
		return false;
	identity_assume(extras->user);
	linked = !linkat(extras->source->dir, path, dir, name, 0);
	identity_resume(extras->user);
	return linked;
}

/* The format of an event whose name is SYSTEM:NAME; returns its text. */
static char *save_format(struct extras *extras, const char *event)
{
	g_auto(GStrv) parts = g_strsplit(event, ":", 2);
	g_autofree char *path = NULL;
	auto_fd formats = -1;
	auto_fd dir = -1;
	char *text;
	int size;

	/* The descriptor of a system call says all that its format would. */
	if (g_strv_length(parts) != 2 || strpbrk(event, "/.") ||
	    !strcmp(parts[0], "syscalls"))
		return NULL;
	text = tracefs_event_file_read(NULL, parts[0], parts[1], "format",
				       &size);
	if (!text)
		return NULL;
	formats = files_open_folder(extras->user, own_dir(extras), "formats",
				    true);
	dir = files_open_folder(extras->user, formats, parts[0], true);
	path = g_build_filename("formats", parts[0], parts[1], NULL);
	if (!link_from_source(extras, path, dir, parts[1]))
		files_replace(extras->user, dir, parts[1], text, size);
	return text;
}

static void note_descriptor(struct extras *extras,
			    const struct tm_descriptor *descriptor, bool event)
{
	g_autofree char *format = NULL;

	if (event && descriptor->source <= TM_SOURCE_BRIDGE)
		format = save_format(
			extras,
			tm_descriptor_text(descriptor, descriptor->name));
	if (format && (strstr(format, "%ps") || strstr(format, "%pS")))
		extras->symbols_wanted = true;
	for (unsigned int i = 0; i < descriptor->nr_fields; i++)
		if (descriptor->fields[i].flags & TM_FIELD_SYMBOL)
			extras->symbols_wanted = true;
	/* A new event may come with a new module. */
	extras->symbols_due = extras->symbols_wanted;
}

/* Changes when a module comes or goes, but not with its count of users */
static guint hash_modules(void)
{
	g_autofree char *text = NULL;
	guint hash = 0;
	char *line;

	g_file_get_contents("/proc/modules", &text, NULL, NULL);
	for (char *rest = text; (line = strsep(&rest, "\n"));) {
		hash = hash * 31 + g_str_hash(strsep(&line, " "));
		hash += g_str_hash(line ? strstr(line, " 0x") ?: "" : "");
	}
	return hash | 1;
}

static void begin_symbols(struct extras *extras)
{
	guint modules = hash_modules();

	extras->symbols_due = false;
	if (extras->own.modules == modules)
		return;
	extras->own.modules = modules;
	if (extras->source && extras->source->modules == modules &&
	    link_from_source(extras, "kallsyms", own_dir(extras), "kallsyms"))
		return;
	/* Who opens the file decides whether it shows addresses. */
	identity_assume(extras->user);
	extras->symbols_fd = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
	identity_resume(extras->user);
	if (extras->symbols_fd >= 0)
		extras->symbols = g_string_new(NULL);
}

static void end_symbols(struct extras *extras)
{
	close_fd(&extras->symbols_fd);
	g_string_free(g_steal_pointer(&extras->symbols), TRUE);
}

static void read_symbols(struct extras *extras)
{
	GString *symbols = extras->symbols;
	size_t goal = symbols->len + SYMBOLS_STEP;
	char piece[8192];
	ssize_t got = 1;

	while (symbols->len < goal &&
	       (got = read(extras->symbols_fd, piece, sizeof(piece))) > 0)
		g_string_append_len(symbols, piece, got);
	if (!got)
		extras_add(extras, "kallsyms", symbols->str, symbols->len);
	/* Code at address 0 means that all addresses are hidden. */
	if (got <= 0 || strstr(symbols->str + goal - SYMBOLS_STEP,
			       "00000000 T _stext\n0000"))
		end_symbols(extras);
}

bool extras_step(struct extras *extras, const struct tm_log *log)
{
	const struct tm_log_entry *entry =
		tm_log_next(log, &extras->log_offset);

	if (entry && entry->type == TM_LOG_EVENT)
		note_descriptor(extras, (const void *)(entry + 1), true);
	else if (entry && entry->type == TM_LOG_CHANNEL)
		note_descriptor(extras, tm_log_context(log, entry->channel),
				false);
	else if (!entry && extras->symbols)
		read_symbols(extras);
	else if (!entry && extras->symbols_due)
		begin_symbols(extras);
	else
		return entry;
	return true;
}

void extras_add_messages(struct extras *extras, int kept_fd)
{
	g_autofree char *text = g_malloc(MESSAGES_SIZE);
	int size;

	identity_assume(extras->user);
	size = klogctl(SYSLOG_ACTION_READ_ALL, text, MESSAGES_SIZE);
	identity_resume(extras->user);
	if (size >= 0 && kept_fd >= 0)
		size = (int)read(kept_fd, text, MESSAGES_SIZE) ?: size;
	if (size > 0)
		extras_add(extras, "kmsg", text, size);
}

void extras_release(struct extras *extras)
{
	if (extras->symbols)
		end_symbols(extras);
	if (extras->source && extras->own.dir >= 0) {
		close_fd(&extras->source->dir);
		*extras->source = extras->own;
	} else {
		close_fd(&extras->own.dir);
	}
}
