// SPDX-License-Identifier: GPL-2.0-only
/* What the daemon says: in its own log, and in notices to a client. */
#include <glib.h>
#include <stdio.h>
#include <syslog.h>

#include "message.h"
#include "text.h"

static _Atomic gboolean use_syslog;

void daemon_use_syslog(void)
{
	openlog("tracectld", LOG_PID, LOG_DAEMON);
	use_syslog = TRUE;
}

void daemon_message(const char *format, ...)
{
	g_autofree char *text = NULL;
	char safe[2048];
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	tm_text_escape(safe, sizeof(safe), text);
	if (use_syslog)
		syslog(LOG_NOTICE, "%s", safe);
	else
		fprintf(stderr, "tracectld: %s\n", safe);
}

void notice(GPtrArray *notices, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	if (notices &&
	    !g_ptr_array_find_with_equal_func(notices, text, g_str_equal, NULL))
		g_ptr_array_add(notices, g_steal_pointer(&text));
}
