// SPDX-License-Identifier: GPL-2.0-only
/* Takes code from the kernel, and keeps the folder in which its symbols wait. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>

#include "code/excerpt.h"
#include "ctf/code.h"
#include "kallsyms.h"
#include "kernel.h"
#include "message.h"
#include "output/code.h"
#include "output/code_files.h"
#include "output/files.h"

#define MAX_IMAGE_SIZE (64 << 10)
/* A file's owner can make it larger after it has been checked. */
#define MAX_COPY_SIZE (1 << 30)
/* Of a session's saved files together: any user's programs add to them. */
#define MAX_STORE_SIZE (4LL << 30)
/* files_replace() has a draft of its own. */
#define DRAFT ".part"

struct code_store {
	struct identity owner;
	char *path;
	bool durable;
	GThreadPool *thread;
	_Atomic bool kernel_due; /* its symbols are yet to be saved */

	GMutex lock; /* for the rest, and for the folder's content */
	int log_fd;
	struct tm_log *log;
	size_t log_offset;
	int64_t size; /* of what it has saved */
	GPtrArray *codes; /* by number; they belong to the log */
};

static int open_parent(const struct code_store *store)
{
	g_autofree char *parent = g_path_get_dirname(store->path);

	return files_open_path(&store->owner, parent, false, NULL);
}

static int open_folder(const struct code_store *store, bool create)
{
	auto_fd parent = store->path ? open_parent(store) : -1;

	return parent < 0 ?
		       -1 :
		       files_open_folder(&store->owner, parent,
					 strrchr(store->path, '/') + 1, create);
}

static off_t size_of(int dir, const char *name)
{
	struct stat st;

	return fstatat(dir, name, &st, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW) ?
		       0 :
		       st.st_size;
}

static int copy_whole(int from, int to)
{
	off_t at = 0, size = MIN(size_of(from, ""), MAX_COPY_SIZE);
	ssize_t done = 1;

	while (done > 0 && at < size)
		done = sendfile(to, from, &at, size - at);
	return done < 0 ? -errno : 0;
}

/* With @elf, only an excerpt. A reader finds the file whole or not at all. */
static void copy_to(const struct identity *user, int dir, const char *name,
		    int from, Elf *elf, bool durable)
{
	auto_fd to = -1;
	int err;

	if (from < 0)
		return;
	files_remove(user, dir, DRAFT);
	to = files_open_file(user, dir, DRAFT);
	if (to < 0)
		return;
	identity_assume(user);
	err = elf ? tm_excerpt_write(elf, from, to) : copy_whole(from, to);
	identity_resume(user);
	if (err || (durable && fdatasync(to)) ||
	    files_rename(user, dir, DRAFT, dir, name))
		files_remove(user, dir, DRAFT);
}

static char *name_of(const struct tm_log_code *code, const char *ending)
{
	return g_strdup_printf("%u%s", code->number, ending);
}

static void save_copy(struct code_store *store, int dir,
		      const struct tm_log_code *code, const char *ending,
		      int fd, Elf *elf)
{
	g_autofree char *name = name_of(code, ending);

	if (store->size > MAX_STORE_SIZE)
		return;
	store->size -= size_of(dir, name);
	copy_to(&store->owner, dir, name, fd, elf, store->durable);
	store->size += size_of(dir, name);
	if (store->size > MAX_STORE_SIZE)
		daemon_message(
			"%s is full, and further symbols are not saved; begin a new session",
			store->path);
}

static void save_excerpt(struct code_store *store, int dir,
			 const struct tm_log_code *code, const char *ending,
			 int fd)
{
	g_autoptr(Elf) elf = tm_elf_read(fd);

	if (elf)
		save_copy(store, dir, code, ending, fd, elf);
}

static void save_file(struct code_store *store, int dir,
		      const struct tm_log_code *code, int held)
{
	struct code_files files;

	code_files_open(&files, &store->owner, code, held);
	save_excerpt(store, dir, code, TM_CODE_ELF, files.elf);
	save_excerpt(store, dir, code, TM_CODE_DEBUG, files.debug);
	save_excerpt(store, dir, code, TM_CODE_SHARED_DEBUG,
		     files.shared_debug);
	code_files_close(&files);
}

static void save_perf_map(struct code_store *store, int dir,
			  const struct tm_log_code *code)
{
	auto_fd map = code_files_open_perf_map(&store->owner, code);

	save_copy(store, dir, code, TM_CODE_PERF_MAP, map, NULL);
}

static void save(struct code_store *store, int dir,
		 const struct tm_log_code *code,
		 const struct tm_code_take *taken, const void *image)
{
	g_autofree char *name =
		name_of(code, code->kind == TM_CODE_JIT ? TM_CODE_PERF_MAP :
							  TM_CODE_ELF);

	if (code->kind == TM_CODE_FILE) {
		save_file(store, dir, code, taken->fd);
		return;
	}
	/* An empty perf map stands for one that the process may yet write. */
	files_replace(&store->owner, dir, name, image, taken->size);
	if (code->kind == TM_CODE_JIT)
		save_perf_map(store, dir, code);
}

static void read_log(struct code_store *store)
{
	const struct tm_log_entry *entry;

	tm_log_read(store->log, store->log_fd);
	while ((entry = tm_log_next(store->log, &store->log_offset)))
		if (entry->type == TM_LOG_CODE)
			g_ptr_array_add(store->codes, (void *)(entry + 1));
}

static void save_due(struct code_store *store)
{
	g_autofree void *image = g_malloc0(MAX_IMAGE_SIZE);
	auto_fd dir = -1;

	for (;;) {
		struct tm_code_take taken = { .buffer = (uintptr_t)image,
					      .size = MAX_IMAGE_SIZE };

		if (ioctl(store->log_fd, TM_IOC_TAKE_CODE, &taken))
			break;
		read_log(store);
		if (dir < 0)
			dir = open_folder(store, true);
		if (dir >= 0 && taken.number < store->codes->len)
			save(store, dir, store->codes->pdata[taken.number],
			     &taken, image);
		close_fd(&taken.fd);
	}
	if (dir >= 0 && store->durable)
		fsync(dir);
}

/* Only the functions of the kernel proper: a module's place may go to another. */
static GString *read_kernel_symbols(const struct identity *owner)
{
	GString *text = g_string_new(NULL);
	g_autofree char *line = NULL;
	size_t room = 0;
	FILE *file;

	identity_assume(owner);
	file = fopen(TM_KALLSYMS, "re");
	identity_resume(owner);
	while (file && getline(&line, &room, file) > 0 && !strchr(line, '[')) {
		char *kind;

		if (strtoull(line, &kind, 16) && *kind &&
		    strchr("tTW", kind[1]))
			g_string_append(text, line);
	}
	if (file)
		fclose(file);
	return text;
}

static void save_kernel_symbols(struct code_store *store)
{
	g_autoptr(GString) text = read_kernel_symbols(&store->owner);
	auto_fd dir = text->len ? open_folder(store, true) : -1;

	g_mutex_lock(&store->lock);
	if (dir >= 0 && !files_replace(&store->owner, dir, "kallsyms",
				       text->str, text->len))
		files_sync(&store->owner, dir);
	g_mutex_unlock(&store->lock);
}

static void work(void *data, void *unused G_GNUC_UNUSED)
{
	struct code_store *store = data;

	g_mutex_lock(&store->lock);
	save_due(store);
	g_mutex_unlock(&store->lock);
	if (store->kernel_due)
		save_kernel_symbols(store);
	store->kernel_due = false;
}

void code_store_wake(struct code_store *store)
{
	if (store && !g_thread_pool_unprocessed(store->thread))
		g_thread_pool_push(store->thread, store, NULL);
}

/* They grow while their processes run. A pid's map is that of its last owner. */
static void renew_perf_maps(struct code_store *store, int dir)
{
	g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);

	read_log(store);
	for (guint i = store->codes->len; i--;) {
		const struct tm_log_code *code = store->codes->pdata[i];
		g_autofree char *name = name_of(code, TM_CODE_PERF_MAP);

		if (code->kind == TM_CODE_JIT &&
		    g_hash_table_add(pids, GUINT_TO_POINTER(code->pid)) &&
		    !faccessat(dir, name, F_OK, AT_SYMLINK_NOFOLLOW))
			save_perf_map(store, dir, code);
	}
}

static void share_file(struct code_store *store, int from, const char *name,
		       const struct identity *user, int to)
{
	auto_fd fd = -1;
	int err;

	identity_assume(user);
	if (g_str_has_suffix(name, TM_CODE_PERF_MAP))
		unlinkat(to, name, 0);
	err = linkat(from, name, to, name, 0) ? errno : 0;
	identity_resume(user);
	if (!err || err == EEXIST)
		return;
	identity_assume(&store->owner);
	fd = openat(from, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	identity_resume(&store->owner);
	copy_to(user, to, name, fd, NULL, false);
}

void code_store_share(struct code_store *store, const struct identity *user,
		      int trace_dir)
{
	g_autoptr(GMutexLocker) locker = NULL;
	g_autoptr(GPtrArray) names = NULL;
	auto_fd extra = -1;
	auto_fd from = -1;
	auto_fd to = -1;

	if (!store || trace_dir < 0)
		return;
	locker = g_mutex_locker_new(&store->lock);
	save_due(store);
	from = open_folder(store, false);
	if (from < 0)
		return;
	renew_perf_maps(store, from);
	names = files_list(&store->owner, from);
	extra = files_open_folder(user, trace_dir, "extra", true);
	to = files_open_folder(user, extra, TM_CODE_FOLDER, true);
	for (guint i = 0; to >= 0 && i < names->len; i++)
		if (g_ascii_isdigit(*(const char *)names->pdata[i]))
			share_file(store, from, names->pdata[i], user, to);
}

struct code_store *code_store_new(uint32_t session,
				  const struct identity *owner,
				  const char *path, bool durable)
{
	struct code_store *store = g_new0(struct code_store, 1);

	g_mutex_init(&store->lock);
	store->owner = *owner;
	store->path = g_strdup(path);
	store->durable = durable;
	store->kernel_due = durable && path;
	store->codes = g_ptr_array_new();
	store->log = tm_log_new();
	store->log_fd = kernel_bind(TM_BIND_LOG, session, 0, 0, NULL);
	store->thread = g_thread_pool_new(work, NULL, 1, TRUE, NULL);
	if (store->log && store->log_fd >= 0 && store->thread)
		return store;
	code_store_free(store);
	return NULL;
}

static void end_thread(struct code_store *store)
{
	if (store->thread)
		g_thread_pool_free(g_steal_pointer(&store->thread), TRUE, TRUE);
}

void code_store_free(struct code_store *store)
{
	if (!store)
		return;
	end_thread(store);
	close_fd(&store->log_fd);
	tm_log_free(store->log);
	g_ptr_array_unref(store->codes);
	g_mutex_clear(&store->lock);
	g_free(store->path);
	g_free(store);
}

void code_store_remove(struct code_store *store)
{
	auto_fd parent = store && store->path ? open_parent(store) : -1;

	if (parent >= 0) {
		end_thread(store);
		files_remove(&store->owner, parent,
			     strrchr(store->path, '/') + 1);
	}
	code_store_free(store);
}
