/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * MARK() in a C or C++ program. Include <tracemark/marker.h>, not this file.
 *
 *	MARK(request_begin, "id %lu path %s", id, path);
 *
 * is an SDT probe, as perf, bpftrace and gdb know them. That line leaves:
 *
 *  - a test of the probe's semaphore, which the kernel raises while a tracer is
 *    attached. A marker without arguments needs none.
 *  - behind that test, the arguments' code and a NOP for the breakpoint.
 *  - an SDT note, which says where the NOP is and where each argument is there.
 *  - two notes of our own, one with the format and one with the NOP's address.
 *    A key joins them, since the format needs an asm without operands, in which
 *    '%' is no escape.
 *
 * Notes are not loaded, and survive strip. Nothing needs to be linked.
 */
#ifndef _TRACEMARK_PROGRAM_MARKER_H
#define _TRACEMARK_PROGRAM_MARKER_H

/* clang-format off */

/* The contract between built programs and every later tracer */
#define TRACEMARK_NOTE_SECTION ".note.tracemark"
#define TRACEMARK_NOTE_OWNER "tracemark"
#define TRACEMARK_NOTE_FORMAT 1 /* the key and the format, each with its NUL */
#define TRACEMARK_NOTE_SITE 2 /* the NOP's address, and the key */
/* Stands for the program's name, which the compiler does not know. */
#define TRACEMARK_DEFAULT_PROVIDER "tracemark"

#define MARK(name, ...) \
	__TRACEMARK(#name, __TRACEMARK_COUNT(__VA_ARGS__), \
		    #name " " __TRACEMARK_TEXT(__LINE__) " " \
		    __TRACEMARK_TEXT(__COUNTER__), __VA_ARGS__)
#define MARK_GENERIC MARK

static inline __attribute__((__format__(__printf__, 1, 2), __unused__))
void __tracemark_check(const char *__format __attribute__((__unused__)), ...)
{
}

#define __TRACEMARK(label, count, key, ...) do {			\
	_Pragma("GCC diagnostic push")					\
	_Pragma("GCC diagnostic error \"-Wformat\"")			\
	_Pragma("GCC diagnostic error \"-Wformat-extra-args\"")		\
	if (0)								\
		__tracemark_check(" " __VA_ARGS__);			\
	_Pragma("GCC diagnostic pop")					\
	__TRACEMARK_SITE(label, count, key, __VA_ARGS__, ~);		\
} while (0)

#define __TRACEMARK_TEXT(x) __TRACEMARK_QUOTE(x)
#define __TRACEMARK_QUOTE(x) #x

#define __TRACEMARK_COUNT(...)						\
	__TRACEMARK_PICK(__VA_ARGS__, MANY, MANY, MANY, MANY, 12, 11,	\
			 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, ~)
#define __TRACEMARK_PICK(format, a, b, c, d, e, f, g, h, i, j, k, l, m,	\
			 n, o, p, count, ...) count

/* fn(n, argument) for each, with sep() between them; n counts down to 1. */
#define __TRACEMARK_EACH_0(fn, sep, ...)
#define __TRACEMARK_EACH_1(fn, sep, x, ...) fn(1, x)
#define __TRACEMARK_EACH_2(fn, sep, x, ...) fn(2, x) sep() __TRACEMARK_EACH_1(fn, sep, __VA_ARGS__)
#define __TRACEMARK_EACH_3(fn, sep, x, ...) fn(3, x) sep() __TRACEMARK_EACH_2(fn, sep, __VA_ARGS__)
#define __TRACEMARK_EACH_4(fn, sep, x, ...) fn(4, x) sep() __TRACEMARK_EACH_3(fn, sep, __VA_ARGS__)
#define __TRACEMARK_EACH_5(fn, sep, x, ...) fn(5, x) sep() __TRACEMARK_EACH_4(fn, sep, __VA_ARGS__)
#define __TRACEMARK_EACH_6(fn, sep, x, ...) fn(6, x) sep() __TRACEMARK_EACH_5(fn, sep, __VA_ARGS__)
#define __TRACEMARK_EACH_7(fn, sep, x, ...) fn(7, x) sep() __TRACEMARK_EACH_6(fn, sep, __VA_ARGS__)
#define __TRACEMARK_EACH_8(fn, sep, x, ...) fn(8, x) sep() __TRACEMARK_EACH_7(fn, sep, __VA_ARGS__)
#define __TRACEMARK_EACH_9(fn, sep, x, ...) fn(9, x) sep() __TRACEMARK_EACH_8(fn, sep, __VA_ARGS__)
#define __TRACEMARK_EACH_10(fn, sep, x, ...) fn(10, x) sep() __TRACEMARK_EACH_9(fn, sep, __VA_ARGS__)
#define __TRACEMARK_EACH_11(fn, sep, x, ...) fn(11, x) sep() __TRACEMARK_EACH_10(fn, sep, __VA_ARGS__)
#define __TRACEMARK_EACH_12(fn, sep, x, ...) fn(12, x) sep() __TRACEMARK_EACH_11(fn, sep, __VA_ARGS__)
#define __TRACEMARK_EACH_MANY(fn, sep, ...) a_marker_takes_at_most_12_arguments
#define __TRACEMARK_COMMA() ,
#define __TRACEMARK_SPACE() " "
#define __TRACEMARK_NOTHING()

#if !defined(__ELF__) || !(defined(__x86_64__) || defined(__i386__))
#define __TRACEMARK_SITE(label, count, key, ...) (void)0
#else

#define __TRACEMARK_SITE(label, count, key, format, ...) do {		\
	int __tracemark_on = 1;						\
									\
	if (count)							\
		__TRACEMARK_TEST(label, __tracemark_on);		\
	if (__builtin_expect(__tracemark_on, !(count))) {		\
		__asm__(__TRACEMARK_NOTE(TRACEMARK_NOTE_SECTION,	\
			TRACEMARK_NOTE_OWNER, TRACEMARK_NOTE_FORMAT,	\
			".asciz \"" key "\"\n"				\
			".ascii " #format "\n.byte 0\n"));		\
		__TRACEMARK_FIRE(__TRACEMARK_EACH_##count, label, key,	\
				 __VA_ARGS__);				\
	}								\
} while (0)

/* Arguments are promoted as printf's are, and each is evaluated once. */
#ifdef __cplusplus
extern "C++" {
template <class __T> struct __tracemark_is { enum { __signed_ = 0 }; };
template <> struct __tracemark_is<int> { enum { __signed_ = 1 }; };
template <> struct __tracemark_is<long> { enum { __signed_ = 1 }; };
template <> struct __tracemark_is<long long> { enum { __signed_ = 1 }; };
}
#define __TRACEMARK_SIGNED(a) __tracemark_is<decltype(a)>::__signed_
#define __TRACEMARK_BYTES(a) static_cast<int>(sizeof(a))
#define __TRACEMARK_ASSERT static_assert
#if __cplusplus >= 201402L
#define __TRACEMARK_PARAMETER(n, x) auto __tracemark_##n
#else
#define __TRACEMARK_PARAMETER(n, x) decltype(+(x)) __tracemark_##n
#endif
#define __TRACEMARK_VALUE(n, x) +(x)

/* In a call, a temporary such as that of name().c_str() outlives the probe. */
#define __TRACEMARK_FIRE(each, label, key, ...)				\
	[](each(__TRACEMARK_PARAMETER, __TRACEMARK_COMMA, __VA_ARGS__))	\
	__attribute__((__always_inline__)) {				\
		__TRACEMARK_PROBE(each, label, key, __VA_ARGS__);	\
	}(each(__TRACEMARK_VALUE, __TRACEMARK_COMMA, __VA_ARGS__))
#else
#define __TRACEMARK_SIGNED(a) \
	__extension__ _Generic(a, int: 1, long: 1, long long: 1, default: 0)
#define __TRACEMARK_BYTES(a) (int)sizeof(a)
#define __TRACEMARK_ASSERT __extension__ _Static_assert
#define __TRACEMARK_VALUE(n, x) \
	__extension__ __auto_type __tracemark_##n = 1 ? (x) : 0;

#define __TRACEMARK_FIRE(each, label, key, ...) do {			\
	each(__TRACEMARK_VALUE, __TRACEMARK_NOTHING, __VA_ARGS__)	\
	__TRACEMARK_PROBE(each, label, key, __VA_ARGS__);		\
} while (0)
#endif

/* No operand names a symbol, which strip would take away. */
#ifdef __x86_64__
#define __TRACEMARK_PLACE "nr"
#define __TRACEMARK_SETTLE(n, x)
/* Kernels that can run a probe without a trap do so at the second NOP. */
#define __TRACEMARK_NOP ".byte 0x90, 0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0\n"
#define __TRACEMARK_TEST(label, on)					\
	__asm__ __volatile__(__TRACEMARK_PROVIDED(label,		\
		"cmpw $0, " __TRACEMARK_SEMAPHORE(label) "(%%rip)\n")	\
		: "=@ccne"(on))
#else
/* A note cannot name a pair of registers, so these are on the stack. */
#define __TRACEMARK_PLACE "m"
#define __TRACEMARK_SETTLE(n, x) __asm__("" : "+m"(__tracemark_##n));
#define __TRACEMARK_NOP "nop\n"
#define __TRACEMARK_TEST(label, on)					\
	__asm__ __volatile__(__TRACEMARK_PROVIDED(label,		\
		"call 980f\n"						\
		"980: pop %%ecx\n"					\
		"cmpw $0, " __TRACEMARK_SEMAPHORE(label) "-980b(%%ecx)\n") \
		: "=@ccne"(on) : : "ecx")
#endif

#define __TRACEMARK_FLOAT_CLASS 8
#define __TRACEMARK_VET(n, x)						\
	__TRACEMARK_ASSERT(sizeof(__tracemark_##n) <= 8 &&		\
		__builtin_classify_type(__tracemark_##n) !=		\
		__TRACEMARK_FLOAT_CLASS,				\
		"a marker takes only integers, pointers and strings");
#define __TRACEMARK_ARGUMENT(n, x) "%c[size" #n "]@%[value" #n "]"
#define __TRACEMARK_OPERANDS(n, x)					\
	[size##n] "n"((1 - 2 * __TRACEMARK_SIGNED(__tracemark_##n)) *	\
		      __TRACEMARK_BYTES(__tracemark_##n)),		\
	[value##n] __TRACEMARK_PLACE(__tracemark_##n)

/* Memory is clobbered so that a string is written before it is read. */
#define __TRACEMARK_PROBE(each, label, key, ...)			\
	each(__TRACEMARK_VET, __TRACEMARK_NOTHING, __VA_ARGS__)		\
	each(__TRACEMARK_SETTLE, __TRACEMARK_NOTHING, __VA_ARGS__)	\
	__asm__ __volatile__(__TRACEMARK_PROVIDED(label,		\
		"981: " __TRACEMARK_NOP					\
		__TRACEMARK_SHARED(".stapsdt.base", "a", ".stapsdt.base", \
				   "_.stapsdt.base", 1)			\
		__TRACEMARK_NOTE(".note.stapsdt", "stapsdt", 3,		\
			__TRACEMARK_ADDRESS "981b, _.stapsdt.base, "	\
			__TRACEMARK_SEMAPHORE(label) "\n"		\
			".asciz \"\\provider\", \"" label "\", \""	\
			each(__TRACEMARK_ARGUMENT, __TRACEMARK_SPACE,	\
			     __VA_ARGS__) "\"\n")			\
		__TRACEMARK_NOTE(TRACEMARK_NOTE_SECTION,		\
			TRACEMARK_NOTE_OWNER, TRACEMARK_NOTE_SITE,	\
			__TRACEMARK_ADDRESS "981b\n"			\
			".asciz \"" key "\"\n"))			\
		: : each(__TRACEMARK_OPERANDS, __TRACEMARK_COMMA, __VA_ARGS__) \
		: "memory")

#ifdef __LP64__
#define __TRACEMARK_ADDRESS ".8byte "
#else
#define __TRACEMARK_ADDRESS ".4byte "
#endif

/* With "?", the linker drops it along with a spare copy of an inline function. */
#define __TRACEMARK_NOTE(section, owner, type, content)			\
	".pushsection " section ", \"?\", @note\n"			\
	".balign 4\n"							\
	".4byte 983f-982f, 985f-984f, " __TRACEMARK_TEXT(type) "\n"	\
	"982: .asciz \"" owner "\"\n"					\
	"983: .balign 4\n"						\
	"984:\n" content						\
	"985: .balign 4\n"						\
	".popsection\n"

/* A variable of which each program or library has one copy */
#define __TRACEMARK_SHARED(section, flags, group, symbol, size)		\
	".ifndef " symbol "\n"						\
	".pushsection " section ", \"" flags "G\", @progbits, " group ", comdat\n" \
	".weak " symbol "\n"						\
	".hidden " symbol "\n"						\
	".balign " #size "\n"						\
	symbol ": .zero " #size "\n"					\
	".size " symbol ", " #size "\n"					\
	".popsection\n"							\
	".endif\n"

#define __TRACEMARK_SEMAPHORE(label) "__tracemark_" label "_of_\\provider"

#ifdef TRACEMARK_PROVIDER
#define __TRACEMARK_PROVIDER TRACEMARK_PROVIDER
#else
#define __TRACEMARK_PROVIDER TRACEMARK_DEFAULT_PROVIDER
#endif

/* The assembler takes the quotes off the provider, if it has any. */
#define __TRACEMARK_PROVIDED(label, code)				\
	".irp provider, " __TRACEMARK_TEXT(__TRACEMARK_PROVIDER) "\n"	\
	__TRACEMARK_SHARED(".probes", "aw", __TRACEMARK_SEMAPHORE(label), \
			   __TRACEMARK_SEMAPHORE(label), 2)		\
	code ".endr\n"

#endif

/* clang-format on */

#endif /* _TRACEMARK_PROGRAM_MARKER_H */
