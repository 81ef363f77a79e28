// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * libbabeltrace2 takes some 30 ms to parse the metadata of a default trace.
 * That is too much to pay for each of a thousand chunks, only to learn that it
 * lies outside the selection. So the two flat blocks that tell are read here.
 */
#include <string.h>

#include "ctf/clock.h"
#include "ctf/drift.h"
#include "read/preface.h"

/* Damage can make a time of any size, and sums of two must not overflow. */
#define MAX_NS (INT64_MAX / 2)

/* Reads "KEY = VALUE;" up to the block's end, into a table of texts. */
static void read_block(GScanner *scanner, GHashTable *values)
{
	g_autofree char *key = NULL;
	const char *sign = "";
	GTokenType token;

	while ((token = g_scanner_get_next_token(scanner)) != G_TOKEN_EOF &&
	       token != G_TOKEN_RIGHT_CURLY) {
		char *value = NULL;

		if (token == G_TOKEN_IDENTIFIER && !key)
			key = g_strdup(scanner->value.v_identifier);
		else if (token == G_TOKEN_STRING)
			value = g_strdup(scanner->value.v_string);
		else if (token == G_TOKEN_INT)
			value = g_strdup_printf("%s%" G_GUINT64_FORMAT, sign,
						scanner->value.v_int64);
		else if ((int)token == ';')
			g_clear_pointer(&key, g_free);
		sign = (int)token == '-' ? "-" : "";
		if (key && value)
			g_hash_table_insert(values, g_strdup(key), value);
		else
			g_free(value);
	}
}

/* The blocks env and clock have no key of interest in common. */
static GHashTable *read_blocks(const char *metadata)
{
	GHashTable *values =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	GScanner *scanner = g_scanner_new(NULL);
	int blocks = 0;

	scanner->config->store_int64 = TRUE;
	scanner->config->scan_float = FALSE;
	scanner->config->scan_identifier_1char = TRUE;
	g_scanner_input_text(scanner, metadata, strlen(metadata));
	while (blocks < 2 && g_scanner_get_next_token(scanner) != G_TOKEN_EOF) {
		if (scanner->token != G_TOKEN_IDENTIFIER ||
		    (strcmp(scanner->value.v_identifier, "env") != 0 &&
		     strcmp(scanner->value.v_identifier, "clock") != 0) ||
		    g_scanner_peek_next_token(scanner) != G_TOKEN_LEFT_CURLY)
			continue;
		read_block(scanner, values);
		blocks++;
	}
	g_scanner_destroy(scanner);
	return values;
}

static const char *text_of(GHashTable *values, const char *key,
			   const char *otherwise)
{
	return g_intern_string(g_hash_table_lookup(values, key) ?: otherwise);
}

static int64_t number_of(GHashTable *values, const char *key)
{
	return g_ascii_strtoll(g_hash_table_lookup(values, key) ?: "", NULL,
			       10);
}

/* Rounds as libbabeltrace2 does, so that both give an event the same time. */
static int64_t nominal_ns(uint64_t cycles, uint64_t hz)
{
	double ns = 1e9 * (double)cycles / (double)hz;

	if (ns >= (double)MAX_NS)
		return MAX_NS;
	return hz == TM_NS_PER_SECOND ? (int64_t)cycles : (int64_t)ns;
}

static bool take_clock(struct tmr_preface *preface, GHashTable *values)
{
	const int64_t second = TM_NS_PER_SECOND, most = MAX_NS / second / 2;
	int64_t hz = number_of(values, "freq");
	int64_t seconds = number_of(values, "offset_s");
	int64_t cycles = number_of(values, "offset");

	if (hz <= 0 || cycles < 0 || cycles / hz > most || seconds > most ||
	    seconds < -most)
		return false;
	preface->clock_hz = hz;
	preface->clock_offset_ns =
		(seconds + cycles / hz) * second + nominal_ns(cycles % hz, hz);
	return true;
}

static void take_shortfalls(struct tmr_preface *preface, const char *text)
{
	static const char mark[] = "uri = \"" TMR_SHORTFALL_URI;

	while ((text = strstr(text, mark))) {
		g_autofree char *sentence = NULL;

		text += strlen(mark);
		sentence = g_uri_unescape_segment(text, strchrnul(text, '"'),
						  NULL);
		if (sentence)
			g_ptr_array_add(preface->shortfalls,
					(char *)g_intern_string(sentence));
	}
}

int tmr_preface_read(struct tmr_preface *preface, const char *metadata,
		     const char *dir, struct tm_error *error)
{
	g_autoptr(GHashTable) values = read_blocks(metadata);

	*preface = (struct tmr_preface){
		.hostname = text_of(values, "hostname", "unknown"),
		.kernel_release = text_of(values, "kernel_release", ""),
		.followed = text_of(values, "followed_pids", ""),
		.streamed =
			!strcmp(text_of(values, "session_mode", ""), "stream"),
		.cut = g_hash_table_contains(values, "cut_before_ns"),
		.cut_ns = number_of(values, "cut_before_ns"),
		.shortfalls = g_ptr_array_new(),
		.drift = tm_drift_from_metadata(metadata),
	};
	if (!take_clock(preface, values))
		return tm_fail(
			error, EINVAL,
			"the trace in %s is damaged, or is not a CTF trace; its metadata describes no clock",
			dir);
	if (strcmp(text_of(values, "tracer_name", ""), "tracemark") != 0)
		return tm_fail(
			error, EINVAL,
			"Tracemark did not write the trace in %s; read it with babeltrace2",
			dir);
	take_shortfalls(preface, metadata);
	return 0;
}

void tmr_preface_clear(struct tmr_preface *preface)
{
	g_clear_pointer(&preface->shortfalls, g_ptr_array_unref);
	g_clear_pointer(&preface->drift, tm_drift_free);
}

int64_t tmr_preface_wall(const struct tmr_preface *preface, uint64_t cycles)
{
	if (preface->drift)
		return tm_drift_wall(preface->drift, cycles);
	return preface->clock_offset_ns + nominal_ns(cycles, preface->clock_hz);
}

/*
 * Our own metadata has an empty line after each declaration. The lines that begin
 * as the drift's do all name types that nothing uses.
 */
char *tmr_preface_digest_rest(const char *metadata)
{
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA1);

	for (const char *at = metadata, *next; at; at = next) {
		next = strstr(at, "\n\n");
		next = next ? next + 2 : NULL;
		if (!next ||
		    (strncmp(at, "env {", strlen("env {")) != 0 &&
		     strncmp(at, "clock {", strlen("clock {")) != 0 &&
		     strncmp(at, TM_DRIFT_LINE, strlen(TM_DRIFT_LINE)) != 0))
			g_checksum_update(sum, (const guchar *)at,
					  next ? next - at : -1);
	}
	return g_strdup(g_checksum_get_string(sum));
}
