// SPDX-License-Identifier: LGPL-2.1-or-later
/* Parses and formats sizes, times and counts, whatever the locale. */
#include <ctype.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "units.h"

#define SECOND 1000000000ULL
#define MAX_DECIMALS 18

struct unit {
	uint64_t scale;
	const char *shown;
	const char *spellings[8]; /* the first is the shortest */
};

/* Each table rises, and ends with a scale of 0. */
static const struct unit size_units[] = {
	{ 1, "B", { "", "b", "byte", "bytes" } },
	{ 1ULL << 10, "KiB", { "k", "kb", "ki", "kib" } },
	{ 1ULL << 20, "MiB", { "M", "mb", "mi", "mib" } },
	{ 1ULL << 30, "GiB", { "G", "gb", "gi", "gib" } },
	{ 1ULL << 40, "TiB", { "T", "tb", "ti", "tib" } },
	{ 0 },
};

static const struct unit time_units[] = {
	{ 1, "ns", { "ns", "nsec", "nsecs", "nanosecond", "nanoseconds" } },
	{ 1000,
	  "us",
	  { "us", "usec", "usecs", "microsecond", "microseconds", "\u00b5s",
	    "\u03bcs" } },
	{ 1000000,
	  "ms",
	  { "ms", "msec", "msecs", "millisecond", "milliseconds" } },
	{ SECOND, "s", { "s", "sec", "secs", "second", "seconds" } },
	{ 60 * SECOND, "min", { "m", "min", "mins", "minute", "minutes" } },
	{ 3600 * SECOND, "h", { "h", "hr", "hrs", "hour", "hours" } },
	{ 86400 * SECOND, "d", { "d", "day", "days" } },
	{ 0 },
};

static const char *skip_spaces(const char *text)
{
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

static const struct unit *find_unit(const struct unit *unit, const char *name,
				    size_t length)
{
	for (; unit->scale; unit++) {
		for (const char *const *known = unit->spellings; *known;
		     known++) {
			if (strlen(*known) == length &&
			    !strncasecmp(*known, name, length))
				return unit;
		}
	}
	return NULL;
}

/* Multiplies 0.DIGITS by scale, exactly, and rounds up. */
static uint64_t scale_decimals(const char *digits, size_t count, uint64_t scale)
{
	uint64_t value = 0;

	while (count--)
		value = (value + (digits[count] - '0') * scale + 9) / 10;
	return value;
}

/* Adds the number and unit at *cursor to *total, and steps over them. */
static int add_term(const char **cursor, const struct unit *units,
		    uint64_t *total)
{
	const char *whole = skip_spaces(*cursor), *decimals, *name;
	size_t nr_whole = strspn(whole, "0123456789"), nr_decimals = 0, length;
	const struct unit *unit;
	bool overflow = false;
	uint64_t value = 0;

	decimals = whole + nr_whole;
	if (*decimals == '.')
		nr_decimals = strspn(++decimals, "0123456789");
	if (!(nr_whole + nr_decimals) || nr_decimals > MAX_DECIMALS)
		return -EINVAL;

	name = skip_spaces(decimals + nr_decimals);
	length = strcspn(name, "0123456789. \t\r\n");
	unit = find_unit(units, name, length);
	if (!unit)
		return length ? -EINVAL : -ENODATA;
	*cursor = skip_spaces(name + length);

	for (size_t i = 0; i < nr_whole; i++) {
		overflow |= __builtin_mul_overflow(value, 10, &value);
		overflow |=
			__builtin_add_overflow(value, whole[i] - '0', &value);
	}
	overflow |= __builtin_mul_overflow(value, unit->scale, &value);
	overflow |= __builtin_add_overflow(*total, value, total);
	value = scale_decimals(decimals, nr_decimals, unit->scale);
	overflow |= __builtin_add_overflow(*total, value, total);
	return overflow || *total > INT64_MAX ? -ERANGE : 0;
}

int tm_parse_size(const char *text, uint64_t *bytes, struct tm_error *error)
{
	const char *cursor = text;
	uint64_t total = 0;
	int ret = add_term(&cursor, size_units, &total);

	if (ret == -ERANGE)
		return tm_fail(error, ERANGE, "the size '%.40s' is too large",
			       text);
	if (ret || *cursor)
		return tm_fail(
			error, EINVAL,
			"'%.40s' is not a size; write it like 4096, 512k, 8M or 1.5G",
			text);
	*bytes = total;
	return 0;
}

int tm_parse_time(const char *text, uint64_t *ns, struct tm_error *error)
{
	const char *cursor = text;
	uint64_t total = 0;
	int ret;

	if (!strcmp(text, "0")) {
		*ns = 0;
		return 0;
	}
	do {
		ret = add_term(&cursor, time_units, &total);
	} while (!ret && *cursor);

	if (ret == -ERANGE)
		return tm_fail(error, ERANGE, "the time '%.40s' is too long",
			       text);
	if (ret == -ENODATA)
		return tm_fail(
			error, EINVAL,
			"the time '%.40s' needs a unit; add ns, us, ms, s, m, h or d",
			text);
	if (ret)
		return tm_fail(
			error, EINVAL,
			"'%.40s' is not a time; write it like 500us, 20ms, 1.5s, 2m or 1h",
			text);
	*ns = total;
	return 0;
}

int tm_parse_count(const char *text, uint64_t min, uint64_t max,
		   uint64_t *count, struct tm_error *error)
{
	static const struct unit none[] = { { 1, "", { "" } }, { 0 } };
	const char *cursor = text;
	uint64_t value = 0;

	if (strchr(text, '.') || add_term(&cursor, none, &value) || *cursor ||
	    value < min || value > max)
		return tm_fail(error, EINVAL,
			       "'%.40s' is not a whole number from %" PRIu64
			       " to %" PRIu64,
			       text, min, max);
	*count = value;
	return 0;
}

static struct tm_quantity format(uint64_t value, const struct unit *unit)
{
	struct tm_quantity result;
	uint64_t whole, tenths;

	while (unit[1].scale && value >= unit[1].scale)
		unit++;
	tenths = (value % unit->scale * 10 + unit->scale / 2) / unit->scale;
	whole = value / unit->scale + tenths / 10;
	if (tenths % 10)
		snprintf(result.text, sizeof(result.text), "%" PRIu64 ".%u %s",
			 whole, (unsigned int)(tenths % 10), unit->shown);
	else
		snprintf(result.text, sizeof(result.text), "%" PRIu64 " %s",
			 whole, unit->shown);
	return result;
}

static struct tm_quantity spell(uint64_t value, const struct unit *unit)
{
	struct tm_quantity result;

	while (value && unit[1].scale && !(value % unit[1].scale))
		unit++;
	snprintf(result.text, sizeof(result.text), "%" PRIu64 "%s",
		 value / unit->scale, unit->spellings[0]);
	return result;
}

struct tm_quantity tm_format_size(uint64_t bytes)
{
	return format(bytes, size_units);
}

struct tm_quantity tm_format_time(uint64_t ns)
{
	return format(ns, time_units);
}

struct tm_quantity tm_spell_size(uint64_t bytes)
{
	return spell(bytes, size_units);
}

struct tm_quantity tm_spell_time(uint64_t ns)
{
	return spell(ns, time_units);
}

struct tm_quantity tm_format_count(uint64_t count)
{
	struct tm_quantity result = { 0 };
	char digits[24], *out = result.text;
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);

	for (int i = 0; i < length; i++) {
		if (i && !((length - i) % 3))
			*out++ = ',';
		*out++ = digits[i];
	}
	return result;
}
