// SPDX-License-Identifier: GPL-2.0-only
/*
 * Numbering code, and describing it in the session's log. The log outlasts any
 * lap of the rings and any crash, so a stack can always say what it points into.
 */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/jhash.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>
#include <asm/vdso.h>

#include "build_id.h"
#include "code.h"
#include "log.h"
#include "notice.h"

/* Code beyond this is left as addresses, so that the log cannot fill with it. */
#define MAX_CODES 32768
#define MAX_LOGGED SZ_8M

static u32 hash_of(const struct tm_code_key *key)
{
	return jhash(key->place, sizeof(key->place), key->facts.kind);
}

static struct tm_code *find(struct tm_codes *codes,
			    const struct tm_code_key *key)
{
	struct tm_code *code;

	hash_for_each_possible(codes->table, code, node, hash_of(key))
		if (!memcmp(&code->key, key, sizeof(*key)))
			return code;
	return NULL;
}

static int announce(struct tm_codes *codes, const struct tm_log_code *facts,
		    const char *path)
{
	size_t size = sizeof(*facts) + ALIGN(strlen(path) + 1, 8);
	struct tm_log_code *entry;
	int err;

	if (codes->logged + size > MAX_LOGGED)
		return -ENOSPC;
	entry = kzalloc(size, GFP_KERNEL);
	if (!entry)
		return -ENOMEM;
	*entry = *facts;
	memcpy(entry + 1, path, strlen(path));
	err = tm_log_append(codes->log, TM_LOG_CODE, 0, entry, size, NULL);
	codes->logged += err ? 0 : size;
	kfree(entry);
	return err;
}

static struct tm_code *add(struct tm_codes *codes,
			   const struct tm_code_key *key,
			   struct tm_log_code facts, const char *path)
{
	struct tm_code *code;

	if (codes->count == MAX_CODES)
		return NULL;
	code = kzalloc(sizeof(*code), GFP_KERNEL);
	facts.number = codes->count;
	if (!code || announce(codes, &facts, path)) {
		kfree(code);
		return NULL;
	}
	code->number = codes->count++;
	code->key = *key;
	hash_add(codes->table, &code->node, hash_of(key));
	return code;
}

void tm_code_identify(struct tm_code_key *key, struct file *file)
{
	const struct inode *inode = file_inode(file);
	struct timespec64 mtime = inode_get_mtime(inode);

	*key = (struct tm_code_key){
		.facts.kind = TM_CODE_FILE,
		.facts.size = i_size_read(inode),
		.facts.mtime = timespec64_to_ns(&mtime),
		.place = { inode->i_sb->s_dev, inode->i_ino,
			   inode->i_generation },
	};
	key->facts.build_id_size =
		tm_build_id_of_file(file, key->facts.build_id);
}

struct tm_code *tm_code_of_file(struct tm_codes *codes,
				struct task_struct *process, struct file *file,
				const struct tm_code_key *key)
{
	struct tm_code *code = find(codes, key);
	struct tm_log_code facts;
	char *buffer, *path;

	buffer = code ? NULL : kmalloc(PATH_MAX, GFP_KERNEL);
	if (!buffer)
		return code;
	facts = key->facts;
	facts.pid = process->tgid;
	path = d_path(file_user_path(file), buffer, PATH_MAX);
	code = add(codes, key, facts, IS_ERR(path) ? "" : path);
	kfree(buffer);
	return code;
}

struct tm_code *tm_code_of_vdso(struct tm_codes *codes,
				const struct vdso_image *image)
{
	struct tm_code_key key = {
		.facts.kind = TM_CODE_VDSO,
		.facts.size = image->size,
		.place = { (unsigned long)image },
	};
	struct tm_code *code;

	key.facts.build_id_size =
		tm_build_id_of_image(image->data, key.facts.build_id);
	code = find(codes, &key) ?: add(codes, &key, key.facts, "[vdso]");
	if (code)
		code->image = image;
	return code;
}

/* @space tells the process's address space from all others. */
struct tm_code *tm_code_of_jit(struct tm_codes *codes,
			       struct task_struct *process, u64 space)
{
	struct tm_code_key key = { .facts.kind = TM_CODE_JIT,
				   .place = { space, process->tgid } };
	struct tm_code *code = find(codes, &key);
	struct tm_log_code facts = key.facts;
	char path[32];

	if (code)
		return code;
	facts.pid = process->tgid;
	facts.mtime = ktime_get_real_ns() - ktime_get_boottime_ns() +
		      process->start_boottime;
	rcu_read_lock();
	facts.uid = __kuid_val(task_uid(process));
	snprintf(path, sizeof(path), "/tmp/perf-%d.map",
		 task_tgid_nr_ns(process, task_active_pid_ns(process)));
	rcu_read_unlock();
	return add(codes, &key, facts, path);
}

struct tm_code *tm_code_of_store(struct tm_codes *codes, const char *path)
{
	struct tm_code_key key = { .facts.kind = TM_CODE_STORE };

	return add(codes, &key, key.facts, path);
}

void tm_code_first_use(struct tm_codes *codes, struct tm_code *code)
{
	if (atomic_xchg(&code->used, true))
		return;
	llist_add(&code->due, &codes->due);
	tm_notify();
}

void tm_code_offer(struct tm_code *code, struct file *file)
{
	if (atomic_read(&code->used) && !code->taken && !code->file)
		code->file = file;
	else
		fput(file);
}

void tm_codes_destroy(struct tm_codes *codes)
{
	struct hlist_node *next;
	struct tm_code *code;
	int bucket;

	hash_for_each_safe(codes->table, bucket, next, code, node) {
		if (code->file)
			fput(code->file);
		kfree(code);
	}
}
