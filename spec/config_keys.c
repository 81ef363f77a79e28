// SPDX-License-Identifier: LGPL-2.1-or-later
/* What a session file can say. The keys are tracectl's options. */
#include "config_keys.h"

#define BUFFERED (TM_IN_SESSION | TM_IN_CHANNEL)
#define SELECTING (BUFFERED | TM_IN_EVENTS)
#define KEY(name, member, type, sections, ...)         \
	{                                              \
		name, member, TM_KEY_##type, sections, \
		{                                      \
			__VA_ARGS__                    \
		}                                      \
	}

const struct tm_config_key tm_config_keys[] = {
	KEY("name", "name", NAME, TM_IN_SESSION, NULL),
	KEY("output", "output", PATH, TM_IN_SESSION, NULL),
	KEY("output-parent", "output_parent", PATH, TM_IN_SESSION, NULL),
	KEY("url", "url", TEXT, TM_IN_SESSION, NULL),
	KEY("live", "live", FLAG, TM_IN_SESSION, NULL),
	KEY("mode", "mode", CHOICE, TM_IN_SESSION, "stream", "flight"),
	KEY("clock", "clock", CHOICE, TM_IN_SESSION, "auto", "tsc",
	    "monotonic"),
	KEY("reserved", "reserved", FLAG, TM_IN_SESSION, NULL),
	KEY("all-calls", "all_calls", FLAG, TM_IN_SESSION, NULL),
	KEY("rotate-size", "rotate_size", SIZE, TM_IN_SESSION, NULL),
	KEY("rotate-every", "rotate_every_ns", TIME, TM_IN_SESSION, NULL),
	KEY("keep", "keep", COUNT, TM_IN_SESSION, NULL),
	KEY("start", "start", FLAG, TM_IN_SESSION, NULL),
	KEY("buffer-size", "buffer_size", SIZE, BUFFERED, NULL),
	KEY("subbuf-size", "subbuf_size", SIZE, BUFFERED, NULL),
	KEY("context", "contexts", CONTEXTS, BUFFERED, NULL),
	KEY("events", "events", EVENTS, SELECTING, NULL),
	KEY("on", "on", CAUSE, TM_IN_TRIGGER, "warn", "sysrq"),
	KEY("latency", "latency", CAUSE, TM_IN_TRIGGER, "wakeup", "syscall"),
	KEY("filter", "filter", FILTER, SELECTING | TM_IN_TRIGGER, NULL),
	KEY("over", "over_ns", TIME, TM_IN_TRIGGER, NULL),
	KEY("max", "max", FLAG, TM_IN_TRIGGER, NULL),
	KEY("do", "do", CHOICE, TM_IN_TRIGGER, "snapshot", "stop", "start"),
	KEY("after", "after_ns", TIME, TM_IN_TRIGGER, NULL),
	KEY("count", "count", COUNT, TM_IN_TRIGGER, NULL),
	{ 0 },
};
