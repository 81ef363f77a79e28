/* SPDX-License-Identifier: GPL-2.0-only */
/* From a marker's format to its fields. tracectl builds this code too. */
#ifndef _TM_MARKER_FORMAT_H
#define _TM_MARKER_FORMAT_H

#ifndef __KERNEL__
#include <stdbool.h>
#endif
#include <tracemark/abi.h>
#include <tracemark/site.h>

enum tm_arg_use {
	TM_ARG_FIELD,
	TM_ARG_UNUSED, /* a '*' that no field needs */
	TM_ARG_AMOUNT, /* the '*' of "%.*s" or "%*ph" */
};

/* What one of printk's extensions of %p points to */
enum tm_pointee {
	TM_POINTEE_NONE, /* the pointer is the value */
	TM_POINTEE_UNSERVED, /* it is not, but is all that can be recorded */
	/* Recorded as a number */
	TM_POINTEE_PHYS_ADDR,
	TM_POINTEE_DMA_ADDR,
	TM_POINTEE_FEATURES,
	/* Recorded as printk's text */
	TM_POINTEE_U32,
	TM_POINTEE_U64,
	TM_POINTEE_LONG,
	TM_POINTEE_MAC,
	TM_POINTEE_16_BYTES,
	TM_POINTEE_SOCKADDR,
	TM_POINTEE_RESOURCE,
	TM_POINTEE_RTC_TIME,
	TM_POINTEE_BYTES, /* as many as the width says */
	TM_POINTEE_BITS, /* the same */
	TM_POINTEE_DENTRY,
	TM_POINTEE_FILE,
	TM_POINTEE_BLOCK_DEVICE,
};

/* The most bytes that are read of a pointee */
#define TM_MAX_POINTEE 1024

struct tm_marker_arg {
	enum tm_arg_use use;
	struct tm_field field; /* but for its name */
	unsigned int precision; /* the most characters of a string */
	enum tm_pointee pointee;
	unsigned int width; /* the most bytes or bits of a pointee */
	char extension[12]; /* "I6c" for %pI6c */
	char name[TM_FIELD_NAME_SIZE];
	/* Offsets in the format: of "len: 0x%x", of its '%', and of its end */
	__u16 label, percent, end;
};

struct tm_marker_format {
	unsigned int nr_args;
	struct tm_marker_arg args[TRACEMARK_MAX_ARGS];
	bool says_more; /* than its fields: it has plain text, or an extension */
};

/*
 * Returns NULL, or what is wrong with the format. A reader of traces, which
 * has the fields already, gives NULL for the types.
 */
const char *tm_marker_parse(struct tm_marker_format *parsed, const char *format,
			    const __u8 *types);

/* Whether a stretch of a format, outside its fields, is more than punctuation */
bool tm_marker_is_text(const char *start, const char *end);

#endif /* _TM_MARKER_FORMAT_H */
