/* SPDX-License-Identifier: GPL-2.0-only */
/* The terminal, while top refreshes it. */
#ifndef TRACECTL_TABLE_SCREEN_H
#define TRACECTL_TABLE_SCREEN_H

#include <stdbool.h>

/* Whether stdout is a terminal that can be drawn on, and we are in front */
bool screen_is_there(void);

/* With @takes_keys, it reads the keyboard until screen_close(). */
void screen_open(bool takes_keys);
void screen_close(void);

unsigned int screen_height(void);
/* Replaces what it shows with as much of the text as fits. */
void screen_show(const char *text);
bool screen_wants_to_quit(void);

#endif
