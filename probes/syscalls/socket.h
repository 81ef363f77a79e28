/* SPDX-License-Identifier: GPL-2.0-only */
/* A socket's protocol and its two ends, as fields of tracemark:fd_socket. */
#ifndef _TRACEMARK_PROBES_SYSCALLS_SOCKET_H
#define _TRACEMARK_PROBES_SYSCALLS_SOCKET_H

#include <linux/fs.h>
#include <linux/magic.h>

#define TM_SOCKET_SIZE 320

/* clang-format off */
#define TM_SOCKET_FIELDS \
	{ "inode", TM_FIELD_INT, 4 }, { "peer_inode", TM_FIELD_INT, 4 }, \
	{ "family", TM_FIELD_INT, 2 }, \
	{ "port", TM_FIELD_INT, 2 }, { "peer_port", TM_FIELD_INT, 2 }, \
	{ "address", TM_FIELD_SEQUENCE, 1 }, { "peer", TM_FIELD_SEQUENCE, 1 }, \
	{ "protocol", TM_FIELD_STRING, 1 }
/* clang-format on */

static inline bool tm_is_socket(const struct file *file)
{
	return file_inode(file)->i_sb->s_magic == SOCKFS_MAGIC &&
	       !(file->f_mode & FMODE_PATH);
}

/* The caller holds the file. Returns the end of what it wrote. */
void *tm_socket_copy(void *to, const struct file *file);

#endif /* _TRACEMARK_PROBES_SYSCALLS_SOCKET_H */
