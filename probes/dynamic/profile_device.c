// SPDX-License-Identifier: GPL-2.0-only
/* /dev/tracemark-profile: each open file can run one profile, and read it. */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>
#include <tracemark/internal/memory.h>

#include "profile.h"
#include "symbol.h"

/* Guards running, each file's private_data, and the hooks. */
static DEFINE_MUTEX(profile_lock);
static struct profile *running;

static void free_profile(struct profile *profile)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct profile_cpu *state = per_cpu_ptr(profile->cpus, cpu);

		if (state->counter)
			perf_event_release_kernel(state->counter);
		vfree(state->counts);
	}
	if (profile->set)
		hook_set_destroy(profile->set);
	put_pid(profile->command);
	free_percpu(profile->cpus);
	vfree(profile);
}

static struct profile *alloc_profile(void)
{
	const size_t counts_size =
		(TM_PROFILE_NODES + 1) * sizeof(struct profile_counts);
	struct profile *profile;
	unsigned int cpu;

	if (sizeof(*profile) + (u64)counts_size * num_present_cpus() >
	    tm_memory_spare())
		return NULL;
	profile = vzalloc(sizeof(*profile));
	if (!profile)
		return NULL;
	profile->cpus = alloc_percpu(struct profile_cpu);
	if (!profile->cpus) {
		vfree(profile);
		return NULL;
	}
	for_each_present_cpu(cpu) {
		struct profile_cpu *state = per_cpu_ptr(profile->cpus, cpu);

		state->counts = vzalloc_node(counts_size, cpu_to_node(cpu));
		if (!state->counts) {
			free_profile(profile);
			return NULL;
		}
	}
	return profile;
}

static int open_counters(struct profile *profile,
			 const struct tm_counter_spec *spec)
{
	struct perf_event_attr attr = {
		.type = spec->type,
		.size = sizeof(attr),
		.config = spec->config,
		.pinned = 1,
	};
	unsigned int cpu;

	if (spec->type != PERF_TYPE_HARDWARE &&
	    spec->type != PERF_TYPE_SOFTWARE)
		return -EOPNOTSUPP;
	for_each_online_cpu(cpu) {
		struct perf_event *counter = perf_event_create_kernel_counter(
			&attr, cpu, NULL, NULL, NULL);

		if (IS_ERR(counter))
			return counter == ERR_PTR(-ENOMEM) ? -ENOMEM :
							     -EOPNOTSUPP;
		per_cpu_ptr(profile->cpus, cpu)->counter = counter;
	}
	profile->has_counter = true;
	return 0;
}

static int create_hooks(struct profile *profile,
			const struct tm_profile_start *request)
{
	struct hook_set *set;
	void *list;

	if (request->size > TM_MAX_DATA)
		return -E2BIG;
	list = vmemdup_user(u64_to_user_ptr(request->functions), request->size);
	if (IS_ERR(list))
		return PTR_ERR(list);
	set = hook_set_create(list, request->size, profile_yardstick,
			      &profile_hook_ops);
	kvfree(list);
	if (IS_ERR(set))
		return PTR_ERR(set);
	profile->set = set;
	return 0;
}

static int start(struct file *file, struct tm_profile_start *request)
{
	struct profile *profile;
	unsigned int i;
	int err;

	if (request->abi != TM_ABI_VERSION)
		return -EPROTO;
	if (file->private_data || request->flags & ~TM_PROFILE_COUNTER)
		return -EINVAL;
	if (running)
		return -EBUSY;
	err = symbol_check_lockdown(NULL);
	if (err)
		return err;

	profile = alloc_profile();
	if (!profile)
		return -ENOMEM;
	profile->command = find_get_pid(request->pid);
	err = request->pid && !profile->command ?
		      -ESRCH :
		      create_hooks(profile, request);
	if (!err && request->flags & TM_PROFILE_COUNTER)
		err = open_counters(profile, &request->counter);
	if (!err)
		err = profile_start(profile);
	if (err) {
		free_profile(profile);
		return err;
	}

	for (i = 0; i < profile->set->count - 1; i++)
		request->hooked[i] = profile->set->hooks[i].on;
	file->private_data = profile;
	running = profile;
	return 0;
}

static int start_from_user(struct file *file, void __user *argument)
{
	struct tm_profile_start *request =
		memdup_user(argument, sizeof(*request));
	int err;

	if (IS_ERR(request))
		return PTR_ERR(request);
	err = start(file, request);
	if (!err && copy_to_user(argument, request, sizeof(*request)))
		err = -EFAULT;
	kfree(request);
	return err;
}

/* It lets go of profile_lock for a while. */
static void stop(struct profile *profile)
{
	if (profile != running)
		return;
	profile_pause(profile);
	mutex_unlock(&profile_lock);
	hooks_await_cpus();
	mutex_lock(&profile_lock);
	if (profile != running)
		return;
	profile_stop(profile);
	running = NULL;
}

static long ioctl_locked(struct file *file, unsigned int command,
			 void __user *argument)
{
	struct profile *profile = file->private_data;

	switch (command) {
	case TM_IOC_PROFILE_START:
		return start_from_user(file, argument);
	case TM_IOC_PROFILE_STOP:
		if (!profile)
			return -EINVAL;
		stop(profile);
		if (copy_to_user(argument, &profile->summary,
				 sizeof(profile->summary)))
			return -EFAULT;
		return 0;
	default:
		return -ENOTTY;
	}
}

static long profile_ioctl(struct file *file, unsigned int command,
			  unsigned long argument)
{
	long result;

	mutex_lock(&profile_lock);
	result = ioctl_locked(file, command, (void __user *)argument);
	mutex_unlock(&profile_lock);
	return result;
}

static struct tm_profile_node sum_node(const struct profile *profile, u32 id)
{
	struct tm_profile_node node = {
		.id = id,
		.parent = profile_node_parent(profile->nodes[id]),
		.function = profile_node_function(profile->nodes[id]),
	};
	unsigned int cpu, i;

	for_each_possible_cpu(cpu) {
		const struct profile_counts *counts =
			per_cpu_ptr(profile->cpus, cpu)->counts;

		if (!counts)
			continue;
		node.calls += counts[id].calls;
		for (i = 0; i < TM_MEASURES; i++)
			node.self[i] += counts[id].self[i];
		node.interrupted_ns += counts[id].interrupted;
		node.switched_out_ns += counts[id].switched_out;
	}
	return node;
}

/* The file's position is the next node's id. */
static ssize_t profile_read(struct file *file, char __user *buffer, size_t size,
			    loff_t *position)
{
	const struct profile *profile;
	struct tm_profile_node node;
	size_t done = 0;

	mutex_lock(&profile_lock);
	profile = file->private_data == running ? NULL : file->private_data;
	mutex_unlock(&profile_lock);
	if (!profile || size < sizeof(node) || *position < 0)
		return -EINVAL;

	for (; *position < TM_PROFILE_NODES && size - done >= sizeof(node);
	     ++*position) {
		if (!profile->nodes[*position])
			continue;
		node = sum_node(profile, *position);
		if (!node.calls || node.function == profile->set->count - 1)
			continue;
		if (copy_to_user(buffer + done, &node, sizeof(node)))
			return done ?: -EFAULT;
		done += sizeof(node);
	}
	return done;
}

static int profile_open(struct inode *inode, struct file *file)
{
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	file->private_data = NULL;
	return nonseekable_open(inode, file);
}

static int profile_release(struct inode *inode, struct file *file)
{
	struct profile *profile = file->private_data;

	if (!profile)
		return 0;
	mutex_lock(&profile_lock);
	stop(profile);
	mutex_unlock(&profile_lock);
	free_profile(profile);
	return 0;
}

void profile_forget(const struct module *module)
{
	struct hook *hook;

	mutex_lock(&profile_lock);
	if (running) {
		for_each_hook(hook, running->set)
			if (hook_is_in(hook, module))
				hook_disable(hook);
	}
	mutex_unlock(&profile_lock);
}

static const struct file_operations profile_operations = {
	.owner = THIS_MODULE,
	.open = profile_open,
	.release = profile_release,
	.read = profile_read,
	.unlocked_ioctl = profile_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice profile_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "tracemark-profile",
	.fops = &profile_operations,
	.mode = 0600,
};

int profile_device_register(void)
{
	return misc_register(&profile_device);
}

void profile_device_unregister(void)
{
	misc_deregister(&profile_device);
}
