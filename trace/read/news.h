/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What a reader has to tell beside its events: warnings, and how far it is.
 */
#ifndef TMR_NEWS_H
#define TMR_NEWS_H

#include <glib.h>
#include <stdint.h>

#include "error.h"

/* Either function may be NULL. The thread that reads calls them. */
struct tmr_listener {
	void (*warn)(const char *warning);
	/* In bytes of plain packets; @done equals @total only at the end. */
	void (*progress)(int64_t done, int64_t total);
};

/* Internal to read/ */
struct tmr_news {
	struct tmr_listener listener;
	GPtrArray *warnings;
	unsigned int damages; /* met while reading */
	int64_t done, total;
};

/* Says nothing twice. */
__printf(2, 3) void tmr_news_warn(struct tmr_news *news, const char *format,
				  ...);
/* The same, for what may be met a thousand times */
void tmr_news_damage(struct tmr_news *news, const char *warning);

void tmr_news_advance(struct tmr_news *news, int64_t bytes);
void tmr_news_end(struct tmr_news *news);

#endif
