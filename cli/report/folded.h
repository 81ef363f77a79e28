/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * report --folded: stacks as the lines that flame graph tools read.
 */
#ifndef TRACECTL_REPORT_FOLDED_H
#define TRACECTL_REPORT_FOLDED_H

#include "report/stats.h"

/* From the option's value; exits on wrong usage. */
enum hot_graph folded_choose(const char *text);

/* @hosts are of struct host_stats, whose model lasts. Returns the exit status. */
int folded_print(FILE *file, const GPtrArray *hosts, enum hot_graph graph);

#endif
