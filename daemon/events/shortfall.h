/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Puts into words where the sources of events fall short: a probe module that
 * is empty or missing leaves its events to the bridge, or to nothing at all.
 */
#ifndef TRACECTLD_SHORTFALL_H
#define TRACECTLD_SHORTFALL_H

#include "message.h"

/* The events that have a written probe */
#define TM_WRITTEN_EVENTS "default,sched:sched_wakeup"

/* What the lack of tracemark-probe-SYSTEM means, and its cause; or NULL */
char *shortfall_of_module(const char *system);

/* Why the bridge has an event that a faster probe should have; or NULL */
char *shortfall_of_bridged(const char *event);

/* Loads every probe module, and adds a sentence for each that is of no use. */
void shortfall_survey(GPtrArray *sentences);

#endif /* TRACECTLD_SHORTFALL_H */
