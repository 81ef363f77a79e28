/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Fills a trace's folder extra/ with what helps to read it: the formats of its
 * kernel events and, if it has addresses of code, the kernel's symbols. The
 * work comes in small steps, between which rings can be drained. A trace is
 * whole without these files, so a failure only leaves one out.
 */
#ifndef TRACECTLD_EXTRAS_H
#define TRACECTLD_EXTRAS_H

#include "ctf/log.h"
#include "events/btf.h"
#include "identity.h"

/* The extra/ of a session's last trace, whose files the next can link to */
struct extras_source {
	int dir;
	GString *symbols; /* all of /proc/kallsyms; or NULL */
	guint modules; /* those loaded when they were read; or 0 */
	bool whole; /* dir has all of those symbols */
};

struct extras {
	const struct identity *user;
	int trace_dir;
	struct extras_source *source;
	struct extras_source own;
	size_t log_offset;
	struct btf_set types;
	bool has_strings;
	bool symbols_wanted;
	bool symbols_due; /* to be read, if the modules have changed */
	bool symbols_stored;
	bool trimmed;
	int symbols_fd; /* while they are being read */
};

/* It borrows all three. The source may be NULL. */
void extras_init(struct extras *extras, const struct identity *user,
		 int trace_dir, struct extras_source *source);
/* Returns whether there was anything to do. */
bool extras_step(struct extras *extras, const struct tm_log *log);
/*
 * While the trace grows it has all symbols, for any reader that follows it and
 * in case of a crash. Between these two calls it has only those that it needs.
 */
void extras_trim(struct extras *extras);
void extras_grow(struct extras *extras);
int extras_add(struct extras *extras, const char *name, const void *data,
	       size_t size);
/*
 * The end of the kernel's log, if the user may read it. What @kept_fd gives, if
 * anything, takes its place: an oops may have left the log long ago.
 */
void extras_add_messages(struct extras *extras, int kept_fd);
/* It becomes the source. */
void extras_release(struct extras *extras);
void extras_source_release(struct extras_source *source);

#endif /* TRACECTLD_EXTRAS_H */
