/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What an event or a system call says about a wait, beyond what the model
 * follows. Internal to why/.
 */
#ifndef TMA_WHY_MEANING_H
#define TMA_WHY_MEANING_H

#include <linux/net.h>

#include "model.h"

enum clue {
	CLUE_NONE,
	CLUE_WAKING,
	CLUE_MIGRATION,
	CLUE_RAISE, /* of a softirq */
	CLUE_REQUEST_DONE,
	CLUE_DISK_NAME,
	CLUE_TIMER_BEGIN,
	CLUE_TIMER_END,
	CLUE_RECLAIM_BEGIN,
	CLUE_RECLAIM_END,
	CLUE_FUTEX,
	CLUE_SOCKETCALL,
};

/* Of a system call */
enum trait {
	CALL_IDLES = 1, /* a task with nothing to do sleeps in it */
	CALL_READS = 2, /* it waits for one source of input */
	CALL_SENDS = 4, /* it can hand a packet to the loopback */
	CALL_TIMES_OUT = 8, /* when it returns 0, its time was up */
	CALL_CONNECTS = 16,
	CALL_CLOSES = 32,
};

#define MAX_CLUE_FIELDS 3

struct meaning {
	enum clue clue;
	unsigned int traits;
	/* Of the calls within socketcall */
	uint8_t socket_traits[SYS_SENDMMSG + 1];
	/* Those that meaning.c lists for the clue, or a call's fd; NULL if absent */
	const struct tmr_field *fields[MAX_CLUE_FIELDS];
};

/* Remembers the meaning of each type of one reader. */
GPtrArray *tma_meanings_new(void);
const struct meaning *tma_meaning(GPtrArray *meanings,
				  const struct tmr_event_type *type);

/* One of the meaning's fields; -1 or "" if the event lacks it */
int64_t tma_clue_number(const struct meaning *meaning,
			const struct tmr_event *event, unsigned int index);
const char *tma_clue_text(const struct meaning *meaning,
			  const struct tmr_event *event, unsigned int index);

/* The traits of the call that @entry begins, given its arguments */
unsigned int tma_entry_traits(const struct meaning *meaning,
			      const struct tmr_event *entry);
/* The descriptor that it works on; or -1 */
int64_t tma_entry_descriptor(const struct meaning *meaning,
			     const struct tmr_event *entry);

/* Whether the task is one to which the kernel hands softirqs */
bool tma_serves_softirqs(const struct tma_task *task);

#endif
