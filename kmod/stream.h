/* SPDX-License-Identifier: GPL-2.0-only */
/* The file operations of a file that is bound to a ring. */
#ifndef _TM_STREAM_H
#define _TM_STREAM_H

#include <linux/fs.h>
#include <linux/poll.h>

enum tm_stream_use {
	TM_STREAM_UNUSED,
	TM_STREAM_SPLICED,
	TM_STREAM_MAPPED
};

struct tm_stream {
	struct tm_buffer *buffer;
	atomic_t use; /* enum tm_stream_use */
	/* Under the buffer's lock: the packet from GET to PUT, or NULL */
	const void *packet;
	u64 seq;
	u32 size;
	bool ranged_kept; /* the last RANGE was of the kept copy */
};

int tm_stream_open(struct tm_stream *stream, struct tm_buffer *buffer);
void tm_stream_close(struct tm_stream *stream);
long tm_stream_ioctl(struct tm_stream *stream, struct file *file,
		     unsigned int cmd, void __user *arg);
__poll_t tm_stream_poll(struct tm_stream *stream, struct file *file,
			poll_table *wait);
ssize_t tm_stream_read(struct tm_stream *stream, char __user *to, size_t count,
		       loff_t *pos);
ssize_t tm_stream_splice(struct tm_stream *stream, loff_t *pos,
			 struct pipe_inode_info *pipe, size_t count);
int tm_stream_mmap(struct tm_stream *stream, struct vm_area_struct *vma);

#endif /* _TM_STREAM_H */
