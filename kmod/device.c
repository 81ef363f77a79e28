// SPDX-License-Identifier: GPL-2.0-only
/* The device: binding an open file, and passing on what is asked of it. */
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "channel.h"
#include "device.h"
#include "lockdown.h"
#include "maps.h"
#include "mutex.h"
#include "reserved.h"
#include "session.h"
#include "stream.h"

#define UNBOUND (-1)

struct binding {
	int kind; /* set once, under tm_mutex, after the rest */
	struct tm_session *session;
	struct tm_stream stream;
};

static const struct binding *daemon_binding; /* the newest; under tm_mutex */

static int kind_of(const struct file *file)
{
	const struct binding *binding = file->private_data;

	/* Pairs with the release in bind(). */
	return smp_load_acquire(&binding->kind);
}

static struct tm_stream *stream_of(const struct file *file)
{
	struct binding *binding = file->private_data;

	return kind_of(file) == TM_BIND_RING ? &binding->stream : NULL;
}

static int bind_ring(struct binding *binding, struct tm_session *session,
		     const struct tm_bind *request)
{
	struct tm_channel *channel =
		tm_session_channel(session, request->channel);
	struct tm_ring *ring = NULL;

	if (channel && request->cpu < nr_cpu_ids) {
		int cpu = array_index_nospec(request->cpu, nr_cpu_ids);

		ring = cpu_possible(cpu) ? tm_channel_ring(channel, cpu) : NULL;
	}
	return ring ? tm_stream_open(&binding->stream, ring->owner) : -ENOENT;
}

static int bind_to(struct binding *binding, const struct tm_bind *request)
{
	struct tm_session *session;
	int err;

	switch (request->kind) {
	case TM_BIND_RING:
	case TM_BIND_LOG:
	case TM_BIND_MESSAGE:
		session = tm_session_find(request->session);
		if (!session)
			return -ENOENT;
		err = request->kind == TM_BIND_RING ?
			      bind_ring(binding, session, request) :
			      0;
		if (err)
			return err;
		kref_get(&session->users);
		binding->session = session;
		return 0;
	case TM_BIND_RESERVED:
		return tm_reserved.base ? 0 : -ENODEV;
	case TM_BIND_DAEMON:
		daemon_binding = binding;
		WRITE_ONCE(tm_daemon_tgid, current->tgid);
		return 0;
	default:
		return -EINVAL;
	}
}

static int bind(struct binding *binding, const void __user *arg)
{
	struct tm_bind request;
	int err;

	if (copy_from_user(&request, arg, sizeof(request)))
		return -EFAULT;
	if (request.abi != TM_ABI_VERSION)
		return -EPROTO;
	if (memchr_inv(request.reserved, 0, sizeof(request.reserved)))
		return -EINVAL;
	if (!capable(CAP_SYS_ADMIN) || tm_locked_down())
		return -EPERM;

	if (mutex_lock_killable(&tm_mutex))
		return -EINTR;
	err = binding->kind == UNBOUND ? bind_to(binding, &request) : -EISCONN;
	if (!err)
		/* Pairs with the acquire in kind_of(). */
		smp_store_release(&binding->kind, request.kind);
	mutex_unlock(&tm_mutex);
	return err;
}

static int device_open(struct inode *inode, struct file *file)
{
	struct binding *binding;

	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	binding = kzalloc(sizeof(*binding), GFP_KERNEL);
	if (!binding)
		return -ENOMEM;
	binding->kind = UNBOUND;
	file->private_data = binding;
	return 0;
}

static int device_release(struct inode *inode, struct file *file)
{
	struct binding *binding = file->private_data;

	if (binding->kind == TM_BIND_RING)
		tm_stream_close(&binding->stream);
	if (binding->session)
		tm_session_put(binding->session);
	if (binding->kind == TM_BIND_DAEMON) {
		mutex_lock(&tm_mutex);
		if (daemon_binding == binding) {
			daemon_binding = NULL;
			WRITE_ONCE(tm_daemon_tgid, -1);
		}
		mutex_unlock(&tm_mutex);
	}
	kfree(binding);
	return 0;
}

static long device_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct binding *binding = file->private_data;
	struct tm_stream *stream = stream_of(file);

	if (cmd == TM_IOC_BIND)
		return bind(binding, (void __user *)arg);
	if (cmd == TM_IOC_TAKE_CODE && kind_of(file) == TM_BIND_LOG)
		return tm_maps_take(binding->session, (void __user *)arg);
	if (stream)
		return tm_stream_ioctl(stream, file, cmd, (void __user *)arg);
	return _IOC_TYPE(cmd) == TM_IOC_TYPE ? -ENOTCONN : -ENOTTY;
}

static ssize_t device_read(struct file *file, char __user *to, size_t count,
			   loff_t *pos)
{
	struct binding *binding = file->private_data;

	switch (kind_of(file)) {
	case TM_BIND_RING:
		return tm_stream_read(&binding->stream, to, count, pos);
	case TM_BIND_LOG:
		return tm_log_read(&binding->session->log, to, count, pos);
	case TM_BIND_MESSAGE:
		return simple_read_from_buffer(
			to, count, pos, binding->session->block->message,
			READ_ONCE(binding->session->block->message_size));
	case TM_BIND_RESERVED:
		return simple_read_from_buffer(to, count, pos, tm_reserved.base,
					       tm_reserved.size);
	default:
		return -ENOTCONN;
	}
}

static __poll_t device_poll(struct file *file, poll_table *wait)
{
	struct tm_stream *stream = stream_of(file);

	return stream ? tm_stream_poll(stream, file, wait) : EPOLLERR;
}

static ssize_t device_splice(struct file *file, loff_t *pos,
			     struct pipe_inode_info *pipe, size_t count,
			     unsigned int flags)
{
	struct tm_stream *stream = stream_of(file);

	return stream ? tm_stream_splice(stream, pos, pipe, count) : -EINVAL;
}

static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct tm_stream *stream = stream_of(file);

	return stream ? tm_stream_mmap(stream, vma) : -ENODEV;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.llseek = no_seek_end_llseek,
	.read = device_read,
	.poll = device_poll,
	.splice_read = device_splice,
	.mmap = device_mmap,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "tracemark",
	.fops = &operations,
	.mode = 0600,
};

int tm_device_init(void)
{
	return misc_register(&device);
}

void tm_device_exit(void)
{
	misc_deregister(&device);
}
