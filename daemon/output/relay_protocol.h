/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The messages of lttng-relayd's protocol 2.10 that a sender needs.
 *
 * A sender opens two TCP connections. On the control connection each request
 * is a struct relay_request and its body, and the relay answers in order. On
 * the data connection each packet follows a struct relay_data, and nothing
 * comes back. Integers are big-endian, and texts are padded with NULs.
 *
 * Later relays speak this version to a sender that asks for it. Version 2.11
 * adds only rotation inside the relay, and we start a new trace instead.
 */
#ifndef TRACECTLD_RELAY_PROTOCOL_H
#define TRACECTLD_RELAY_PROTOCOL_H

#include <linux/types.h>

#ifndef __packed
#define __packed __attribute__((packed))
#endif

#define RELAY_MAJOR 2
#define RELAY_MINOR 10

/* Each command is followed by its body, and after the arrow by its reply. */
enum relay_command {
	RELAY_ADD_STREAM = 1, /* relay_add_stream -> relay_created */
	RELAY_CREATE_SESSION = 2, /* relay_create_session -> relay_created */
	RELAY_VERSION = 5, /* relay_version -> relay_version */
	RELAY_METADATA = 6, /* relay_metadata and the text; no reply */
	RELAY_CLOSE_STREAM = 7, /* relay_position -> a status */
	RELAY_PENDING = 8, /* relay_position -> 0 if it is stored, else 1 */
	RELAY_QUIESCENT = 9, /* a stream's number -> a status */
	RELAY_INDEX = 13, /* relay_index -> a status */
	RELAY_STREAMS_SENT = 16, /* nothing -> a status */
};

/* A status is a __be32, and any but this one is a refusal. */
#define RELAY_OK 10

struct relay_request {
	__be64 unused;
	__be64 size; /* of the body */
	__be32 command;
	__be32 command_version; /* 0 */
} __packed;

struct relay_version {
	__be32 major;
	__be32 minor;
} __packed;

struct relay_create_session {
	char session[255];
	char hostname[64];
	__be32 live_period_us;
	__be32 snapshot; /* its packets get no index */
} __packed;

struct relay_add_stream {
	char name[264];
	char folder[4096]; /* below the relay's output */
	__be64 file_size; /* 0: one file, of any size */
	__be64 file_count;
} __packed;

struct relay_created {
	__be64 number; /* of the session or stream */
	__be32 status;
} __packed;

struct relay_metadata {
	__be64 stream;
	__be32 padding;
} __packed;

struct relay_position {
	__be64 stream;
	__be64 serial; /* a stream's packets count from 0 */
} __packed;

/*
 * What viewers are told of a packet. With a size of 0 it is a beacon: the
 * stream has nothing new before timestamp_end.
 */
struct relay_index {
	struct relay_position position;
	__be64 packet_size; /* this and the rest as in the packet's header */
	__be64 content_size;
	__be64 timestamp_begin;
	__be64 timestamp_end;
	__be64 events_discarded;
	__be64 stream_id;
	__be64 stream_instance_id;
	__be64 packet_seq_num;
} __packed;

struct relay_data {
	__be64 unused;
	struct relay_position position;
	__be32 size;
	__be32 padding;
} __packed;

#endif /* TRACECTLD_RELAY_PROTOCOL_H */
