/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Changes what a session's channels record. Its settings keep each
 * channel's rules as they were typed, and the kernel's are made from those.
 */
#ifndef TRACECTLD_ENABLE_H
#define TRACECTLD_ENABLE_H

#include "rules.h"
#include "session/session.h"

/* Adds a rule, which has events and perhaps a filter, to one channel. */
int enable_events(struct session *session, unsigned int channel,
		  const struct tm_settings *rule, GPtrArray *notices,
		  struct tm_error *error);
/* Fails if that would, but changes nothing. */
int enable_try(struct session *session, const struct tm_settings *rule,
	       struct tm_error *error);
/* A negative channel means all. */
int disable_events(struct session *session, int channel,
		   const GPtrArray *events, GPtrArray *notices,
		   struct tm_error *error);
/* Gives the default set to a session in which nothing was ever enabled. */
int enable_default(struct session *session, GPtrArray *notices,
		   struct tm_error *error);

/* First limits them to what their owner may see. */
int put_rules(GByteArray *request, enum tm_attribute type,
	      struct tm_rules *rules, const struct identity *owner,
	      struct tm_error *error);
/* Loads again the probe modules that were removed while it stood still. */
void enable_renew(struct session *session, GPtrArray *notices);
/* Each pattern has its own copy of the filter, outside the owner's quota. */
int check_rules_size(const GByteArray *request, uid_t owner,
		     struct tm_error *error);

#endif /* TRACECTLD_ENABLE_H */
