/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Makes a source of all that a trace's folder holds. Internal to read/.
 */
#ifndef TMR_SCAN_H
#define TMR_SCAN_H

#include "read/source.h"

/*
 * Sets *@source, with its files open; or to NULL if there is no whole packet.
 * Warns of damage at the ends of the files.
 */
int tmr_scan_trace(const char *dir, struct tmr_news *news,
		   struct tmr_source **source, struct tm_error *error);

#endif
