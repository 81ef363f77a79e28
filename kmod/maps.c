// SPDX-License-Identifier: GPL-2.0-only
/*
 * A stack is recorded in an NMI or inside the scheduler, where mmap_lock is out
 * of reach. So a session with user stacks keeps a layout of each process: its own
 * copy of the executable mappings. maps_watch.c has it renewed when they change.
 *
 * A layout holds the files that the process holds, and for no longer. Only a file
 * that a stack has pointed into is kept beyond that, until the daemon takes it.
 *
 * Every fork and exit of a traced process takes maps_mutex. So the slow part, which
 * is survey.c's, comes before that, and no mmap_lock is held with it.
 */
#include <linux/file.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <asm/vdso.h>

#include "follow.h"
#include "maps.h"
#include "mutex.h"
#include "session.h"
#include "survey.h"

LIST_HEAD(tm_all_maps);
static DEFINE_MUTEX(maps_mutex); /* for that list, and changes to all on it */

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

static struct tm_layout *make_layout(struct tm_maps *maps,
				     struct task_struct *process,
				     const struct tm_survey *survey)
{
	struct tm_layout *layout;
	unsigned int i;

	layout = kvzalloc(struct_size(layout, list, survey->count),
			  GFP_KERNEL | __GFP_NOWARN);
	if (!layout)
		return NULL;
	layout->space = survey->space;
	layout->serial = survey->serial;
	for (i = 0; i < survey->count; i++) {
		struct tm_mapping mapping = survey->list[i].mapping;

		mapping.code =
			mapping.file ?
				tm_code_of_file(&maps->codes, process,
						mapping.file,
						&survey->list[i].key) :
				tm_code_of_vdso(&maps->codes, survey->vdso);
		if (!mapping.code)
			continue;
		if (mapping.file)
			get_file(mapping.file);
		layout->list[layout->count++] = mapping;
	}
	layout->jit = survey->jit;
	if (layout->jit.end)
		layout->jit.code =
			tm_code_of_jit(&maps->codes, process, layout->space);
	return layout;
}

/* Two threads may each bring a survey, and a scan one from before an execve. */
static bool is_newer(const struct tm_layout *layout,
		     const struct tm_survey *survey)
{
	if (!layout || layout->stale)
		return false;
	if (layout->space != survey->space)
		return layout->space > survey->space;
	return layout->serial > survey->serial;
}

/* Without a survey or memory the process has no layout, and its stacks say so. */
static void install(struct tm_maps *maps, struct task_struct *process,
		    const struct tm_survey *survey)
{
	struct tm_layout *layout, *old;

	if (survey && is_newer(xa_load(&maps->layouts, process->tgid), survey))
		return;
	layout = survey ? make_layout(maps, process, survey) : NULL;
	old = xa_store(&maps->layouts, process->tgid, layout, GFP_KERNEL);
	drop(xa_is_err(old) ? layout : old);
}

void tm_maps_renew(struct task_struct *process, unsigned int *pauses)
{
	struct tm_survey *survey = tm_survey_take(process, pauses);
	struct tm_maps *maps;
	bool lives;

	mutex_lock(&maps_mutex);
	/* Whoever finds it alive here comes before the errand of its exit. */
	lives = atomic_read(&process->signal->live);
	list_for_each_entry(maps, &tm_all_maps, node)
		if (tm_maps_want(maps, process))
			install(maps, process, lives ? survey : NULL);
	mutex_unlock(&maps_mutex);
	tm_survey_free(survey);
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
	unsigned int i, count, pauses = TM_SURVEY_PAUSES;
	struct task_struct **list;

	lockdep_assert_held(&tm_mutex);
	if (!maps)
		return;
	count = get_processes(maps, NULL, UINT_MAX);
	list = kvmalloc_array(count, sizeof(*list), GFP_KERNEL);
	count = list ? get_processes(maps, list, count) : 0;
	for (i = 0; i < count; i++) {
		if (!xa_load(&maps->layouts, list[i]->tgid))
			tm_maps_renew(list[i], &pauses);
		put_task_struct(list[i]);
		cond_resched();
	}
	kvfree(list);
}

void tm_maps_activate(struct tm_maps *maps, bool active)
{
	struct tm_layout *layout;
	unsigned long pid;

	mutex_lock(&maps_mutex);
	WRITE_ONCE(maps->active, active);
	xa_for_each(&maps->layouts, pid, layout)
		drop(xa_erase(&maps->layouts, pid));
	mutex_unlock(&maps_mutex);
	if (active)
		tm_maps_scan(maps);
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
	/* Pairs with the release in session.c's need_maps(). */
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
