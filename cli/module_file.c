// SPDX-License-Identifier: GPL-2.0-only
/* Reads the struct tracemark_info of each marker out of a module's ELF file. */
#include <fcntl.h>
#include <gelf.h>
#include <glib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../kmod/marker_format.h"
#include "event_json.h"
#include "module_file.h"

/* The ways in which the kernel's build and DKMS compress modules */
static const char *find_unpacker(int fd)
{
	static const char *const programs[][2] = {
		{ "\xfd\x37\x7a\x58\x5a", "xz" },
		{ "\x28\xb5\x2f\xfd", "zstd" },
		{ "\x1f\x8b", "gzip" },
	};
	char start[8] = "";

	if (pread(fd, start, sizeof(start) - 1, 0) < 0)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(programs); i++) {
		if (g_str_has_prefix(start, programs[i][0]))
			return programs[i][1];
	}
	return NULL;
}

/* Returns a file with what the program makes of the packed one. */
static int run_unpacker(int packed, const char *program, struct tm_error *error)
{
	char *argv[] = { (char *)program, "-dc", NULL };
	int fd = memfd_create("module", MFD_CLOEXEC), status = 0;
	GPid pid;

	if (fd < 0)
		return tm_fail_errno(error, "cannot unpack it");
	if (!g_spawn_async_with_fds(NULL, argv, NULL,
				    G_SPAWN_SEARCH_PATH |
					    G_SPAWN_DO_NOT_REAP_CHILD |
					    G_SPAWN_STDERR_TO_DEV_NULL,
				    NULL, NULL, &pid, packed, fd, -1, NULL)) {
		close(fd);
		return tm_fail(error, ENOENT, "it is compressed; install %s",
			       program);
	}
	if (waitpid(pid, &status, 0) == pid && !status)
		return fd;
	close(fd);
	return tm_fail(error, EBADMSG, "it is damaged; '%s -t' says how",
		       program);
}

static int open_module(const char *path, struct tm_error *error)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), plain;
	const char *unpacker;

	if (fd < 0 && errno == ENOENT && !strpbrk(path, "/."))
		return tm_fail(
			error, ENOENT,
			"there is no such file; 'modinfo -n %s' gives the file of an installed module",
			path);
	if (fd < 0)
		return tm_fail(error, errno, "%s", strerror(errno));
	unpacker = find_unpacker(fd);
	if (!unpacker)
		return fd;
	plain = run_unpacker(fd, unpacker, error);
	close(fd);
	return plain;
}

/* An absent or unreadable section is an empty one. */
static Elf_Data find_section(Elf *elf, const char *wanted)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return (Elf_Data){ 0 };
	while ((section = elf_nextscn(elf, section)) &&
	       gelf_getshdr(section, &header)) {
		const char *name = elf_strptr(elf, names, header.sh_name);
		Elf_Data *data;

		if (!name || strcmp(name, wanted) != 0)
			continue;
		data = elf_rawdata(section, NULL);
		return data && data->d_buf ? *data : (Elf_Data){ 0 };
	}
	return (Elf_Data){ 0 };
}

/* The name inside decides, whatever the file is called. */
static char *module_name(Elf *elf)
{
	Elf_Data modinfo = find_section(elf, ".modinfo");

	for (size_t at = 0, length; at < modinfo.d_size; at += length + 1) {
		const char *entry = (const char *)modinfo.d_buf + at;

		length = strnlen(entry, modinfo.d_size - at);
		if (length > 5 && !memcmp(entry, "name=", 5))
			return g_strndup(entry + 5, length - 5);
	}
	return NULL;
}

static int add_marker(struct json_object *events, const char *module,
		      const struct tracemark_info *info, const char *text,
		      struct tm_error *error)
{
	size_t size = info->size - sizeof(*info), length = strnlen(text, size);
	struct tm_marker_format parsed;
	struct json_object *event;
	const char *fault;
	char *name;

	if (length + 2 > size || text[size - 1])
		return tm_fail(error, EBADMSG,
			       "its markers are damaged; build it again");
	if (info->kind == TRACEMARK_SITE_CONTROL)
		return 0;

	name = g_strconcat(module, ":", text, NULL);
	event = tm_event_json_new(name, TM_SOURCE_MARKER);
	g_free(name);
	fault = tm_marker_parse(&parsed, text + length + 1, info->types);
	tm_object_set_text(event, "error", fault);
	for (unsigned int i = 0; !fault && i < parsed.nr_args; i++) {
		const struct tm_marker_arg *arg = &parsed.args[i];

		if (arg->use == TM_ARG_FIELD)
			tm_event_json_add(event, arg->name, &arg->field);
		if (arg->pointee == TM_POINTEE_UNSERVED) {
			g_autofree char *warning = g_strdup_printf(
				"records only the address in %s: it cannot follow %%p%s",
				arg->name, arg->extension);

			tm_object_set_text(event, "warning", warning);
		}
	}
	json_object_array_add(events, event);
	return 0;
}

static int add_markers(struct json_object *events, Elf *elf,
		       struct tm_error *error)
{
	Elf_Data section = find_section(elf, TRACEMARK_INFO_SECTION);
	g_autofree char *module = module_name(elf);
	struct tracemark_info info;
	int ret = 0;

	if (!module)
		return tm_fail(error, ENOEXEC,
			       "it is not a kernel module; give a .ko file");
	for (size_t at = 0; !ret && at + sizeof(info) <= section.d_size;) {
		const char *bytes = (const char *)section.d_buf + at;

		memcpy(&info, bytes, sizeof(info));
		if (!info.magic) {
			at += 4;
			continue;
		}
		if (info.magic != TRACEMARK_INFO_MAGIC ||
		    info.size < sizeof(info) || info.size > section.d_size - at)
			return tm_fail(
				error, EBADMSG,
				"its markers are damaged; build it again");
		if (info.version != TRACEMARK_INFO_VERSION)
			return tm_fail(
				error, EPROTO,
				"its markers have version %u, and this Tracemark reads version %d; update Tracemark",
				info.version, TRACEMARK_INFO_VERSION);
		ret = add_marker(events, module, &info, bytes + sizeof(info),
				 error);
		at += (info.size + 3U) & ~3U;
	}
	return ret;
}

static int compare_events(const void *a, const void *b)
{
	return strcmp(json_object_to_json_string(*(struct json_object **)a),
		      json_object_to_json_string(*(struct json_object **)b));
}

/* A marker in a header is in every file that includes it. */
static void sort_unique(struct json_object *events)
{
	json_object_array_sort(events, compare_events);
	for (size_t i = tm_list_length(events); i > 1; i--) {
		if (json_object_equal(tm_list_item(events, i - 1),
				      tm_list_item(events, i - 2)))
			json_object_array_del_idx(events, i - 1, 1);
	}
}

struct json_object *module_file_events(const char *path, struct tm_error *error)
{
	struct json_object *events = json_object_new_array();
	int fd = open_module(path, error), ret = fd;

	if (fd >= 0) {
		Elf *elf;

		elf_version(EV_CURRENT);
		elf = elf_begin(fd, ELF_C_READ, NULL);
		ret = add_markers(events, elf, error);
		elf_end(elf);
		close(fd);
	}
	if (ret) {
		json_object_put(events);
		tm_error_prepend(error, "cannot list %s: ", path);
		return NULL;
	}
	sort_unique(events);
	return events;
}
