// SPDX-License-Identifier: GPL-2.0-only
/* Adds and removes a session's tables, and charges them to its owner's quota. */
#include <sys/sysinfo.h>
#include <unistd.h>

#include "judge.h"
#include "message.h"
#include "session/counting.h"
#include "session/counts.h"
#include "session/enable.h"
#include "session/note.h"
#include "session/subject.h"
#include "session/table.h"
#include "suggest.h"
#include "totals.h"
#include "units.h"

#define DEFAULT_ROWS 4096
#define FEWEST_DEFAULT_ROWS 256
/* For one key: a row for each context that may insert it at once, and to spare */
#define LONE_KEY_ROWS 8
/* Of the machine's memory, a default table takes no more than one part in this. */
#define MEMORY_SHARE 32
/* The beginnings that the kernel keeps for a table of pairs, and their overhead */
#define PAIR_PLACES 16384
#define PAIR_PLACE_SIZE 32

/* No less than the kernel will take */
static uint64_t footprint(const struct tm_table_spec *spec, bool paired)
{
	struct tm_totals *shape = tm_totals_new(spec);
	uint64_t per_block = (TM_BLOCK_ALIGN - sizeof(struct tm_rows_block)) /
			     shape->row_size;
	uint64_t blocks = (spec->rows + per_block - 1) / per_block;
	uint64_t chains = 4 * sizeof(uint64_t) * spec->rows;
	uint64_t pairs = PAIR_PLACES * (PAIR_PLACE_SIZE + shape->key_size);

	tm_totals_free(shape);
	return (blocks * TM_BLOCK_ALIGN + chains) * get_nprocs() +
	       (paired ? pairs : 0);
}

static void choose_rows(const struct session *session,
			struct tm_table_spec *spec, bool paired,
			GPtrArray *notices)
{
	uint64_t memory = (uint64_t)get_phys_pages() * getpagesize();
	uint64_t room =
		MIN(memory / MEMORY_SHARE, session_memory_left(session) / 2);
	size_t key_size = 0;

	for (unsigned int i = 0; i < spec->nr_keys; i++)
		key_size += spec->keys[i].size;
	spec->rows = key_size ? DEFAULT_ROWS : LONE_KEY_ROWS;
	while (spec->rows > FEWEST_DEFAULT_ROWS &&
	       footprint(spec, paired) > room)
		spec->rows /= 2;
	if (key_size && spec->rows < DEFAULT_ROWS)
		notice(notices,
		       "the table has %u rows on each CPU, not the usual %u, to save memory; --rows sets it",
		       spec->rows, DEFAULT_ROWS);
}

static void write_title(struct tm_table_spec *spec,
			const struct tm_settings *table)
{
	g_autoptr(GString) title = g_string_new(NULL);

	if (table->latency)
		g_string_append_printf(title, "latency %s", table->latency);
	for (guint i = 0; i < table->events->len; i++)
		g_string_append_printf(title, "%s%s", i ? "," : "",
				       (char *)table->events->pdata[i]);
	if (table->filter)
		g_string_append_printf(title, " if %s", table->filter);
	if (g_strlcpy(spec->title, title->str, sizeof(spec->title)) >=
	    sizeof(spec->title))
		memcpy(spec->title + sizeof(spec->title) - 4, "...", 4);
}

/* Takes over the request. */
static int make_table(struct session *session, GByteArray *request,
		      const struct tm_table_spec *spec, bool paired,
		      struct tm_error *error)
{
	uint64_t before = session->memory, needed = footprint(spec, paired);
	int err = session_set_memory(session, before + needed, error);

	if (err) {
		g_byte_array_unref(request);
		return tm_fail(
			error, EDQUOT,
			"the table needs %s on all CPUs, and %s is left of your quota; use fewer --rows, or destroy a session",
			tm_format_size(needed).text,
			tm_format_size(session_memory_left(session)).text);
	}
	kernel_put(request, TM_A_DATA, spec, sizeof(*spec));
	err = kernel_call(request, NULL, NULL, error);
	if (err == -E2BIG || err == -ENOMEM)
		tm_error_advise(error, "use fewer --rows");
	session_set_memory(
		session,
		before +
			(err ? 0 :
			       MIN(needed, counts_memory(session, spec->name))),
		NULL);
	return err;
}

int counting_add(struct session *session, const struct tm_settings *keys,
		 GPtrArray *notices, struct tm_error *error)
{
	g_autoptr(GByteArray) request =
		kernel_session_request(TM_CMD_TABLE_ADD, session->id);
	struct tm_table_spec spec = { .version = TM_TABLE_VERSION,
				      .rows = keys->rows };
	g_autoptr(auto_settings) settings = NULL;
	bool paired = false;

	if (tm_judge_table(session->settings, keys, error) ||
	    subject_put(session, keys, request, &spec, &paired, notices, error))
		return -error->code;
	g_strlcpy(spec.name, keys->table_name, sizeof(spec.name));
	write_title(&spec, keys);
	if (!spec.rows)
		choose_rows(session, &spec, paired, notices);

	settings = session_copy_settings(session);
	g_ptr_array_add(settings->tables, tm_settings_copy(keys, TM_IN_TABLE));
	if (check_rules_size(request, session->owner.uid, error) ||
	    note_check_room(settings, error))
		return tm_settings_blame(keys, TM_SETTING_events, error);
	if (make_table(session, g_steal_pointer(&request), &spec, paired,
		       error))
		return tm_settings_blame(keys, TM_SETTING_rows, error);
	session_set_settings(session, g_steal_pointer(&settings));
	return note_save(session, error);
}

const struct tm_settings *counting_find(const struct session *session,
					const char *name,
					struct tm_error *error)
{
	const GPtrArray *tables = session->settings->tables;
	struct tm_suggestions near = { .typed = name };

	for (guint i = 0; i < tables->len; i++) {
		const char *its = tm_settings_at(tables, i)->table_name;

		if (!strcmp(its, name))
			return tables->pdata[i];
		tm_suggest(&near, its, its);
	}
	tm_fail(error, ENOENT, "the session '%s' has no table '%s'",
		session->name, name);
	if (!tm_suggestions_append(&near, error))
		tm_error_append(error, "; 'tracectl status' lists its tables");
	return NULL;
}

int counting_remove(struct session *session, const char *name,
		    struct tm_error *error)
{
	const struct tm_settings *table = counting_find(session, name, error);
	struct tm_settings *settings;
	GByteArray *request;
	uint64_t memory;
	guint index = 0;

	if (!table)
		return -error->code;
	memory = MIN(counts_memory(session, name), session->memory);
	request = kernel_session_request(TM_CMD_TABLE_REMOVE, session->id);
	kernel_put_text(request, TM_A_NAME, name);
	if (kernel_call(request, NULL, NULL, error) && error->code != ENOENT)
		return -error->code;
	session_set_memory(session, session->memory - memory, NULL);

	g_ptr_array_find(session->settings->tables, table, &index);
	settings = session_copy_settings(session);
	g_ptr_array_remove_index(settings->tables, index);
	session_set_settings(session, settings);
	return note_save(session, error);
}

void counting_renew(struct session *session, GPtrArray *notices)
{
	const GPtrArray *tables = session->settings->tables;

	for (guint i = 0; i < tables->len; i++) {
		/* Building the request loads what it needs; it is not sent. */
		g_autoptr(GByteArray) request = kernel_request(TM_CMD_UNSPEC);
		struct tm_table_spec spec = {};
		struct tm_error error;
		bool paired;

		if (subject_put(session, tables->pdata[i], request, &spec,
				&paired, NULL, &error))
			notice(notices, "%s", error.message);
	}
}
