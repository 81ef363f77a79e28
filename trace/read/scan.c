// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Looks at the ends of each stream file, and says what is missing there. Damage
 * in between is met while reading.
 */
#include <inttypes.h>

#include "ctf/compressed.h"
#include "read/files.h"
#include "read/scan.h"

static void warn_of_compressed(const char *dir, const struct tmr_span *span,
			       struct tmr_news *news)
{
	g_autofree char *path =
		g_strconcat(dir, "/", span->name, TM_COMPRESSED_SUFFIX, NULL);

	if (span->to == span->from) {
		tmr_news_warn(
			news,
			"%s has no sound packet, so all its events are missing; if zstd itself made it, undo that with 'zstd -d'",
			path);
		return;
	}
	if (span->head_size)
		tmr_news_warn(
			news,
			"%s: skipping the first %" PRId64
			" bytes, which are damaged; the stream's first events are missing",
			path, span->head_size);
	if (span->cut_off)
		tmr_news_warn(news,
			      "%s is cut short or damaged at byte %" PRId64
			      "; any later events of the stream are missing",
			      path, span->file.size - span->tail_size);
}

static void warn_of_ends(const char *dir, const struct tmr_span *span,
			 struct tmr_news *news)
{
	if (span->file.compressed)
		warn_of_compressed(dir, span, news);
	else if (span->tail_size)
		tmr_news_warn(
			news,
			"%s/%s: skipping the last %" PRId64 " of %" PRId64
			" bytes, which do not begin with a whole Tracemark packet",
			dir, span->name, span->tail_size, span->file.size);
}

static int scan_streams(struct tmr_source *source, struct tmr_news *news,
			struct tm_error *error)
{
	g_autoptr(GPtrArray) names = tmr_list_streams(source->dir, error);

	for (unsigned int i = 0; names && i < names->len; i++) {
		struct tmr_span *span =
			tmr_span_new(source->dir, names->pdata[i], error);

		if (!span)
			return -1;
		tmr_span_scan(span, 0);
		warn_of_ends(source->dir, span, news);
		if (span->to > span->from)
			g_ptr_array_add(source->spans, span);
		else
			tmr_span_free(span);
	}
	return names ? 0 : -1;
}

/* Files of a later format look like damage, and only the metadata tells. */
static int check_format(const char *dir, struct tm_error *error)
{
	struct tm_error why = { 0 };

	g_free(tm_metadata_load(dir, &why));
	if (why.code != ENOTSUP)
		return 0;
	*error = why;
	return -1;
}

int tmr_scan_trace(const char *dir, struct tmr_news *news,
		   struct tmr_source **source, struct tm_error *error)
{
	struct tmr_source *found = tmr_source_new(dir);
	int failed = scan_streams(found, news, error);

	if (!failed)
		failed = found->spans->len ? tmr_source_learn(found, error) :
					     check_format(dir, error);
	if (failed || !found->spans->len)
		g_clear_pointer(&found, tmr_source_free);
	*source = found;
	return failed;
}
