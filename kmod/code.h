/* SPDX-License-Identifier: GPL-2.0-only */
/* The code that a session's processes have mapped, each piece with a number. */
#ifndef _TM_CODE_H
#define _TM_CODE_H

#include <linux/hashtable.h>
#include <linux/llist.h>
#include <tracemark/format.h>

struct file;
struct task_struct;
struct tm_log;
struct vdso_image;

/* It lasts as long as its session. */
struct tm_code {
	u32 number;
	atomic_t used; /* by a recorded stack */
	struct llist_node due;

	/* The rest is under the lock of maps.c. */
	bool taken; /* by user space */
	struct file *file; /* or NULL; held while it is used and not taken */
	const struct vdso_image *image; /* or NULL */
	struct hlist_node node;
	struct tm_code_key {
		struct tm_log_code facts; /* but for number and pid */
		u64 place[3]; /* a file's device, inode and generation */
	} key;
};

struct tm_codes {
	struct tm_log *log;
	u32 count;
	u32 logged; /* bytes */
	struct llist_head due; /* used, and not yet taken */
	DECLARE_HASHTABLE(table, 10);
};

/* It may sleep, and needs no lock. */
void tm_code_identify(struct tm_code_key *key, struct file *file);

/*
 * Each finds the code, or logs it as new. NULL: there is no room for it.
 *
 * Context: A task, under the lock of maps.c.
 */
struct tm_code *tm_code_of_file(struct tm_codes *codes,
				struct task_struct *process, struct file *file,
				const struct tm_code_key *key);
struct tm_code *tm_code_of_vdso(struct tm_codes *codes,
				const struct vdso_image *image);
struct tm_code *tm_code_of_jit(struct tm_codes *codes,
			       struct task_struct *process, u64 space);
struct tm_code *tm_code_of_store(struct tm_codes *codes, const char *path);

/* Makes it due to user space, the first time. Context: Any. */
void tm_code_first_use(struct tm_codes *codes, struct tm_code *code);

static __always_inline void tm_code_use(struct tm_codes *codes,
					struct tm_code *code)
{
	if (unlikely(!atomic_read(&code->used)))
		tm_code_first_use(codes, code);
}

/* Takes over a reference to the code's file, and keeps it if that is due. */
void tm_code_offer(struct tm_code *code, struct file *file);
void tm_codes_destroy(struct tm_codes *codes);

#endif /* _TM_CODE_H */
