/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes the events that patterns name known to the kernel, whatever their tier. */
#ifndef TRACECTLD_CATALOG_H
#define TRACECTLD_CATALOG_H

#include <sys/types.h>

#include "message.h"
#include "rules.h"

typedef struct tm_patterns auto_patterns;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(auto_patterns, tm_patterns_free)

/* Appends the patterns in a list of strings. */
int catalog_parse(struct tm_patterns *patterns, const GPtrArray *events,
		  struct tm_error *error);

/*
 * Loads the modules and declares the events that the patterns need, and refuses
 * a pattern that names nothing, or nothing that can be recorded. Returns the
 * descriptors of all the events that the kernel then knows, or NULL. Where some
 * events are missing or slower than they should be, @shortfalls gets a sentence.
 */
GPtrArray *catalog_resolve(const struct tm_patterns *patterns, uid_t caller,
			   GPtrArray *notices, GPtrArray *shortfalls,
			   struct tm_error *error);

/* tm_rules_add(), for what catalog_resolve() gave */
static inline int catalog_add_rules(struct tm_rules *rules,
				    const struct tm_patterns *patterns,
				    const char *filter, GPtrArray *known,
				    struct tm_error *error)
{
	return tm_rules_add(rules, patterns, filter,
			    known ? (const void *)known->pdata : NULL,
			    known ? known->len : 0, error);
}

static inline const char *event_name(const struct tm_descriptor *event)
{
	return (const char *)event + event->name;
}

#endif /* TRACECTLD_CATALOG_H */
