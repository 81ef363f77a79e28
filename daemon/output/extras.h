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
#include "identity.h"

/* The extra/ of a session's last trace, whose files the next can link to */
struct extras_source {
	int dir;
	guint modules; /* those loaded when its symbols were read; or 0 */
};

struct extras {
	const struct identity *user;
	int trace_dir;
	struct extras_source *source;
	struct extras_source own;
	size_t log_offset;
	bool symbols_wanted;
	bool symbols_due;
	int symbols_fd;
	GString *symbols;
};

/* It borrows all three. The source may be NULL. */
void extras_init(struct extras *extras, const struct identity *user,
		 int trace_dir, struct extras_source *source);
/* Returns whether there was anything to do. */
bool extras_step(struct extras *extras, const struct tm_log *log);
int extras_add(struct extras *extras, const char *name, const void *data,
	       size_t size);
/*
 * The end of the kernel's log, if the user may read it. What @kept_fd gives, if
 * anything, takes its place: an oops may have left the log long ago.
 */
void extras_add_messages(struct extras *extras, int kept_fd);
/* It becomes the source. */
void extras_release(struct extras *extras);

#endif /* TRACECTLD_EXTRAS_H */
