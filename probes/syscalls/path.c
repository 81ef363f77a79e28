// SPDX-License-Identifier: GPL-2.0-only
/*
 * Walks from a file up to the root of its mount tree.
 *
 * d_path() does the same, but takes locks when it meets a rename anywhere on the
 * machine, and under PREEMPT_RT those sleep. This gives up instead, and only if
 * the rename is on its own way.
 */
#include <linux/dcache.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/mount.h>
#include <linux/namei.h>
#include <tracemark/internal/copy.h>

#include "path.h"

#define DELETED " (deleted)"

/* How the private struct mount begins. tm_path_init() checks that it does. */
struct mount_start {
	struct hlist_node hash;
	struct mount_start *parent;
	struct dentry *mountpoint;
	struct vfsmount mnt;
};

static bool mounts_are_known __read_mostly;

static const struct mount_start *mount_of(const struct path *path)
{
	return container_of(path->mnt, struct mount_start, mnt);
}

static bool __init check_mount(const char *name)
{
	struct mount_start *parent = NULL;
	struct dentry *mountpoint = NULL;
	struct path path;
	bool fits;

	if (kern_path(name, 0, &path))
		return false;
	copy_from_kernel_nofault(&parent, &mount_of(&path)->parent,
				 sizeof(void *));
	copy_from_kernel_nofault(&mountpoint, &mount_of(&path)->mountpoint,
				 sizeof(void *));
	fits = follow_up(&path) && mount_of(&path) == parent &&
	       path.dentry == mountpoint;
	path_put(&path);
	return fits;
}

void __init tm_path_init(void)
{
	mounts_are_known = check_mount("/proc") || check_mount("/sys");
	if (!mounts_are_known)
		pr_warn("cannot follow this kernel's mounts, so files that are opened will have no names\n");
}

/* Not read_seqcount_begin(), which waits for a writer. */
static unsigned int version_of(const struct dentry *dentry)
{
	/* Pairs with the barriers of the writers' write_seqcount_*(). */
	return smp_load_acquire(&dentry->d_seq.seqcount.sequence);
}

static bool is_unchanged(const struct dentry *dentry, unsigned int version)
{
	/* The same. What was read must come before the second look. */
	smp_rmb();
	return !(version & 1) && version_of(dentry) == version;
}

/* Puts "/NAME" before *at, and returns the parent; or NULL. */
static const struct dentry *prepend(char **at, const char *limit,
				    const struct dentry *dentry)
{
	unsigned int version = version_of(dentry);
	const struct dentry *parent = READ_ONCE(dentry->d_parent);
	const unsigned char *name = READ_ONCE(dentry->d_name.name);
	long length = READ_ONCE(dentry->d_name.len);

	/* A name and a length that belong together stay readable under RCU. */
	if (!is_unchanged(dentry, version) || parent == dentry ||
	    length >= *at - limit)
		return NULL;
	*at -= length;
	tm_copy(*at, name, length);
	*--*at = '/';
	return is_unchanged(dentry, version) ? parent : NULL;
}

/* Builds the path backwards from end, and returns its start; or NULL. */
static char *walk(const struct path *path, const char *limit, char *end)
{
	const struct mount_start *mount = mount_of(path), *parent;
	const struct dentry *dentry = path->dentry;
	unsigned int steps = PATH_MAX;
	char *at = end;

	while (dentry && steps--) {
		if (dentry != READ_ONCE(mount->mnt.mnt_root)) {
			dentry = prepend(&at, limit, dentry);
			continue;
		}
		parent = READ_ONCE(mount->parent);
		if (parent == mount) {
			if (at == end)
				*--at = '/';
			return at;
		}
		dentry = READ_ONCE(mount->mountpoint);
		mount = parent;
	}
	return NULL;
}

/* A pipe, for one, makes its name up. Only a DMA buffer locks to do so. */
static bool names_itself(const struct path *path)
{
	const struct dentry *dentry = path->dentry;

	return dentry->d_op && dentry->d_op->d_dname &&
	       (!IS_ROOT(dentry) || dentry != path->mnt->mnt_root) &&
	       dentry->d_sb->s_magic != DMA_BUF_MAGIC;
}

char *tm_path_copy(char *to, const struct path *path)
{
	char *start = NULL, *end = to + PATH_MAX - 1;
	size_t size;

	rcu_read_lock();
	if (names_itself(path)) {
		start = path->dentry->d_op->d_dname(path->dentry, to, PATH_MAX);
	} else if (mounts_are_known) {
		*end = '\0';
		if (d_unlinked(path->dentry)) {
			end -= strlen(DELETED);
			memcpy(end, DELETED, sizeof(DELETED));
		}
		start = walk(path, to, end);
	}
	rcu_read_unlock();

	if (IS_ERR_OR_NULL(start)) {
		*to = '\0';
		return to + 1;
	}
	/* Whoever makes a name up leaves it at the end of the buffer too. */
	size = to + PATH_MAX - start;
	memmove(to, start, size);
	return to + size;
}
