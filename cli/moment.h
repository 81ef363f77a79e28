/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Moments in a trace, as users read and type them. Whatever one verb prints,
 * every other takes back as the same moment.
 */
#ifndef TRACECTL_MOMENT_H
#define TRACECTL_MOMENT_H

#include <stdint.h>

#define NS_PER_SECOND INT64_C(1000000000)

/* A second of local time, to which a fraction may be added before the zone */
struct moment_text {
	char date[32]; /* "2031-05-27 14:02:07" */
	char zone[8]; /* "+0200" if the clocks show that date twice; else "" */
};

struct moment_text moment_format(int64_t ns);

/* What decides the meaning of an offset, or of a time of day */
struct moment_range {
	int64_t origin_ns; /* offsets count from here */
	int64_t from_ns,
		to_ns; /* a time that comes round again is sought here */
};

/* Exits on wrong usage. */
int64_t moment_parse(const char *option, const char *text,
		     struct moment_range range);
int64_t moment_parse_length(const char *option, const char *text);

#endif
