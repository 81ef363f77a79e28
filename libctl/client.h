/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inside of a libtracectl handle: one connection to the daemon. */
#ifndef TM_CLIENT_H
#define TM_CLIENT_H

#include <tracemark/tracectl.h>

#include "error.h"
#include "object.h"

#define TM_CONTROL_SOCKET "/run/tracemark/control"
#define TM_PROTOCOL_VERSION 1

struct tracectl {
	int fd; /* -1 until the first request, and after the daemon has gone */
	unsigned int flags;
	struct json_object *reply; /* to the last request, if that succeeded */
	struct tm_error error;
	void (*on_notice)(const char *notice, void *data);
	void *notice_data;
};

/* False if TRACEMARK_SOCKET names another; nothing is then loaded or started. */
bool tm_uses_system_daemon(void);

/* Begins a request. session may be NULL. */
struct json_object *tm_request(const char *name, const char *session);
/* Sends the request, frees it, and waits for the reply. */
int tm_call(struct tracectl *ctl, struct json_object *request);

/* The status in the last reply; of several, the newest. May be NULL. */
struct json_object *tm_reply_session(const struct tracectl *ctl);

#endif /* TM_CLIENT_H */
