/* SPDX-License-Identifier: GPL-2.0-only */
/* The build id of an ELF file, from its first page. */
#ifndef _TM_BUILD_ID_H
#define _TM_BUILD_ID_H

#include <tracemark/format.h>

struct file;

/* Both return the id's size, or 0. Neither waits for a disk. */
u8 tm_build_id_of_image(const void *page, u8 id[TM_MAX_BUILD_ID]);
u8 tm_build_id_of_file(struct file *file, u8 id[TM_MAX_BUILD_ID]);

#endif /* _TM_BUILD_ID_H */
