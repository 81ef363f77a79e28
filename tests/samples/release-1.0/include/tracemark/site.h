/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * What a marker says of itself in a module's file. It holds no pointer, so the
 * tracer and tools that read the file see the same bytes.
 */
#ifndef _TRACEMARK_SITE_H
#define _TRACEMARK_SITE_H

#include <linux/types.h>

/* Holds struct tracemark_info, each aligned to 4 bytes, with zeros between. */
#define TRACEMARK_INFO_SECTION "__tracemark_info"
#define TRACEMARK_INFO_MAGIC 0x4b52414d
#define TRACEMARK_INFO_VERSION 1

#define TRACEMARK_MAX_ARGS 12

/* An argument's type is its size in bytes, or 0 past the last one, with: */
#define TRACEMARK_ARG_SIGNED 0x80 /* narrower than int, and signed */

enum tracemark_site_kind {
	TRACEMARK_SITE_PATCHED,
	TRACEMARK_SITE_GENERIC,
	TRACEMARK_SITE_CONTROL, /* no event: see <tracemark/control.h> */
};

struct tracemark_info {
	__u32 magic;
	__u16 size; /* up to the end of text */
	__u8 version;
	__u8 kind;
	__u8 types[TRACEMARK_MAX_ARGS];
	char text[]; /* the name and the format, each with its NUL */
};

#endif /* _TRACEMARK_SITE_H */
