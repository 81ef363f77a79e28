/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which events view shows.
 */
#ifndef TRACECTL_VIEW_SELECTION_H
#define TRACECTL_VIEW_SELECTION_H

#include <popt.h>

#include "reader.h"

extern const struct poptOption selection_options[];

struct selection;

/* From the options; exits on wrong usage. */
struct selection *selection_new(bool with_state, bool following);
void selection_free(struct selection *selection);

/* Turns the options' times into the trace's, and checks --host against it. */
int selection_bind(struct selection *selection, struct tmr_reader *reader,
		   struct tm_error *error);

bool selection_has(struct selection *selection, const struct tmr_event *event);
bool selection_is_over(const struct selection *selection,
		       const struct tmr_event *event);

/* Tells the user of each pattern that has matched no event. */
void selection_tell_unmatched(const struct selection *selection);

#endif
