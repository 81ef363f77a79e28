/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sizes, times and counts, as people type and read them. */
#ifndef TM_UNITS_H
#define TM_UNITS_H

#include <stdint.h>

#include "error.h"

/* 4096, 512k, 8MiB, "8 MB", 1.5g: multiples of 1,024, rounded up to a byte */
int tm_parse_size(const char *text, uint64_t *bytes, struct tm_error *error);
/* 500us, 20ms, 1.5s, 2m, 1h30m, 7d. A bare number other than 0 is refused. */
int tm_parse_time(const char *text, uint64_t *ns, struct tm_error *error);
/* A whole decimal number from min to max */
int tm_parse_count(const char *text, uint64_t min, uint64_t max,
		   uint64_t *count, struct tm_error *error);

/*
 * Returned by value, so that it needs no buffer and lasts to the end of the
 * statement: printf("%s\n", tm_format_size(bytes).text);
 */
struct tm_quantity {
	char text[32];
};

/* Rounded for reading: "512 B", "8 MiB", "1.5 GiB"; "850 ns", "20.1 ms" */
struct tm_quantity tm_format_size(uint64_t bytes);
struct tm_quantity tm_format_time(uint64_t ns);
/* "1,234,567" */
struct tm_quantity tm_format_count(uint64_t count);
/* One word that parses to the same value: "8M", "1500ms" */
struct tm_quantity tm_spell_size(uint64_t bytes);
struct tm_quantity tm_spell_time(uint64_t ns);

#endif /* TM_UNITS_H */
