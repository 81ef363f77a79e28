// SPDX-License-Identifier: GPL-2.0-only
/*
 * Parses and formats moments. A local time can stand for two moments, when the
 * clocks go back, and a time of day for one on each day; the trace decides.
 */
#include <glib.h>
#include <string.h>
#include <time.h>

#include "cli.h"
#include "moment.h"

#define DAY 86400
/* No offset into a trace is as long as this, which is 1973 as a date. */
#define EPOCH_DIGITS 18
/* A time that is cut to the minute may lie this far before the first event. */
#define SLACK_NS (60 * NS_PER_SECOND)

static const char clock_pattern[] =
	"^(?:(?<year>\\d{4})-(?<month>\\d\\d?)-(?<day>\\d\\d?)(?:$|T|\\s+))?"
	"(?:(?<hour>\\d\\d?):(?<minute>\\d\\d)"
	"(?::(?<second>\\d\\d)(?:[.,](?<fraction>\\d+))?)?"
	"\\s*(?:(?<sign>[+-])(?<east>\\d\\d)(?::?(?<east_minute>\\d\\d))?"
	"|(?<zone>[A-Za-z]+))?)?$";

struct clock_time {
	struct tm tm;
	bool dated;
	int64_t fraction_ns;
	bool has_offset;
	long offset; /* east of Greenwich */
	char zone[8]; /* a name of the local zone; or "" */
};

static long offset_at(time_t second)
{
	struct tm local;

	return localtime_r(&second, &local) ? local.tm_gmtoff : 0;
}

/* Of the two offsets around a change of the clocks, one may not apply. */
static bool reads_as(time_t shown, long offset, const char *zone)
{
	time_t second = shown - offset;
	struct tm local;

	return localtime_r(&second, &local) && local.tm_gmtoff == offset &&
	       (!*zone || !g_ascii_strcasecmp(zone, local.tm_zone));
}

struct moment_text moment_format(int64_t ns)
{
	time_t second = (time_t)(ns / NS_PER_SECOND);
	struct moment_text text = { "", "" };
	struct tm local;

	if (!localtime_r(&second, &local))
		return text;
	strftime(text.date, sizeof(text.date), "%F %T", &local);
	for (int side = -1; side <= 1; side += 2) {
		long other = offset_at(second + (time_t)side * DAY);

		if (other != local.tm_gmtoff &&
		    reads_as(second + local.tm_gmtoff, other, ""))
			strftime(text.zone, sizeof(text.zone), "%z", &local);
	}
	return text;
}

static int number_of(const GMatchInfo *match, const char *name)
{
	g_autofree char *digits = g_match_info_fetch_named(match, name);

	return digits ? (int)strtol(digits, NULL, 10) : 0;
}

static void take_zone(struct clock_time *time, const GMatchInfo *match)
{
	g_autofree char *sign = g_match_info_fetch_named(match, "sign");
	g_autofree char *zone = g_match_info_fetch_named(match, "zone");

	time->has_offset = sign && *sign;
	time->offset = 3600L * number_of(match, "east") +
		       60L * number_of(match, "east_minute");
	if (time->has_offset && *sign == '-')
		time->offset = -time->offset;
	if (zone && (!g_ascii_strcasecmp(zone, "Z") ||
		     !g_ascii_strcasecmp(zone, "UTC") ||
		     !g_ascii_strcasecmp(zone, "GMT")))
		time->has_offset = true;
	else if (zone)
		g_strlcpy(time->zone, zone, sizeof(time->zone));
}

static bool read_clock(const char *text, struct clock_time *time)
{
	g_autoptr(GRegex) regex =
		g_regex_new(clock_pattern, G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	g_autofree char *fraction = NULL;
	struct tm *tm = &time->tm;
	int64_t unit = NS_PER_SECOND;
	int year;

	if (!g_regex_match(regex, text, 0, &match))
		return false;
	year = number_of(match, "year");
	time->dated = strcspn(text, "-:") == strlen("YYYY");
	tm->tm_year = year - 1900;
	tm->tm_mon = number_of(match, "month") - 1;
	tm->tm_mday = number_of(match, "day");
	tm->tm_hour = number_of(match, "hour");
	tm->tm_min = number_of(match, "minute");
	tm->tm_sec = number_of(match, "second");
	fraction = g_match_info_fetch_named(match, "fraction");
	for (const char *digit = fraction; digit && *digit; digit++)
		time->fraction_ns += (*digit - '0') * (unit /= 10);
	take_zone(time, match);
	return tm->tm_hour < 24 && tm->tm_min < 60 && tm->tm_sec <= 60 &&
	       (!time->dated ||
		(year >= 1970 && year <= 2200 &&
		 g_date_valid_dmy(tm->tm_mday, tm->tm_mon + 1, year)));
}

static int64_t distance(int64_t ns, struct moment_range range)
{
	if (ns < range.from_ns - SLACK_NS)
		return range.from_ns - ns;
	return ns > range.to_ns ? ns - range.to_ns : 0;
}

/* Keeps in *@best the first of the moments that are nearest to the range. */
static void try_day(const struct clock_time *time, time_t shown,
		    struct moment_range range, int64_t *best)
{
	for (int side = -1; side <= 1; side += 2) {
		long offset = time->has_offset ?
				      time->offset :
				      offset_at(shown + (time_t)side * DAY);
		int64_t ns =
			(shown - offset) * NS_PER_SECOND + time->fraction_ns;

		if ((time->has_offset || reads_as(shown, offset, time->zone)) &&
		    (*best == INT64_MIN ||
		     distance(ns, range) < distance(*best, range)))
			*best = ns;
	}
}

static int64_t parse_clock(const char *option, const char *text,
			   struct moment_range range)
{
	time_t today = (time_t)(range.from_ns / NS_PER_SECOND / DAY * DAY);
	struct clock_time time = { 0 };
	int64_t best = INT64_MIN;

	if (!read_clock(text, &time))
		exit(cli_usage(
			"%s: '%s' is not a time; write 1.5s, 14:02:07.5 or '2031-05-27 14:02'",
			option, text));
	if (!range.origin_ns)
		return 0;
	if (time.dated)
		try_day(&time, timegm(&time.tm), range, &best);
	for (int day = -2; !time.dated && day <= 2; day++)
		try_day(&time,
			today + (time_t)day * DAY + 3600L * time.tm.tm_hour +
				60L * time.tm.tm_min + time.tm.tm_sec,
			range, &best);
	if (best == INT64_MIN)
		exit(cli_usage(
			"%s: the clocks here never show '%s'; give the zone as a number, as in 14:02+02:00",
			option, text));
	return best;
}

static bool is_digits(const char *text, size_t length)
{
	return length && strspn(text, "0123456789") >= length;
}

/* view prints seconds with no unit, and always with a point. */
int64_t moment_parse_length(const char *option, const char *text)
{
	bool seconds = strchr(text, '.') && !text[strspn(text, " 0123456789.")];
	g_autofree char *whole = g_strconcat(text, seconds ? "s" : "", NULL);

	return (int64_t)MIN(cli_time(option, whole), (uint64_t)INT64_MAX / 2);
}

/* With no origin in @range, this only checks the spelling. */
int64_t moment_parse(const char *option, const char *typed,
		     struct moment_range range)
{
	g_autofree char *text = g_strstrip(g_strdup(typed));
	size_t digits = strspn(text, "0123456789");

	if (strchr(text, ':') || (is_digits(text, 4) && text[4] == '-'))
		return parse_clock(option, text, range);
	/* The time_ns of JSON */
	if (digits >= EPOCH_DIGITS &&
	    (!text[digits] || !strcmp(text + digits, "ns")))
		return g_ascii_strtoll(text, NULL, 10);
	return range.origin_ns + moment_parse_length(option, text);
}
