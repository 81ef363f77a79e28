// SPDX-License-Identifier: GPL-2.0-only
/* Reads a session's tables from the kernel, for a client or for a trace. */
#include <inttypes.h>

#include "output/cgroups.h"
#include "output/files.h"
#include "session/counts.h"
#include "text.h"
#include "totals.h"

/* As JSON a row takes the daemon many times the memory that a quota counts. */
#define MAX_USER_ROWS 65536
#define ADDRESSES_AT_ONCE 4096U

struct listing {
	const char *name;
	GPtrArray *tables; /* struct tm_totals; NULL if only memory is wanted */
	uint64_t memory;
};

static void list_table(const struct kernel_reply *reply, void *data)
{
	struct listing *listing = data;
	struct tm_table_spec spec;
	struct tm_totals *totals;
	size_t size;
	const void *bytes = kernel_bytes(reply, TM_A_DATA, &size);

	if (size != sizeof(spec))
		return;
	memcpy(&spec, bytes, sizeof(spec));
	if (listing->name && strcmp(spec.name, listing->name) != 0)
		return;
	listing->memory += kernel_number(reply, TM_A_BYTES);
	totals = listing->tables ? tm_totals_new(&spec) : NULL;
	if (!totals)
		return;
	totals->created_wall = kernel_number(reply, TM_A_WALL);
	totals->dropped = kernel_number(reply, TM_A_LOST);
	totals->unpaired = kernel_number(reply, TM_A_UNPAIRED);
	totals->missed = kernel_number(reply, TM_A_MISSED);
	g_ptr_array_add(listing->tables, totals);
}

static int list_tables(const struct session *session, struct listing *listing,
		       struct tm_error *error)
{
	return kernel_dump(
		kernel_session_request(TM_CMD_TABLE_GET, session->id),
		list_table, listing, error);
}

uint64_t counts_memory(const struct session *session, const char *name)
{
	struct listing listing = { .name = name };

	if (name || session->settings->tables->len)
		list_tables(session, &listing, NULL);
	return listing.memory;
}

static void add_rows(const struct kernel_reply *reply, void *totals)
{
	size_t size;
	const void *rows = kernel_bytes(reply, TM_A_DATA, &size);

	tm_totals_add(totals, kernel_number(reply, TM_A_CPU), rows, size);
}

struct naming {
	GHashTable *symbols;
	const uint64_t *next;
};

/* The kernel writes NAME+OFFSET/SIZE [MODULE], or else the bare address. */
static void add_symbol(const struct kernel_reply *reply, void *data)
{
	GString *name = g_string_new(kernel_bytes(reply, TM_A_TEXT, NULL));
	const char *size = strchr(name->str, '/');
	struct naming *naming = data;

	if (size)
		g_string_erase(name, size - name->str,
			       (gssize)strcspn(size, " "));
	g_hash_table_insert(naming->symbols,
			    g_memdup2(naming->next++, sizeof(uint64_t)),
			    g_string_free(name, FALSE));
}

static int name_addresses(struct tm_totals *totals, struct tm_error *error)
{
	g_autoptr(GArray) addresses = tm_totals_addresses(totals);
	int err = 0;

	for (guint i = 0; !err && i < addresses->len; i += ADDRESSES_AT_ONCE) {
		struct naming naming = {
			totals->symbols, &g_array_index(addresses, uint64_t, i)
		};
		GByteArray *request = kernel_request(TM_CMD_SYMBOL_GET);

		kernel_put(request, TM_A_DATA, naming.next,
			   MIN(addresses->len - i, ADDRESSES_AT_ONCE) *
				   sizeof(uint64_t));
		err = kernel_dump(request, add_symbol, &naming, error);
	}
	return err;
}

static json_object *cgroup_paths(const struct identity *user)
{
	json_object *paths = json_object_new_object();
	g_autoptr(GPtrArray) cgroups = NULL;

	identity_assume(user);
	cgroups = cgroups_visible();
	identity_resume(user);
	for (guint i = 0; i < cgroups->len; i++) {
		const struct cgroup_name *cgroup = cgroups->pdata[i];
		g_autofree char *id = g_strdup_printf("%" PRIu64, cgroup->id);

		tm_object_set(paths, id, tm_text_json(cgroup->path));
	}
	return paths;
}

static json_object *table_json(const struct session *session,
			       const struct tm_totals *totals)
{
	json_object *table = tm_totals_json(
		totals, session->owner.uid ? MAX_USER_ROWS : SIZE_MAX);
	json_object *by = tm_object_get(table, "by");

	for (size_t i = 0; i < tm_list_length(by); i++)
		if (!strcmp(tm_object_text(tm_list_item(by, i), "type"),
			    "cgroup"))
			tm_object_set(tm_list_item(by, i), "paths",
				      cgroup_paths(&session->owner));
	return table;
}

static void free_totals(void *totals)
{
	tm_totals_free(totals);
}

int counts_read(const struct session *session, const char *name,
		json_object *list, struct tm_error *error)
{
	g_autoptr(GPtrArray) tables =
		g_ptr_array_new_with_free_func(free_totals);
	struct listing listing = { .name = name, .tables = tables };
	int err = 0;

	if (session->settings->tables->len)
		err = list_tables(session, &listing, error);
	for (guint i = 0; !err && i < tables->len; i++) {
		struct tm_totals *totals = tables->pdata[i];
		GByteArray *request =
			kernel_session_request(TM_CMD_TABLE_READ, session->id);

		kernel_put_text(request, TM_A_NAME, totals->spec.name);
		err = kernel_dump(request, add_rows, totals, error) ?:
			      name_addresses(totals, error);
		if (!err)
			json_object_array_add(list,
					      table_json(session, totals));
	}
	return err;
}

int counts_store(const struct session *session, struct writer *writer,
		 struct tm_error *error)
{
	g_autoptr(json_object) tables = NULL;
	g_autofree char *text = NULL;
	int err;

	if (writer->output->dir < 0 || !session->settings->tables->len)
		return 0;
	tables = json_object_new_array();
	err = counts_read(session, NULL, tables, error);
	if (err)
		return err;
	text = tm_tables_text(tables);
	err = extras_add(&writer->extras, TM_TABLES_FILE, text, strlen(text));
	return err ? files_fail(error, err, writer->output->path) : 0;
}
