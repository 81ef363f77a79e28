// SPDX-License-Identifier: LGPL-2.1-or-later
/* The address of an lttng-relayd: net://HOST[:CONTROL_PORT[:DATA_PORT]]. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "relay_url.h"

#define DEFAULT_CONTROL_PORT 5342
#define DEFAULT_DATA_PORT 5343

#define DIGITS "0123456789"
#define NAME_CHARACTERS \
	DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-_"

static bool skip(const char **text, const char *prefix)
{
	if (strncasecmp(*text, prefix, strlen(prefix)))
		return false;
	*text += strlen(prefix);
	return true;
}

static int refuse(struct tm_error *error, const char *cause)
{
	return tm_fail(
		error, EINVAL,
		"the relay's URL %s; write net://HOST[:CONTROL_PORT[:DATA_PORT]], with an IPv6 address in brackets",
		cause);
}

static bool parse_host(const char **text, struct relay_url *url)
{
	bool bracketed = skip(text, "[");
	size_t size = strspn(*text, bracketed ? NAME_CHARACTERS ":%" :
						NAME_CHARACTERS);

	if (!size || size >= sizeof(url->host))
		return false;
	memcpy(url->host, *text, size);
	url->host[size] = '\0';
	*text += size;
	return !bracketed || skip(text, "]");
}

/* Leaves the port alone if the text names none. */
static bool parse_port(const char **text, uint16_t *port)
{
	unsigned long value;
	size_t size;

	if (!skip(text, ":"))
		return true;
	size = strspn(*text, DIGITS);
	value = size ? strtoul(*text, NULL, 10) : 0;
	*text += size;
	*port = (uint16_t)value;
	return value >= 1 && value <= UINT16_MAX;
}

int relay_url_parse(const char *text, struct relay_url *url,
		    struct tm_error *error)
{
	url->control_port = DEFAULT_CONTROL_PORT;
	url->data_port = DEFAULT_DATA_PORT;

	/* LTTng's users write net6:// for IPv6. */
	if (!skip(&text, "net://") && !skip(&text, "net6://"))
		return refuse(error, "does not start with net://");
	if (!parse_host(&text, url))
		return refuse(error, "has no valid host");
	if (!parse_port(&text, &url->control_port) ||
	    !parse_port(&text, &url->data_port))
		return refuse(error, "has a port that is not from 1 to 65535");
	skip(&text, "/");
	if (*text)
		return refuse(error, "has more than a host and two ports");
	if (url->control_port == url->data_port)
		return refuse(error, "has one port for both control and data");
	return 0;
}
