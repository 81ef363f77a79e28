/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * One-line markers for modules. For programs, see program_marker.h.
 *
 *	MARK(rx_done, "queue %u len %zu dev %s", queue, len, dev->name);
 *
 * is the event MODULE:rx_done, with the fields queue, len and dev. The module
 * needs no symbol of the tracer, and loads with or without it.
 *
 * That line leaves one NOP in the code. Out of line it leaves a call through
 * the site's pointer, with each argument widened to 64 bits. In data it leaves
 * a struct tracemark_info and a struct tracemark_site; the latter poses as a
 * tracepoint, since those are all that the kernel lists of a loaded module.
 */
#ifndef _TRACEMARK_MARKER_H
#define _TRACEMARK_MARKER_H

#ifndef __KERNEL__
#include <tracemark/program_marker.h>
#else

#include <linux/build_bug.h>
#include <linux/jump_label.h>
#include <linux/preempt.h>
#include <linux/stringify.h>
#include <linux/tracepoint.h>
#include <tracemark/site.h>

/**
 * MARK() - a marker that is one NOP while it is off
 * @name: an identifier
 * @format: a printf format, in which the word before a conversion names it
 * @...: up to 12 integers, pointers and strings, evaluated only while it is on
 *
 * Context: Any, NMI included, but for noinstr code.
 */
#define MARK(name, format, ...) \
	__TRACEMARK(TRACEMARK_SITE_PATCHED, #name, format, ##__VA_ARGS__)

/**
 * MARK_GENERIC() - a marker that tests a word of memory, and patches no code
 * @name: as for MARK()
 * @format: as for MARK()
 * @...: as for MARK()
 */
#define MARK_GENERIC(name, format, ...) \
	__TRACEMARK(TRACEMARK_SITE_GENERIC, #name, format, ##__VA_ARGS__)

/* The rest is the contract between built modules and every later tracer. */

#define TRACEMARK_SITE_PREFIX "tracemark site "

struct tracemark_site;

/* A site calls the shortest of these that takes all of its arguments. */
typedef void tracemark_call2(struct tracemark_site *, u64, u64);
typedef void tracemark_call5(struct tracemark_site *, u64, u64, u64, u64, u64);
typedef void tracemark_call12(struct tracemark_site *, u64, u64, u64, u64, u64,
			      u64, u64, u64, u64, u64, u64, u64);

struct tracemark_site {
	void *call; /* NULL while it is off; called with preemption disabled */
	void *tracer; /* the tracer's own */
	struct static_key_false key;
	const struct tracemark_info *info;
	struct tracepoint tracepoint; /* its name starts with the prefix */
};

static __always_inline void __tracemark_fire(struct tracemark_site *site,
					     int nr_args, u64 a, u64 b, u64 c,
					     u64 d, u64 e, u64 f, u64 g, u64 h,
					     u64 i, u64 j, u64 k, u64 l)
{
	void *call;

	preempt_disable_notrace();
	call = READ_ONCE(site->call);
	if (likely(call)) {
		if (nr_args <= 2)
			((tracemark_call2 *)call)(site, a, b);
		else if (nr_args <= 5)
			((tracemark_call5 *)call)(site, a, b, c, d, e);
		else
			((tracemark_call12 *)call)(site, a, b, c, d, e, f, g, h,
						   i, j, k, l);
	}
	preempt_enable_notrace();
}

static inline __printf(1, 2) void __tracemark_check(const char *format, ...)
{
}

/* Argument lists are padded with this, so that they are all of one length. */
struct __tracemark_none;
#define __TRACEMARK_NONE ((struct __tracemark_none *)NULL)

/* clang-format off */

/* The conditional decays arrays and promotes bit-fields, as a call would. */
#define __TRACEMARK_SIZE(x) sizeof(1 ? (x) : (x))

#define __TRACEMARK_TYPE(x)						\
	_Generic((x),							\
		 struct __tracemark_none * : 0,				\
		 bool : 1,						\
		 char : (char)-1 < 0 ? 1 | TRACEMARK_ARG_SIGNED : 1,	\
		 s8 : 1 | TRACEMARK_ARG_SIGNED,				\
		 u8 : 1,						\
		 s16 : 2 | TRACEMARK_ARG_SIGNED,			\
		 u16 : 2, default : __TRACEMARK_SIZE(x))

#define __TRACEMARK_GIVEN(x) (__TRACEMARK_TYPE(x) != 0)

#define __TRACEMARK_WORD(x)						\
	((__force typeof(__builtin_choose_expr(				\
		__TRACEMARK_SIZE(x) > sizeof(long), 0ULL, 0UL)))(x))

#define __TRACEMARK_EACH(fn, a, b, c, d, e, f, g, h, i, j, k, l, ...)	\
	fn(a), fn(b), fn(c), fn(d), fn(e), fn(f), fn(g), fn(h), fn(i),	\
	fn(j), fn(k), fn(l)

#define __TRACEMARK_BUCKET(a, b, c, d, e, f, ...)			\
	(__TRACEMARK_GIVEN(f) ? 12 : __TRACEMARK_GIVEN(c) ? 5 : 2)

#define __TRACEMARK_TOO_MANY(a, b, c, d, e, f, g, h, i, j, k, l, m, ...) \
	__TRACEMARK_GIVEN(m)

#define __TRACEMARK(kind, label, format, ...) do {			\
	_Pragma("GCC diagnostic push")					\
	_Pragma("GCC diagnostic error \"-Wformat\"")			\
	_Pragma("GCC diagnostic error \"-Wformat-extra-args\"")		\
	if (0)								\
		__tracemark_check(" " format, ##__VA_ARGS__);		\
	_Pragma("GCC diagnostic pop")					\
	__TRACEMARK_SITE(kind, label, format, ##__VA_ARGS__,		\
		__TRACEMARK_NONE, __TRACEMARK_NONE, __TRACEMARK_NONE,	\
		__TRACEMARK_NONE, __TRACEMARK_NONE, __TRACEMARK_NONE,	\
		__TRACEMARK_NONE, __TRACEMARK_NONE, __TRACEMARK_NONE,	\
		__TRACEMARK_NONE, __TRACEMARK_NONE, __TRACEMARK_NONE,	\
		__TRACEMARK_NONE);					\
} while (0)

#ifdef __CHECKER__
/* Sparse takes a nested initialiser that is inlined twice for a repeated one. */
#define __TRACEMARK_SITE(site_kind, label, format, ...) ((void)0)
#else
/* The tracepoint's name is unique because LTTng warns of two that are alike. */
#define __TRACEMARK_SITE(site_kind, label, format, ...) do {		\
	static_assert(!__TRACEMARK_TOO_MANY(__VA_ARGS__),		\
		      "a marker takes at most 12 arguments");		\
	static const struct tracemark_info __tracemark_info		\
	__section(TRACEMARK_INFO_SECTION) __aligned(4) = {		\
		.magic = TRACEMARK_INFO_MAGIC,				\
		.size = sizeof(struct tracemark_info) +			\
			sizeof(label "\0" format),			\
		.version = TRACEMARK_INFO_VERSION,			\
		.kind = site_kind,					\
		.types = { __TRACEMARK_EACH(__TRACEMARK_TYPE, __VA_ARGS__) }, \
		.text = label "\0" format,				\
	};								\
	static struct tracemark_site __tracemark_site __aligned(8) = {	\
		.key = STATIC_KEY_FALSE_INIT,				\
		.info = &__tracemark_info,				\
		.tracepoint.name = TRACEMARK_SITE_PREFIX KBUILD_MODNAME	\
			" " KBUILD_BASENAME " " label			\
			" " __stringify(__COUNTER__),			\
	};								\
									\
	if ((site_kind) == TRACEMARK_SITE_GENERIC ?			\
	    unlikely(READ_ONCE(__tracemark_site.call)) :		\
	    static_branch_unlikely(&__tracemark_site.key)) {		\
		asm(".pushsection __tracepoints_ptrs, \"a\"\n"		\
		    ".balign 4\n"					\
		    ".long %c0 - .\n"					\
		    ".popsection" : : "i"(&__tracemark_site.tracepoint)); \
		__tracemark_fire(&__tracemark_site,			\
			__TRACEMARK_BUCKET(__VA_ARGS__),		\
			__TRACEMARK_EACH(__TRACEMARK_WORD, __VA_ARGS__)); \
	}								\
} while (0)
#endif

/* clang-format on */

#endif /* __KERNEL__ */
#endif /* _TRACEMARK_MARKER_H */
