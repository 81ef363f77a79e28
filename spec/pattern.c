// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reads event patterns, matches them, and explains those that match nothing. */
#include <ctype.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pattern.h"
#include "program_word.h"
#include "suggest.h"
#include "text.h"

#define SOURCE(name) (1U << TM_SOURCE_##name)
#define STATIC_SOURCES \
	(SOURCE(WRITTEN) | SOURCE(GENERATED) | SOURCE(BRIDGE) | SOURCE(MARKER))
#define WILDCARDS "*?["
/* Leaves room in a glob for the longest prefix that we add */
#define MAX_WORD (TM_EVENT_NAME_SIZE - 32)

/* What a timeline of the machine needs, and no accounting events */
static const char *const default_set[] = {
	"sched:sched_switch",
	"sched:sched_waking",
	"sched:sched_wakeup_new",
	"sched:sched_migrate_task",
	"sched:sched_pi_setprio",
	"sched:sched_process_fork",
	"sched:sched_process_exec",
	"sched:sched_process_exit",
	"sched:sched_process_free",
	"irq:irq_handler_*",
	"irq:softirq_*",
	"syscalls:*",
	"markers",
};

static const char *after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL :
						       text + strlen(prefix);
}

static __printf(2, 3) char *add_glob(struct tm_pattern *pattern,
				     const char *format, ...)
{
	char *glob = pattern->globs[pattern->nr_globs++];
	va_list args;

	va_start(args, format);
	vsnprintf(glob, TM_EVENT_NAME_SIZE, format, args);
	va_end(args);
	return glob;
}

static void add_call(struct tm_pattern *pattern, const char *side,
		     const char *call)
{
	add_glob(pattern, "syscalls:sys_%s_%s", side, call);
	add_glob(pattern, "syscalls:compat_sys_%s_%s", side, call);
}

/* Returns false unless name says which side of a system call it means. */
static bool add_one_side(struct tm_pattern *pattern, const char *name)
{
	static const char *const spellings[][2] = {
		{ "sys_enter_", "enter" },
		{ "sys_exit_", "exit" },
		{ "syscall_entry_", "enter" },
		{ "syscall_exit_", "exit" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		const char *call = after(name, spellings[i][0]);

		if (call) {
			add_call(pattern, spellings[i][1], call);
			return true;
		}
	}
	return false;
}

static void expand_syscalls(struct tm_pattern *pattern, const char *name)
{
	const char *call = after(name, "sys_");

	if (add_one_side(pattern, name))
		return;
	if (strcmp(name, "*") != 0) {
		add_call(pattern, "enter", call ? call : name);
		add_call(pattern, "exit", call ? call : name);
	}
	if (*name == '*' || after(name, "compat_") ||
	    (call && strpbrk(call, WILDCARDS)))
		add_glob(pattern, "syscalls:%s", name);
}

/* A module's name has underscores where its file's may have dashes. */
static void add_system(struct tm_pattern *pattern, const char *system,
		       const char *name)
{
	char *glob;

	add_glob(pattern, "%s:%s", system, name);
	if (!strchr(system, '-') || strchr(system, '['))
		return;
	for (glob = add_glob(pattern, "%s:%s", system, name); *glob != ':';
	     glob++) {
		if (*glob == '-')
			*glob = '_';
	}
}

static void expand_bare(struct tm_pattern *pattern, const char *word)
{
	const char *underscore = strchr(word, '_');

	if (!strcmp(word, "*") || !strcmp(word, "all")) {
		add_glob(pattern, "*");
		return;
	}
	if (!strcmp(word, "markers")) {
		add_glob(pattern, "*");
		pattern->sources = SOURCE(MARKER);
		pattern->optional = true;
		return;
	}
	if (add_one_side(pattern, word))
		return;

	add_glob(pattern, "*:%s", word);
	/* As traces name a call's entry */
	if (after(word, "sys_") && !strpbrk(word, WILDCARDS "-")) {
		add_glob(pattern, "syscalls:*sys_enter_%s",
			 after(word, "sys_"));
		add_glob(pattern, "syscalls:*sys_exit_%s", after(word, "sys_"));
		add_glob(pattern, "%s:*", word);
		return;
	}
	add_system(pattern, word, "*");
	if (underscore && !strpbrk(word, WILDCARDS))
		add_glob(pattern, "%.*s:%s", (int)(underscore - word), word,
			 underscore + 1);
}

static int check_word(const char *word, struct tm_error *error)
{
	const char *bracket = strrchr(word, '[');

	if (!*word)
		return tm_fail(
			error, EINVAL,
			"'!' needs a pattern right after it, as in !sched_waking");
	/* Paths and C++ names hold more than these allow. */
	for (const char *c = word; *c && !tm_program_word_file(word); c++) {
		if (*c < '!' || *c > '~' || strchr("\\^\"'<>=&|(){};", *c))
			return tm_fail(
				error, EINVAL,
				"'%s' is not an event pattern; write SYSTEM:NAME, with * ? [] as wildcards, and give a filter by itself",
				word);
	}
	if (bracket && !strchr(bracket, ']'))
		return tm_fail(error, EINVAL, "the pattern '%s' lacks a ']'",
			       word);
	return 0;
}

static void expand_static(struct tm_pattern *pattern, const char *word)
{
	size_t length = strcspn(word, ":/");
	char system[TM_EVENT_NAME_SIZE] = "*";
	const char *name;

	if (!word[length]) {
		expand_bare(pattern, word);
		return;
	}
	if (length)
		snprintf(system, sizeof(system), "%.*s", (int)length, word);
	name = word[length + 1] ? word + length + 1 : "*";

	if (!strcmp(system, "syscalls"))
		expand_syscalls(pattern, name);
	else
		add_system(pattern, system, name);
}

/*
 * A client makes FILE absolute if it can. One that is not, as when a trace is
 * read, stands for any file of that name.
 */
static int expand_program(struct tm_pattern *pattern, struct tm_error *error)
{
	static const char *const shapes[][2] = { { "*/", "" },
						 { "*/", ".so*" },
						 { "*/lib", ".so*" } };
	struct tm_program_word word;
	int ret = tm_program_word_parse(&word, pattern->text, error);
	const char *kind = tm_program_kinds[word.kind];
	const char *file = after(word.file, "./") ?: word.file;
	size_t count = *file == '/' ? 1 : ARRAY_SIZE(shapes);

	pattern->kind = TM_PATTERN_PROGRAM;
	pattern->sources = SOURCE(UPROBE);
	for (size_t i = 0; !ret && i < count; i++) {
		const char *before = *file == '/' ? "" : shapes[i][0];

		add_glob(pattern, "%s:%s%s%s%s:%s", kind, before, file,
			 shapes[i][1], word.types, word.target);
		/* What is turned off goes whatever its types. */
		if (!*word.types && pattern->flags & TM_RULE_EXCLUDE)
			add_glob(pattern, "%s:%s%s%s{*}:%s", kind, before, file,
				 shapes[i][1], word.target);
	}
	return ret;
}

static int expand(struct tm_pattern *pattern, struct tm_error *error)
{
	const char *word = pattern->text;
	size_t length = strcspn(word, ":/");
	char lower[TM_EVENT_NAME_SIZE] = "";

	if (tm_program_word_file(word))
		return expand_program(pattern, error);
	for (size_t i = 0; word[i]; i++)
		lower[i] = (char)tolower((unsigned char)word[i]);

	if (after(lower, "kprobe:") || after(lower, "kretprobe:")) {
		pattern->kind = TM_PATTERN_KPROBE;
		pattern->sources = SOURCE(KPROBE);
	} else if (after(lower, "function:")) {
		pattern->kind = TM_PATTERN_FUNCTION;
		pattern->sources = SOURCE(FUNCTION);
	} else {
		if (word[length] && strpbrk(word + length + 1, ":/"))
			return tm_fail(
				error, EINVAL,
				"'%s' has more than two parts; write SYSTEM:NAME, as in sched:sched_switch",
				word);
		/* Few names have capitals, so take them both ways. */
		pattern->sources = STATIC_SOURCES;
		expand_static(pattern, lower);
		if (strcmp(word, lower) != 0)
			expand_static(pattern, word);
		return 0;
	}

	if (!word[length + 1])
		return tm_fail(
			error, EINVAL,
			"'%s' names no function; write it like %svfs_read",
			word, word);
	add_glob(pattern, "%.*s%s", (int)length, lower, word + length);
	return 0;
}

static int add_word(struct tm_patterns *patterns, const char *word,
		    bool exclude, bool optional, struct tm_error *error)
{
	struct tm_pattern *pattern;
	int ret = check_word(word, error);

	if (ret)
		return ret;
	if (patterns->count == TM_MAX_PATTERNS)
		return tm_fail(
			error, E2BIG,
			"there are more than %d event patterns; use wildcards, as in sched:*",
			TM_MAX_PATTERNS);
	pattern = reallocarray(patterns->items, patterns->count + 1,
			       sizeof(*pattern));
	if (!pattern)
		return tm_fail_memory(error);
	patterns->items = pattern;

	pattern += patterns->count++;
	memset(pattern, 0, sizeof(*pattern));
	snprintf(pattern->text, sizeof(pattern->text), "%s", word);
	pattern->optional = optional;
	pattern->flags = exclude ? TM_RULE_EXCLUDE : 0;
	ret = expand(pattern, error);

	/* "Nothing" takes in what "everything" leaves out. */
	if (exclude && pattern->sources == STATIC_SOURCES &&
	    !strcmp(pattern->globs[0], "*"))
		pattern->sources |=
			SOURCE(KPROBE) | SOURCE(FUNCTION) | SOURCE(UPROBE);
	return ret;
}

static int parse_word(struct tm_patterns *patterns, const char *text,
		      size_t length, bool exclude, struct tm_error *error)
{
	char word[MAX_WORD + 1];
	int ret = 0;

	if (*text == '!') {
		exclude = true;
		text++;
		length--;
	}
	if (length > MAX_WORD)
		return tm_fail(
			error, ENAMETOOLONG,
			"the pattern '%.40s...' is longer than %d characters",
			text, MAX_WORD);
	snprintf(word, sizeof(word), "%.*s", (int)length, text);
	if (strcasecmp(word, TM_DEFAULT_EVENTS) != 0)
		return add_word(patterns, word, exclude, false, error);

	for (size_t i = 0; i < ARRAY_SIZE(default_set) && !ret; i++)
		ret = add_word(patterns, default_set[i], exclude, true, error);
	return ret;
}

int tm_patterns_parse(struct tm_patterns *patterns, const char *text,
		      bool exclude, struct tm_error *error)
{
	size_t before = patterns->count, length;
	int ret = 0;

	for (; !ret && *(text += strspn(text, TM_LIST_SEPARATORS));
	     text += length) {
		length = strcspn(text, TM_LIST_SEPARATORS);
		ret = parse_word(patterns, text, length, exclude, error);
	}
	if (!ret && patterns->count == before)
		ret = tm_fail(error, EINVAL,
			      "no event is named; 'tracectl list' shows them");
	if (ret)
		patterns->count = before;
	return ret;
}

void tm_patterns_free(struct tm_patterns *patterns)
{
	free(patterns->items);
	*patterns = (struct tm_patterns){ 0 };
}

bool tm_pattern_matches(const struct tm_pattern *pattern, const char *name,
			enum tm_source source)
{
	if (source >= __TM_SOURCE_END || !(pattern->sources & 1U << source))
		return false;
	for (unsigned int i = 0; i < pattern->nr_globs; i++) {
		if (!fnmatch(pattern->globs[i], name, 0))
			return true;
	}
	return false;
}

bool tm_patterns_select(const struct tm_patterns *patterns, const char *name,
			enum tm_source source)
{
	for (size_t i = patterns->count; i--;) {
		if (tm_pattern_matches(&patterns->items[i], name, source))
			return !(patterns->items[i].flags & TM_RULE_EXCLUDE);
	}
	return false;
}

/* SYSTEM:NAME in its two parts, with a system call under its plain name */
struct name_parts {
	char system[TM_EVENT_NAME_SIZE];
	const char *name;
	char shown[TM_EVENT_NAME_SIZE];
};

static void split(struct name_parts *parts, const char *text)
{
	size_t length = strcspn(text, ":/");
	const char *call = after(text, "syscalls:sys_enter_");

	snprintf(parts->system, sizeof(parts->system), "%.*s", (int)length,
		 text);
	parts->name = text[length] ? text + length + 1 : text;
	if (call)
		parts->name = call;
	snprintf(parts->shown, sizeof(parts->shown), "%s%s",
		 call ? "syscalls:" : "", call ? call : text);
}

static bool names_system(const struct tm_pattern *pattern, const char *system)
{
	struct name_parts glob;

	for (unsigned int i = 0; i < pattern->nr_globs; i++) {
		split(&glob, pattern->globs[i]);
		if (!fnmatch(glob.system, system, 0))
			return true;
	}
	return false;
}

static int explain_miss(const struct tm_pattern *pattern,
			const struct tm_event_name *known, size_t nr_known,
			struct tm_error *error)
{
	bool bare = !strpbrk(pattern->text, ":/"), system_exists = false;
	struct name_parts typed, event;
	struct tm_suggestions events = { 0 }, systems = { 0 };

	split(&typed, pattern->text);
	events.typed = typed.name;
	systems.typed = typed.system;
	for (size_t i = 0; i < nr_known; i++) {
		/* No pattern selects those, so they are no system and no hint. */
		if (known[i].source == TM_SOURCE_TRACER)
			continue;
		split(&event, known[i].name);
		system_exists |= names_system(pattern, event.system);
		tm_suggest(&systems, event.system, event.system);
		if (!after(known[i].name, "syscalls:compat_") &&
		    (!after(known[i].name, "syscalls:sys_exit_") ||
		     strstr(typed.name, "exit_")))
			tm_suggest(&events, event.name, event.shown);
		if (bare)
			tm_suggest(&events, event.system, event.system);
		if (after(known[i].name, "syscalls:") &&
		    after(typed.name, "sys_enter_"))
			tm_suggest(&events, after(known[i].name, "syscalls:"),
				   known[i].name);
	}

	/* A known event under a nearly known system is a slip, not a module. */
	if (!bare && !system_exists &&
	    !(systems.count && events.count && !events.distance)) {
		tm_fail(error, ENOENT,
			"'%s' matches nothing yet, and waits for a module named %s",
			pattern->text, typed.system);
		tm_suggestions_append(&systems, error);
		return TM_PATTERN_WAITS;
	}

	tm_fail(error, ENOENT, "no event matches '%s'", pattern->text);
	if (tm_suggestions_append(&events, error))
		return -ENOENT;
	tm_error_append(error, "; 'tracectl list' shows the events");
	if (bare)
		tm_error_append(error,
				", and '%s:*' waits for a module of that name",
				pattern->text);
	return -ENOENT;
}

int tm_pattern_check(const struct tm_pattern *pattern,
		     const struct tm_event_name *known, size_t nr_known,
		     struct tm_error *error)
{
	if (pattern->optional || pattern->kind != TM_PATTERN_STATIC)
		return 0;
	for (size_t i = 0; i < nr_known; i++) {
		if (tm_pattern_matches(pattern, known[i].name, known[i].source))
			return 0;
	}
	return explain_miss(pattern, known, nr_known, error);
}
