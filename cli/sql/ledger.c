// SPDX-License-Identifier: GPL-2.0-only
/*
 * A ledger is _ledger/HOST.json. It keeps the size of each exported trace, under
 * an id that is made of its session and its folder's name. An entry outlives
 * its trace, as the rows do.
 */
#include <fcntl.h>
#include <json.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "selection.h"
#include "sql/ledger.h"

#define LEDGER_VERSION 1

static struct ledger_entry *get_entry(struct ledger *ledger, const char *id)
{
	struct ledger_entry *entry = g_hash_table_lookup(ledger->entries, id);

	if (entry)
		return entry;
	entry = g_new0(struct ledger_entry, 1);
	g_strlcpy(entry->id, id, sizeof(entry->id));
	entry->stored_bytes = -1;
	entry->begin_ns = INT64_MAX;
	g_hash_table_insert(ledger->entries, entry->id, entry);
	return entry;
}

static void take_entry(struct ledger *ledger, const char *id, json_object *from)
{
	struct ledger_entry *entry;

	if (strlen(id) != LEDGER_ID_LENGTH)
		return;
	entry = get_entry(ledger, id);
	entry->stored_bytes =
		json_object_get_int64(json_object_object_get(from, "bytes"));
	entry->last =
		json_object_get_boolean(json_object_object_get(from, "last"));
}

static int take_document(struct ledger *ledger, json_object *document,
			 struct tm_error *error)
{
	json_object *traces = json_object_object_get(document, "traces");
	const char *options = json_object_get_string(
		json_object_object_get(document, "options"));
	g_autofree char *now = selection_describe();
	struct json_object_iter trace;

	if (json_object_get_int(json_object_object_get(document, "version")) !=
		    LEDGER_VERSION ||
	    !json_object_is_type(traces, json_type_object) || !options)
		return tm_fail(
			error, EINVAL,
			"%s is damaged, or from a later version of Tracemark; delete it to export this host's traces afresh",
			ledger->path);
	if (strcmp(options, now) != 0)
		return tm_fail(
			error, EINVAL,
			"the folder was exported with %s; give the same options, or name a new folder",
			*options ? options : "every event");
	if (selection_is_timed())
		return tm_fail(
			error, EINVAL,
			"a selection by time cannot be added to; name a new folder");
	json_object_object_foreachC(traces, trace)
		take_entry(ledger, trace.key, trace.val);
	return 0;
}

static int load(struct ledger *ledger, struct tm_error *error)
{
	g_autofree char *lock = g_strconcat(ledger->path, ".lock", NULL);
	json_object *document;
	int failed;

	ledger->lock = open(lock, O_WRONLY | O_CREAT | O_CLOEXEC, DEFFILEMODE);
	if (ledger->lock < 0)
		return tm_fail_errno(error, "cannot write %s", lock);
	if (flock(ledger->lock, LOCK_EX | LOCK_NB))
		return tm_fail(
			error, EBUSY,
			"another export is writing the host %s to this folder; wait for it",
			ledger->host);
	if (access(ledger->path, F_OK))
		return 0;
	document = json_object_from_file(ledger->path);
	failed = take_document(ledger, document, error);
	json_object_put(document);
	return failed;
}

struct ledger *ledger_open(const char *out, const struct tmr_host *host,
			   struct tm_error *error)
{
	struct ledger *ledger = g_new0(struct ledger, 1);

	ledger->host = g_uri_escape_string(host->name, NULL, FALSE);
	ledger->path = g_strdup_printf("%s/" LEDGER_FOLDER "/%s.json", out,
				       ledger->host);
	ledger->entries =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	if (!load(ledger, error))
		return ledger;
	ledger_close(ledger);
	return NULL;
}

void ledger_close(void *data)
{
	struct ledger *ledger = data;

	if (!ledger)
		return;
	if (ledger->lock >= 0)
		close(ledger->lock);
	g_hash_table_destroy(ledger->entries);
	g_free(ledger->host);
	g_free(ledger->path);
	g_free(ledger);
}

struct ledger_entry *ledger_add(struct ledger *ledger,
				const struct tmr_trace *trace)
{
	g_autofree char *whole = g_canonicalize_filename(trace->dir, NULL);
	g_autofree char *name = g_path_get_basename(whole);
	g_autofree char *key = g_strjoin("/", trace->session, name, NULL);
	g_autofree char *id =
		g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
	struct ledger_entry *entry;

	id[LEDGER_ID_LENGTH] = '\0';
	entry = get_entry(ledger, id);
	entry->bytes += trace->bytes;
	entry->begin_ns = MIN(entry->begin_ns, trace->begin_ns);
	return entry;
}

/*
 * New events change what follows them, and finish the calls that were open at
 * the end. So the traces with those rows are stale too.
 */
bool ledger_mark_stale(struct ledger *ledger)
{
	g_autoptr(GList) entries = g_hash_table_get_values(ledger->entries);
	int64_t news_ns = INT64_MAX;

	for (const GList *link = entries; link; link = link->next) {
		const struct ledger_entry *entry = link->data;

		if (entry->bytes && entry->bytes != entry->stored_bytes)
			news_ns = MIN(news_ns, entry->begin_ns);
	}
	if (news_ns == INT64_MAX)
		return false;
	for (const GList *link = entries; link; link = link->next) {
		struct ledger_entry *entry = link->data;

		entry->stale = entry->bytes &&
			       (entry->last || entry->begin_ns >= news_ns);
	}
	return true;
}

static json_object *entries_json(const struct ledger *ledger)
{
	g_autoptr(GList) entries = g_hash_table_get_values(ledger->entries);
	json_object *traces = json_object_new_object();

	for (const GList *link = entries; link; link = link->next) {
		const struct ledger_entry *entry = link->data;
		json_object *trace = json_object_new_object();

		json_object_object_add(
			trace, "bytes",
			json_object_new_int64(entry->stored_bytes));
		json_object_object_add(trace, "last",
				       json_object_new_boolean(entry->last));
		json_object_object_add(traces, entry->id, trace);
	}
	return traces;
}

int ledger_save(const struct ledger *ledger, struct tm_error *error)
{
	g_autofree char *options = selection_describe();
	json_object *document = json_object_new_object();
	g_autoptr(GError) failure = NULL;

	json_object_object_add(document, "version",
			       json_object_new_int(LEDGER_VERSION));
	json_object_object_add(document, "options",
			       json_object_new_string(options));
	json_object_object_add(document, "traces", entries_json(ledger));
	g_file_set_contents(ledger->path, json_object_to_json_string(document),
			    -1, &failure);
	json_object_put(document);
	return failure ? tm_fail(error, EIO, "%s", failure->message) : 0;
}
