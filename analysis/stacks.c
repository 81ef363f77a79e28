// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Takes a stack out of an event's fields, and keeps those at which tasks block.
 * The folder stacks/ unwinds and names them.
 */
#include "stacks.h"

#include <tracemark/format.h>

#include "stacks/unwind.h"
#include "state.h"

#define VALUE_MASK ((1ULL << TM_USTACK_INDEX_SHIFT) - 1)

enum part {
	WORDS,
	FRAMES,
	LINKS,
	MAPS,
	SP,
	BP,
	SIZE,
	FLAGS,
	NR_PARTS
};

static const char *const part_names[NR_PARTS + 1] = {
	"ustack_words", "ustack",    "ustack_links", "ustack_maps",
	"ustack_sp",	"ustack_bp", "ustack_size",  "ustack_flags",
};

/* Where one type of event has its stack */
struct shape {
	bool in_context;
	const struct tmr_field *kernel; /* or NULL */
	const struct tmr_field *parts[NR_PARTS];
};

struct stacks {
	struct names names;
	GHashTable *shapes; /* by type; NULL for one without a stack */
	GHashTable *sessions; /* of struct objects, by extras */
	GHashTable *kept;
	GPtrArray *missing;

	/* Room for the stack in hand */
	struct ustack ustack;
	GPtrArray *frames;
	struct tma_stack *latest;
};

static size_t size_of(const struct tma_stack *stack)
{
	return sizeof(*stack) + stack->count * sizeof(void *);
}

static guint hash_stack(const void *data)
{
	const struct tma_stack *stack = data;
	guint hash = 0;

	for (unsigned int i = 0; i < stack->count; i++)
		hash = hash * 31 + g_direct_hash(stack->frames[i]);
	return hash;
}

static gboolean same_stack(const void *first, const void *second)
{
	const struct tma_stack *a = first, *b = second;

	return a->count == b->count && !memcmp(a, b, size_of(a));
}

static void free_objects(void *objects)
{
	tma_objects_free(objects);
}

static struct stacks *stacks_of(struct host *host)
{
	struct stacks *stacks = host->stacks;

	if (stacks)
		return stacks;
	stacks = g_new0(struct stacks, 1);
	tma_names_init(&stacks->names);
	stacks->shapes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	stacks->sessions =
		g_hash_table_new_full(NULL, NULL, NULL, free_objects);
	stacks->kept =
		g_hash_table_new_full(hash_stack, same_stack, g_free, NULL);
	stacks->missing = g_ptr_array_new_with_free_func(g_free);
	stacks->ustack.words = g_array_new(FALSE, FALSE, sizeof(struct word));
	stacks->ustack.mappings =
		g_array_new(FALSE, FALSE, sizeof(struct mapping));
	stacks->frames = g_ptr_array_new();
	host->stacks = stacks;
	return stacks;
}

void tma_stacks_free(struct stacks *stacks)
{
	if (!stacks)
		return;
	g_free(stacks->latest);
	g_ptr_array_unref(stacks->frames);
	g_array_unref(stacks->ustack.mappings);
	g_array_unref(stacks->ustack.words);
	g_ptr_array_unref(stacks->missing);
	g_hash_table_destroy(stacks->kept);
	g_hash_table_destroy(stacks->sessions);
	g_hash_table_destroy(stacks->shapes);
	tma_names_clear(&stacks->names);
	g_free(stacks);
}

static bool is_numbers(const struct tmr_field *field, bool array)
{
	return field && field->element == TMR_VALUE_UNSIGNED &&
	       (field->kind == TMR_VALUE_ARRAY) == array;
}

static struct shape *find_shape(const struct tmr_event_type *type)
{
	struct shape shape = { .in_context = !tmr_type_is_stack(type) };
	const struct tmr_fields *fields =
		shape.in_context ? &type->context : &type->payload;

	for (int i = 0; i < NR_PARTS; i++) {
		shape.parts[i] = tmr_fields_find(fields, part_names[i]);
		if (!is_numbers(shape.parts[i], i < SP))
			return NULL;
	}
	if (!shape.in_context && is_numbers(fields->known[TMR_KEY_STACK], true))
		shape.kernel = fields->known[TMR_KEY_STACK];
	return g_memdup2(&shape, sizeof(shape));
}

static const struct shape *shape_of(struct stacks *stacks,
				    const struct tmr_event_type *type)
{
	void *shape;

	if (!g_hash_table_lookup_extended(stacks->shapes, type, NULL, &shape)) {
		shape = find_shape(type);
		g_hash_table_insert(stacks->shapes, (void *)type, shape);
	}
	return shape;
}

static struct objects *objects_of(struct stacks *stacks,
				  struct tmr_extras *extras)
{
	struct objects *objects = g_hash_table_lookup(stacks->sessions, extras);

	if (!objects) {
		objects = tma_objects_new(extras, &stacks->names,
					  stacks->missing);
		g_hash_table_insert(stacks->sessions, extras, objects);
	}
	return objects;
}

struct parts {
	const struct shape *shape;
	struct tmr_value values[NR_PARTS];
};

static uint64_t item(const struct parts *parts, enum part part, uint64_t index)
{
	return tmr_value_element(&parts->values[part],
				 parts->shape->parts[part], index)
		.number;
}

/* The chain may begin among the words that have been read already. */
static void add_word(GArray *words, uint64_t address, uint64_t value)
{
	struct word word = { address, value };
	guint at = words->len;

	while (at &&
	       g_array_index(words, struct word, at - 1).address > address)
		at--;
	if (!at || g_array_index(words, struct word, at - 1).address < address)
		g_array_insert_val(words, at, word);
}

static void read_words(struct ustack *stack, const struct parts *parts)
{
	unsigned int word_size = stack->flags & TM_USTACK_32BIT ? 4 : 8;
	uint64_t links = MIN(parts->values[LINKS].number,
			     parts->values[FRAMES].number - 1);

	g_array_set_size(stack->words, 0);
	for (uint64_t i = 0; i < parts->values[WORDS].number; i++) {
		uint64_t word = item(parts, WORDS, i);

		add_word(stack->words,
			 stack->sp +
				 (word >> TM_USTACK_INDEX_SHIFT) * word_size,
			 word & VALUE_MASK);
	}
	for (uint64_t i = 0; i < links; i++) {
		uint64_t link = stack->sp + item(parts, LINKS, i);

		if (i + 1 < links)
			add_word(stack->words, link,
				 stack->sp + item(parts, LINKS, i + 1));
		else if (stack->flags & TM_USTACK_ROOTED)
			add_word(stack->words, link, 0);
		add_word(stack->words, link + word_size,
			 item(parts, FRAMES, i + 1));
	}
}

static void read_mappings(struct ustack *stack, const struct parts *parts)
{
	g_array_set_size(stack->mappings, 0);
	for (uint64_t i = 0; i + 2 < parts->values[MAPS].number; i += 3) {
		uint64_t place = item(parts, MAPS, i + 2);
		struct mapping mapping = { item(parts, MAPS, i),
					   item(parts, MAPS, i + 1),
					   (place >> 32) * TM_USTACK_PAGE_SIZE,
					   (uint32_t)place };

		g_array_append_val(stack->mappings, mapping);
	}
}

/* Else its line would be the one after an inlined system call. */
static bool blocks_in_call(const struct tmr_event *event,
			   const GPtrArray *kernel)
{
	const struct tma_location *entry =
		kernel->len ? kernel->pdata[kernel->len - 1] : NULL;

	return event->type->kind == TMR_EVENT_BLOCK && entry &&
	       g_str_has_prefix(entry->label, "entry_SYSCALL_64");
}

static enum tma_stack_flaw add_user_frames(struct stacks *stacks,
					   const struct shape *shape,
					   const struct tmr_event *event)
{
	struct ustack *stack = &stacks->ustack;
	struct parts parts = { .shape = shape };

	for (int i = 0; i < NR_PARTS; i++)
		parts.values[i] =
			shape->in_context ?
				tmr_event_context(event, shape->parts[i]) :
				tmr_event_value(event, shape->parts[i]);
	stack->flags = parts.values[FLAGS].number;
	if (stack->flags & TM_USTACK_UNMAPPED) {
		g_ptr_array_add(stacks->frames, NULL);
		return TMA_STACK_UNMAPPED;
	}
	if (!parts.values[FRAMES].number)
		return TMA_STACK_WHOLE;
	stack->ip = item(&parts, FRAMES, 0);
	stack->sp = parts.values[SP].number;
	stack->bp = parts.values[BP].number;
	stack->size = parts.values[SIZE].number;
	stack->in_call = blocks_in_call(event, stacks->frames);
	read_words(stack, &parts);
	read_mappings(stack, &parts);
	return tma_unwind(stack, objects_of(stacks, event->extras),
			  stacks->frames);
}

static void add_kernel_frames(struct stacks *stacks,
			      const struct tmr_field *field,
			      const struct tmr_event *event)
{
	struct objects *objects = objects_of(stacks, event->extras);
	struct tmr_value addresses = tmr_event_value(event, field);
	bool sample = event->type->kind == TMR_EVENT_SAMPLE;

	for (uint64_t i = 0; i < addresses.number; i++) {
		const struct tma_location *place = tma_objects_kernel(
			objects, tmr_value_element(&addresses, field, i).number,
			i || !sample);

		/* That is how the scheduler calls the tracer. */
		if (sample || i ||
		    !g_str_has_prefix(place->label, "__traceiter_"))
			g_ptr_array_add(stacks->frames, (void *)place);
	}
}

const struct tma_stack *tma_event_stack(const struct tma_event *event)
{
	static const struct tma_location missing = { "[missing callers]",
						     .object = "",
						     .missing = true };
	const struct tmr_event_type *type = event->raw->type;
	const struct shape *shape;
	enum tma_stack_flaw flaw;
	struct tma_stack *stack;
	struct stacks *stacks;

	if (!tmr_type_is_stack(type) && !type->context.known[TMR_KEY_USTACK])
		return NULL;
	stacks = stacks_of((struct host *)event->host);
	shape = shape_of(stacks, type);
	if (!shape)
		return NULL;
	g_ptr_array_set_size(stacks->frames, 0);
	if (shape->kernel)
		add_kernel_frames(stacks, shape->kernel, event->raw);
	flaw = add_user_frames(stacks, shape, event->raw);

	stack = g_realloc(stacks->latest,
			  sizeof(*stack) +
				  stacks->frames->len * sizeof(void *));
	*stack = (struct tma_stack){ flaw, stacks->frames->len };
	for (unsigned int i = 0; i < stack->count; i++)
		stack->frames[i] = stacks->frames->pdata[i] ?: &missing;
	stacks->latest = stack;
	return stack;
}

void tma_stack_block(struct host *host, const struct tma_event *event)
{
	const struct tma_stack *stack = tma_event_stack(event);
	struct tma_stack *kept;

	if (!stack || !event->task)
		return;
	kept = g_hash_table_lookup(host->stacks->kept, stack);
	if (!kept) {
		kept = g_memdup2(stack, size_of(stack));
		g_hash_table_add(host->stacks->kept, kept);
	}
	task_of(event->task)->blocked_at = kept;
	task_of(event->task)->blocked_ns = event->raw->time_ns;
}

int64_t tma_sample_ns(const struct tma_event *event)
{
	return tmr_event_int(event->raw, TMR_KEY_PERIOD);
}

bool tma_sample_is_in_kernel(const struct tma_event *event)
{
	return tmr_event_int(event->raw, TMR_KEY_STACK);
}

bool tma_is_ustack_field(const struct tmr_field *field)
{
	return g_strv_contains(part_names, field->name);
}

static bool is_the_systems(const struct tma_location *place)
{
	static const char *const libraries[] = {
		"libc.so",  "libc-",	"libpthread", "libstdc++", "libc++",
		"libgcc_s", "ld-linux", "ld-musl",    "[vdso]"
	};
	const char *slash = strrchr(place->object, '/');

	for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++)
		if (g_str_has_prefix(slash ? slash + 1 : place->object,
				     libraries[i]))
			return true;
	return g_str_has_prefix(place->file ?: "", "/usr/include/");
}

static int merit_of(const struct tma_location *place)
{
	if (place->kernel)
		return strstr(place->label, "schedule") ? 1 : 2;
	if (is_the_systems(place))
		return 3;
	return 4;
}

const struct tma_location *tma_stack_place(const struct tma_stack *stack)
{
	const struct tma_location *best = NULL;

	for (unsigned int i = 0; stack && i < stack->count; i++) {
		const struct tma_location *place = stack->frames[i];

		/* Beyond a gap, a frame says too little. */
		if (place->missing)
			break;
		/* A static program has the C library within it, but not its lines. */
		if (!best || merit_of(place) > merit_of(best) ||
		    (place->object == best->object && place->file &&
		     !best->file && !is_the_systems(place)))
			best = place;
	}
	return best;
}

const char *tma_stack_flaw_text(enum tma_stack_flaw flaw)
{
	static const char *const texts[TMA_NR_STACK_FLAWS] = {
		[TMA_STACK_NO_FRAME_POINTERS] =
			"in code without frame pointers; record with --stacks=dwarf, or build with -fno-omit-frame-pointer",
		[TMA_STACK_NO_TABLES] =
			"where the unwind tables are missing or do not fit the stack; keep the program's .eh_frame, or build with -fno-omit-frame-pointer",
		[TMA_STACK_TOO_DEEP] =
			"since a record has room for 127 frame pointers and 32 KiB of stack; look at their inner frames, which are right",
		[TMA_STACK_UNMAPPED] =
			"in the kernel, since their process was being forked or replaced, or is not traced; for all processes, record with --all-tasks",
	};

	return texts[flaw];
}

const GPtrArray *tma_host_missing_files(const struct tma_host *host)
{
	return stacks_of((struct host *)host)->missing;
}
