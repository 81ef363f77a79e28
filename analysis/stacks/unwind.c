// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Each step from a frame to its caller follows the file's unwind tables, over those
 * words of the stack that were recorded. For a function with a frame pointer the
 * tables lead along the recorded chain, so one method serves both kinds of stack,
 * and a register that merely looks like a frame pointer misleads neither.
 *
 * Code without tables, such as a compiler makes at run time, is taken to have
 * frame pointers.
 */
#include "stacks/unwind.h"

#include <dwarf.h>
#include <stdlib.h>
#include <tracemark/format.h>

#define MAX_FRAMES 1024
#define MAX_OPERANDS 8

/* The only registers that a step needs, with their numbers in DWARF */
enum reg {
	IP,
	SP,
	BP,
	NR_REGS
};

static const unsigned int numbers_of_64[NR_REGS] = { 16, 7, 6 };
static const unsigned int numbers_of_32[NR_REGS] = { 8, 4, 5 };

struct frame {
	uint64_t regs[NR_REGS];
	bool has_bp;
	bool interrupted; /* ip is the next instruction, not a return address */
};

struct unwinder {
	const struct ustack *stack;
	struct objects *objects;
	const unsigned int *numbers;
	unsigned int word_size;
};

static int compare_words(const void *first, const void *second)
{
	const struct word *a = first, *b = second;

	return (a->address > b->address) - (a->address < b->address);
}

static bool read_word(const struct unwinder *unwinder, uint64_t address,
		      uint64_t *value)
{
	const GArray *words = unwinder->stack->words;
	const struct word *word =
		words->len ? bsearch(&(struct word){ .address = address },
				     words->data, words->len, sizeof(*word),
				     compare_words) :
			     NULL;

	if (word)
		*value = word->value;
	return word;
}

static bool read_register(const struct unwinder *unwinder,
			  const struct frame *frame, uint64_t number,
			  uint64_t *value)
{
	for (int reg = 0; reg < NR_REGS; reg++) {
		if (unwinder->numbers[reg] != number)
			continue;
		*value = frame->regs[reg];
		return reg != BP || frame->has_bp;
	}
	return false;
}

static bool is_offset_register(const Dwarf_Op *op)
{
	return op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31;
}

static bool operand_of(const struct unwinder *unwinder,
		       const struct frame *frame, const Dwarf_Op *op,
		       uint64_t *value)
{
	bool known;

	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31) {
		*value = op->atom - DW_OP_lit0;
		return true;
	}
	if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts) {
		*value = op->number;
		return true;
	}
	if (op->atom != DW_OP_bregx && !is_offset_register(op))
		return false;
	known = read_register(unwinder, frame,
			      op->atom == DW_OP_bregx ?
				      op->number :
				      op->atom - DW_OP_breg0 + 0U,
			      value);
	if (known)
		*value += op->atom == DW_OP_bregx ? op->number2 : op->number;
	return known;
}

/* The operators that linkers use for the PLT, and the kernel for its vDSO */
static bool combine(uint8_t atom, uint64_t *left, uint64_t right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left <<= right % 64;
		return true;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		return true;
	default:
		return false;
	}
}

/* False if it needs what was not recorded. */
static bool evaluate(const struct unwinder *unwinder, const struct frame *frame,
		     uint64_t cfa, const Dwarf_Op *ops, size_t count,
		     uint64_t *result)
{
	uint64_t values[MAX_OPERANDS + 1] = { 0 };
	size_t top = 0;
	bool ok = true;

	for (const Dwarf_Op *op = ops; ok && op < ops + count; op++) {
		if (top == MAX_OPERANDS)
			return false;
		if (op->atom == DW_OP_call_frame_cfa)
			values[++top] = cfa;
		else if (operand_of(unwinder, frame, op, &values[top + 1]))
			top++;
		else if (op->atom == DW_OP_plus_uconst)
			values[top] += op->number;
		else if (op->atom == DW_OP_deref)
			ok = read_word(unwinder, values[top], &values[top]);
		else if (top > 1 &&
			 combine(op->atom, &values[top - 1], values[top]))
			top--;
		else
			ok = false;
	}
	*result = values[top];
	return ok && top;
}

enum outcome {
	UNKNOWN,
	KNOWN,
	UNDEFINED, /* of the return address: there is no caller */
};

static enum outcome restore(const struct unwinder *unwinder,
			    const struct frame *frame, Dwarf_Frame *rules,
			    uint64_t cfa, enum reg reg, uint64_t *value)
{
	Dwarf_Op room[3], *ops;
	bool is_value;
	size_t count;

	if (dwarf_frame_register(rules, (int)unwinder->numbers[reg], room, &ops,
				 &count))
		return UNKNOWN;
	if (!count && ops)
		return UNDEFINED;
	if (!count)
		return reg == BP && read_register(unwinder, frame,
						  unwinder->numbers[BP], value);
	is_value = ops[count - 1].atom == DW_OP_stack_value;
	if (!evaluate(unwinder, frame, cfa, ops, count - is_value, value))
		return UNKNOWN;
	/* An epilogue's rules may go on naming a slot that it has popped. */
	if (reg == BP && !is_value && *value < frame->regs[SP])
		return read_register(unwinder, frame, unwinder->numbers[BP],
				     value);
	return is_value || read_word(unwinder, *value, value);
}

static enum outcome step_by_rules(const struct unwinder *unwinder,
				  Dwarf_Frame *rules, struct frame *frame)
{
	struct frame caller = {};
	enum outcome outcome;
	bool has_cfa;
	Dwarf_Op *ops;
	size_t count;

	has_cfa = !dwarf_frame_cfa(rules, &ops, &count) &&
		  evaluate(unwinder, frame, 0, ops, count, &caller.regs[SP]);
	outcome = restore(unwinder, frame, rules, caller.regs[SP], IP,
			  &caller.regs[IP]);
	if (outcome != KNOWN)
		return outcome;
	dwarf_frame_info(rules, NULL, NULL, &caller.interrupted);
	if (!has_cfa || caller.regs[SP] <= frame->regs[SP])
		return UNKNOWN;
	caller.has_bp = restore(unwinder, frame, rules, caller.regs[SP], BP,
				&caller.regs[BP]) == KNOWN;
	*frame = caller;
	return KNOWN;
}

static bool step_by_pointer(const struct unwinder *unwinder,
			    struct frame *frame)
{
	uint64_t link = frame->regs[BP];
	struct frame caller = { .regs[SP] = link + 2ULL * unwinder->word_size };

	if (!frame->has_bp || link < frame->regs[SP] ||
	    !read_word(unwinder, link + unwinder->word_size, &caller.regs[IP]))
		return false;
	caller.has_bp = read_word(unwinder, link, &caller.regs[BP]);
	*frame = caller;
	return true;
}

static bool has_frame_pointer(const struct unwinder *unwinder,
			      Dwarf_Frame *rules)
{
	unsigned int bp = unwinder->numbers[BP];
	Dwarf_Op *ops;
	size_t count;

	return !dwarf_frame_cfa(rules, &ops, &count) && count &&
	       (ops->atom == DW_OP_bregx ? ops->number == bp :
					   ops->atom == DW_OP_breg0 + bp);
}

static const struct mapping *find_mapping(const struct unwinder *unwinder,
					  uint64_t address)
{
	const GArray *mappings = unwinder->stack->mappings;
	const struct mapping *found = NULL;

	for (guint i = 0; i < mappings->len; i++) {
		const struct mapping *mapping =
			&g_array_index(mappings, struct mapping, i);

		if (address >= mapping->start && address < mapping->end &&
		    (!found || tma_objects_is_jit(unwinder->objects, found)))
			found = mapping;
	}
	return found;
}

/* A call can be a function's last instruction, so a caller is found just before. */
static const struct site *site_of(const struct unwinder *unwinder,
				  const struct frame *frame)
{
	const struct mapping *mapping = find_mapping(unwinder, frame->regs[IP]);

	if (!mapping && !frame->interrupted)
		return NULL;
	return tma_objects_site(unwinder->objects, mapping,
				frame->regs[IP] - !frame->interrupted);
}

/*
 * Functions without frame pointers may leave the register alone. The chain then
 * goes on, beyond them and beyond the first caller that has one.
 */
static bool step_over_gap(const struct unwinder *unwinder, struct frame *frame)
{
	struct frame caller = *frame;
	const struct site *site = step_by_pointer(unwinder, &caller) ?
					  site_of(unwinder, &caller) :
					  NULL;

	if (!site || !site->rules || !has_frame_pointer(unwinder, site->rules))
		return false;
	*frame = caller;
	return true;
}

/*
 * Beyond these is the C library's way of starting. It is left out, since only some
 * stacks would reach all of it, and a flame graph would have several roots.
 */
static bool is_outermost(const struct site *site)
{
	static const char *const roots[] = { "main", "start_thread",
					     "__libc_start_main",
					     "__libc_start_call_main", NULL };
	const struct tma_location *place =
		site->locations->pdata[site->locations->len - 1];

	return g_strv_contains(roots, place->function ?: "");
}

/*
 * A thread begins with a null frame pointer, in the C library or in a runtime of its
 * own. Other code may merely have had a 0 in that register.
 */
static bool begins_thread(const struct site *site, const struct frame *frame)
{
	const struct tma_location *place = site->locations->pdata[0];

	return frame->has_bp && !frame->regs[BP] &&
	       (!site->rules || strstr(place->object, "/libc.so") ||
		strstr(place->object, "/libpthread"));
}

static enum tma_stack_flaw flaw_at(const struct ustack *stack,
				   const struct site *site,
				   const struct frame *frame)
{
	bool dwarf = stack->flags & TM_USTACK_DWARF;

	if (stack->flags & TM_USTACK_DEEP)
		return TMA_STACK_TOO_DEEP;
	if (!site || !site->rules)
		return TMA_STACK_NO_TABLES;
	if (!dwarf)
		return TMA_STACK_NO_FRAME_POINTERS;
	return frame->regs[SP] - stack->sp >= stack->size / 2 &&
			       stack->size >= TM_USTACK_PAGE_SIZE ?
		       TMA_STACK_TOO_DEEP :
		       TMA_STACK_NO_TABLES;
}

enum tma_stack_flaw tma_unwind(const struct ustack *stack,
			       struct objects *objects, GPtrArray *frames)
{
	bool narrow = stack->flags & TM_USTACK_32BIT;
	const struct unwinder unwinder = { stack, objects,
					   narrow ? numbers_of_32 :
						    numbers_of_64,
					   narrow ? 4 : 8 };
	struct frame frame = { { stack->ip, stack->sp, stack->bp },
			       .has_bp = stack->bp,
			       .interrupted = !stack->in_call };
	enum tma_stack_flaw flaw = TMA_STACK_WHOLE;
	const struct site *site = NULL;

	while (frames->len < MAX_FRAMES &&
	       (site = site_of(&unwinder, &frame))) {
		enum outcome outcome =
			site->rules ?
				step_by_rules(&unwinder, site->rules, &frame) :
				UNKNOWN;

		g_ptr_array_extend(frames, site->locations, NULL, NULL);
		if (outcome == UNDEFINED || is_outermost(site))
			return flaw;
		if (outcome == KNOWN ||
		    ((!site->rules ||
		      has_frame_pointer(&unwinder, site->rules)) &&
		     step_by_pointer(&unwinder, &frame)))
			continue;
		if (begins_thread(site, &frame))
			return flaw;
		flaw = flaw_at(stack, site, &frame);
		g_ptr_array_add(frames, NULL);
		if (!step_over_gap(&unwinder, &frame))
			return flaw;
	}
	g_ptr_array_add(frames, NULL);
	return site ? TMA_STACK_TOO_DEEP : TMA_STACK_NO_TABLES;
}
