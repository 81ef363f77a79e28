/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What a trace's metadata says of the trace as a whole: its host and its clock.
 * Internal to read/.
 */
#ifndef TMR_PREFACE_H
#define TMR_PREFACE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "error.h"

/* The class of which no event is written, and whose format is a sentence */
#define TMR_SHORTFALL_URI "tracemark:tracemark:shortfall?format="

/* The strings are interned. */
struct tmr_preface {
	const char *hostname;
	const char *kernel_release;
	const char *followed; /* pids between spaces; "" for all tasks */
	bool streamed; /* its rings were drained, and overwrote nothing */
	bool cut; /* export made it, of some of another trace's events */
	int64_t cut_ns; /* and left out what came before this time; or 0 */
	/* Sentences on sources that were missing or slow */
	GPtrArray *shortfalls;

	uint64_t clock_hz;
	int64_t clock_offset_ns;
	struct tm_drift *drift; /* NULL if the clock keeps its nominal rate */
};

/* @dir is only for messages. Clear the preface even after a failure. */
int tmr_preface_read(struct tmr_preface *preface, const char *metadata,
		     const char *dir, struct tm_error *error);
void tmr_preface_clear(struct tmr_preface *preface);

/* The one place where a reading of the trace's clock becomes a wall time */
int64_t tmr_preface_wall(const struct tmr_preface *preface, uint64_t cycles);

/* Equal for two texts that differ only in their prefaces; to g_free() */
char *tmr_preface_digest_rest(const char *metadata);

#endif
