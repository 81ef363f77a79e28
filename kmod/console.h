/* SPDX-License-Identifier: GPL-2.0-only */
/* Printing the last events to the console, with no lock and no allocation. */
#ifndef _TM_CONSOLE_H
#define _TM_CONSOLE_H

#include "cursor.h"

/* The printer's place in one ring, at a record or at the end */
struct tm_console_place {
	struct tm_cursor cursor;
	u64 seq;
	u64 end_seq;
	u32 left; /* records to give, this one included */
};

void tm_console_print(bool panicking);

#endif /* _TM_CONSOLE_H */
