/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Builds an explanation: its tree of steps, and its totals. Internal to why/.
 */
#ifndef TMA_WHY_STEPS_H
#define TMA_WHY_STEPS_H

#include "why/explanation.h"

struct tma_explanation *tma_explanation_new(const struct tma_stall *stall);

/* Adds @time to the step under @above that is like @step, and returns that. */
struct tma_step *tma_step_add(struct tma_step *above,
			      const struct tma_step *step,
			      struct tma_piece time);

/* @culprit has the time. */
void tma_blame(struct tma_explanation *explanation, enum tma_cause cause,
	       const struct tma_culprit *culprit);

/* Puts everything in order, once all the time is in. */
void tma_explanation_close(struct tma_explanation *explanation);

#endif
