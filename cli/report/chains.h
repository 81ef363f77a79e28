/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What tracectl why would say of the slow calls and wake-ups that the page lists.
 */
#ifndef TRACECTL_REPORT_CHAINS_H
#define TRACECTL_REPORT_CHAINS_H

#include <json.h>

#include "read/reader.h"

/*
 * Reads @reader's trace once more, and gives each such case in @figures the key
 * "why", in the form that chain.js reads.
 */
void chains_add(json_object *figures, struct tmr_reader *reader);

#endif
