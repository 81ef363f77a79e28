// SPDX-License-Identifier: GPL-2.0-only
/* Draws on the terminal's second screen, so that the first is left as it was. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "table/screen.h"

/* The second screen, no cursor, and lines that are cut rather than wrapped */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[?7h\033[?25h\033[?1049l"
#define HOME "\033[H"
#define CLEAR_LINE "\033[K"
#define CLEAR_REST "\033[J"
#define USUAL_HEIGHT 24

static struct termios saved;
static bool has_keys;

bool screen_is_there(void)
{
	const char *type = getenv("TERM");

	return tcgetpgrp(STDOUT_FILENO) == getpgrp() &&
	       !(type && !strcmp(type, "dumb"));
}

void screen_open(bool takes_keys)
{
	has_keys = takes_keys && !tcgetattr(STDIN_FILENO, &saved);
	if (has_keys) {
		struct termios keys = saved;

		keys.c_lflag &= ~(ICANON | ECHO);
		keys.c_cc[VMIN] = 1;
		/* Ctrl-Z would leave the shell on our screen. */
		keys.c_cc[VSUSP] = _POSIX_VDISABLE;
		tcsetattr(STDIN_FILENO, TCSANOW, &keys);
	}
	fputs(ENTER, stdout);
}

void screen_close(void)
{
	fputs(LEAVE, stdout);
	fflush(stdout);
	if (has_keys)
		tcsetattr(STDIN_FILENO, TCSANOW, &saved);
}

unsigned int screen_height(void)
{
	struct winsize size = { 0 };

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	return size.ws_row ?: USUAL_HEIGHT;
}

void screen_show(const char *text)
{
	unsigned int height = screen_height();

	fputs(HOME, stdout);
	for (unsigned int line = 0; *text && line < height; line++) {
		int length = (int)strcspn(text, "\n");

		printf("%s" CLEAR_LINE "%.*s", line ? "\n" : "", length, text);
		text += length + !!text[length];
	}
	fputs(CLEAR_REST, stdout);
	fflush(stdout);
}

bool screen_wants_to_quit(void)
{
	struct pollfd keyboard = { .fd = STDIN_FILENO, .events = POLLIN };
	char key = 0;

	while (has_keys && key != 'q' && key != 'Q' &&
	       poll(&keyboard, 1, 0) > 0)
		if (read(STDIN_FILENO, &key, 1) != 1)
			return true;
	return key == 'q' || key == 'Q';
}
