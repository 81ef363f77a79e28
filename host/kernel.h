/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Talks to the module: netlink commands, and binding its device. */
#ifndef TM_KERNEL_H
#define TM_KERNEL_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <tracemark/abi.h>

#include "error.h"

struct nlattr;

/* Finds the loaded module, unless that is done. Call it before any request. */
int kernel_find(struct tm_error *error);
/* Loads the module if need be, and becomes its daemon. */
int kernel_connect(struct tm_error *error);

/* A socket that TM_CMD_CHANGED makes readable, until netlink_clear() */
int kernel_watch(struct tm_error *error);

/* Returns a file descriptor. */
int kernel_bind(enum tm_bind_kind kind, uint32_t session, uint32_t channel,
		uint32_t cpu, struct tm_error *error);

/* A request is built by these, and then freed by kernel_call() or _dump(). */
GByteArray *kernel_request(enum tm_command command);
GByteArray *kernel_session_request(enum tm_command command, uint32_t session);
void kernel_put(GByteArray *request, enum tm_attribute type, const void *data,
		size_t size);
void kernel_put_u32(GByteArray *request, enum tm_attribute type,
		    uint32_t value);
void kernel_put_u64(GByteArray *request, enum tm_attribute type,
		    uint64_t value);
void kernel_put_text(GByteArray *request, enum tm_attribute type,
		     const char *text);

struct kernel_reply {
	const struct nlattr *attributes[__TM_A_END];
};

/* An absent attribute gives 0, or NULL. */
uint64_t kernel_number(const struct kernel_reply *reply,
		       enum tm_attribute type);
const void *kernel_bytes(const struct kernel_reply *reply,
			 enum tm_attribute type, size_t *size);

typedef void kernel_reader(const struct kernel_reply *reply, void *data);

/* The reader, if any, sees each message of the answer. */
int kernel_call(GByteArray *request, kernel_reader *reader, void *data,
		struct tm_error *error);
int kernel_dump(GByteArray *request, kernel_reader *reader, void *data,
		struct tm_error *error);

struct kernel_session {
	uint32_t id;
	char name[TM_NAME_SIZE];
	enum tm_mode mode;
	enum tm_clock_kind clock;
	enum tm_state state;
	uint32_t flags;
	uint64_t time;
	uint64_t wall;
	uint64_t stop_time;
	uint32_t dump_serial;
	enum tm_cause dump_cause; /* 0 unless a dump is due */
	uint32_t dump_trigger;
	uint64_t dump_time; /* of the request; 0 for an oops */
};

/* A kernel_reader that fills a struct kernel_session */
void kernel_read_session(const struct kernel_reply *reply, void *session);
int kernel_get_session(uint32_t id, struct kernel_session *session,
		       struct tm_error *error);
/* For the commands that take nothing but the session */
int kernel_command(enum tm_command command, uint32_t session,
		   struct tm_error *error);

#endif /* TM_KERNEL_H */
