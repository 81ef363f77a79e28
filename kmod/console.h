/* SPDX-License-Identifier: GPL-2.0-only */
/* Printing the last events to the console, with no lock and no allocation. */
#ifndef _TM_CONSOLE_H
#define _TM_CONSOLE_H

#include <linux/types.h>

/* The printer's place in one ring, at a record or at the end */
struct tm_cursor {
	const void *packet;
	u64 seq;
	u64 end_seq;
	u32 size; /* of the packet */
	u32 next; /* the offset of the record after this one */
	u32 left; /* records to give, this one included */
	u64 time;
	const struct tm_descriptor *descriptor;
	const void *fields; /* the context's, then the event's */
};

void tm_console_print(bool panicking);

#endif /* _TM_CONSOLE_H */
