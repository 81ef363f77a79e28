/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Every setting, and every other key of a request, a row each:
 *
 *	SETTING(MEMBER, OPTION, TYPE, SCOPES, more fields of struct tm_setting)
 *
 * MEMBER names it in struct tm_settings and in the protocol. OPTION names it in
 * session files and, if the row has a help text, on the command line. Parsing,
 * checking, saving and completion all follow from the row. Files are written in
 * the order of the rows.
 *
 * Whoever includes this file defines SETTING() first.
 */

/* clang-format off */
SETTING(name, "name", NAME, TM_IN_SESSION)
SETTING(output, "output", PATH, TM_IN_SESSION | TM_IN_OUTPUT,
	.letter = 'o', .help = "a new or empty folder for the trace",
	.max = PATH_MAX - 256, .needs = TM_TO_FOLDER,
	.conflict = "both -o and --url say where the trace goes; give one")
SETTING(output_parent, "output-parent", PATH, TM_IN_SESSION,
	.max = PATH_MAX - 512, .once = true)
SETTING(url, "url", URL, TM_IN_SESSION,
	.help = "send it to lttng-relayd at net://HOST[:PORT[:PORT]]",
	.max = 512, .root = true)
SETTING(live, "live", FLAG, TM_IN_SESSION,
	.help = "let viewers at the relay follow it",
	.needs = TM_TO_RELAY | TM_STREAMS,
	.conflict = "--live is for viewers at a relay; add --url in stream mode, or use 'tracectl view --follow'")
SETTING(mode, "mode", CHOICE, TM_IN_SESSION,
	.help = "stream (write all), or flight (keep the newest in memory)",
	.choices = { [TM_MODE_STREAM] = "stream", [TM_MODE_FLIGHT] = "flight" })
SETTING(clock, "clock", CHOICE, TM_IN_SESSION,
	.help = "auto, tsc or monotonic",
	.choices = { [TM_CLOCK_AUTO] = "auto", [TM_CLOCK_TSC] = "tsc",
		     [TM_CLOCK_MONOTONIC] = "monotonic" })
SETTING(reserved, "reserved", FLAG, TM_IN_SESSION,
	.help = "flight mode in RAM that survives a reboot",
	.root = true, .needs = TM_FLIES,
	.conflict = "reserved memory is for flight sessions; use --mode flight")
SETTING(pids, "pid", PIDS, TM_IN_SESSION | TM_IN_FOLLOW,
	.letter = 'p', .help = "only these processes and their new children",
	.max = INT32_MAX, .required = TM_IN_FOLLOW, .once = true)
SETTING(children, "children", FLAG, TM_IN_SESSION | TM_IN_FOLLOW,
	.help = "with --pid, also the children that they have already",
	.once = true, .needs = TM_HAS_PIDS,
	.conflict = "--children is about the processes of --pid; add --pid")
SETTING(cgroups, "cgroup", CGROUPS, TM_IN_SESSION | TM_IN_FOLLOW,
	.help = "only the tasks in or below this cgroup, now and later",
	.max = TM_MAX_TEXT - 2, .needs = TM_HAS_NO_PIDS,
	.conflict = "a session follows either processes or cgroups; drop --pid or --cgroup")
SETTING(all_calls, "all-calls", FLAG, TM_IN_SESSION,
	.help = "record the daemon's own system calls too", .root = true)
SETTING(stacks, "stacks", CHOICE, TM_IN_SESSION,
	.help = "record stacks at CPU samples and where tasks block; dwarf needs no frame pointers",
	.choices = { [TM_UNWIND_FP] = "fp", [TM_UNWIND_DWARF] = "dwarf" },
	.bare = true)
SETTING(sample_hz, "sample", COUNT, TM_IN_SESSION,
	.help = "sample each CPU's stack so often a second (99 with --stacks)",
	.max = TM_MAX_SAMPLE_HZ, .zero = true, .unit = "Hz")
SETTING(no_fd_names, "no-fd-names", FLAG, TM_IN_SESSION,
	.help = "do not record the events that name descriptors")
SETTING(rotate_size, "rotate-size", SIZE, TM_IN_SESSION,
	.help = "begin a new chunk at this size", .needs = TM_STREAMS,
	.conflict = "a flight session writes only snapshots, and does not rotate; drop --rotate-size")
SETTING(rotate_every_ns, "rotate-every", TIME, TM_IN_SESSION,
	.help = "begin a new chunk after this time",
	.min = 10000000, .needs = TM_STREAMS,
	.conflict = "a flight session writes only snapshots, and does not rotate; drop --rotate-every")
SETTING(keep, "keep", COUNT, TM_IN_SESSION,
	.help = "keep only the newest N chunks or dumps; or so much, as in 10G",
	.max = UINT32_MAX, .or_size = true, .needs = TM_TO_FOLDER,
	.conflict = "traces at a relay cannot be removed from here; drop --keep")
SETTING(keep_size, "keep-size", SIZE, TM_IN_SESSION,
	.help = "the same as --keep with a size",
	.min = 1 << 20, .needs = TM_TO_FOLDER,
	.conflict = "traces at a relay cannot be removed from here; drop --keep")
SETTING(compress, "compress", FLAG, TM_IN_SESSION,
	.help = "store chunks, snapshots and dumps with zstd",
	.needs = TM_TO_FOLDER,
	.conflict = "a relay stores what it gets; drop --compress, and run 'tracectl export --format ctf --compress' there")
SETTING(start, "start", FLAG, TM_IN_SESSION, .once = true)
SETTING(tables_only, "tables-only", FLAG, TM_IN_SESSION)
SETTING(tied, NULL, FLAG, TM_IN_SESSION, .once = true)

/* A channel. Among a session's settings, these are the default channel's. */
SETTING(channel_name, NULL, NAME, TM_IN_CHANNEL, .key = "name")
SETTING(buffer_size, "buffer-size", SIZE, TM_IN_SESSION | TM_IN_CHANNEL,
	.help = "memory for each CPU, such as 8M", .max = TM_MAX_BUFFER_SIZE)
SETTING(subbuf_size, "subbuf-size", SIZE, TM_IN_SESSION | TM_IN_CHANNEL,
	.help = "the pieces in which it is written out",
	.max = TM_MAX_SUBBUF_SIZE)
SETTING(contexts, "context", CONTEXTS, TM_IN_SESSION | TM_IN_CHANNEL,
	.help = "add to each event: tid, pid, comm, uid, cgroup, pidns, irq_state, stack, ustack, or a counter",
	.max = 255)
SETTING(events, "events", EVENTS,
	TM_IN_SESSION | TM_IN_CHANNEL | TM_IN_RULE | TM_IN_TABLE,
	.letter = 'e', .help = "these events, such as sched,mydrv:*",
	.max = 16 << 10, .required = TM_IN_RULE)

/* A trigger */
SETTING(on, "on", PATTERNS, TM_IN_TRIGGER,
	.help = "warn, sysrq or events",
	.max = 16 << 10, .choices = { "warn", "sysrq" })
SETTING(latency, "latency", LATENCY, TM_IN_TRIGGER | TM_IN_TABLE,
	.help = "wakeup, syscall, or two events and the field that pairs them",
	.max = 1024, .choices = { "wakeup", "syscall" })
SETTING(filter, "filter", FILTER,
	TM_IN_SESSION | TM_IN_CHANNEL | TM_IN_RULE | TM_IN_TRIGGER | TM_IN_TABLE,
	.help = "only where this holds, such as 'len > 1500'",
	.needs = TM_HAS_FIELDS,
	.conflict = "warn and sysrq have no fields to filter; drop the filter")
SETTING(over_ns, "over", TIME, TM_IN_TRIGGER,
	.help = "fire when the latency exceeds this",
	.zero = true, .needs = TM_HAS_LATENCY,
	.conflict = "--over goes with --latency, not with --on; drop it")
SETTING(max, "max", FLAG, TM_IN_TRIGGER,
	.help = "fire at each new worst latency", .needs = TM_HAS_LATENCY,
	.conflict = "--max goes with --latency, not with --on; drop it")
SETTING(action, "do", CHOICE, TM_IN_TRIGGER, .key = "do",
	.help = "snapshot, stop or start",
	.choices = { [TM_DO_SNAPSHOT] = "snapshot", [TM_DO_STOP] = "stop",
		     [TM_DO_START] = "start" })
SETTING(after_ns, "after", TIME, TM_IN_TRIGGER,
	.help = "act this much later, to keep what followed", .zero = true)
SETTING(count, "count", COUNT, TM_IN_TRIGGER,
	.help = "fire at most N times", .max = UINT32_MAX)
SETTING(id, NULL, COUNT, TM_IN_TRIGGER | TM_IN_REMOVAL,
	.max = UINT32_MAX, .zero = true)

/* A table */
SETTING(table_name, NULL, NAME, TM_IN_TABLE | TM_IN_TABLE_CHOICE,
	.key = "name", .required = TM_IN_TABLE)
SETTING(by, "by", FIELDS, TM_IN_TABLE,
	.help = "a row for each value of these: fields, or event, comm, pid, tid, uid, cpu, cgroup, pidns, irq_state, stack")
SETTING(sum, "sum", FIELD, TM_IN_TABLE,
	.help = "add this up in each row, such as ret or duration")
SETTING(hist, "hist", FIELD, TM_IN_TABLE,
	.help = "a histogram of this in each row, by powers of two")
SETTING(rows, "rows", COUNT, TM_IN_TABLE,
	.help = "room for N rows on each CPU (default: 4096)",
	.max = TM_MAX_ROWS)

/* In a file, these are sections. */
SETTING(rules, NULL, PARTS, TM_IN_SESSION | TM_IN_CHANNEL,
	.parts = TM_IN_RULE)
SETTING(channels, NULL, PARTS, TM_IN_SESSION, .parts = TM_IN_CHANNEL)
SETTING(triggers, NULL, PARTS, TM_IN_SESSION, .parts = TM_IN_TRIGGER)
SETTING(tables, NULL, PARTS, TM_IN_SESSION, .parts = TM_IN_TABLE)

/* Only in requests */
SETTING(request, NULL, TEXT, TM_IN_REQUEST,
	.max = 64, .required = TM_IN_REQUEST)
SETTING(session, NULL, NAME, TM_IN_REQUEST)
SETTING(channel, NULL, NAME, TM_IN_RULE, .once = true)
SETTING(last_ns, NULL, TIME, TM_IN_OUTPUT)
SETTING(text, NULL, TEXT, TM_IN_MARK,
	.max = TM_MAX_TEXT - 1, .required = TM_IN_MARK)
SETTING(all, NULL, FLAG, TM_IN_REMOVAL | TM_IN_TABLE_CHOICE)
SETTING(pattern, NULL, PATTERNS, TM_IN_LISTING, .max = 16 << 10)
/* clang-format on */

#undef SETTING
