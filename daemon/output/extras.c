// SPDX-License-Identifier: GPL-2.0-only
/* Fills a trace's folder extra/ with what helps to read it. */
#include <fcntl.h>
#include <sys/klog.h>

#include "descriptor.h"
#include "events/enums.h"
#include "ftrace.h"
#include "output/extras.h"
#include "output/files.h"
#include "output/symbols.h"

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
	g_autofree char *resolved = NULL;
	g_autofree char *format = NULL;
	g_autofree char *path = NULL;
	auto_fd formats = -1;
	auto_fd dir = -1;
	char *text;
	int size;

	/* The descriptor of a system call says all that its format would. */
	if (g_strv_length(parts) != 2 || strpbrk(event, "/.") ||
	    !strcmp(parts[0], "syscalls"))
		return NULL;
	format = g_build_filename("events", parts[0], parts[1], "format", NULL);
	text = ftrace_read(format, &size);
	if (!text)
		return NULL;
	formats = files_open_folder(extras->user, own_dir(extras), "formats",
				    true);
	dir = files_open_folder(extras->user, formats, parts[0], true);
	path = g_build_filename("formats", parts[0], parts[1], NULL);
	if (link_from_source(extras, path, dir, parts[1]))
		return text;
	resolved = enums_resolve(&extras->types, text);
	files_replace(extras->user, dir, parts[1], resolved, strlen(resolved));
	return text;
}

/* The constant strings that events such as rcu_utilization hold the address of */
static void save_strings(struct extras *extras)
{
	int size;
	g_autofree char *text = ftrace_read("printk_formats", &size);

	extras->has_strings = true;
	if (text)
		extras_add(extras, "printk_formats", text, size);
}

static void heed_descriptor(struct extras *extras,
			    const struct tm_descriptor *descriptor, bool event)
{
	g_autofree char *format = NULL;

	if (event && descriptor->source <= TM_SOURCE_BRIDGE)
		format = save_format(
			extras,
			tm_descriptor_text(descriptor, descriptor->name));
	if (format && strstr(format, "field:const char *") &&
	    descriptor->source == TM_SOURCE_GENERATED && !extras->has_strings)
		save_strings(extras);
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

static void drop_symbols(struct extras_source *source)
{
	if (source->symbols)
		g_string_free(g_steal_pointer(&source->symbols), TRUE);
	source->whole = false;
}

static void begin_symbols(struct extras *extras)
{
	struct extras_source *source = extras->source, *own = &extras->own;
	guint modules = hash_modules();

	extras->symbols_due = false;
	if (own->modules == modules)
		return;
	drop_symbols(own);
	own->modules = modules;
	extras->symbols_stored = false;
	if (source && source->symbols && source->modules == modules) {
		own->symbols = g_steal_pointer(&source->symbols);
		return;
	}
	if (source)
		drop_symbols(source);
	/* Who opens the file decides whether it shows addresses. */
	identity_assume(extras->user);
	extras->symbols_fd = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
	identity_resume(extras->user);
	if (extras->symbols_fd >= 0)
		own->symbols = g_string_new(NULL);
}

static void read_symbols(struct extras *extras)
{
	GString *symbols = extras->own.symbols;
	size_t goal = symbols->len + SYMBOLS_STEP;
	char piece[8192];
	ssize_t got = 1;

	while (symbols->len < goal &&
	       (got = read(extras->symbols_fd, piece, sizeof(piece))) > 0)
		g_string_append_len(symbols, piece, got);
	/* Code at address 0 means that all addresses are hidden. */
	if (got < 0 || strstr(symbols->str + goal - SYMBOLS_STEP,
			      "00000000 T _stext\n0000"))
		drop_symbols(&extras->own);
	if (!got || !extras->own.symbols)
		close_fd(&extras->symbols_fd);
}

static void store_symbols(struct extras *extras, const struct tm_log *log)
{
	struct extras_source *own = &extras->own;
	g_autoptr(GString) needed = NULL;

	extras->symbols_stored = true;
	if (extras->trimmed)
		needed = symbols_select(own->symbols->str, extras->user,
					extras->trace_dir,
					tm_log_session(log)->word_size);
	if (needed) {
		own->whole = false;
		extras_add(extras, "kallsyms", needed->str, needed->len);
	} else if (!own->whole) {
		own->whole = (extras->source && extras->source->whole &&
			      link_from_source(extras, "kallsyms",
					       own_dir(extras), "kallsyms")) ||
			     !extras_add(extras, "kallsyms", own->symbols->str,
					 own->symbols->len);
	}
}

bool extras_step(struct extras *extras, const struct tm_log *log)
{
	const struct tm_log_entry *entry =
		tm_log_next(log, &extras->log_offset);

	if (entry && entry->type == TM_LOG_EVENT)
		heed_descriptor(extras, (const void *)(entry + 1), true);
	else if (entry && entry->type == TM_LOG_CHANNEL)
		heed_descriptor(extras, tm_log_context(log, entry->channel),
				false);
	else if (!entry && extras->symbols_fd >= 0)
		read_symbols(extras);
	else if (!entry && extras->symbols_due)
		begin_symbols(extras);
	else if (!entry && extras->own.symbols && !extras->symbols_stored)
		store_symbols(extras, log);
	else
		return entry;
	return true;
}

void extras_trim(struct extras *extras)
{
	extras->symbols_stored &= extras->trimmed;
	extras->trimmed = true;
}

void extras_grow(struct extras *extras)
{
	extras->symbols_stored &= !extras->trimmed;
	extras->trimmed = false;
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

void extras_source_release(struct extras_source *source)
{
	close_fd(&source->dir);
	drop_symbols(source);
}

void extras_release(struct extras *extras)
{
	if (extras->symbols_fd >= 0)
		drop_symbols(&extras->own);
	close_fd(&extras->symbols_fd);
	btf_set_release(&extras->types);
	if (extras->source && extras->own.dir >= 0) {
		extras_source_release(extras->source);
		*extras->source = extras->own;
	} else {
		extras_source_release(&extras->own);
	}
}
