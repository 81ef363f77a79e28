// SPDX-License-Identifier: GPL-2.0-only
/*
 * A stack is recorded in an NMI or inside the scheduler, where mmap_lock is out
 * of reach. So a session with user stacks keeps its own copy of each process's
 * executable mappings. The process renews that copy itself, before it returns to
 * user space from whatever changed them; maps_watch.c sees to that.
 *
 * A copy holds the files that the process holds, and for no longer. Only a file
 * that a stack has pointed into is kept beyond that, until the daemon takes it.
 *
 * The order of locks is tm_mutex, mmap_lock, maps_mutex.
 */
#include <linux/delay.h>
#include <linux/file.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <asm/vdso.h>

#include "follow.h"
#include "maps.h"
#include "maps_watch.h"
#include "mutex.h"
#include "session.h"

/* Of a millisecond each, for all of a scan: a process may be stuck for good. */
#define SCAN_PAUSES 200

LIST_HEAD(tm_all_maps);
static DEFINE_MUTEX(maps_mutex); /* for that list, and changes to all on it */

#define for_each_vma_of(vma, mm)             \
	for ((vma) = find_vma(mm, 0); (vma); \
	     (vma) = find_vma(mm, (vma)->vm_end))

/*
 * Any process may be moved into a cgroup. One that is no longer followed must not
 * keep a layout that is wrong.
 */
bool tm_maps_want(struct tm_maps *maps, const struct task_struct *task)
{
	const struct tm_follow *follow = READ_ONCE(maps->session->follow);

	return READ_ONCE(maps->active) &&
	       (!follow || tm_follow_is_by_cgroup(follow) ||
		tm_follow_has(follow, task->tgid) ||
		xa_load(&maps->layouts, task->tgid));
}

static void drop(struct tm_layout *layout)
{
	unsigned int i;

	if (!layout)
		return;
	for (i = 0; i < layout->count; i++)
		if (layout->list[i].file)
			tm_code_offer(layout->list[i].code,
				      layout->list[i].file);
	kvfree_rcu(layout, rcu);
}

/* Shared memory with no name is a file only to the kernel; compilers use it. */
static bool is_anonymous(const struct vm_area_struct *vma)
{
	return !vma->vm_file || (vma->vm_flags & VM_MAYSHARE &&
				 !file_inode(vma->vm_file)->i_nlink);
}

static void add_mapping(struct tm_maps *maps, struct tm_layout *layout,
			struct task_struct *process, struct vm_area_struct *vma)
{
	const mm_context_t *context = &vma->vm_mm->context;
	struct tm_mapping mapping = { vma->vm_start, vma->vm_end };

	if (!is_anonymous(vma)) {
		mapping.page = vma->vm_pgoff;
		mapping.code =
			tm_code_of_file(&maps->codes, process, vma->vm_file);
		mapping.file = mapping.code ? get_file(vma->vm_file) : NULL;
	} else if (context->vdso_image &&
		   vma->vm_start == (unsigned long)context->vdso) {
		mapping.code =
			tm_code_of_vdso(&maps->codes, context->vdso_image);
	} else if (!(vma->vm_flags & VM_GROWSDOWN)) {
		layout->jit.start = layout->jit.start ?: vma->vm_start;
		layout->jit.end = vma->vm_end;
	}
	if (mapping.code)
		layout->list[layout->count++] = mapping;
}

static struct tm_layout *copy_layout(struct tm_maps *maps,
				     struct task_struct *process,
				     struct mm_struct *mm)
{
	struct vm_area_struct *vma;
	struct tm_layout *layout;
	unsigned int room = 0;

	for_each_vma_of(vma, mm) room += !!(vma->vm_flags & VM_EXEC);
	layout = kvzalloc(struct_size(layout, list, room),
			  GFP_KERNEL | __GFP_NOWARN);
	if (!layout)
		return NULL;
	layout->space = mm->context.ctx_id;
	for_each_vma_of(vma,
			mm) if (vma->vm_flags & VM_EXEC && layout->count < room)
		add_mapping(maps, layout, process, vma);
	if (layout->jit.end)
		layout->jit.code =
			tm_code_of_jit(&maps->codes, process, layout->space);
	return layout;
}

/* Without memory the process has no layout, and its stacks say so. */
static void renew(struct tm_maps *maps, struct task_struct *process,
		  struct mm_struct *mm)
{
	struct tm_layout *layout = copy_layout(maps, process, mm);
	struct tm_layout *old =
		xa_store(&maps->layouts, process->tgid, layout, GFP_KERNEL);

	drop(xa_is_err(old) ? layout : old);
}

void tm_maps_update(void)
{
	struct mm_struct *mm = current->mm;
	struct tm_maps *maps;

	if (mmap_read_lock_killable(mm))
		return;
	mutex_lock(&maps_mutex);
	list_for_each_entry(maps, &tm_all_maps, node)
		if (tm_maps_want(maps, current))
			renew(maps, current->group_leader, mm);
	mutex_unlock(&maps_mutex);
	mmap_read_unlock(mm);
}

void tm_maps_forget(void)
{
	struct tm_maps *maps;

	mutex_lock(&maps_mutex);
	list_for_each_entry(maps, &tm_all_maps, node)
		drop(xa_erase(&maps->layouts, current->tgid));
	mutex_unlock(&maps_mutex);
}

/* The leader may have exited before its threads. */
static struct mm_struct *get_process_mm(struct task_struct *process)
{
	struct mm_struct *mm = NULL;
	struct task_struct *thread;

	rcu_read_lock();
	if (pid_alive(process))
		for_each_thread(process, thread)
			mm = mm ?: get_task_mm(thread);
	rcu_read_unlock();
	return mm;
}

static void scan_process(struct tm_maps *maps, struct task_struct *process,
			 unsigned int *pauses)
{
	struct mm_struct *mm = get_process_mm(process);

	if (!mm)
		return;
	while (!mmap_read_trylock(mm)) {
		if (!*pauses)
			goto put;
		--*pauses;
		usleep_range(USEC_PER_MSEC, 2 * USEC_PER_MSEC);
	}
	mutex_lock(&maps_mutex);
	/* It may have exited meanwhile, or have made its own after an execve. */
	if (atomic_read(&process->signal->live) &&
	    !xa_load(&maps->layouts, process->tgid))
		renew(maps, process, mm);
	mutex_unlock(&maps_mutex);
	mmap_read_unlock(mm);
put:
	mmput(mm);
}

/* The oldest come first, and any that is born meanwhile makes its own. */
static unsigned int get_processes(struct tm_maps *maps,
				  struct task_struct **list, unsigned int room)
{
	struct task_struct *process;
	unsigned int count = 0;

	rcu_read_lock();
	for_each_process(process) {
		if (count == room)
			break;
		if (!tm_maps_want(maps, process))
			continue;
		if (list)
			list[count] = get_task_struct(process);
		count++;
	}
	rcu_read_unlock();
	return count;
}

void tm_maps_scan(struct tm_maps *maps)
{
	unsigned int i, count, pauses = SCAN_PAUSES;
	struct task_struct **list;

	lockdep_assert_held(&tm_mutex);
	if (!maps)
		return;
	count = get_processes(maps, NULL, UINT_MAX);
	list = kvmalloc_array(count, sizeof(*list), GFP_KERNEL);
	count = list ? get_processes(maps, list, count) : 0;
	for (i = 0; i < count; i++) {
		scan_process(maps, list[i], &pauses);
		put_task_struct(list[i]);
		cond_resched();
	}
	kvfree(list);
}

void tm_maps_arm(struct tm_maps *maps, bool armed)
{
	struct tm_layout *layout;
	unsigned long pid;

	if (!maps || maps->active == armed)
		return;
	/* A layout that nothing renews would give wrong names. */
	if (armed && tm_maps_watch())
		return;
	mutex_lock(&maps_mutex);
	WRITE_ONCE(maps->active, armed);
	xa_for_each(&maps->layouts, pid, layout)
		drop(xa_erase(&maps->layouts, pid));
	mutex_unlock(&maps_mutex);
	if (armed)
		tm_maps_scan(maps);
	else
		tm_maps_unwatch();
}

struct tm_maps *tm_maps_create(struct tm_session *session, const char *store)
{
	struct tm_maps *maps = kvzalloc(sizeof(*maps), GFP_KERNEL);

	if (!maps)
		return NULL;
	xa_init(&maps->layouts);
	maps->session = session;
	maps->codes.log = &session->log;
	if (store && *store && !tm_code_of_store(&maps->codes, store)) {
		kvfree(maps);
		return NULL;
	}
	mutex_lock(&maps_mutex);
	list_add_rcu(&maps->node, &tm_all_maps);
	mutex_unlock(&maps_mutex);
	return maps;
}

void tm_maps_close(struct tm_maps *maps)
{
	if (!maps)
		return;
	mutex_lock(&maps_mutex);
	list_del_rcu(&maps->node);
	mutex_unlock(&maps_mutex);
}

void tm_maps_free(struct tm_maps *maps)
{
	if (!maps)
		return;
	tm_codes_destroy(&maps->codes);
	xa_destroy(&maps->layouts);
	kvfree(maps);
}

/* Has all code that is due hold its file, if any process still maps that. */
static void gather_files(struct tm_maps *maps)
{
	struct tm_layout *layout;
	unsigned long pid;
	unsigned int i;

	xa_for_each(&maps->layouts, pid, layout) {
		for (i = 0; i < layout->count; i++)
			if (layout->list[i].file)
				tm_code_offer(layout->list[i].code,
					      get_file(layout->list[i].file));
		cond_resched();
	}
}

static struct tm_code *take_next(struct tm_maps *maps, struct file **file)
{
	struct llist_node *node;
	struct tm_code *code = NULL;

	mutex_lock(&maps_mutex);
	node = llist_del_first(&maps->codes.due);
	if (node) {
		code = llist_entry(node, typeof(*code), due);
		if (code->key.facts.kind == TM_CODE_FILE && !code->file)
			gather_files(maps);
		code->taken = true;
		*file = code->file;
		code->file = NULL;
	}
	mutex_unlock(&maps_mutex);
	return code;
}

/* O_PATH gives no access: whoever wants to read must open it with their rights. */
static struct file *reduce_to_path(struct file *file)
{
	struct file *path;

	if (!file)
		return NULL;
	path = dentry_open(file_user_path(file), O_PATH, current_cred());
	fput(file);
	return IS_ERR(path) ? NULL : path;
}

static int give_image(struct tm_code_take *take, const struct vdso_image *image)
{
	take->size = image && image->size <= take->size ? image->size : 0;
	if (take->size && copy_to_user(u64_to_user_ptr(take->buffer),
				       image->data, take->size))
		return -EFAULT;
	return 0;
}

int tm_maps_take(struct tm_session *session, struct tm_code_take __user *arg)
{
	/* Pairs with the release in tm_session_need_maps(). */
	struct tm_maps *maps = smp_load_acquire(&session->maps);
	struct file *file = NULL;
	struct tm_code_take take;
	struct tm_code *code;
	int fd, err;

	if (copy_from_user(&take, arg, sizeof(take)))
		return -EFAULT;
	if (take.reserved)
		return -EINVAL;
	fd = get_unused_fd_flags(O_CLOEXEC);
	if (fd < 0)
		return fd;
	code = maps ? take_next(maps, &file) : NULL;
	file = reduce_to_path(file);
	err = code ? give_image(&take, code->image) : -EAGAIN;
	if (!err) {
		take.number = code->number;
		take.fd = file ? fd : -1;
		err = copy_to_user(arg, &take, sizeof(take)) ? -EFAULT : 0;
	}
	if (file && !err) {
		fd_install(fd, file);
		return 0;
	}
	if (file)
		fput(file);
	put_unused_fd(fd);
	return err;
}
