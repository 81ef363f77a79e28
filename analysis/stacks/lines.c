// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Units are found by their own ranges, since clang writes no .debug_aranges, by
 * which libdw would find them.
 */
#include "stacks/lines.h"

#include <dwarf.h>

#include "code/elf.h"

/* Of namespaces, blocks and inlined calls within one another */
#define MAX_NESTING 128

struct range {
	uint64_t start, end;
	Dwarf_Die unit;
};

struct lines {
	GArray *ranges; /* by address */
};

static int compare_ranges(const void *first, const void *second)
{
	const struct range *a = first, *b = second;

	return (a->start > b->start) - (a->start < b->start);
}

struct lines *tma_lines_new(Dwarf *dwarf)
{
	struct lines *lines = g_new(struct lines, 1);
	Dwarf_CU *unit = NULL;
	struct range range;

	lines->ranges = g_array_new(FALSE, FALSE, sizeof(range));
	while (dwarf && !dwarf_get_units(dwarf, unit, &unit, NULL, NULL,
					 &range.unit, NULL)) {
		ptrdiff_t next = 0;
		Dwarf_Addr base;

		/* A linker leaves what it has discarded at address 0. */
		while (range.unit.addr &&
		       (next = dwarf_ranges(&range.unit, next, &base,
					    &range.start, &range.end)) > 0)
			if (range.start && range.start < range.end)
				g_array_append_val(lines->ranges, range);
	}
	g_array_sort(lines->ranges, compare_ranges);
	return lines;
}

void tma_lines_free(struct lines *lines)
{
	if (lines)
		g_array_unref(lines->ranges);
	g_free(lines);
}

static Dwarf_Die *find_unit(const struct lines *lines, uint64_t address)
{
	struct range *ranges = (struct range *)lines->ranges->data;
	guint low = 0, high = lines->ranges->len;

	while (low < high) {
		guint middle = low + (high - low) / 2;

		if (ranges[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address < ranges[low - 1].end ? &ranges[low - 1].unit :
						      NULL;
}

static bool has_address(Dwarf_Die *die, uint64_t address)
{
	Dwarf_Addr start;

	return (dwarf_lowpc(die, &start) || start) &&
	       dwarf_haspc(die, address) > 0;
}

/* Appends the inlined calls that have the address, the outermost first. */
/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_NESTING deep */
static bool find_calls(Dwarf_Die *parent, uint64_t address, GArray *calls,
		       unsigned int depth)
{
	Dwarf_Die die;

	if (depth == MAX_NESTING || dwarf_child(parent, &die))
		return false;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_namespace || tag == DW_TAG_module) {
			if (find_calls(&die, address, calls, depth + 1))
				return true;
		} else if ((tag == DW_TAG_subprogram ||
			    tag == DW_TAG_lexical_block ||
			    tag == DW_TAG_inlined_subroutine) &&
			   has_address(&die, address)) {
			if (tag == DW_TAG_inlined_subroutine)
				g_array_append_val(calls, die);
			find_calls(&die, address, calls, depth + 1);
			return true;
		}
	} while (!dwarf_siblingof(&die, &die));
	return false;
}

/* C has a linkage name only where a library renames a function for its own ends. */
static char *name_of(Dwarf_Die *call)
{
	Dwarf_Attribute attribute;
	const char *linkage = dwarf_formstring(
		dwarf_attr_integrate(call, DW_AT_linkage_name, &attribute));
	char *name = linkage ? tm_demangle(linkage) : NULL;

	if (name && strcmp(name, linkage) != 0)
		return name;
	g_free(name);
	return g_strdup(dwarf_diename(call));
}

static void move_to_caller(struct tma_location *place, Dwarf_Die *unit,
			   Dwarf_Die *call)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;
	Dwarf_Files *files;

	place->file = NULL;
	place->line = 0;
	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute),
			    &file) ||
	    dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute),
			    &line) ||
	    dwarf_getsrcfiles(unit, &files, NULL))
		return;
	place->file = dwarf_filesrc(files, file, NULL, NULL);
	place->line = (int)line;
}

void tma_lines_locate(const struct lines *lines, uint64_t address,
		      struct tma_location outer, struct names *names,
		      GPtrArray *locations)
{
	g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
	Dwarf_Die *unit = find_unit(lines, address);
	Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, address) : NULL;

	/* Line 0 is what a compiler gives to code of its own. */
	if (row && !dwarf_lineno(row, &outer.line) && outer.line)
		outer.file = dwarf_linesrc(row, NULL, NULL);
	if (unit)
		find_calls(unit, address, calls, 0);
	for (guint i = calls->len; i--;) {
		Dwarf_Die *call = &g_array_index(calls, Dwarf_Die, i);
		g_autofree char *name = name_of(call);
		struct tma_location inner = { .function = name,
					      .file = outer.file,
					      .line = outer.line,
					      .object = outer.object,
					      .inlined = true };

		if (name)
			g_ptr_array_add(locations,
					(void *)tma_names_locate(names, inner));
		move_to_caller(&outer, unit, call);
	}
	g_ptr_array_add(locations, (void *)tma_names_locate(names, outer));
}
