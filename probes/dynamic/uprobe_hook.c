// SPDX-License-Identifier: GPL-2.0-only
/*
 * Puts a site's breakpoint into its file, for the processes that have it mapped
 * and for those to come, and takes it out again.
 *
 * An offset is right only for the file that it was read from. In any other, the
 * breakpoint could land inside an instruction and corrupt the program.
 */
#include <linux/delay.h>
#include <linux/fs.h>
#include <linux/namei.h>
#include <linux/slab.h>
#include <linux/uprobes.h>

#include "uprobe.h"

#define PATIENCE (10 * HZ)

/* When a hook last began or finished retiring, in jiffies */
static unsigned long progress;

/* One registration with the kernel */
struct hook {
	struct uprobe_consumer consumer;
	struct site *site;
	bool retired;
	atomic_t outdated;
	struct path path;
	struct inode *inode; /* under an overlay, that of its layer */
	struct tm_file_version version; /* of that inode */
	struct uprobe *uprobe;
	struct llist_node node;
};

/* Newer kernels return a handle, and let many removals share one wait. */
#ifdef TM_HAS_uprobe_unregister_nosync
static int register_hook(struct hook *hook, const struct tm_uprobe *spec)
{
	hook->uprobe = uprobe_register(hook->inode, spec->offset,
				       spec->semaphore, &hook->consumer);
	return PTR_ERR_OR_ZERO(hook->uprobe);
}

static void unregister_hook(struct hook *hook)
{
	uprobe_unregister_nosync(hook->uprobe, &hook->consumer);
}
#else
static int register_hook(struct hook *hook, const struct tm_uprobe *spec)
{
	return uprobe_register_refctr(hook->inode, spec->offset,
				      spec->semaphore, &hook->consumer);
}

static void unregister_hook(struct hook *hook)
{
	uprobe_unregister(hook->inode, hook->site->spec.offset,
			  &hook->consumer);
}

static void uprobe_unregister_sync(void)
{
}
#endif

static int on_entry(struct uprobe_consumer *consumer, TM_UPROBE_REGS)
{
	const struct hook *hook = container_of(consumer, struct hook, consumer);

	/* The site may have a new hook before this one is gone. */
	if (!READ_ONCE(hook->retired))
		site_record(hook->site, regs);
	return 0;
}

static int on_return(struct uprobe_consumer *consumer, unsigned long function,
		     TM_UPROBE_REGS)
{
	const struct hook *hook = container_of(consumer, struct hook, consumer);

	if (!READ_ONCE(hook->retired))
		site_record(hook->site, regs);
	return 0;
}

static struct tm_file_version version_of(const struct inode *inode)
{
	struct timespec64 mtime = tm_inode_mtime(inode);

	return (struct tm_file_version){ inode->i_ino, i_size_read(inode),
					 timespec64_to_ns(&mtime) };
}

/* The kernel asks before it puts the breakpoint into a process. */
static bool is_wanted(struct uprobe_consumer *consumer,
		      TM_UPROBE_FILTER_CONTEXT struct mm_struct *mm)
{
	struct hook *hook = container_of(consumer, struct hook, consumer);
	struct tm_file_version now = version_of(hook->inode);

	if (READ_ONCE(hook->retired))
		return false;
	if (!memcmp(&now, &hook->version, sizeof(now)))
		return true;
	if (!atomic_xchg(&hook->outdated, 1)) {
		atomic_inc(&hook->site->missed);
		pr_notice_ratelimited(
			"%s misses new processes, as its file was written to; stop and start its sessions\n",
			hook->site->name);
	}
	return false;
}

static int find_file(const struct tm_uprobe *spec, struct path *path)
{
	const struct tm_file_version *version = &spec->version;
	struct kstat stat;
	int err = kern_path(spec->path, LOOKUP_FOLLOW, path);

	if (err)
		return err;
	err = vfs_getattr(path, &stat, STATX_BASIC_STATS, AT_STATX_DONT_SYNC);
	if (!err && (!S_ISREG(stat.mode) || spec->offset >= stat.size ||
		     spec->semaphore >= stat.size))
		err = -EINVAL;
	if (!err && (stat.ino != version->inode || stat.size != version->size ||
		     timespec64_to_ns(&stat.mtime) != version->mtime_ns))
		err = -ESTALE;
	if (err)
		path_put(path);
	return err;
}

int site_check_file(const struct site *site)
{
	struct path path;
	int err = find_file(&site->spec, &path);

	if (!err)
		path_put(&path);
	return err;
}

/*
 * A hit that waits for a page of a hung mount keeps its hook from retiring, and on
 * older kernels a new one from registering. The core's mutex must not wait for that.
 */
static int await_retirement(struct site *site)
{
	while (atomic_read(&site->retiring)) {
		if (time_after(jiffies, READ_ONCE(progress) + PATIENCE))
			return -EBUSY;
		msleep(20);
	}
	return 0;
}

int site_hook(struct site *site)
{
	int err = await_retirement(site);
	struct hook *hook;

	if (err)
		return err;
	hook = kzalloc(sizeof(*hook), GFP_KERNEL);
	if (!hook)
		return -ENOMEM;
	err = find_file(&site->spec, &hook->path);
	if (err)
		goto free;
	hook->site = site;
	hook->inode = d_real_inode(hook->path.dentry);
	hook->version = version_of(hook->inode);
	hook->consumer.filter = is_wanted;
	if (site->spec.flags & TM_UPROBE_RETURN)
		hook->consumer.ret_handler = on_return;
	else
		hook->consumer.handler = on_entry;
	err = register_hook(hook, &site->spec);
	if (err)
		goto put;
	WRITE_ONCE(site->hook, hook);
	return 0;

put:
	path_put(&hook->path);
free:
	kfree(hook);
	/* The kernel's own code for an instruction that it cannot step over */
	return err == -ENOTSUPP ? -EOPNOTSUPP : err;
}

static LLIST_HEAD(retired_hooks);

/* Unregistering waits for hits, and a hit may wait for a page for any time. */
static void free_retired(struct work_struct *work)
{
	struct llist_node *all = llist_del_all(&retired_hooks);
	struct hook *hook, *next;

	llist_for_each_entry_safe(hook, next, all, node) {
		unregister_hook(hook);
		WRITE_ONCE(progress, jiffies);
		atomic_dec(&hook->site->retiring);
	}
	uprobe_unregister_sync();
	llist_for_each_entry_safe(hook, next, all, node) {
		path_put(&hook->path);
		kfree(hook);
	}
}

static DECLARE_WORK(retire_work, free_retired);

void site_unhook(struct site *site)
{
	WRITE_ONCE(site->hook->retired, true);
	WRITE_ONCE(progress, jiffies);
	atomic_inc(&site->retiring);
	llist_add(&site->hook->node, &retired_hooks);
	WRITE_ONCE(site->hook, NULL);
	queue_work(system_dfl_wq, &retire_work);
}

/* Afterwards, no hit uses a site that has been unhooked. */
void site_flush_hooks(void)
{
	flush_work(&retire_work);
}
