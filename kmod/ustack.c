// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel does not unwind a user stack: it has no unwind tables. It records
 * what a reader with those tables needs, which is the return addresses and saved
 * frame pointers near the top, and from there on the chain of frame pointers.
 *
 * It cannot tell which words those are, so it keeps each that points into code or
 * into the stack. That is a fraction of a copy's size, and has none of the
 * program's secrets.
 */
#include <linux/mm.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <tracemark/internal/copy.h>

#include "maps.h"
#include "ustack.h"

#define MAX_WORDS 1000
#define MAX_LINKS 127
#define MAX_MAPPINGS 48
#define PIECE_SIZE TM_REACH_LIBRARY
/* A frame pointer lies no further above the stack pointer than this. */
#define MAX_STACK_SIZE SZ_8M
/* Of 32 bits, a wider range would take too much data for addresses. */
#define MAX_NARROW_JIT SZ_16M
/* A search for a lost frame pointer tries no more words than this. */
#define MAX_GUESSES 32

#define SEQUENCE(name, size)                                \
	{                                                   \
		name, TM_FIELD_SEQUENCE, size, TM_FIELD_HEX \
	}

const struct tm_field_spec tm_ustack_fields[TM_USTACK_NR_FIELDS] = {
	SEQUENCE("ustack_words", 8),
	SEQUENCE("ustack", 8),
	SEQUENCE("ustack_links", 4),
	SEQUENCE("ustack_maps", 8),
	{ "ustack_sp", TM_FIELD_INT, 8, TM_FIELD_HEX },
	{ "ustack_bp", TM_FIELD_INT, 8, TM_FIELD_HEX },
	{ "ustack_size", TM_FIELD_INT, 2 },
	{ "ustack_flags", TM_FIELD_INT, 1, TM_FIELD_HEX },
};

struct sequence {
	u16 count;
	u64 items[];
} __packed;

struct tail {
	u64 sp;
	u64 bp;
	u16 size;
	u8 flags;
} __packed;

struct walk {
	const struct tm_layout *layout;
	const struct tm_mapping *last; /* in which an address was found */
	unsigned long code_start; /* no code is outside these */
	unsigned long code_span;
	unsigned long sp;
	unsigned int word_size;
	unsigned int nr_mappings;
	unsigned int nr_links;
	u8 flags;
	bool has_jit;
	bool reached; /* a fetch has shown the task's memory to be in place */
	const struct tm_mapping *mappings[MAX_MAPPINGS];
	u32 links[MAX_LINKS];
	u8 piece[PIECE_SIZE] __aligned(8);
};

static_assert(4 * sizeof(u16) + MAX_WORDS * 8 + (MAX_LINKS + 1) * 8 +
		      MAX_LINKS * 4 + MAX_MAPPINGS * 24 + sizeof(struct tail) +
		      sizeof(struct walk) + 8 <=
	      TM_USTACK_ROOM);

/* Reading can fault, and a fault can be an event: a bit for each kind of context */
static DEFINE_PER_CPU(u8, reading);

static bool note_mapping(struct walk *walk, const struct tm_mapping *mapping)
{
	unsigned int i;

	for (i = 0; i < walk->nr_mappings; i++)
		if (walk->mappings[i] == mapping)
			return true;
	if (i == MAX_MAPPINGS) {
		walk->flags |= TM_USTACK_DEEP;
		return false;
	}
	walk->mappings[walk->nr_mappings++] = mapping;
	return true;
}

static __always_inline bool has(const struct tm_mapping *mapping,
				unsigned long address)
{
	return address >= mapping->start && address < mapping->end;
}

static noinline bool find_code(struct walk *walk, unsigned long address)
{
	const struct tm_layout *layout = walk->layout;
	const struct tm_mapping *mapping = tm_layout_search(layout, address);

	if (mapping == layout->list + layout->count || address < mapping->start)
		return walk->has_jit && has(&layout->jit, address) &&
		       note_mapping(walk, &layout->jit);
	if (!note_mapping(walk, mapping))
		return false;
	walk->last = mapping;
	return true;
}

/* If it is, the record gets its mapping. */
static __always_inline bool is_code(struct walk *walk, unsigned long address)
{
	return address - walk->code_start < walk->code_span &&
	       (has(walk->last, address) || find_code(walk, address));
}

static __always_inline bool is_stack(const struct walk *walk,
				     unsigned long address)
{
	return address - walk->sp < MAX_STACK_SIZE;
}

static __always_inline unsigned long word_at(const void *words, unsigned int i,
					     unsigned int word_size)
{
	if (word_size == 4)
		return ((const u32 *)words)[i];
	return ((const u64 *)words)[i];
}

/* Into walk->piece. This fails in an NMI that has come in a switch of memory. */
static __always_inline bool fetch(struct walk *walk, unsigned long from,
				  size_t size)
{
	if (copy_from_user_nmi(walk->piece, (const void __user *)from, size))
		return false;
	walk->reached = true;
	return true;
}

struct frame {
	unsigned long link;
	unsigned long caller;
};

/* A fetch costs several times as much. Page faults are disabled. */
static __always_inline bool load_frame(struct frame *frame, unsigned long from,
				       const unsigned int word_size)
{
	const unsigned long __user *wide = (const void __user *)from;
	const u32 __user *narrow = (const void __user *)from;

	if (!user_read_access_begin(wide, 2 * word_size))
		return false;
	if (word_size == 4) {
		unsafe_get_user(frame->link, narrow, fault);
		unsafe_get_user(frame->caller, narrow + 1, fault);
	} else {
		unsafe_get_user(frame->link, wide, fault);
		unsafe_get_user(frame->caller, wide + 1, fault);
	}
	user_read_access_end();
	return true;

fault:
	user_read_access_end();
	return false;
}

/* Above a first thread's frames is its environment, and above another's its TLS. */
static unsigned int size_to_search(const struct walk *walk, unsigned int reach)
{
	unsigned long size = min_t(unsigned long, reach,
				   current->mm->start_stack - walk->sp);

#ifdef CONFIG_X86_64
	size = min(size, current->thread.fsbase - walk->sp);
#endif
	return round_down(size, walk->word_size);
}

static __always_inline unsigned int keep_addresses(struct walk *walk,
						   struct sequence *words,
						   unsigned int at,
						   unsigned int size,
						   const unsigned int word_size)
{
	unsigned int i, count = words->count;

	for (i = 0; i < size / word_size; i++) {
		u64 word = word_at(walk->piece, i, word_size);
		u64 index = at / word_size + i;

		if ((!is_code(walk, word) && !is_stack(walk, word)) ||
		    word >> TM_USTACK_INDEX_SHIFT)
			continue;
		if (count == MAX_WORDS)
			break;
		words->items[count++] = index << TM_USTACK_INDEX_SHIFT | word;
	}
	words->count = count;
	return i * word_size;
}

/* Returns the bytes searched. A large frame may have pages that are not there. */
static unsigned int put_words(struct walk *walk, struct sequence *words,
			      unsigned int reach)
{
	unsigned int at = 0, end = size_to_search(walk, reach);

	while (at < end && words->count < MAX_WORDS) {
		unsigned int in_page =
			PAGE_SIZE - offset_in_page(walk->sp + at);
		unsigned int size = min3(end - at, in_page, 0U + PIECE_SIZE);

		if (!fetch(walk, walk->sp + at, size))
			at += in_page;
		else if (walk->word_size == 4)
			at += keep_addresses(walk, words, at, size, 4);
		else
			at += keep_addresses(walk, words, at, size, 8);
	}
	return min(at, end);
}

static __always_inline void follow_links(struct walk *walk,
					 struct sequence *frames,
					 unsigned long link,
					 const unsigned int word_size)
{
	unsigned long lowest = walk->sp;
	unsigned int count = 0;
	struct frame frame;

	while (link >= lowest && is_stack(walk, link) &&
	       IS_ALIGNED(link, word_size) &&
	       load_frame(&frame, link, word_size) &&
	       is_code(walk, frame.caller)) {
		if (count == MAX_LINKS) {
			walk->flags |= TM_USTACK_DEEP;
			break;
		}
		walk->links[count++] = link - walk->sp;
		frames->items[count] = frame.caller;
		lowest = link + 2 * word_size;
		link = frame.link;
	}
	if (count && !link)
		walk->flags |= TM_USTACK_ROOTED;
	walk->nr_links = count;
	frames->count = 1 + count;
}

/* @frames has the first address alone. */
static void follow_chain(struct walk *walk, struct sequence *frames,
			 unsigned long link)
{
	if (!is_stack(walk, link) || !(walk->reached || fetch(walk, link, 1)))
		return;
	pagefault_disable();
	if (walk->word_size == 4)
		follow_links(walk, frames, link, 4);
	else
		follow_links(walk, frames, link, 8);
	pagefault_enable();
}

/*
 * A library without frame pointers may use the register for something else, and
 * has then saved its caller's among the words. A wrong guess does no harm: the
 * reader follows a chain only from a link that its tables lead to.
 */
static void guess_chain(struct walk *walk, struct sequence *frames,
			const struct sequence *words)
{
	unsigned int i, guesses = 0;

	for (i = 0; i < words->count && guesses < MAX_GUESSES; i++) {
		unsigned long word =
			words->items[i] & (BIT_ULL(TM_USTACK_INDEX_SHIFT) - 1);

		if (!is_stack(walk, word))
			continue;
		follow_chain(walk, frames, word);
		if (walk->nr_links)
			return;
		guesses++;
	}
}

static void *put_links(void *at, const struct walk *walk)
{
	*(u16 *)at = walk->nr_links;
	tm_copy(at + sizeof(u16), walk->links, walk->nr_links * sizeof(u32));
	return at + sizeof(u16) + walk->nr_links * sizeof(u32);
}

static void *put_mappings(struct sequence *to, const struct walk *walk,
			  struct tm_maps *maps)
{
	unsigned int i;

	for (i = 0; i < walk->nr_mappings; i++) {
		const struct tm_mapping *mapping = walk->mappings[i];

		to->items[3 * i] = mapping->start;
		to->items[3 * i + 1] = mapping->end;
		to->items[3 * i + 2] =
			(u64)mapping->page << 32 | mapping->code->number;
		tm_code_use(&maps->codes, mapping->code);
	}
	to->count = 3 * i;
	return (void *)to + struct_size(to, items, 3 * i);
}

static void begin_walk(struct walk *walk, const struct tm_layout *layout,
		       struct pt_regs *regs)
{
	static const struct tm_mapping nowhere;
	unsigned long start = layout->jit.end ? layout->jit.start : ULONG_MAX;
	unsigned long end = layout->jit.end;

	if (layout->count) {
		start = min(start, layout->list[0].start);
		end = max(end, layout->list[layout->count - 1].end);
	}
	walk->layout = layout;
	walk->last = &nowhere;
	walk->code_start = start;
	walk->code_span = end - min(start, end);
	walk->word_size = user_64bit_mode(regs) ? 8 : 4;
	walk->sp = walk->word_size == 4 ? (u32)regs->sp : regs->sp;
	walk->flags = walk->word_size == 4 ? TM_USTACK_32BIT : 0;
	walk->has_jit = layout->jit.code &&
			(walk->word_size == 8 ||
			 layout->jit.end - layout->jit.start <= MAX_NARROW_JIT);
	walk->reached = false;
	walk->nr_mappings = 0;
	walk->nr_links = 0;
}

static void *put_stack(void *at, struct tm_maps *maps, struct walk *walk,
		       struct pt_regs *regs, enum tm_ustack_reach reach)
{
	unsigned long bp = walk->word_size == 4 ? (u32)regs->bp : regs->bp;
	u8 level = BIT(interrupt_context_level());
	u8 before = raw_cpu_read(reading);
	bool can_read =
		!(before & level) && IS_ALIGNED(walk->sp, walk->word_size);
	struct sequence *words = at, *frames;
	unsigned int size = 0;
	struct tail *tail;

	raw_cpu_write(reading, before | level);
	is_code(walk, regs->ip);
	words->count = 0;
	if (can_read)
		size = put_words(walk, words, reach);

	frames = at + struct_size(words, items, words->count);
	frames->count = 1;
	frames->items[0] = regs->ip;
	if (can_read)
		follow_chain(walk, frames, bp);
	if (can_read && !walk->nr_links)
		guess_chain(walk, frames, words);
	raw_cpu_write(reading, before);

	at = (void *)frames + struct_size(frames, items, frames->count);
	tail = put_mappings(put_links(at, walk), walk, maps);
	tail->sp = walk->sp;
	tail->bp = is_stack(walk, bp) ? bp : 0;
	tail->size = size;
	tail->flags =
		walk->flags | (reach == TM_REACH_DWARF ? TM_USTACK_DWARF : 0);
	return tail + 1;
}

static void *put_nothing(void *at, u8 flags)
{
	struct tail *tail = at + 4 * sizeof(u16);

	memset(at, 0, 4 * sizeof(u16));
	*tail = (struct tail){ .flags = flags };
	return tail + 1;
}

void *tm_ustack_put(void *at, struct tm_maps *maps, struct pt_regs *regs,
		    enum tm_ustack_reach reach)
{
	struct walk *walk =
		PTR_ALIGN(at + TM_USTACK_ROOM - sizeof(*walk) - 8, 8);
	const struct tm_layout *layout;

	if (!current->mm || current->flags & (PF_KTHREAD | PF_IO_WORKER))
		return put_nothing(at, 0);
	layout = rcu_is_watching() ? tm_layout_current(maps) : NULL;
	if (!layout)
		return put_nothing(at, TM_USTACK_UNMAPPED);
	if (!regs || !user_mode(regs))
		regs = task_pt_regs(current);
	begin_walk(walk, layout, regs);
	return put_stack(at, maps, walk, regs, reach);
}
