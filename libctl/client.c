// SPDX-License-Identifier: LGPL-2.1-or-later
/* Connects to the daemon, and exchanges a line of JSON for a line of JSON. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "client.h"
#include "launch.h"
#include "program_path.h"
#include "modules.h"

#define MAX_REQUEST (256 << 10)

const char *tracectl_version(void)
{
	return TRACEMARK_VERSION;
}

struct tracectl *tracectl_new(unsigned int flags)
{
	struct tracectl *ctl;

	if (flags & ~TRACECTL_NO_START) {
		errno = EINVAL;
		return NULL;
	}
	ctl = calloc(1, sizeof(*ctl));
	if (!ctl)
		return NULL;
	ctl->fd = -1;
	ctl->flags = flags;
	return ctl;
}

static void disconnect(struct tracectl *ctl)
{
	if (ctl->fd >= 0)
		close(ctl->fd);
	ctl->fd = -1;
}

void tracectl_free(struct tracectl *ctl)
{
	if (!ctl)
		return;
	disconnect(ctl);
	json_object_put(ctl->reply);
	free(ctl);
}

void tracectl_on_notice(struct tracectl *ctl,
			void (*handler)(const char *notice, void *data),
			void *data)
{
	ctl->on_notice = handler;
	ctl->notice_data = data;
}

const char *tracectl_error(const struct tracectl *ctl)
{
	return ctl->error.message;
}

const char *tracectl_reply_path(const struct tracectl *ctl)
{
	return tm_object_path(ctl->reply, "path");
}

const char *tracectl_reply_json(const struct tracectl *ctl)
{
	return tm_object_format(ctl->reply);
}

struct json_object *tm_reply_session(const struct tracectl *ctl)
{
	struct json_object *all = tm_object_get(ctl->reply, "sessions");

	if (all)
		return tm_list_item(all, tm_list_length(all) - 1);
	return tm_object_get(ctl->reply, "session");
}

static const char *socket_path(void)
{
	const char *path = secure_getenv("TRACEMARK_SOCKET");

	return path && path[0] ? path : TM_CONTROL_SOCKET;
}

bool tm_uses_system_daemon(void)
{
	return !strcmp(socket_path(), TM_CONTROL_SOCKET);
}

static int try_connect(struct tracectl *ctl)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int code;

	if (strlen(socket_path()) >= sizeof(address.sun_path))
		return -ENAMETOOLONG;
	memcpy(address.sun_path, socket_path(), strlen(socket_path()));
	ctl->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (ctl->fd >= 0 &&
	    !TEMP_FAILURE_RETRY(connect(ctl->fd, (struct sockaddr *)&address,
					sizeof(address))))
		return 0;
	code = -errno;
	disconnect(ctl);
	return code;
}

static bool is_absent(int code)
{
	return code == -ENOENT || code == -ECONNREFUSED;
}

static int connect_daemon(struct tracectl *ctl)
{
	int code = try_connect(ctl), ret;

	/* A daemon that we start would not listen on another path. */
	if (is_absent(code) && !geteuid() &&
	    !(ctl->flags & TRACECTL_NO_START) && tm_uses_system_daemon()) {
		ret = tm_launch_module(&ctl->error);
		if (!ret)
			ret = tm_launch_daemon(&ctl->error);
		if (ret)
			return ret;
		code = try_connect(ctl);
	}
	if (!code)
		return 0;

	if (is_absent(code) && !tm_uses_system_daemon())
		return tm_fail(
			&ctl->error, ECONNREFUSED,
			"tracectld is not running at %s; start one there, or unset TRACEMARK_SOCKET",
			socket_path());
	if (is_absent(code))
		return tm_fail(
			&ctl->error, ECONNREFUSED,
			"tracectld is not running%s; run 'sudo tracectl status' or 'sudo systemctl start tracectld.socket'",
			geteuid() ? ", and only root can start it" : "");
	if (code == -EACCES)
		return tm_fail(
			&ctl->error, EACCES,
			"you have no permission to trace; use sudo, or join the group 'tracing' and log in again");
	return tm_fail(&ctl->error, -code, "cannot connect to %s: %s",
		       socket_path(), strerror(-code));
}

static bool send_all(int fd, const char *text, size_t size)
{
	while (size) {
		ssize_t sent =
			TEMP_FAILURE_RETRY(send(fd, text, size, MSG_NOSIGNAL));

		if (sent < 0)
			return false;
		text += sent;
		size -= sent;
	}
	return true;
}

/* Reads up to the end of a line. Returns NULL unless that is JSON. */
static struct json_object *receive(int fd)
{
	struct json_tokener *tokener = json_tokener_new();
	struct json_object *reply = NULL;
	char buffer[16384];
	ssize_t size;

	while (tokener) {
		size = TEMP_FAILURE_RETRY(read(fd, buffer, sizeof(buffer)));
		if (size <= 0)
			break;
		if (!reply)
			reply = json_tokener_parse_ex(tokener, buffer,
						      (int)size);
		if (buffer[size - 1] == '\n' ||
		    json_tokener_get_error(tokener) > json_tokener_continue)
			break;
	}
	if (tokener)
		json_tokener_free(tokener);
	return reply;
}

static int exchange(struct tracectl *ctl, struct json_object *request,
		    struct json_object **reply)
{
	size_t size;
	const char *text = json_object_to_json_string_length(
		request, JSON_C_TO_STRING_NOSLASHESCAPE, &size);
	int ret;

	if (!request || !text)
		return tm_fail_memory(&ctl->error);
	if (size >= MAX_REQUEST)
		return tm_fail(&ctl->error, E2BIG,
			       "the request is larger than %d KiB; split it up",
			       MAX_REQUEST >> 10);

	/* A daemon that has ended since the last request may have a successor. */
	if (ctl->fd >= 0 && !send_all(ctl->fd, text, size))
		disconnect(ctl);
	if (ctl->fd < 0) {
		ret = connect_daemon(ctl);
		if (ret)
			return ret;
		send_all(ctl->fd, text, size);
	}
	/* Read even if sending fails: a refusal may be waiting. */
	send_all(ctl->fd, "\n", 1);
	*reply = receive(ctl->fd);
	if (*reply)
		return 0;
	disconnect(ctl);
	return tm_fail(
		&ctl->error, ECONNRESET,
		"tracectld ended without an answer; sessions outlive it, so see 'tracectl status' and the system log");
}

static int judge(struct tracectl *ctl, struct json_object *reply)
{
	struct json_object *notices = tm_object_get(reply, "notices");
	struct json_object *error = tm_object_get(reply, "error");
	uint64_t code = tm_object_number(error, "code");

	for (size_t i = 0; ctl->on_notice && tm_list_item(notices, i); i++)
		ctl->on_notice(tm_list_text(notices, i), ctl->notice_data);
	if (!error)
		return 0;
	tm_fail(&ctl->error, code && code <= INT_MAX ? (int)code : EIO, "%s",
		tm_object_text(error, "cause"));
	snprintf(ctl->error.setting, sizeof(ctl->error.setting), "%s",
		 tm_object_text(error, "setting"));
	tm_error_word(&ctl->error, tm_object_text(error, "word"));
	return tm_error_advise(&ctl->error, tm_object_text(error, "remedy"));
}

struct json_object *tm_request(const char *name, const char *session)
{
	struct json_object *request = json_object_new_object();

	tm_object_set_number(request, "version", TM_PROTOCOL_VERSION);
	tm_object_set_text(request, "request", name);
	tm_object_set_text(request, "session", session);
	return request;
}

int tm_call(struct tracectl *ctl, struct json_object *request)
{
	struct json_object *reply = NULL;
	int ret;

	ctl->error = (struct tm_error){ 0 };
	tm_programs_anchor(request);
	ret = exchange(ctl, request, &reply);
	if (!ret)
		ret = judge(ctl, reply);

	json_object_put(request);
	json_object_put(ctl->reply);
	ctl->reply = ret ? NULL : json_object_get(reply);
	json_object_put(reply);
	return ret;
}
