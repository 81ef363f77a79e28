// SPDX-License-Identifier: GPL-2.0-only
/*
 * The tree keeps its own copies of names, so that it outlasts the model.
 */
#include "report/flame.h"

#include <inttypes.h>
#include <string.h>

#include "report/figures.h"
#include "view/append.h"

/* The page has no frame that is less than one part in this of the whole. */
#define FINEST_PART 5000
#define NAMES_BLOCK_SIZE 4096

/* flame.js knows these by number. */
enum kind {
	KIND_TASK,
	KIND_USER,
	KIND_KERNEL,
	KIND_MISSING,
};

struct node {
	struct node *parent;
	const char *name;
	enum kind kind;
	int64_t self, total;
	GSList *children;
};

struct flame {
	bool by_line;
	struct node root;
	GHashTable *nodes; /* by parent, name and kind */
	GHashTable *names; /* by location */
	GStringChunk *texts;
};

static guint hash_node(const void *data)
{
	const struct node *node = data;

	return g_direct_hash(node->parent) * 31 + g_direct_hash(node->name);
}

static gboolean same_node(const void *first, const void *second)
{
	const struct node *a = first, *b = second;

	return a->parent == b->parent && a->name == b->name &&
	       a->kind == b->kind;
}

static void free_node(void *node)
{
	g_slist_free(((struct node *)node)->children);
	g_free(node);
}

struct flame *flame_new(bool by_line)
{
	struct flame *flame = g_new0(struct flame, 1);

	flame->by_line = by_line;
	flame->nodes =
		g_hash_table_new_full(hash_node, same_node, free_node, NULL);
	flame->names = g_hash_table_new(NULL, NULL);
	flame->texts = g_string_chunk_new(NAMES_BLOCK_SIZE);
	return flame;
}

void flame_free(struct flame *flame)
{
	g_slist_free(flame->root.children);
	g_hash_table_destroy(flame->nodes);
	g_hash_table_destroy(flame->names);
	g_string_chunk_free(flame->texts);
	g_free(flame);
}

static const char *name_of(struct flame *flame,
			   const struct tma_location *place)
{
	char *name = g_hash_table_lookup(flame->names, place);
	g_autofree char *file = NULL;
	g_autofree char *text = NULL;

	if (name)
		return name;
	if (flame->by_line && place->file) {
		file = g_path_get_basename(place->file);
		text = g_strdup_printf("%s (%s:%d)", place->label, file,
				       place->line);
	}
	name = g_string_chunk_insert_const(flame->texts, text ?: place->label);
	g_hash_table_insert(flame->names, (void *)place, name);
	return name;
}

static struct node *descend(struct flame *flame, struct node *parent,
			    const char *name, enum kind kind, int64_t weight)
{
	struct node key = { .parent = parent, .name = name, .kind = kind };
	struct node *node = g_hash_table_lookup(flame->nodes, &key);

	if (!node) {
		node = g_memdup2(&key, sizeof(key));
		g_hash_table_add(flame->nodes, node);
		parent->children = g_slist_prepend(parent->children, node);
	}
	node->total += weight;
	return node;
}

static enum kind kind_of(const struct tma_location *place)
{
	if (place->missing)
		return KIND_MISSING;
	return place->kernel ? KIND_KERNEL : KIND_USER;
}

void flame_add(struct flame *flame, const char *comm,
	       const struct tma_stack *stack, int64_t weight)
{
	struct node *node = descend(
		flame, &flame->root,
		g_string_chunk_insert_const(flame->texts, *comm ? comm : "?"),
		KIND_TASK, weight);

	for (unsigned int i = stack->count; i--;)
		node = descend(flame, node, name_of(flame, stack->frames[i]),
			       kind_of(stack->frames[i]), weight);
	node->self += weight;
	flame->root.total += weight;
}

static int by_name(const void *first, const void *second)
{
	const struct node *a = first, *b = second;

	return strcmp(a->name, b->name) ?: (int)a->kind - (int)b->kind;
}

static GSList *sorted_children(const struct node *node)
{
	return g_slist_sort(g_slist_copy(node->children), by_name);
}

/* A semicolon would end the frame. */
static void append_frame(GString *line, const char *name)
{
	size_t start = line->len + !!line->len;

	if (line->len)
		g_string_append_c(line, ';');
	append_text(line, name);
	g_strdelimit(line->str + start, ";", ':');
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as a stack, which has a limit */
static void print_below(const struct node *parent, GString *line, FILE *file,
			int64_t unit)
{
	g_autoptr(GSList) children = sorted_children(parent);
	size_t length = line->len;

	for (const GSList *link = children; link; link = link->next) {
		const struct node *node = link->data;
		int64_t weight = (node->self + unit / 2) / unit;

		append_frame(line, node->name);
		if (node->kind == KIND_KERNEL)
			append(line, "_[k]");
		if (weight)
			fprintf(file, "%s %" PRId64 "\n", line->str, weight);
		print_below(node, line, file, unit);
		g_string_truncate(line, length);
	}
}

void flame_print_folded(const struct flame *flame, FILE *file, const char *root,
			int64_t unit)
{
	g_autoptr(GString) line = g_string_new(NULL);

	if (root)
		append_frame(line, root);
	print_below(&flame->root, line, file, unit);
}

struct listing {
	json_object *names, *nodes;
	GHashTable *numbers; /* by name; they count from 1 */
	int64_t least;
};

static size_t number_of(struct listing *listing, const char *name)
{
	size_t number =
		GPOINTER_TO_SIZE(g_hash_table_lookup(listing->numbers, name));

	if (!number) {
		json_object_array_add(listing->names,
				      json_object_new_string(name));
		number = json_object_array_length(listing->names);
		g_hash_table_insert(listing->numbers, (void *)name,
				    GSIZE_TO_POINTER(number));
	}
	return number - 1;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as a stack, which has a limit */
static void list_below(const struct node *parent, int depth,
		       struct listing *listing)
{
	g_autoptr(GSList) children = sorted_children(parent);

	for (const GSList *link = children; link; link = link->next) {
		const struct node *node = link->data;
		int64_t row[] = { depth, 0, node->kind, node->total };

		if (node->total <= listing->least)
			continue;
		row[1] = (int64_t)number_of(listing, node->name);
		for (size_t i = 0; i < G_N_ELEMENTS(row); i++)
			json_object_array_add(listing->nodes,
					      json_object_new_int64(row[i]));
		list_below(node, depth + 1, listing);
	}
}

/* Each node, before its children, is four numbers: depth, name, kind and total. */
json_object *flame_json(const struct flame *flame)
{
	g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
	json_object *graph = json_object_new_object();
	struct listing listing = { put_array(graph, "names"),
				   put_array(graph, "nodes"), numbers,
				   flame->root.total / FINEST_PART };

	put_int(graph, "total", flame->root.total);
	list_below(&flame->root, 1, &listing);
	return graph;
}
