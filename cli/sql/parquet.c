// SPDX-License-Identifier: GPL-2.0-only
/*
 * Brings a folder of Parquet files up to date. A host with nothing new is not
 * read. Any other is read whole, since a call may span many chunks, but only
 * the rows of its stale traces are written. The ledger is saved last, so the
 * next export redoes one that was interrupted.
 */
#include <string.h>
#include <sys/stat.h>

#include "cli.h"
#include "read/files.h"
#include "sql/parquet.h"
#include "sql/partitions.h"
#include "units.h"

struct job {
	struct partitions *partitions;
	GPtrArray *ledgers; /* by the host's index; NULL where nothing is new */
	GHashTable *entries; /* by the trace's folder */
	GPtrArray *latest; /* by the host's index: the entry of its last row */
	uint64_t rows;
	bool failed;
	struct tm_error error;
};

static int prepare_folder(const char *out, struct tm_error *error)
{
	g_autofree char *ledgers = g_build_filename(out, LEDGER_FOLDER, NULL);
	g_autofree char *whole = g_canonicalize_filename(out, NULL);
	g_autofree char *parent = g_path_get_dirname(whole);
	g_autoptr(GDir) dir = g_dir_open(out, 0, NULL);

	if (tmr_is_trace(parent) || (dir && g_dir_read_name(dir) &&
				     !g_file_test(ledgers, G_FILE_TEST_IS_DIR)))
		return tm_fail(
			error, EEXIST,
			"%s has other files, or is inside a trace; name a new folder, or that of an earlier export",
			out);
	if (g_mkdir_with_parents(ledgers, ACCESSPERMS))
		return tm_fail_errno(error, "cannot write %s", out);
	return 0;
}

static int find_news(struct job *job, struct tmr_reader *reader,
		     const struct tmr_host *host, const GArray *traces,
		     const char *out)
{
	struct ledger *ledger = NULL;

	if (selection_has_host(host)) {
		ledger = ledger_open(out, host, &job->error);
		if (!ledger)
			return -1;
	}
	for (unsigned int i = 0; ledger && i < traces->len; i++) {
		const struct tmr_trace *trace =
			&g_array_index(traces, struct tmr_trace, i);

		if (trace->host == host)
			g_hash_table_insert(job->entries, (char *)trace->dir,
					    ledger_add(ledger, trace));
	}
	if (!ledger || !ledger_mark_stale(ledger)) {
		ledger_close(ledger);
		tmr_reader_skip_host(reader, host);
		return 0;
	}
	job->ledgers->pdata[host->index] = ledger;
	return partitions_discard(job->partitions, ledger, &job->error);
}

static bool take_row(const struct sql_row *row, void *data)
{
	struct job *job = data;
	struct ledger_entry *entry =
		g_hash_table_lookup(job->entries, row->trace);

	job->latest->pdata[row->host->index] = entry;
	if (!entry->stale)
		return true;
	job->rows++;
	job->failed = partitions_add(job->partitions,
				     job->ledgers->pdata[row->host->index],
				     entry, row, &job->error);
	return !job->failed;
}

/* After damage, what is sound must not replace the rows of an earlier export. */
static void keep_earlier_rows(struct ledger *ledger)
{
	g_autoptr(GList) entries = g_hash_table_get_values(ledger->entries);

	for (const GList *link = entries; link; link = link->next) {
		struct ledger_entry *entry = link->data;

		entry->stale &= entry->stored_bytes < 0;
	}
}

static void note_stored(struct ledger *ledger, const struct ledger_entry *last)
{
	g_autoptr(GList) entries = g_hash_table_get_values(ledger->entries);

	for (const GList *link = entries; link; link = link->next) {
		struct ledger_entry *entry = link->data;

		entry->last = entry == last;
		if (entry->stale)
			entry->stored_bytes = entry->bytes;
	}
}

static int publish(struct job *job, bool damaged)
{
	for (unsigned int i = 0; i < job->ledgers->len; i++) {
		struct ledger *ledger = job->ledgers->pdata[i];

		if (!ledger)
			continue;
		if (damaged)
			keep_earlier_rows(ledger);
		if (partitions_publish(job->partitions, ledger, &job->error))
			return -1;
		if (!damaged)
			note_stored(ledger, job->latest->pdata[i]);
		if (ledger_save(ledger, &job->error))
			return -1;
	}
	return 0;
}

static int write_news(struct job *job, struct tmr_reader *reader,
		      struct selection *selection)
{
	struct sql_schema *schema = sql_schema_new(reader, &job->error);
	struct tm_error damage;
	bool damaged;

	if (!schema)
		return -1;
	sql_schema_want_all(schema);
	damaged = sql_rows_read(schema, reader, selection, take_row, job,
				&damage);
	job->failed = job->failed ||
		      partitions_flush(job->partitions, &job->error) ||
		      publish(job, damaged);
	sql_schema_free(schema);
	for (unsigned int i = 0; job->failed && i < job->ledgers->len; i++)
		if (job->ledgers->pdata[i])
			partitions_discard(job->partitions,
					   job->ledgers->pdata[i], NULL);
	if (job->failed || !damaged)
		return -job->failed;
	job->error = damage;
	return tm_error_prepend(&job->error, "the export ends early, because ");
}

static int update(struct job *job, struct tmr_reader *reader,
		  struct selection *selection, const char *out)
{
	g_autoptr(GArray) traces = tmr_reader_traces(reader);
	const GPtrArray *hosts = tmr_reader_hosts(reader);
	unsigned int changed = 0;

	if (prepare_folder(out, &job->error))
		return -1;
	g_ptr_array_set_size(job->ledgers, (int)hosts->len);
	g_ptr_array_set_size(job->latest, (int)hosts->len);
	for (unsigned int i = 0; i < hosts->len; i++) {
		if (find_news(job, reader, hosts->pdata[i], traces, out))
			return -1;
		changed += !!job->ledgers->pdata[i];
	}
	if (!changed) {
		cli_say("%s is up to date", out);
		return 0;
	}
	if (write_news(job, reader, selection))
		return -1;
	selection_explain(selection);
	cli_say("wrote %s rows of %u host%s to %s; each folder there is a table",
		tm_format_count(job->rows).text, changed,
		changed == 1 ? "" : "s", out);
	return 0;
}

int parquet_add(struct tmr_reader *reader, struct selection *selection,
		const char *out)
{
	g_autoptr(GPtrArray) ledgers =
		g_ptr_array_new_with_free_func(ledger_close);
	g_autoptr(GHashTable) entries = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) latest = g_ptr_array_new();
	struct job job = { .ledgers = ledgers,
			   .entries = entries,
			   .latest = latest };
	int failed;

	job.partitions = partitions_new(out, &job.error);
	if (!job.partitions)
		return cli_fail(&job.error);
	failed = update(&job, reader, selection, out);
	partitions_free(job.partitions);
	return failed ? cli_fail(&job.error) : EXIT_SUCCESS;
}
