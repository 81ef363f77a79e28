/* SPDX-License-Identifier: GPL-2.0-only */
/* The rest is for sources too: see <tracemark/internal/tracepoint.h>. */
#ifndef _TM_ATTACH_H
#define _TM_ATTACH_H

void tm_attach_exit(void);

#endif /* _TM_ATTACH_H */
