// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Names files and sockets as strace -yy does.
 *
 * The kernel gives a file's real path, but a rename has the paths that the caller
 * typed, which may lead through symbolic links. So a rename that matches no open
 * file exactly makes those with the same last component unknown.
 */
#include <string.h>
#include <sys/socket.h>

#include "open_files.h"
#include "pointees.h"

#define DELETED " (deleted)"
#define FOLDER_SLOTS 4096

struct open_files {
	GHashTable *by_last; /* a GQueue of files for each last component */
	GHashTable *sockets; /* by inode */
	/* By a folder's hash, the files below it; most renames need no search. */
	unsigned int below[FOLDER_SLOTS];
};

struct open_files *tma_open_files_new(void)
{
	struct open_files *all = g_new0(struct open_files, 1);

	all->by_last =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	all->sockets = g_hash_table_new(NULL, NULL);
	return all;
}

void tma_open_files_free(struct open_files *all)
{
	g_hash_table_destroy(all->by_last);
	g_hash_table_destroy(all->sockets);
	g_free(all);
}

static void set_text(char **text, const char *value)
{
	char *old = *text;

	*text = value && *value ? g_ref_string_new(value) : NULL;
	if (old)
		g_ref_string_release(old);
}

/* Adds @change to each folder on the way, and returns the slot of the path itself. */
static unsigned int *count_folders(struct open_files *all, const char *path,
				   int change)
{
	uint32_t hash = 0;

	for (; *path; path++) {
		if (*path == '/')
			all->below[hash % FOLDER_SLOTS] += change;
		hash = hash * 31 + (unsigned char)*path;
	}
	return &all->below[hash % FOLDER_SLOTS];
}

static const char *last_of(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static void set_path(struct open_file *file, const char *path)
{
	struct open_files *all = file->all;
	GQueue *same;

	if (file->link.data) {
		same = g_hash_table_lookup(all->by_last, last_of(file->name));
		g_queue_unlink(same, &file->link);
		if (!same->length)
			g_hash_table_remove(all->by_last, last_of(file->name));
		count_folders(all, file->name, -1);
		file->link.data = NULL;
	}
	set_text(&file->name, path);
	if (!all || !file->name || *file->name != '/')
		return;
	same = g_hash_table_lookup(all->by_last, last_of(file->name));
	if (!same) {
		same = g_new0(GQueue, 1);
		g_hash_table_insert(all->by_last, g_strdup(last_of(file->name)),
				    same);
	}
	file->link.data = file;
	g_queue_push_tail_link(same, &file->link);
	count_folders(all, file->name, 1);
}

static void name_local_socket(struct open_file *file)
{
	g_autoptr(GString) name = g_string_new(NULL);

	g_string_printf(name, "%s:[%u", file->protocol, file->inode);
	if (file->peer_inode)
		g_string_append_printf(name, "->%u", file->peer_inode);
	if (file->bound)
		g_string_append_printf(name, ",\"%s\"", file->bound);
	g_string_append_c(name, ']');
	set_text(&file->name, name->str);
}

/* An abstract name has '@' for each NUL. */
static void set_local_path(char **path, const struct tmr_event *event,
			   const char *field)
{
	char bytes[TMA_MAX_ADDRESS + 1];
	size_t size = tma_bytes_of(
		event, tmr_fields_find(&event->type->payload, field),
		(uint8_t *)bytes);

	if (size && !bytes[0])
		for (size_t i = 0; i < size; i++)
			bytes[i] = (char)(bytes[i] ? bytes[i] : '@');
	bytes[size] = '\0';
	set_text(path, bytes);
}

static void describe_local(struct open_file *file,
			   const struct tmr_event *event)
{
	struct open_file *peer = NULL;

	file->peer_inode = tma_number_of(event, "peer_inode");
	set_local_path(&file->bound, event, "address");
	set_local_path(&file->peer, event, "peer");
	name_local_socket(file);

	/*
	 * A client's peer has a path, but no inode until it is accepted. One that
	 * has neither only receives datagrams, and stays unconnected.
	 */
	if (file->all && file->peer_inode)
		peer = g_hash_table_lookup(file->all->sockets,
					   GUINT_TO_POINTER(file->peer_inode));
	if (peer && peer->peer && !peer->peer_inode &&
	    peer->protocol == file->protocol) {
		peer->peer_inode = file->inode;
		name_local_socket(peer);
	}
}

static bool append_end(GString *text, const struct tmr_event *event,
		       const char *address, const char *port)
{
	uint8_t bytes[TMA_MAX_ADDRESS];
	size_t size = tma_bytes_of(
		event, tmr_fields_find(&event->type->payload, address), bytes);

	return tma_number_of(event, port) &&
	       tma_append_inet(text, bytes, size, tma_number_of(event, port));
}

static void describe_inet(struct open_file *file, const struct tmr_event *event)
{
	g_autoptr(GString) name = g_string_new(file->protocol);
	g_autoptr(GString) peer = g_string_new(NULL);

	g_string_append(name, ":[");
	if (!append_end(name, event, "address", "port")) {
		set_text(&file->name, file->protocol);
	} else {
		if (append_end(peer, event, "peer", "peer_port"))
			g_string_append_printf(name, "->%s", peer->str);
		g_string_append_c(name, ']');
		set_text(&file->name, name->str);
	}
	set_text(&file->peer, peer->str);
}

static void describe_socket(struct open_file *file,
			    const struct tmr_event *event)
{
	int64_t family = tma_number_of(event, "family");

	file->protocol = g_intern_string(tma_text_of(event, "protocol"));
	if (family == AF_UNIX)
		describe_local(file, event);
	else
		describe_inet(file, event);
}

struct open_file *tma_open_file_new(struct open_files *all,
				    const struct tmr_event *event)
{
	void *inode = GUINT_TO_POINTER(tma_number_of(event, "inode"));
	struct open_file *file =
		all && inode ? g_hash_table_lookup(all->sockets, inode) : NULL;

	/* A dump has a socket as it was when the pass began. */
	if (file && event->type->kind == TMR_EVENT_FD_STATE)
		return tma_open_file_ref(file);
	if (file) {
		tma_open_file_ref(file);
	} else {
		file = g_rc_box_new0(struct open_file);
		file->all = all;
		file->inode = GPOINTER_TO_UINT(inode);
		if (all && inode)
			g_hash_table_insert(all->sockets, inode, file);
	}
	if (inode)
		describe_socket(file, event);
	else
		set_path(file, tma_text_of(event, "path"));
	return file;
}

struct open_file *tma_open_file_ref(struct open_file *file)
{
	return file ? g_rc_box_acquire(file) : NULL;
}

static void clear_file(void *data)
{
	struct open_file *file = data;

	if (file->all && file->inode)
		g_hash_table_remove(file->all->sockets,
				    GUINT_TO_POINTER(file->inode));
	set_path(file, NULL);
	set_text(&file->peer, NULL);
	set_text(&file->bound, NULL);
}

void tma_open_file_unref(struct open_file *file)
{
	if (file)
		g_rc_box_release_full(file, clear_file);
}

static void add_below(struct open_files *all, const char *folder,
		      GPtrArray *found)
{
	size_t length = strlen(folder);
	GHashTableIter queues;
	void *same;

	g_hash_table_iter_init(&queues, all->by_last);
	while (g_hash_table_iter_next(&queues, NULL, &same)) {
		for (GList *at = ((GQueue *)same)->head; at; at = at->next) {
			const char *name = ((struct open_file *)at->data)->name;

			if (!strncmp(name, folder, length) &&
			    name[length] == '/')
				g_ptr_array_add(found, at->data);
		}
	}
}

/*
 * The files at or below a path. If there are none, its namesakes become unknown,
 * but for the other side of the rename.
 */
static GPtrArray *find_at(struct open_files *all, struct given_path path,
			  const char *spared)
{
	g_autofree char *last = g_path_get_basename(path.given);
	const GQueue *same = g_hash_table_lookup(all->by_last, last);
	GPtrArray *found = g_ptr_array_new();

	for (GList *at = same ? same->head : NULL; at; at = at->next)
		if (!g_strcmp0(((struct open_file *)at->data)->name,
			       path.whole))
			g_ptr_array_add(found, at->data);
	if (path.whole && *count_folders(all, path.whole, 0))
		add_below(all, path.whole, found);
	for (GList *at = same ? same->head : NULL, *next; at && !found->len;
	     at = next) {
		next = at->next;
		if (g_strcmp0(((struct open_file *)at->data)->name, spared))
			set_path(at->data, NULL);
	}
	return found;
}

/* With no @to, they are gone. */
static void move(const GPtrArray *files, const struct given_path *from,
		 const struct given_path *to)
{
	for (unsigned int i = 0; i < files->len; i++) {
		struct open_file *file = files->pdata[i];
		size_t length = strlen(from->whole);
		g_autofree char *path = NULL;

		/* It was in both lists, which no rename that succeeds can cause. */
		if (!file->name ||
		    strncmp(file->name, from->whole, length) != 0)
			continue;
		if (!to && g_str_has_suffix(file->name, DELETED))
			continue;
		if (!to)
			path = g_strconcat(file->name, DELETED, NULL);
		else if (to->whole && !strstr(to->whole, "/../"))
			path = g_strconcat(to->whole, file->name + length,
					   NULL);
		set_path(file, path);
	}
}

void tma_open_files_rename(struct open_files *all, struct given_path from,
			   const struct given_path *to, bool exchange)
{
	g_autoptr(GPtrArray) moved = NULL;
	g_autoptr(GPtrArray) replaced = NULL;

	if (to && from.whole && !g_strcmp0(from.whole, to->whole))
		return;
	moved = find_at(all, from, to ? to->whole : NULL);
	if (to) {
		replaced = find_at(all, *to, from.whole);
		move(replaced, to, exchange ? &from : NULL);
	}
	move(moved, &from, to);
}

char *tma_path_resolve(const char *folder, const char *path)
{
	g_autoptr(GString) whole = NULL;
	/* Until a component of @path is added, there is no symbolic link in it. */
	bool real = true;

	if (*path == '/' && path[1] && !strstr(path, "/.") &&
	    !strstr(path, "//") && !g_str_has_suffix(path, "/"))
		return g_ref_string_new(path);
	if (*path != '/' && (!folder || *folder != '/'))
		return NULL;
	whole = g_string_new(*path == '/' || !folder[1] ? "" : folder);
	for (size_t length; *(path += strspn(path, "/")); path += length) {
		length = strcspn(path, "/");
		if (length == 1 && *path == '.')
			continue;
		if (real && length == 2 && !strncmp(path, "..", 2)) {
			if (whole->len)
				g_string_truncate(whole,
						  strrchr(whole->str, '/') -
							  whole->str);
			continue;
		}
		real = false;
		g_string_append_c(whole, '/');
		g_string_append_len(whole, path, (gssize)length);
	}
	return g_ref_string_new(whole->len ? whole->str : "/");
}
