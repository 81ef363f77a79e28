/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * From the EVENTS that users type to the globs of struct tm_rule.
 *
 *   sched:sched_switch, sched/sched_switch   that event
 *   sched, sched_switch, sched_*             a system or an event of that name
 *   kmem_kmalloc, syscall_entry_openat       as LTTng spells them
 *   syscalls:openat                          entry and exit, native and compat
 *   *, all                                   all that need no declaring
 *   markers                                  every marker
 *   default                                  the default set
 *   kprobe:SYMBOL, kretprobe:SYMBOL, function:GLOB
 *   uprobe:..., uretprobe:..., usdt:...      see program_word.h
 *   !PATTERN                                 excludes
 */
#ifndef TM_PATTERN_H
#define TM_PATTERN_H

#include <stdbool.h>
#include <stddef.h>
#include <tracemark/abi.h>

#include "error.h"

#define TM_DEFAULT_EVENTS "default"
#define TM_MAX_PATTERNS 256
#define TM_MAX_GLOBS 10

enum tm_pattern_kind {
	TM_PATTERN_STATIC, /* tracepoints and markers */
	TM_PATTERN_KPROBE, /* globs[0] is kprobe:SYMBOL or kretprobe:SYMBOL */
	TM_PATTERN_FUNCTION, /* globs[0] is function:GLOB */
	TM_PATTERN_PROGRAM, /* text is a word of program_word.h */
};

/* One word of EVENTS. It stands for a rule for each of its globs. */
struct tm_pattern {
	char text[TM_EVENT_NAME_SIZE]; /* as typed, without the '!' */
	enum tm_pattern_kind kind;
	bool optional; /* of the default set: it may match nothing */
	__u16 flags; /* TM_RULE_* */
	__u32 sources;
	unsigned int nr_globs;
	char globs[TM_MAX_GLOBS][TM_EVENT_NAME_SIZE];
};

/* Starts zeroed. */
struct tm_patterns {
	size_t count;
	struct tm_pattern *items;
};

/*
 * Appends the words of text, which commas or spaces separate. With exclude, as
 * for "disable", each is read as if it began with '!'. After a failure the list
 * is as it was.
 */
int tm_patterns_parse(struct tm_patterns *patterns, const char *text,
		      bool exclude, struct tm_error *error);
void tm_patterns_free(struct tm_patterns *patterns);

/* Whether a pattern, excluding or not, speaks of the event SYSTEM:NAME */
bool tm_pattern_matches(const struct tm_pattern *pattern, const char *name,
			enum tm_source source);
/* Whether the last pattern that matches the event includes it */
bool tm_patterns_select(const struct tm_patterns *patterns, const char *name,
			enum tm_source source);

struct tm_event_name {
	const char *name; /* SYSTEM:NAME */
	enum tm_source source;
};

#define TM_PATTERN_WAITS 1

/*
 * Holds a pattern against every event that could be enabled now. Returns 0 if
 * it matches one, is optional or is not TM_PATTERN_STATIC. Returns
 * TM_PATTERN_WAITS, with a remark for the user in error, if it names a system
 * that a module may bring later. Otherwise fails, suggesting near names.
 */
int tm_pattern_check(const struct tm_pattern *pattern,
		     const struct tm_event_name *known, size_t nr_known,
		     struct tm_error *error);

#endif /* TM_PATTERN_H */
