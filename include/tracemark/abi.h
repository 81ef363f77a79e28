/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * How user space drives the module: generic netlink for control, and
 * /dev/tracemark for data. Both need CAP_SYS_ADMIN, and both are the same for
 * 32-bit and 64-bit callers. Numbers are only ever added.
 */
#ifndef _TRACEMARK_ABI_H
#define _TRACEMARK_ABI_H

#include <linux/ioctl.h>
#include <tracemark/format.h>

/* The version of the netlink family and of struct tm_bind */
#define TM_ABI_VERSION 1

#define TM_GENL_NAME "tracemark"
#define TM_GENL_GROUP "changes"
#define TM_DEVICE "/dev/tracemark"

#define TM_MAX_SESSIONS 64
#define TM_MAX_CHANNELS 16 /* in a session */
#define TM_MAX_TRIGGERS 16 /* in a session */
#define TM_MAX_TABLES 16 /* in a session */
#define TM_MAX_ROWS (1 << 18) /* of a table, on each CPU */
#define TM_MAX_RULES 1024 /* in one request */
#define TM_MAX_COUNTERS 4 /* in a channel */
#define TM_MAX_CGROUPS 16 /* that a session follows */
#define TM_MAX_NOTE 60000
#define TM_MAX_TEXT 1024 /* a mark or a marker's string, with its NUL */
#define TM_EVENT_NAME_SIZE 256
#define TM_FIELD_NAME_SIZE 64
#define TM_MIN_SUBBUF_SIZE 4096
#define TM_MAX_SUBBUF_SIZE (4 << 20)
#define TM_MIN_SUBBUFS 2
#define TM_MAX_SUBBUFS 4096
#define TM_MAX_STACK 32 /* frames in the stack context */
#define TM_MAX_SAMPLE_HZ 10000
#define TM_HISTOGRAM_SIZE 64

/*
 * Each command lists its attributes, without TM_A_: [optional], repeated...,
 * and after the arrow those of the reply. A failed command explains itself in
 * an extended ack, and changes nothing.
 */
enum tm_command {
	TM_CMD_UNSPEC,
	/*
	 * -> ABI, CLOCK (what auto means now), [RESERVED_ADDRESS,
	 * RESERVED_SIZE, [RESERVED_HELD]]
	 */
	TM_CMD_INFO,
	/*
	 * NAME, MODE, [CLOCK, FLAGS, NOTE] -> as SESSION_GET. The session is
	 * stopped and has no channel. It pins the module.
	 */
	TM_CMD_SESSION_CREATE,
	/* SESSION. Open files keep the buffers, and poll gives POLLHUP. */
	TM_CMD_SESSION_DESTROY,
	/*
	 * SESSION, or a dump of all without NOTE -> SESSION, NAME, MODE, CLOCK,
	 * FLAGS, STATE, TIME, WALL, STOP_TIME, LOG_SIZE, DUMP_SERIAL,
	 * [DUMP_CAUSE, [DUMP_TIME, TRIGGER]] while a dump is due, [NOTE]
	 */
	TM_CMD_SESSION_GET,
	/*
	 * SESSION, and NOTE or TEXT. The text says how the session's sources
	 * fall short. It goes into the log, and needs channel 0.
	 */
	TM_CMD_SESSION_SET,
	/* SESSION. Refused while it is frozen. */
	TM_CMD_SESSION_START,
	/* SESSION. No writer is in flight when it returns. */
	TM_CMD_SESSION_STOP,
	/*
	 * SESSION, NAME, SUBBUF_SIZE, SUBBUF_COUNT, [CONTEXTS, COUNTER...,
	 * STACKS, TEXT] -> CHANNEL. Both sizes are powers of two. Channels count
	 * from 0. The first with user stacks logs TEXT as the TM_CODE_STORE.
	 * E2BIG: more than the machine can spare. ENOMEM: memory is short, or
	 * too fragmented for sub-buffers of that size.
	 */
	TM_CMD_CHANNEL_ADD,
	/*
	 * A dump. SESSION -> CHANNEL, NAME, SUBBUF_SIZE, SUBBUF_COUNT,
	 * CONTEXTS, CPUS, LOST, UNBUFFERED, MISSED, BYTES, EVENTS, FAILED
	 */
	TM_CMD_CHANNEL_GET,
	/* SESSION, CHANNEL, RULE... Replaces the channel's rules. */
	TM_CMD_RULES_SET,
	/*
	 * SESSION, PID... Adds processes, with their threads and future
	 * children, to those followed. From then on the session records only
	 * events that they cause or that name them in a TM_FIELD_TASK field.
	 * Or SESSION, CGROUP: the same for whichever processes are in or below
	 * the cgroup v2 of that path, now or later. A session follows one kind.
	 */
	TM_CMD_FOLLOW,
	/*
	 * A dump of the known events, or of those that a channel records now.
	 * Names repeat across tiers and marker sites.
	 * [SESSION, CHANNEL] -> DESCRIPTOR, [ERROR], [MISSED]
	 */
	TM_CMD_EVENT_GET,
	/*
	 * SOURCE, EVENT_NAME, [DATA]. Has the probe module of a source that
	 * makes events on request (bridge, kprobe, function) make this one.
	 * ENOPKG: that module is not loaded.
	 */
	TM_CMD_EVENT_DECLARE,
	/* SESSION, TEXT, [PID: its author]. Records tracemark:mark in channel 0. */
	TM_CMD_MARK,
	/*
	 * SESSION, ON, ACTION, [DELAY, COUNT] -> TRIGGER. With TM_ON_EVENT:
	 * RULE... With TM_ON_LATENCY: RULE..., END_RULE..., KEY, END_KEY,
	 * [CANCEL_KEY, THRESHOLD]; without a threshold each new maximum fires.
	 */
	TM_CMD_TRIGGER_ADD,
	/* SESSION, TRIGGER */
	TM_CMD_TRIGGER_REMOVE,
	/*
	 * A dump. SESSION -> TRIGGER, ON, ACTION, DELAY, COUNT, FIRED, EVENTS,
	 * FAILED, [PAIRS, MAXIMUM, UNPAIRED, HISTOGRAM], [SLOW_PAIR]
	 */
	TM_CMD_TRIGGER_GET,
	/*
	 * SESSION, DUMP_SERIAL. The dump that was due at that serial is safe.
	 * The session thaws, and may overwrite what that dump has.
	 */
	TM_CMD_DUMP_DONE,
	/* Gives up what an earlier boot left in reserved memory. */
	TM_CMD_RESERVED_CLEAR,
	/*
	 * Sent to TM_GENL_GROUP, with no attribute, when a state changes, a
	 * dump comes due, a log grows or a new CPU gets its rings.
	 */
	TM_CMD_CHANGED,
	/*
	 * SESSION, DATA (a struct tm_table_spec), RULE... A table of pairs has
	 * END_RULE..., KEY, END_KEY and [CANCEL_KEY] too, as a latency does, and
	 * [IN_PROCESS]. E2BIG: as for a channel.
	 */
	TM_CMD_TABLE_ADD,
	/* SESSION, NAME */
	TM_CMD_TABLE_REMOVE,
	/*
	 * A dump. SESSION -> DATA (its spec), WALL (of its making), BYTES, LOST
	 * (hits that got no row), UNPAIRED, MISSED, FAILED, IGNORED
	 */
	TM_CMD_TABLE_GET,
	/* A dump. SESSION, NAME -> CPU, DATA (some of that CPU's rows) */
	TM_CMD_TABLE_READ,
	/* A dump. DATA (addresses of 64 bits) -> TEXT, the symbol of each in turn */
	TM_CMD_SYMBOL_GET,
	__TM_CMD_END
};

enum tm_attribute {
	TM_A_UNSPEC,
	TM_A_PAD,
	TM_A_ABI, /* u32 */
	TM_A_SESSION, /* u32, never reused */
	TM_A_NAME, /* string, within TM_NAME_SIZE */
	TM_A_MODE, /* u32, enum tm_mode */
	TM_A_CLOCK, /* u32, enum tm_clock_kind */
	TM_A_FLAGS, /* u32, TM_SESSION_* */
	TM_A_NOTE, /* bytes that the kernel keeps for the next daemon */
	TM_A_STATE, /* u32, enum tm_state */
	TM_A_TIME, /* u64, the session's clock now */
	TM_A_WALL, /* u64, CLOCK_REALTIME at that moment, in ns */
	TM_A_STOP_TIME, /* u64, the clock when recording last ceased, or 0 */
	TM_A_LOG_SIZE, /* u32 */
	TM_A_DUMP_SERIAL, /* u32, rises when dumps have been asked for */
	TM_A_DUMP_CAUSE, /* u32, enum tm_cause; the gravest of several */
	TM_A_CHANNEL, /* u32 */
	TM_A_SUBBUF_SIZE, /* u32 */
	TM_A_SUBBUF_COUNT, /* u32 */
	TM_A_CONTEXTS, /* u32, TM_CONTEXT_* */
	TM_A_COUNTER, /* struct tm_counter_spec */
	TM_A_CPUS, /* bytes: bit n % 8 of byte n / 8 says that CPU n has a ring */
	TM_A_LOST, /* u64, events discarded by the rings */
	TM_A_UNBUFFERED, /* u64, events lost on CPUs that got no ring */
	TM_A_MISSED, /* u64, hits that a source says it never saw */
	TM_A_BYTES, /* u64, of the rings filled so far, modulo overwriting */
	TM_A_EVENTS, /* u32, events attached now */
	TM_A_FAILED, /* u32, events wanted that would not attach: see ERROR */
	TM_A_RULE, /* struct tm_rule */
	TM_A_PID, /* u32 */
	TM_A_DESCRIPTOR, /* struct tm_descriptor */
	TM_A_ERROR, /* u32, the errno with which the event last failed to attach */
	TM_A_SOURCE, /* u32, enum tm_source */
	TM_A_EVENT_NAME, /* string, within TM_EVENT_NAME_SIZE */
	TM_A_DATA, /* bytes, as the source defines them */
	TM_A_TEXT, /* string, within TM_MAX_TEXT */
	TM_A_TRIGGER, /* u32 */
	TM_A_ON, /* u32, enum tm_cause from TM_ON_WARN to TM_ON_LATENCY */
	TM_A_ACTION, /* u32, enum tm_action */
	TM_A_DELAY, /* u64, ns from firing to acting; firings meanwhile merge */
	TM_A_COUNT, /* u32, the most firings; 0 for no limit */
	TM_A_FIRED, /* u32 */
	TM_A_END_RULE, /* struct tm_rule */
	TM_A_KEY, /* string: an integer field of the first event, as in filters */
	TM_A_END_KEY, /* string: the field of the second that must equal it */
	TM_A_THRESHOLD, /* u64, ns */
	TM_A_PAIRS, /* u64, latencies measured */
	TM_A_MAXIMUM, /* u64, ns */
	TM_A_UNPAIRED, /* u64, beginnings forgotten because the table was full */
	TM_A_HISTOGRAM, /* u64[TM_HISTOGRAM_SIZE]: [n] counts 2^n to 2^(n+1) ns */
	TM_A_RESERVED_ADDRESS, /* u64 */
	TM_A_RESERVED_SIZE, /* u64 */
	TM_A_RESERVED_HELD, /* flag: it holds an earlier boot's sessions */
	TM_A_CANCEL_KEY, /* string: a field of the second that voids a beginning */
	TM_A_DUMP_TIME, /* u64, the clock at the first request that is still due */
	TM_A_CPU, /* u32 */
	TM_A_SLOW_PAIR, /* struct tm_slow_pair */
	TM_A_CGROUP, /* string, within TM_MAX_TEXT: a path from the root, "/" */
	TM_A_STACKS, /* struct tm_stacks_spec */
	TM_A_IN_PROCESS, /* flag: a key pairs only events of one process */
	TM_A_IGNORED, /* u32, events attached that lack one of the columns */
	__TM_A_END
};

#define TM_SESSION_RESERVED 0x1 /* in reserved memory; flight mode only */
#define TM_SESSION_ALL_CALLS 0x2 /* with the daemon's own system calls */
#define TM_SESSION_BOOT 0x4 /* started by the module's parameters */

enum tm_state {
	TM_STATE_STOPPED,
	TM_STATE_RUNNING,
	TM_STATE_HALTED, /* stopped by tracemark_off() or a trigger */
	TM_STATE_FROZEN, /* by an oops, until DUMP_DONE; events count as lost */
};

/*
 * Why a dump is due. An oops freezes the session. For other causes it records
 * on, and overwrites. Until DUMP_DONE, a ring that is about to overwrite the
 * request's moment is copied if that can be done in time, and RANGE and COPY
 * then give the copy.
 */
enum tm_cause {
	TM_ON_WARN = 1,
	TM_ON_SYSRQ,
	TM_ON_EVENT,
	TM_ON_LATENCY,
	TM_ON_CALL, /* tracemark_snapshot() */
	TM_ON_OOPS,
};

enum tm_action {
	TM_DO_SNAPSHOT, /* flight mode only */
	TM_DO_STOP,
	TM_DO_START,
};

/*
 * The pair at which a latency trigger last fired. Of those that share a dump it
 * is the first, or the worst if the trigger has no threshold.
 */
struct tm_slow_pair {
	__aligned_u64 end; /* by the session's clock */
	__aligned_u64 duration; /* in ns */
	__aligned_u64 key;
	__u32 tid; /* that ended it; 0 for an interrupt */
	__u32 reserved;
};

#define TM_CONTEXT_TID 0x01
#define TM_CONTEXT_PID 0x02
#define TM_CONTEXT_COMM 0x04
#define TM_CONTEXT_UID 0x08
#define TM_CONTEXT_CGROUP 0x10
#define TM_CONTEXT_PIDNS 0x20
#define TM_CONTEXT_IRQ_STATE 0x40
#define TM_CONTEXT_STACK 0x80
#define TM_CONTEXT_USTACK 0x100 /* its fields come last; see format.h */
#define TM_CONTEXT_ALL 0x1ff

/* Bits of the irq_state context */
#define TM_IRQ_DISABLED 0x1
#define TM_IRQ_IN_SOFTIRQ 0x2
#define TM_IRQ_IN_HARDIRQ 0x4
#define TM_IRQ_IN_NMI 0x8

/* A perf counter, counted per CPU and recorded as a context of 64 bits */
struct tm_counter_spec {
	char field[TM_FIELD_NAME_SIZE]; /* such as counter_page_faults */
	__aligned_u64 config; /* as in struct perf_event_attr */
	__u32 type;
	__u32 reserved;
};

#define TM_STACKS_BLOCKS 0x1 /* record stack:block */
#define TM_STACKS_DWARF 0x2 /* unwind user stacks without frame pointers */

/* The stacks that a channel records, whatever its rules */
struct tm_stacks_spec {
	__u32 flags;
	__u32 sample_hz; /* of stack:sample, on each CPU; 0 for none */
};

/*
 * A filter is a list of tests. It starts at the first, and each result names
 * a later test or a verdict.
 *
 * A test names a field of the event or, failing that, one of pid, tid,
 * common_pid (the same as tid), uid, cpu, comm, pidns and cgroup. The last is
 * an id as a number, and a path as text. Integers compare by value, whatever
 * their width and sign. A test is false for an event that lacks the field, or
 * whose field is of the wrong type.
 */
#define TM_MAX_TESTS 32
#define TM_FILTER_ACCEPT 0xfe
#define TM_FILTER_REJECT 0xff

enum tm_test_op {
	TM_TEST_EQ,
	TM_TEST_NE,
	TM_TEST_LT,
	TM_TEST_LE,
	TM_TEST_GT,
	TM_TEST_GE,
	TM_TEST_AND, /* a bit in common; a signed field is sign-extended */
	TM_TEST_TEXT_EQ,
	TM_TEST_TEXT_NE,
	TM_TEST_TEXT_GLOB, /* sees 255 characters of an array or sequence */
};

struct tm_test {
	__u8 op;
	__u8 negative; /* value is below zero, in two's complement */
	__u8 if_true;
	__u8 if_false;
	__u32 reserved;
	__aligned_u64 value;
	char field[TM_FIELD_NAME_SIZE];
	char text[256];
};

#define TM_RULE_EXCLUDE 0x1
#define TM_RULE_LITERAL 0x2 /* the pattern is a name, not a glob */
/*
 * If the rules for both ends of a system call have this, the entry's filter sees
 * the call as one thing, with the fields of both ends and its duration in ns.
 * A channel gets both records or neither. Others get one hit, as it returns.
 */
#define TM_RULE_CALLS 0x4

/* The last rule that matches an event decides, now and when it arrives later. */
struct tm_rule {
	char pattern[TM_EVENT_NAME_SIZE]; /* a glob for SYSTEM:NAME */
	__u32 sources; /* a bit for each enum tm_source that it can match */
	__u16 flags;
	__u16 nr_tests;
	struct tm_test tests[];
};

/* An open TM_DEVICE is bound, once, to one of these. */
enum tm_bind_kind {
	/*
	 * One ring. In stream mode it has one reader at a time, who uses poll,
	 * GET, PUT and FLUSH. In either mode RANGE and COPY leave it intact.
	 */
	TM_BIND_RING,
	TM_BIND_LOG, /* read gives the session log, and 0 at its present end */
	TM_BIND_RESERVED, /* read gives the reserved memory */
	TM_BIND_DAEMON, /* until it is closed, this process is the daemon */
	TM_BIND_MESSAGE, /* read gives the kernel's log as the oops left it */
};

struct tm_bind {
	__u32 abi; /* TM_ABI_VERSION; else EPROTO */
	__u32 kind;
	__u32 session;
	__u32 channel;
	__u32 cpu;
	__u32 reserved[3];
};

struct tm_packet {
	struct tm_packet_header header; /* a copy */
	__aligned_u64 map_offset; /* where a mapping of the whole ring has it */
	__u32 size; /* in bytes, with the header */
	__u32 log_size; /* this much of the log describes it */
};

#define TM_FLUSH_EMPTY 0x1 /* close a packet even if it would be empty */

struct tm_flush {
	__u32 flags;
	__u32 reserved;
	/* Out: earlier events and losses are in packets numbered below end_seq, */
	__aligned_u64 end_seq;
	__aligned_u64 time; /* and later packets begin no earlier than this. */
};

struct tm_range {
	__aligned_u64 first_seq; /* the oldest packet not yet overwritten */
	__aligned_u64 end_seq; /* one past the newest, which may be open */
};

struct tm_copy {
	__aligned_u64 seq;
	__aligned_u64 buffer;
	__u32 size; /* in: at least the sub-buffer size; out: the packet's */
	__u32 log_size; /* out */
};

struct tm_code_take {
	__aligned_u64 buffer; /* for the image of a TM_CODE_VDSO */
	__u32 size; /* in: the buffer's; out: the image's, or 0 */
	__u32 number; /* out: as in struct tm_log_code */
	__s32 fd; /* out: a TM_CODE_FILE, opened with O_PATH; or -1 */
	__u32 reserved;
};

#define TM_IOC_TYPE 0xd7
#define TM_IOC_BIND _IOW(TM_IOC_TYPE, 1, struct tm_bind)
/*
 * Takes the oldest finished packet, or fails with EAGAIN. read and splice then
 * give its bytes, from file position 0 or from the offset passed. Until PUT,
 * every GET gives the same packet, also to the next reader. A file serves
 * either splice or mmap, whichever comes first; mmap needs O_RDONLY.
 */
#define TM_IOC_GET _IOR(TM_IOC_TYPE, 2, struct tm_packet)
/*
 * Gives the packet's room back. Pages that a pipe or socket still holds are
 * replaced, never changed. EBUSY: there is no replacement yet; try again.
 */
#define TM_IOC_PUT _IO(TM_IOC_TYPE, 3)
/*
 * Closes the open packet. It is finished once writers that the flush
 * interrupted are: poll for it. ENOSPC: a packet is needed and the ring is
 * full; drain it and flush again.
 */
#define TM_IOC_FLUSH _IOWR(TM_IOC_TYPE, 4, struct tm_flush)
#define TM_IOC_RANGE _IOR(TM_IOC_TYPE, 5, struct tm_range)
/*
 * Copies a packet; an open one as if it closed now. ESTALE: it has been
 * overwritten. Copy from the newest to the oldest, and the run is unbroken.
 */
#define TM_IOC_COPY _IOWR(TM_IOC_TYPE, 6, struct tm_copy)
/*
 * On a TM_BIND_LOG. Gives a piece of code to which a user stack has pointed, each
 * only once, or fails with EAGAIN. Until then the kernel holds the file, so that
 * it can be read after its process has exited and its name is gone.
 */
#define TM_IOC_TAKE_CODE _IOWR(TM_IOC_TYPE, 7, struct tm_code_take)

#endif /* _TRACEMARK_ABI_H */
