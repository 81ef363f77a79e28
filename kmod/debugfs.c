// SPDX-License-Identifier: GPL-2.0-only
/*
 * The folders in debugfs, and their files. A file knows its session only by id,
 * and looks it up at each use, so it may stay open while the session goes.
 *
 * A folder is removed under tm_mutex, and that waits for whoever is in open().
 * So open() never takes the mutex; and the files are of debugfs's "unsafe" kind,
 * whose other operations are not waited for.
 */
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/seq_file.h>

#include "debugfs.h"
#include "lockdown.h"
#include "mutex.h"
#include "session.h"
#include "state.h"
#include "text_events.h"
#include "text_tables.h"

static struct dentry *top;

static u32 id_of(const struct file *file)
{
	return (unsigned long)file_inode(file)->i_private;
}

static bool is_allowed(void)
{
	return capable(CAP_SYS_ADMIN) && !tm_locked_down();
}

struct events_file {
	struct tm_event_text *text;
	bool locked;
};

static void *events_start(struct seq_file *seq, loff_t *pos)
{
	struct events_file *file = seq->private;
	struct tm_session *session;

	file->locked = !mutex_lock_killable(&tm_mutex);
	if (!file->locked)
		return ERR_PTR(-EINTR);
	session = tm_session_find(id_of(seq->file));
	if (!session)
		return ERR_PTR(-ENODEV);
	if (!file->text)
		file->text = tm_event_text_open(session);
	if (!file->text)
		return ERR_PTR(-ENOMEM);
	return tm_event_text_has_line(file->text) ? file->text : NULL;
}

static void *events_next(struct seq_file *seq, void *text, loff_t *pos)
{
	++*pos;
	tm_event_text_advance(text);
	return tm_event_text_has_line(text) ? text : NULL;
}

static int events_show(struct seq_file *seq, void *text)
{
	tm_event_text_show(text, seq);
	return 0;
}

static void events_stop(struct seq_file *seq, void *text)
{
	struct events_file *file = seq->private;

	if (file->locked)
		mutex_unlock(&tm_mutex);
}

static int events_open(struct inode *inode, struct file *file)
{
	static const struct seq_operations operations = {
		.start = events_start,
		.next = events_next,
		.show = events_show,
		.stop = events_stop,
	};

	if (!is_allowed())
		return -EPERM;
	return seq_open_private(file, &operations, sizeof(struct events_file)) ?:
		       nonseekable_open(inode, file);
}

static int events_release(struct inode *inode, struct file *file)
{
	struct seq_file *seq = file->private_data;
	struct events_file *events = seq->private;

	tm_event_text_close(events->text);
	return seq_release_private(inode, file);
}

static const struct file_operations events_operations = {
	.owner = THIS_MODULE,
	.open = events_open,
	.read = seq_read,
	.release = events_release,
};

static int tables_show(struct seq_file *seq, void *unused)
{
	struct tm_session *session;
	int err;

	if (mutex_lock_killable(&tm_mutex))
		return -EINTR;
	session = tm_session_find(id_of(seq->file));
	err = session ? tm_tables_show(session, seq) : -ENODEV;
	mutex_unlock(&tm_mutex);
	return err;
}

static int tables_open(struct inode *inode, struct file *file)
{
	return is_allowed() ? single_open(file, tables_show, NULL) : -EPERM;
}

static const struct file_operations tables_operations = {
	.owner = THIS_MODULE,
	.open = tables_open,
	.read = seq_read,
	.llseek = seq_lseek,
	.release = single_release,
};

/*
 * Halts or resumes the session if asked to, and returns its state or -ENODEV. It
 * takes no lock: on a machine that is half dead, the holder may never let go.
 */
static int steer(const struct file *file, const bool *wanted)
{
	struct tm_session *session;
	int state = -ENODEV;

	preempt_disable();
	tm_for_each_session(session) {
		if (session->id != id_of(file))
			continue;
		if (wanted && *wanted)
			tm_session_resume(session, false);
		else if (wanted)
			tm_session_halt(session);
		state = atomic_read(&session->state);
	}
	preempt_enable();
	return state;
}

static ssize_t recording_read(struct file *file, char __user *to, size_t count,
			      loff_t *pos)
{
	int state = steer(file, NULL);

	if (state < 0)
		return state;
	return simple_read_from_buffer(
		to, count, pos, state == TM_STATE_RUNNING ? "1\n" : "0\n", 2);
}

/* A stopped session has no probes, and a frozen one guards an oops. */
static ssize_t recording_write(struct file *file, const char __user *from,
			       size_t count, loff_t *pos)
{
	bool wanted;
	int state = kstrtobool_from_user(from, count, &wanted);

	state = state ?: steer(file, &wanted);
	if (state < 0)
		return state;
	if (state == TM_STATE_FROZEN || (wanted && state == TM_STATE_STOPPED))
		return -EBUSY;
	return count;
}

static int recording_open(struct inode *inode, struct file *file)
{
	return is_allowed() ? 0 : -EPERM;
}

static const struct file_operations recording_operations = {
	.owner = THIS_MODULE,
	.open = recording_open,
	.read = recording_read,
	.write = recording_write,
	.llseek = default_llseek,
};

/* The kernel takes any name for a session, and any number of times. */
static bool names_its_folder(const struct tm_session *session)
{
	const struct tm_session *other;

	if (!*session->name || *session->name == '.' ||
	    strpbrk(session->name, "/+"))
		return false;
	tm_for_each_session(other)
		if (other != session && !strcmp(other->name, session->name))
			return false;
	return true;
}

void tm_debugfs_add(struct tm_session *session)
{
	void *id = (void *)(unsigned long)session->id;
	struct dentry *folder;
	char name[TM_NAME_SIZE];

	lockdep_assert_held(&tm_mutex);
	if (names_its_folder(session))
		strscpy(name, session->name, sizeof(name));
	else
		snprintf(name, sizeof(name), "session+%u", session->id);
	folder = debugfs_create_dir(name, top);
	debugfs_create_file_unsafe("events", 0400, folder, id,
				   &events_operations);
	debugfs_create_file_unsafe("tables", 0400, folder, id,
				   &tables_operations);
	debugfs_create_file_unsafe("recording", 0600, folder, id,
				   &recording_operations);
	session->folder = folder;
}

void tm_debugfs_remove(struct tm_session *session)
{
	debugfs_remove(session->folder);
}

int tm_debugfs_init(void)
{
	top = debugfs_create_dir(KBUILD_MODNAME, NULL);
	return 0;
}

void tm_debugfs_exit(void)
{
	debugfs_remove(top);
}
