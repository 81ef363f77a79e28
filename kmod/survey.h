/* SPDX-License-Identifier: GPL-2.0-only */
/* A process's executable mappings at one moment, for no session in particular. */
#ifndef _TM_SURVEY_H
#define _TM_SURVEY_H

#include "maps.h"

/* Of a millisecond each: another process may be stuck for good. */
#define TM_SURVEY_PAUSES 200

struct tm_survey {
	u64 space; /* as in struct tm_layout */
	u64 serial; /* higher if the mappings have changed since another */
	const struct vdso_image *vdso;
	struct tm_mapping jit;
	unsigned int count;
	struct {
		struct tm_mapping
			mapping; /* the vDSO's has no file; none has code */
		struct tm_code_key key;
	} list[];
};

/*
 * NULL if it has no memory, or we have none. A process that surveys itself waits
 * for its mmap_lock, and passes NULL. Others use up @pauses, and then give up.
 */
struct tm_survey *tm_survey_take(struct task_struct *process,
				 unsigned int *pauses);
void tm_survey_free(struct tm_survey *survey);

#endif /* _TM_SURVEY_H */
