/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A report's figures as one JSON document, from which every form is rendered.
 */
#ifndef TRACECTL_REPORT_FIGURES_H
#define TRACECTL_REPORT_FIGURES_H

#include "report/rows.h"
#include "report/stats.h"

/* @hosts are of struct host_stats. Strings are not yet escaped. */
json_object *figures_new(const struct tmr_reader *reader,
			 const GPtrArray *hosts);

#endif
