/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What tracectl why has found, and the two forms in which it says so.
 */
#ifndef TRACECTL_WHY_ANSWER_H
#define TRACECTL_WHY_ANSWER_H

#include <json.h>
#include <stdio.h>

#include "why/ending.h"
#include "why/explanation.h"

struct answer {
	int64_t origin_ns; /* offsets count from here */
	const GPtrArray *hosts;
	unsigned int trigger; /* that fired at this stall; or 0 */
	struct tma_explanation *explanation; /* NULL if there is no stall */
	struct tma_ending *ending; /* NULL but after a crash or a hang */
	GArray *others; /* of struct tma_stall */
	GPtrArray *notes;
};

void answer_print(FILE *file, const struct answer *answer);
json_object *answer_json(const struct answer *answer);

#endif
