/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What the fields of a system call's events mean: which are descriptors or paths,
 * and which hold what an argument points to.
 */
#ifndef TMA_POINTEES_H
#define TMA_POINTEES_H

#include <glib.h>

#include "read/event.h"

#define TMA_MAX_ADDRESS 128

/* For what could not be read, and for what was left out */
#define TMA_UNREAD "(fault)"
#define TMA_MORE "..."

/* Of one type of entry or exit. A field that it lacks is NULL. */
struct tma_shape {
	/* These have a bit for each of the payload's fields. */
	uint32_t descriptors, paths;
	uint32_t pointees; /* no arguments, but what one points to */
	/* Of an entry: the argument that points to those, or to the exit's */
	const struct tmr_field *pointer;

	const struct tmr_field *family, *port, *address, *socket_path;
	const struct tmr_field *timeout;
	const struct tmr_field *cmdline, *lengths;
	const struct tmr_field *pair; /* the first of two */
	const struct tmr_field *members; /* the first of a structure's */
	const struct tmr_field *call_args; /* socketcall's */
	const struct tmr_field *duration; /* of an entry that was held back */
	bool opens; /* the call returns a descriptor, whatever its arguments */
};

static inline bool tma_shape_has(uint32_t fields, unsigned int index)
{
	return index < 32 && fields >> index & 1;
}

/* The caller's, to g_free() */
struct tma_shape *tma_shape_new(const struct tmr_event_type *type);

/* The descriptor against which a path field counts; NULL for the working folder */
const struct tmr_field *tma_shape_folder(const struct tma_shape *shape,
					 const struct tmr_event_type *type,
					 unsigned int path);

enum tma_address {
	TMA_NO_ADDRESS,
	TMA_ADDRESS_UNREAD, /* appends TMA_UNREAD */
	TMA_ADDRESS_CUT, /* what there is of it, and TMA_MORE */
	TMA_ADDRESS_WHOLE,
};

/* Appends "127.0.0.1:80", "[::1]:80", a path, "@abstract" or "AF_NETLINK:BYTES". */
enum tma_address tma_append_address(GString *text,
				    const struct tma_shape *shape,
				    const struct tmr_event *event);
bool tma_append_inet(GString *text, const uint8_t *bytes, size_t size,
		     unsigned int port);

struct tma_command {
	char **argv;
	uint16_t *flags; /* TM_ARG_* for each */
	unsigned int argc;
	bool whole; /* none has a flag */
};

/* NULL if the event has no command line */
struct tma_command *tma_command_new(const struct tma_shape *shape,
				    const struct tmr_event *event);
/* Fills in what could not be read on entry, from the second try of an exit. */
void tma_command_mend(struct tma_command *command,
		      const struct tma_shape *shape,
		      const struct tmr_event *exit);
void tma_command_free(struct tma_command *command);

/* The call that socketcall makes for this number; or NULL */
const char *tma_socketcall_name(uint64_t number);

/* Payload fields by name; 0, "" or no bytes where there is no such field */
int64_t tma_number_of(const struct tmr_event *event, const char *name);
const char *tma_text_of(const struct tmr_event *event, const char *name);
/* Stores at most TMA_MAX_ADDRESS. @field may be NULL. */
size_t tma_bytes_of(const struct tmr_event *event,
		    const struct tmr_field *field, uint8_t *bytes);

#endif
