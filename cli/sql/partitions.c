// SPDX-License-Identifier: GPL-2.0-only
/*
 * Rows wait in memory, in a batch for each file. When they take too much, the
 * largest batches are written.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "moment.h"
#include "sql/parquet_module.h"
#include "sql/partitions.h"

#define MAX_WAITING_BYTES (128 << 20)
#define NS_PER_DAY (86400 * NS_PER_SECOND)
#define TEXT_BLOCK 4096
#define SHOWN ".parquet"
#define HIDDEN ".part"

struct batch {
	/* Its key */
	const struct sql_table *table;
	struct ledger_entry *entry;
	int64_t day; /* since the epoch */

	const struct ledger *ledger;
	GArray *cells; /* without the host's, which its folder's name gives */
	GStringChunk *texts;
	size_t bytes;
};

struct partitions {
	const char *out;
	parquet_write_fn *write;
	GHashTable *batches;
	size_t bytes;
};

static guint hash_batch(const void *data)
{
	const struct batch *batch = data;

	return g_direct_hash(batch->table) ^ g_direct_hash(batch->entry);
}

static gboolean same_batch(const void *a, const void *b)
{
	const struct batch *x = a, *y = b;

	return x->table == y->table && x->entry == y->entry && x->day == y->day;
}

static void free_batch(void *data)
{
	struct batch *batch = data;

	g_array_unref(batch->cells);
	g_string_chunk_free(batch->texts);
	g_free(batch);
}

struct partitions *partitions_new(const char *out, struct tm_error *error)
{
	/* The first is for a tracectl in its build's folder. */
	void *module = dlopen("$ORIGIN/" PARQUET_MODULE, RTLD_NOW);
	struct partitions *partitions;

	if (!module)
		module = dlopen(TRACEMARK_MODULEDIR "/" PARQUET_MODULE,
				RTLD_NOW);
	if (!module) {
		tm_fail(error, ENOTSUP,
			"this tracectl cannot write Parquet (%s); install DuckDB's C library, such as conda-forge's libduckdb-devel, and build Tracemark again with -DCMAKE_PREFIX_PATH naming its prefix",
			dlerror());
		return NULL;
	}
	partitions = g_new0(struct partitions, 1);
	partitions->out = out;
	partitions->write = (parquet_write_fn *)dlsym(module, PARQUET_WRITE);
	partitions->batches =
		g_hash_table_new_full(hash_batch, same_batch, free_batch, NULL);
	return partitions;
}

void partitions_free(struct partitions *partitions)
{
	g_hash_table_destroy(partitions->batches);
	g_free(partitions);
}

static char *batch_folder(const char *out, const struct batch *batch)
{
	g_autoptr(GDateTime) midnight = g_date_time_new_from_unix_utc(
		batch->day * (NS_PER_DAY / NS_PER_SECOND));
	g_autofree char *day = g_date_time_format(midnight, "%F");

	return g_strdup_printf("%s/%s/host=%s/day=%s", out, batch->table->name,
			       batch->ledger->host, day);
}

static int write_batch(struct partitions *partitions, struct batch *batch,
		       struct tm_error *error)
{
	g_autofree char *folder = batch_folder(partitions->out, batch);
	g_autofree char *path =
		g_strdup_printf("%s/.%s-%u" HIDDEN, folder, batch->entry->id,
				batch->entry->files++);
	unsigned int width = batch->table->columns->len - SQL_TIME;
	const struct parquet_rows rows = {
		sql_column(batch->table, SQL_TIME), width,
		&g_array_index(batch->cells, struct sql_cell, 0),
		batch->cells->len / width
	};
	g_autofree char *cause = NULL;
	int fd = -1;

	if (!g_mkdir_with_parents(folder, ACCESSPERMS))
		fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
			  DEFFILEMODE);
	if (fd < 0)
		return tm_fail_errno(error, "cannot write in %s", folder);
	cause = partitions->write(fd, &rows);
	/* The traces may be deleted as soon as the export is over. */
	if (!cause && fsync(fd))
		cause = g_strdup(strerror(errno));
	close(fd);
	partitions->bytes -= batch->bytes;
	g_hash_table_remove(partitions->batches, batch);
	return cause ? tm_fail(error, EIO, "cannot write in %s: %s", folder,
			       cause) :
		       0;
}

static int largest_first(const void *a, const void *b)
{
	const struct batch *x = a, *y = b;

	return (x->bytes < y->bytes) - (x->bytes > y->bytes);
}

static int write_until(struct partitions *partitions, size_t bytes,
		       struct tm_error *error)
{
	g_autoptr(GList) batches = g_list_sort(
		g_hash_table_get_keys(partitions->batches), largest_first);

	for (GList *link = batches; link && partitions->bytes > bytes;
	     link = link->next)
		if (write_batch(partitions, link->data, error))
			return -1;
	return 0;
}

int partitions_flush(struct partitions *partitions, struct tm_error *error)
{
	return write_until(partitions, 0, error);
}

int partitions_add(struct partitions *partitions, const struct ledger *ledger,
		   struct ledger_entry *entry, const struct sql_row *row,
		   struct tm_error *error)
{
	struct batch key = { row->table, entry,
			     (int64_t)row->cells[SQL_TIME].number / NS_PER_DAY,
			     .ledger = ledger };
	struct batch *batch = g_hash_table_lookup(partitions->batches, &key);
	unsigned int width = row->table->columns->len - SQL_TIME;
	size_t bytes = width * sizeof(struct sql_cell);

	if (!batch) {
		key.cells = g_array_new(FALSE, FALSE, sizeof(struct sql_cell));
		key.texts = g_string_chunk_new(TEXT_BLOCK);
		batch = g_memdup2(&key, sizeof(key));
		g_hash_table_add(partitions->batches, batch);
	}
	g_array_append_vals(batch->cells, &row->cells[SQL_TIME], width);
	for (unsigned int i = batch->cells->len - width; i < batch->cells->len;
	     i++) {
		struct sql_cell *cell =
			&g_array_index(batch->cells, struct sql_cell, i);

		if (cell->kind != SQL_IS_TEXT)
			continue;
		bytes += strlen(cell->text) + 1;
		cell->text = g_string_chunk_insert(batch->texts, cell->text);
	}
	batch->bytes += bytes;
	partitions->bytes += bytes;
	if (partitions->bytes <= MAX_WAITING_BYTES)
		return 0;
	return write_until(partitions, MAX_WAITING_BYTES / 2, error);
}

typedef int file_fn(const struct ledger *ledger, const char *path);

static int each_file(const struct partitions *partitions,
		     const struct ledger *ledger, const char *names,
		     file_fn *fn, struct tm_error *error)
{
	g_autoptr(GString) pattern = g_string_new(NULL);
	glob_t found = { 0 };
	int failed = 0;

	for (const char *at = partitions->out; *at; at++)
		g_string_append_printf(pattern, *at == '/' ? "%c" : "\\%c",
				       *at);
	g_string_append_printf(pattern, "/*/host=%s/day=*/%s", ledger->host,
			       names);
	glob(pattern->str, GLOB_NOSORT, NULL, &found);
	for (size_t i = 0; !failed && i < found.gl_pathc; i++)
		if (fn(ledger, found.gl_pathv[i]))
			failed = tm_fail_errno(error, "cannot replace %s",
					       found.gl_pathv[i]);
	globfree(&found);
	return failed;
}

static bool is_stale(const struct ledger *ledger, const char *name)
{
	g_autofree char *id = g_strndup(name, LEDGER_ID_LENGTH);
	const struct ledger_entry *entry =
		g_hash_table_lookup(ledger->entries, id);

	return entry && entry->stale;
}

static int remove_file(const struct ledger *ledger G_GNUC_UNUSED,
		       const char *path)
{
	return unlink(path);
}

static int remove_if_stale(const struct ledger *ledger, const char *path)
{
	return is_stale(ledger, strrchr(path, '/') + 1) ? unlink(path) : 0;
}

static int show_if_stale(const struct ledger *ledger, const char *path)
{
	const char *name = strrchr(path, '/') + strlen("/.");
	g_autofree char *shown =
		g_strdup_printf("%.*s%.*s" SHOWN, (int)(name - 1 - path), path,
				(int)(strlen(name) - strlen(HIDDEN)), name);

	return is_stale(ledger, name) ? rename(path, shown) : unlink(path);
}

int partitions_discard(struct partitions *partitions,
		       const struct ledger *ledger, struct tm_error *error)
{
	return each_file(partitions, ledger, ".*" HIDDEN, remove_file, error);
}

int partitions_publish(struct partitions *partitions,
		       const struct ledger *ledger, struct tm_error *error)
{
	if (each_file(partitions, ledger, "*" SHOWN, remove_if_stale, error))
		return -1;
	return each_file(partitions, ledger, ".*" HIDDEN, show_if_stale, error);
}
