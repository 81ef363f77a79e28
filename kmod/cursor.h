/* SPDX-License-Identifier: GPL-2.0-only */
/* Walking a packet's records, and spelling them, with no lock and no allocation. */
#ifndef _TM_CURSOR_H
#define _TM_CURSOR_H

#include <linux/compiler.h>
#include <tracemark/format.h>

struct tm_channel;

/* A place in one packet, at a record or before the first */
struct tm_cursor {
	struct tm_channel *channel;
	const void *packet;
	u32 size; /* of the packet */
	u32 next; /* the offset of the record after this one */
	u64 time;
	const struct tm_descriptor *descriptor;
	const void *fields; /* the context's, then the event's */
};

/* Text that is cut where its room ends */
struct tm_line {
	char *text;
	size_t room;
	size_t length;
};

void tm_cursor_enter(struct tm_cursor *cursor, struct tm_channel *channel,
		     const void *packet, const struct tm_packet_header *header);
bool tm_cursor_step(struct tm_cursor *cursor);

__printf(2, 3) void tm_line_add(struct tm_line *line, const char *format, ...);
void tm_line_add_number(struct tm_line *line, const struct tm_field *field,
			const void *at);
void tm_line_add_record(struct tm_line *line, const struct tm_cursor *cursor,
			int cpu);

#endif /* _TM_CURSOR_H */
