// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Keeps a reader's warnings and its progress, and passes them on.
 */
#include "read/news.h"

#define MAX_DAMAGES 20

void tmr_news_warn(struct tmr_news *news, const char *format, ...)
{
	g_autofree char *warning = NULL;
	va_list args;

	va_start(args, format);
	warning = g_strdup_vprintf(format, args);
	va_end(args);
	if (g_ptr_array_find_with_equal_func(news->warnings, warning,
					     g_str_equal, NULL))
		return;
	if (news->listener.warn)
		news->listener.warn(warning);
	g_ptr_array_add(news->warnings, g_steal_pointer(&warning));
}

void tmr_news_damage(struct tmr_news *news, const char *warning)
{
	tmr_news_warn(
		news, "%s",
		news->damages++ < MAX_DAMAGES ?
			warning :
			"more packets are damaged; 'tracectl view' shows each place as tracemark:lost");
}

void tmr_news_advance(struct tmr_news *news, int64_t bytes)
{
	news->done += bytes;
	if (news->listener.progress && news->done < news->total)
		news->listener.progress(news->done, news->total);
}

void tmr_news_end(struct tmr_news *news)
{
	if (news->listener.progress && news->total)
		news->listener.progress(news->total, news->total);
	news->total = 0;
}
