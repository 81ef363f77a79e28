/* SPDX-License-Identifier: GPL-2.0-only */
/* The steps between a screen and a take. They build in user space too. */
#ifndef _TM_SIFT_H
#define _TM_SIFT_H

#include "sink.h"

/* The write of a sink's own route: a sift if it needs one, or else its take */
tm_write_t *tm_sift_for(const struct tm_sink *sink);

/* The write of a sink's to_all: its own route, and that of each that follows */
tm_write_t tm_write_each;

#endif /* _TM_SIFT_H */
