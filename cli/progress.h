/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A line on the terminal that says how far a long reading is.
 */
#ifndef TRACECTL_PROGRESS_H
#define TRACECTL_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

/* Whether stderr is a terminal on which this process may draw such a line */
bool progress_has_terminal(void);

/* In bytes; call it as often as is handy. Once all is done, the line goes. */
void progress_show(int64_t done, int64_t total);

/* Takes the line away, before something else is printed. */
void progress_clear(void);

/* From now on the verb prints to stdout, which may be or end at the terminal. */
void progress_yield(void);

#endif
