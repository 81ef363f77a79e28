/* SPDX-License-Identifier: GPL-2.0-only */
/* A finished profile: the kernel's tree of calls, summed up by function. */
#ifndef TM_CLI_PROFILE_H
#define TM_CLI_PROFILE_H

#include <glib.h>
#include <stdio.h>
#include <tracemark/profile.h>

#include "kallsyms.h"

/* The hooks' cost is taken out of all of these. */
struct profile_cost {
	guint64 calls;
	double self[TM_MEASURES];
	double total[TM_MEASURES]; /* a recursive call is in it only once */
	guint64 interrupted_ns;
	guint64 switched_out_ns;
};

struct profile_function {
	const char *name;
	struct profile_cost cost;
	/* Of struct profile_arc, the costliest first */
	GPtrArray *callers;
	GPtrArray *callees;
};

struct profile_arc {
	struct profile_function *caller;
	struct profile_function *callee;
	struct profile_cost cost; /* the callee's, in these calls */
};

struct profile_path {
	struct profile_path *parent; /* or NULL */
	struct profile_function *function;
	struct profile_cost cost;
};

struct profile {
	const char *counter; /* or NULL */
	enum tm_measure measure; /* by which it is sorted and shown */
	struct tm_profile_summary summary;
	guint64 calls;
	GPtrArray *functions; /* those called, the costliest first */
	GPtrArray *paths;
	GPtrArray *untraceable; /* names */
	GPtrArray *owned;
};

/* Fills in the rest, given counter and summary. */
void profile_build(struct profile *profile,
		   const struct tm_functions *functions,
		   const struct tm_profile_node *nodes, size_t nr_nodes);
void profile_free(struct profile *profile);

void profile_print_flat(const struct profile *profile, FILE *file);
void profile_print_graph(const struct profile *profile, FILE *file);
void profile_print_folded(const struct profile *profile, FILE *file);
void profile_print_json(const struct profile *profile, FILE *file);

#endif /* TM_CLI_PROFILE_H */
