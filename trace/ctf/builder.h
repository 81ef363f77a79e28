/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Builds the packets of TM_STATE_STREAM_ID, which user space writes. */
#ifndef TRACE_CTF_BUILDER_H
#define TRACE_CTF_BUILDER_H

#include "ctf/clock.h"
#include "ctf/packet.h"

/*
 * The value of one field. An integer is in number, and a string in data. An
 * array or a sequence has number elements at data, but one of characters is a
 * string. What is too long for an array is cut, and what is short is padded.
 */
struct tm_value {
	uint64_t number;
	const void *data;
};

/*
 * Makes @packet the empty, finished packet @seq of the state stream, at the
 * moment @now. It stays finished as records are added.
 */
void tm_builder_begin(struct tm_packet_header *packet, const struct tm_log *log,
		      uint64_t seq, const struct tm_anchor *now);

/**
 * tm_builder_add() - add a record
 * @packet: the packet
 * @room: the most bytes that it may take
 * @event: what the record is
 * @time: when; it is raised to that of the record before
 * @values: one for each of the event's fields
 *
 * Return: 0, or -ENOSPC with the packet as it was.
 */
int tm_builder_add(struct tm_packet_header *packet, size_t room,
		   const struct tm_descriptor *event, uint64_t time,
		   const struct tm_value *values);

#endif
