/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the kernel's field macros mean in a generated probe.
 *
 * A record has the fields of fixed size first, as a packed struct, and then a
 * tail of strings and sequences. Each field macro expands to a tuple of five
 * pieces of code, and TM_EACH() picks one piece from every tuple:
 *
 *	TM_MEMBER	its member of the struct
 *	TM_FIXED_SPEC	its description, if it is in the struct
 *	TM_TAIL_SPEC	its description, if it is in the tail
 *	TM_MEASURE	adds its length to tm_size, before the reservation
 *	TM_PLACE	takes its room at tm_tail, after the reservation
 *
 * So TM_EACH(TM_MEMBER, __field(int, a) __string(b, s) __field(u8, c)) is
 * "int a; u8 c;".
 */
#ifndef _TRACEMARK_PROBES_GENERATED_FIELDS_H
#define _TRACEMARK_PROBES_GENERATED_FIELDS_H

#include <linux/cpumask.h>
#include <linux/overflow.h>

/* clang-format off */

/* Two macros take turns, because none can expand within itself. */
#define TM_EACH(piece, ...) TM_FINISH(piece##_A __VA_ARGS__)
#define TM_FINISH(...) TM_PASTE_END(__VA_ARGS__)
#define TM_PASTE_END(...) __VA_ARGS__##_END
#define TM_OPEN(...) __VA_ARGS__

#define TM_MEMBER_A(a, b, c, d, e) TM_OPEN a TM_MEMBER_B
#define TM_MEMBER_B(a, b, c, d, e) TM_OPEN a TM_MEMBER_A
#define TM_MEMBER_A_END
#define TM_MEMBER_B_END
#define TM_FIXED_SPEC_A(a, b, c, d, e) TM_OPEN b TM_FIXED_SPEC_B
#define TM_FIXED_SPEC_B(a, b, c, d, e) TM_OPEN b TM_FIXED_SPEC_A
#define TM_FIXED_SPEC_A_END
#define TM_FIXED_SPEC_B_END
#define TM_TAIL_SPEC_A(a, b, c, d, e) TM_OPEN c TM_TAIL_SPEC_B
#define TM_TAIL_SPEC_B(a, b, c, d, e) TM_OPEN c TM_TAIL_SPEC_A
#define TM_TAIL_SPEC_A_END
#define TM_TAIL_SPEC_B_END
#define TM_MEASURE_A(a, b, c, d, e) TM_OPEN d TM_MEASURE_B
#define TM_MEASURE_B(a, b, c, d, e) TM_OPEN d TM_MEASURE_A
#define TM_MEASURE_A_END
#define TM_MEASURE_B_END
#define TM_PLACE_A(a, b, c, d, e) TM_OPEN e TM_PLACE_B
#define TM_PLACE_B(a, b, c, d, e) TM_OPEN e TM_PLACE_A
#define TM_PLACE_A_END
#define TM_PLACE_B_END

#define TM_IS_POINTER(type) \
	(__builtin_classify_type((type)0) == __builtin_classify_type((void *)0))
#define TM_FLAGS(type) \
	(TM_IS_POINTER(type) ? TM_FIELD_HEX : is_signed_type(type) ? TM_FIELD_SIGNED : 0)
#define TM_NAMED_FLAGS(name)					\
	(!__builtin_strcmp(name, "pid_t") ? TM_FIELD_TASK :	\
	 !__builtin_strcmp(name, "gfp_t") ? TM_FIELD_HEX : 0)
#define TM_ELEMENT_FLAGS(type) \
	(__builtin_types_compatible_p(type, char) ? TM_FIELD_TEXT : TM_FLAGS(type))

#define TM_SPEC(item, kind, size, flags, count) { #item, kind, size, flags, count },

#define TM_FIXED(member, item, kind, size, flags, count) \
	((member;), (TM_SPEC(item, kind, size, flags, count)), (), (), ())

#define __field(type, item) \
	TM_FIXED(type item, item, TM_FIELD_INT, sizeof(type),		\
		 TM_FLAGS(type) | TM_NAMED_FLAGS(#type), 0)
#define __field_ext(type, item, filter) __field(type, item)
#define __field_struct(type, item) \
	TM_FIXED(type item, item, TM_FIELD_ARRAY, 1, TM_FIELD_HEX, sizeof(type))
#define __array(type, item, count) \
	TM_FIXED(type item[count], item, TM_FIELD_ARRAY, sizeof(type), \
		 TM_ELEMENT_FLAGS(type), count)

#define TM_SEQUENCE(type, item, count, flags)				\
	((), (), (TM_SPEC(item, TM_FIELD_SEQUENCE, sizeof(type), flags, 0)), \
	 (const u32 tm_count_##item = (count);				\
		type *tm_array_##item __maybe_unused;				\
		tm_size += sizeof(u16) + (u64)tm_count_##item * sizeof(type);), \
	 (tm_array_##item = tm_place_sequence(&tm_tail, tm_count_##item, sizeof(type));))

#define __dynamic_array(type, item, count) \
	TM_SEQUENCE(type, item, count, TM_ELEMENT_FLAGS(type))
#define __bitmask(item, bits) \
	TM_SEQUENCE(unsigned long, item, BITS_TO_LONGS(bits), TM_FIELD_HEX)
#define __cpumask(item) __bitmask(item, nr_cpumask_bits)

/*
 * A string is copied from the source that it was measured at, and the assignment
 * cannot reach it. So it always ends where the record says that it does.
 */
#define __string(item, source)						\
	((), (), (TM_SPEC(item, TM_FIELD_STRING, 1, 0, 0)),		\
	 (const char *tm_source_##item = tm_string_or_null(source);	\
		const u32 tm_bytes_##item = strlen(tm_source_##item) + 1;	\
		tm_size += tm_bytes_##item;),					\
	 (tm_fill_string(tm_tail, tm_source_##item, tm_bytes_##item);	\
		tm_tail += tm_bytes_##item;))

/* clang-format on */

/* Some kernels name the source again here. */
#define __assign_str(item, ...) ((void)tm_source_##item)

#define __get_dynamic_array(item) ((void *)tm_array_##item)
#define __get_dynamic_array_len(item) \
	(tm_count_##item * sizeof(*tm_array_##item))
#define __get_str(item) ((char *)tm_array_##item)
#define __assign_bitmask(item, source, bits) \
	memcpy(tm_array_##item, source, __get_dynamic_array_len(item))
#define __assign_cpumask(item, source) \
	__assign_bitmask(item, source, nr_cpumask_bits)

/* The compiler would use rep stos, which is slow to start, for all but a few bytes. */
static __always_inline void tm_clear(void *to, const size_t size)
{
	size_t i;

#pragma GCC unroll 32
	for (i = 0; i + sizeof(long) <= size; i += sizeof(long))
		*(long *)(to + i) = 0;
	__builtin_memset(to + i, 0, size - i);
}

static inline void *tm_place_sequence(void **tail, u32 count, size_t size)
{
	void *elements = *tail + sizeof(u16);

	*(u16 *)*tail = count;
	*tail = elements + count * size;
	return memset(elements, 0, count * size);
}

/* The kernel tells them from other addresses only in its print formats. */
static void __init tm_mark_code_addresses(struct tm_field_spec *field,
					  unsigned int count)
{
	static const char *const names[] = {
		"function", "func",	 "fun",	    "fn",
		"callback", "cb",	 "handler", "location",
		"callsite", "call_site", "ip",
	};

	for (; count--; field++)
		if (field->kind == TM_FIELD_INT &&
		    field->size == sizeof(long) &&
		    match_string(names, ARRAY_SIZE(names), field->name) >= 0)
			field->flags |= TM_FIELD_HEX | TM_FIELD_SYMBOL;
}

#endif /* _TRACEMARK_PROBES_GENERATED_FIELDS_H */
