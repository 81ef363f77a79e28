/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The bytes that the kernel writes: packets, records, descriptors, the
 * session log, and the blocks by which a scan of memory finds them all.
 *
 * Everything is little-endian and the same on i386 and x86_64. Checksums are
 * the CRC-32 of zlib.
 */
#ifndef _TRACEMARK_FORMAT_H
#define _TRACEMARK_FORMAT_H

#include <linux/types.h>

#define TM_FORMAT_VERSION 1

#define TM_UUID_SIZE 16
#define TM_NAME_SIZE 64 /* of a session or channel, with its NUL */
#define TM_MAX_PAYLOAD 16000
#define TM_MAX_FIELDS 128

/* Packets and records */

#define TM_PACKET_MAGIC 0xc1fc1fc1

/*
 * A sub-buffer is a CTF packet: this header, then records, and no padding.
 * Each ring starts with an empty packet 0, so that a reader of the whole
 * stream has a loss count of zero to start from.
 */
struct tm_packet_header {
	__u32 magic;
	/* To CTF these three are padding: readers warn of unknown fields. */
	__u8 uuid[TM_UUID_SIZE]; /* the session's */
	__u32 format_version;
	__aligned_u64 wall_begin; /* CLOCK_REALTIME at timestamp_begin, in ns */
	__aligned_u64 stream_instance_id; /* the CPU */
	__u32 stream_id; /* the channel */
	__u32 cpu_id; /* the first of CTF's packet context */
	__aligned_u64 timestamp_begin;
	__aligned_u64 timestamp_end; /* set on closing, as are the two sizes */
	__aligned_u64 content_size; /* in bits */
	__aligned_u64 packet_size; /* equal to content_size */
	__aligned_u64 packet_seq_num;
	__aligned_u64 events_discarded; /* by this ring, ever; set on closing */
};

/*
 * A record is one of these two headers, the channel's context and the event's
 * fields, all packed. A compact record shares the upper 32 bits of its time
 * with the record, or the packet's beginning, before it.
 */
struct tm_record_compact {
	__u16 id;
	__u32 time;
} __attribute__((packed));

#define TM_RECORD_EXTENDED 0xffff

struct tm_record_extended {
	__u16 escape; /* TM_RECORD_EXTENDED */
	__u32 id;
	__u64 time;
} __attribute__((packed));

/* Descriptors */

/* Of two tiers that offer one kernel event, the lower number serves it. */
enum tm_source {
	TM_SOURCE_WRITTEN,
	TM_SOURCE_GENERATED,
	TM_SOURCE_BRIDGE,
	TM_SOURCE_MARKER,
	TM_SOURCE_KPROBE,
	TM_SOURCE_FUNCTION,
	TM_SOURCE_TRACER, /* notes, contexts and state dumps */
	TM_SOURCE_UPROBE, /* uprobes, uretprobes and SDT probes */
	__TM_SOURCE_END
};

enum tm_field_kind {
	TM_FIELD_INT, /* of 1, 2, 4 or 8 bytes */
	TM_FIELD_ARRAY, /* count integers */
	TM_FIELD_SEQUENCE, /* a __u16, then that many integers */
	TM_FIELD_STRING, /* bytes up to and including the first NUL */
};

#define TM_FIELD_SIGNED 0x01
#define TM_FIELD_HEX 0x02
#define TM_FIELD_OCTAL 0x04
#define TM_FIELD_TEXT 0x08 /* an array or sequence of characters */
#define TM_FIELD_SYMBOL 0x10 /* the address of kernel code */
#define TM_FIELD_TASK 0x20 /* the tid of a task that the event concerns */

struct tm_field {
	__u16 name;
	__u8 kind;
	__u8 size; /* of one integer; 1 for a string */
	__u16 flags;
	__u16 count; /* of an array */
};

/*
 * What one kind of record holds. NUL-terminated strings follow the fields,
 * and each name is an offset from the start of the descriptor. Field names
 * are unique C identifiers; other names are arbitrary text.
 */
struct tm_descriptor {
	__u16 size; /* with the strings; a multiple of 8 */
	__u16 version; /* TM_FORMAT_VERSION */
	__u16 id; /* in record headers; means one thing throughout a session */
	__u16 source;
	__u16 name; /* SYSTEM:NAME, as users list and enable it */
	__u16 trace_name; /* as the trace calls it; need not be unique */
	__u16 nr_fields;
	__u16 format; /* a marker's, if it says more than the fields; or 0 */
	struct tm_field fields[];
};

/*
 * The session log: all that a reader needs to decode a session's packets.
 * It only grows, and an entry is there before the first record that needs it.
 * Skip entries of unknown type.
 */

enum tm_log_type {
	TM_LOG_SESSION = 1, /* struct tm_log_session; the first entry */
	TM_LOG_CHANNEL, /* struct tm_log_channel, then its context's descriptor */
	TM_LOG_EVENT, /* the descriptor of an event that the channel records */
	TM_LOG_FOLLOW, /* a __u64: a process to which the session is limited */
	TM_LOG_DRIFT, /* struct tm_log_drift */
	TM_LOG_SHORTFALL, /* a sentence on events that are missing or slow */
	TM_LOG_CODE, /* struct tm_log_code */
	TM_LOG_CGROUP, /* the path of a cgroup to which the session is limited */
};

struct tm_log_entry {
	__u32 crc; /* of the entry's remaining bytes */
	__u32 size; /* with this header; a multiple of 8; 0 ends the log */
	__u32 type;
	__u32 channel;
};

enum tm_mode {
	TM_MODE_STREAM, /* a full ring discards new events, and counts them */
	TM_MODE_FLIGHT, /* a full ring overwrites its oldest packet */
};

enum tm_clock_kind {
	TM_CLOCK_AUTO, /* only in requests */
	TM_CLOCK_TSC,
	TM_CLOCK_MONOTONIC,
};

struct tm_log_session {
	__u32 version; /* TM_FORMAT_VERSION */
	__u8 mode;
	__u8 clock;
	__u8 word_size; /* the kernel's, in bytes */
	__u8 reserved;
	__u8 uuid[TM_UUID_SIZE];
	__u8 instance[TM_UUID_SIZE]; /* the owner of a TM_BLOCK_INSTANCE */
	__aligned_u64 clock_hz;
	__aligned_u64 created; /* by the session's clock */
	__aligned_u64 created_wall; /* CLOCK_REALTIME at that moment, in ns */
	char name[TM_NAME_SIZE];
	char hostname[72];
	char release[72];
};

/*
 * A point that ties the TSC to the kernel's time, which NTP slews. Straight lines
 * between the points, and beyond the outer ones, give that time to 0.2 ms. A
 * session that stamps by the TSC begins with two; both members only rise.
 */
struct tm_log_drift {
	__aligned_u64 time; /* by the session's clock */
	__aligned_u64 boot_ns; /* CLOCK_BOOTTIME, which no step moves */
};

struct tm_log_channel {
	__u32 subbuf_size;
	__u32 subbuf_count;
	char name[TM_NAME_SIZE];
};

#define TM_MAX_BUILD_ID 32

enum tm_code_kind {
	TM_CODE_FILE,
	TM_CODE_VDSO,
	/*
	 * All of one process's code that is in no file. The path is that of its
	 * perf map, and mtime is when the process began.
	 */
	TM_CODE_JIT,
	/* No code: the folder in which user space saves the others' symbols */
	TM_CODE_STORE,
};

/* Something executable that a process has mapped. Its path follows, with a NUL. */
struct tm_log_code {
	__u32 number; /* counts from 0, and means one thing throughout a session */
	__u8 kind;
	__u8 build_id_size; /* 0 if it has none, or that was not in memory */
	__u16 reserved;
	__u32 pid; /* of the first such process; the path is as that one saw it */
	__u32 uid; /* of that process, for TM_CODE_JIT */
	__aligned_u64 size;
	__aligned_u64 mtime; /* in ns */
	__u8 build_id[TM_MAX_BUILD_ID];
};

/*
 * A user stack is these fields. It needs no other record to be understood, and
 * has no data of the program: only addresses of its code and of its stack.
 *
 *   ustack_words  those of the stack's first ustack_size bytes that are such
 *                 addresses, each with its index, in words, from bit 48 up
 *   ustack        the instruction pointer, and the return addresses that a chain
 *                 of frame pointers leads to; empty in a kernel thread
 *   ustack_links  for each return address, its frame pointer less ustack_sp
 *   ustack_maps   three numbers for each mapping that any of them points into: its
 *                 start, its end, and its page in the file << 32 | the code's
 *                 number. A TM_CODE_JIT has what no other mapping has.
 *   ustack_sp, ustack_bp, ustack_size, ustack_flags
 */
#define TM_USTACK_INDEX_SHIFT 48
#define TM_USTACK_PAGE_SIZE 4096

#define TM_USTACK_32BIT 0x01
#define TM_USTACK_DWARF 0x02 /* as TM_STACKS_DWARF */
#define TM_USTACK_ROOTED 0x04 /* the chain ends with a null frame pointer */
#define TM_USTACK_DEEP 0x08 /* there is more than the record had room for */
#define TM_USTACK_UNMAPPED 0x10 /* the process's mappings were not known */

/*
 * Blocks. Each is physically contiguous, starts on a 4 KiB boundary with a
 * struct tm_block, and has its magic wiped when it is freed. No code needs to
 * run at a crash for them to be right.
 */

#define TM_BLOCK_MAGIC "\x89TRCMRK\n"
#define TM_BLOCK_ALIGN 4096

enum tm_block_type {
	/*
	 * One per load of the module; index is CLOCK_REALTIME at the load, in
	 * ns. Sessions of any instance but the newest are an earlier boot's.
	 */
	TM_BLOCK_INSTANCE = 1,
	TM_BLOCK_SESSION, /* struct tm_session_block */
	/*
	 * TM_BLOCK_ALIGN bytes, of which those after the header are piece
	 * number index of the session log. Entries cross pieces.
	 */
	TM_BLOCK_LOG,
	TM_BLOCK_RING, /* struct tm_ring_block; index is channel << 32 | cpu */
	TM_BLOCK_TABLE, /* struct tm_table_block; index is the table's number */
	TM_BLOCK_ROWS, /* struct tm_rows_block; index is TM_ROWS_INDEX() */
};

struct tm_block {
	__u8 magic[8];
	__u32 crc; /* of this header's remaining bytes */
	__u16 version; /* TM_FORMAT_VERSION */
	__u16 type;
	__aligned_u64 address; /* its own, physical: a copy is no block */
	__aligned_u64 index;
	__u8 owner[TM_UUID_SIZE]; /* the session's uuid, or the instance's */
};

#define TM_MESSAGE_SIZE 16000

struct tm_session_block {
	struct tm_block block;
	__u32 message_size; /* 0 unless an oops or panic left its text here */
	__u32 reserved;
	char message[TM_MESSAGE_SIZE];
};

/*
 * head and done are byte positions that wrap at the kernel's word size.
 * Position p lies at offset p % subbuf_size in sub-buffer
 * p / subbuf_size % subbuf_count.
 *
 * Every record before done is whole. Bytes from done to head were in flight
 * and may hold anything. If done lies inside a sub-buffer, that is the newest
 * packet: it ends at done, and the fields that are set on closing are not
 * valid. Older packets precede it with consecutive numbers, but for those
 * whose sub-buffers head has entered again.
 */
struct tm_ring_block {
	struct tm_block block;
	__u32 subbuf_size;
	__u32 subbuf_count;
	/* The offset in this block of each sub-buffer's __u64 physical address */
	__u32 directory;
	__u32 reserved;
	__aligned_u64 head;
	__aligned_u64 done;
	__aligned_u64 lost;
};

/*
 * Tables. Each CPU has rows of its own, in no order, and a key may be in several.
 * A reader adds up the rows that have one key, and skips those whose count is 0.
 */

#define TM_TABLE_VERSION 1
#define TM_MAX_KEYS 6
#define TM_MAX_KEY_SIZE 512 /* of a table's keys together */
#define TM_MAX_LABEL_SIZE 256
/* Bucket 0 counts negative values, 1 zeros, and n + 2 those from 2^n to 2^(n+1). */
#define TM_TABLE_BUCKETS 66

enum tm_column_kind {
	TM_COLUMN_NONE, /* as the sum or the histogram: the table has none */
	TM_COLUMN_NUMBER, /* 8 bytes */
	TM_COLUMN_DURATION, /* 8 bytes, in ns */
	TM_COLUMN_TEXT, /* up to a NUL; without one, it has been cut */
	TM_COLUMN_EVENT, /* 8 bytes that stand for the name in the row's label */
	TM_COLUMN_CPU, /* no bytes: it is the CPU whose row this is */
	TM_COLUMN_STACK, /* a __u64 for each frame, the innermost first; then 0 */
};

struct tm_column {
	char name[TM_NAME_SIZE]; /* as the user calls it */
	char field[TM_NAME_SIZE]; /* that gives it, as in filters */
	__u8 kind;
	__u8 at_end; /* in a table of pairs: the second event gives it */
	__u8 of_task; /* it is a context, even if the event has such a field */
	__u8 reserved;
	__u16 flags; /* TM_FIELD_*, which say how to show a number */
	__u16 size; /* a multiple of 8 */
};

struct tm_table_spec {
	__u32 version; /* TM_TABLE_VERSION */
	__u32 rows; /* on each CPU */
	__u32 nr_keys;
	__u32 label_size; /* a multiple of 8; 0 without a TM_COLUMN_EVENT */
	char name[TM_NAME_SIZE];
	char title[256]; /* what it counts, for people */
	struct tm_column keys[TM_MAX_KEYS];
	struct tm_column sum;
	struct tm_column histogram;
};

/*
 * The keys follow in order, then the label, which is text as in a column, and
 * then TM_TABLE_BUCKETS counts of 8 bytes if the table has a histogram. A hit
 * adds to count last, so the rest may be one hit ahead in each context.
 */
struct tm_table_row {
	__aligned_u64 reserved;
	__aligned_u64 count;
	__aligned_u64 sum; /* wraps */
};

struct tm_table_block {
	struct tm_block block;
	struct tm_table_spec spec;
	__aligned_u64 created_wall; /* CLOCK_REALTIME, in ns */
	__aligned_u64 dropped; /* hits on CPUs that got no rows */
	__aligned_u64 unpaired; /* beginnings forgotten for want of room */
	__aligned_u64 nr_blocks; /* of TM_BLOCK_ROWS, on all CPUs together */
};

#define TM_ROWS_INDEX(table, cpu, piece) \
	((__u64)(table) << 56 | (__u64)(cpu) << 32 | (piece))

/* TM_BLOCK_ALIGN bytes, with as many whole rows as fit after this */
struct tm_rows_block {
	struct tm_block block;
	__aligned_u64 dropped; /* in piece 0: the CPU's hits that got no row */
};

#endif /* _TRACEMARK_FORMAT_H */
