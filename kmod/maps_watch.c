// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel tells no module of new mappings, so we watch what makes them: a
 * fork, an execve, and a few system calls. A probe cannot sleep, so it leaves
 * the task an errand, which the task runs before it returns to user space or
 * finishes its exit. Code therefore never runs before its mapping is known.
 *
 * Debian's kernels export task_work_add(), and kernel.org's do not. There a worker
 * runs the errand, and the stacks of the moment in between lack their names.
 */
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/module.h>
#include <linux/personality.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/task_work.h>
#include <linux/workqueue.h>
#include <asm/syscall.h>
#include <trace/events/sched.h>
#include <trace/events/syscalls.h>
#include <tracemark/internal/tracepoint.h>

#include "maps.h"
#include "maps_watch.h"
#include "survey.h"

/* For tasks that have yet to reach theirs: a probe may allocate nothing. */
#define MAX_ERRANDS 1024

static struct errand {
#ifdef TM_HAS_task_work_add
	struct callback_head work;
#else
	struct work_struct work;
	struct task_struct *process;
#endif
	unsigned long
		jit; /* if not 0, needless while no file is mapped there */
} errands[MAX_ERRANDS];

static DECLARE_BITMAP(errands_in_use, MAX_ERRANDS);
static unsigned int watchers; /* under tm_mutex */
static bool has_watched;

#ifdef TM_HAS_task_work_add

static bool has_file_at(unsigned long address)
{
	struct vm_area_struct *vma;
	bool found;

	if (mmap_read_lock_killable(current->mm))
		return false;
	vma = find_vma(current->mm, address);
	found = vma && vma->vm_file;
	mmap_read_unlock(current->mm);
	return found;
}

static void run_errand(struct callback_head *work)
{
	struct errand *errand = container_of(work, typeof(*errand), work);
	unsigned long jit = errand->jit;

	clear_bit_unlock(errand - errands, errands_in_use);
	if (!atomic_read(&current->signal->live) ||
	    (current->mm && (!jit || has_file_at(jit))))
		tm_maps_renew(current->group_leader, NULL);
	module_put(THIS_MODULE);
}

static bool send_errand(struct errand *errand, struct task_struct *task)
{
	init_task_work(&errand->work, run_errand);
	return !task_work_add(task, &errand->work, TWA_RESUME);
}

#else

static void run_errand(struct work_struct *work)
{
	struct errand *errand = container_of(work, typeof(*errand), work);
	/* Fully ordered: a change that found this errand waiting is surveyed. */
	struct task_struct *process = xchg(&errand->process, NULL);
	unsigned int pauses = TM_SURVEY_PAUSES;

	clear_bit_unlock(errand - errands, errands_in_use);
	tm_maps_renew(process, &pauses);
	put_task_struct(process);
	module_put(THIS_MODULE);
}

/* Nothing slows a process that maps in a loop, and it must not take all errands. */
static bool has_errand(const struct task_struct *process)
{
	unsigned int i;

	for_each_set_bit(i, errands_in_use, MAX_ERRANDS)
		if (READ_ONCE(errands[i].process) == process)
			return true;
	return false;
}

static bool send_errand(struct errand *errand, struct task_struct *task)
{
	/* Only the task itself could afford to look at each of a compiler's calls. */
	if (errand->jit || has_errand(task->group_leader))
		return false;
	errand->process = get_task_struct(task->group_leader);
	INIT_WORK(&errand->work, run_errand);
	return queue_work(system_dfl_wq, &errand->work);
}

#endif

static void give_errand(struct task_struct *task, unsigned long jit)
{
	unsigned int i;

	do {
		i = find_first_zero_bit(errands_in_use, MAX_ERRANDS);
		if (i == MAX_ERRANDS)
			return;
	} while (test_and_set_bit_lock(i, errands_in_use));

	errands[i].jit = jit;
	if (try_module_get(THIS_MODULE)) {
		if (send_errand(&errands[i], task))
			return;
		module_put(THIS_MODULE);
	}
	clear_bit_unlock(i, errands_in_use);
}

#define for_each_maps(maps) \
	list_for_each_entry_lockless(maps, &tm_all_maps, node)

/* If any session cares for the running task */
static void renew_all_of(struct task_struct *task)
{
	struct tm_maps *maps;
	bool wanted = false;

	preempt_disable_notrace();
	for_each_maps(maps)
		wanted |= tm_maps_want(maps, current);
	if (wanted)
		give_errand(task, 0);
	preempt_enable_notrace();
}

static void on_fork(void *unused, struct task_struct *parent,
		    struct task_struct *child)
{
	if (child->mm && thread_group_leader(child))
		renew_all_of(child);
}

static void on_exec(void *unused, struct task_struct *task, pid_t old_tid,
		    struct linux_binprm *binary)
{
	renew_all_of(task);
}

static void on_exit(void *unused, TM_SCHED_EXIT_PROTO)
{
	if (!(task->flags & PF_KTHREAD) && !atomic_read(&task->signal->live))
		renew_all_of(task);
}

enum call {
	CALL_OTHER,
	CALL_MAP,
	CALL_PROTECT,
	CALL_UNMAP, /* also mremap(), which may take the mapping away */
	CALL_OLD_MAP, /* whose arguments are in memory */
};

/* By number. No header gives both sets at once, and neither can change. */
static const u8 calls_of_64[] = {
	[9] = CALL_MAP,	   [10] = CALL_PROTECT,	 [11] = CALL_UNMAP,
	[25] = CALL_UNMAP, [329] = CALL_PROTECT,
};

static const u8 calls_of_32[] = {
	[90] = CALL_OLD_MAP, [91] = CALL_UNMAP, [125] = CALL_PROTECT,
	[163] = CALL_UNMAP,  [192] = CALL_MAP,	[380] = CALL_PROTECT,
};

static __always_inline enum call call_of(struct pt_regs *regs)
{
	u32 number = syscall_get_nr(current, regs);

	if (in_ia32_syscall())
		return number < sizeof(calls_of_32) ? calls_of_32[number] : 0;
	number &= ~__X32_SYSCALL_BIT;
	return number < sizeof(calls_of_64) ? calls_of_64[number] : 0;
}

static bool overlaps_file(const struct tm_layout *layout, unsigned long start,
			  unsigned long end)
{
	const struct tm_mapping *next = tm_layout_search(layout, start);

	return next < layout->list + layout->count && next->start < end;
}

static bool is_within_jit(const struct tm_layout *layout, unsigned long start,
			  unsigned long end)
{
	return start >= layout->jit.start && end <= layout->jit.end;
}

/*
 * Most such calls are about data. Of the rest, a compiler's come in floods, and
 * change nothing while they stay where it has put code before.
 */
static noinline void heed_call(struct pt_regs *regs, enum call call, long ret)
{
	bool changed = false, maybe = false, executable, of_file;
	unsigned long args[6], start, end;
	struct tm_maps *maps;

	syscall_get_arguments(current, regs, args);
	if (in_ia32_syscall()) {
		args[0] = (u32)args[0];
		args[1] = (u32)args[1];
		ret = (u32)ret;
	}
	start = call == CALL_MAP ? ret : args[0];
	end = start + args[1];
	of_file = call == CALL_MAP && !(args[3] & MAP_ANONYMOUS);
	executable = call != CALL_UNMAP &&
		     (args[2] & PROT_EXEC ||
		      current->personality & READ_IMPLIES_EXEC);

	preempt_disable_notrace();
	for_each_maps(maps) {
		struct tm_layout *layout = tm_layout_current(maps);

		if (!tm_maps_want(maps, current))
			continue;
		/* No names are better than wrong ones, should the errand fail. */
		if (layout &&
		    (call == CALL_OLD_MAP || overlaps_file(layout, start, end)))
			WRITE_ONCE(layout->stale, true);
		changed |= !layout || layout->stale ||
			   (executable &&
			    (of_file || !is_within_jit(layout, start, end)));
		maybe |= executable && call == CALL_PROTECT;
	}
	if (changed || maybe)
		give_errand(current, changed ? 0 : start);
	preempt_enable_notrace();
}

static void on_return(void *unused, struct pt_regs *regs, long ret)
{
	enum call call = call_of(regs);

	if (unlikely(call) && !IS_ERR_VALUE(ret))
		heed_call(regs, call, ret);
}

static struct hook {
	const char *name;
	struct tm_attachment attachment;
} hooks[] = {
	{ "sched_process_fork" },
	{ "sched_process_exec" },
	{ "sched_process_exit" },
	{ "sys_exit" },
};

static void remove_watcher(void)
{
	int i;

	if (--watchers)
		return;
	for (i = 0; i < ARRAY_SIZE(hooks); i++)
		tm_detach(&hooks[i].attachment);
}

static int add_watcher(void)
{
	void *const probes[ARRAY_SIZE(hooks)] = {
		TM_CHECKED_PROBE(sched_process_fork, on_fork),
		TM_CHECKED_PROBE(sched_process_exec, on_exec),
		TM_CHECKED_PROBE(sched_process_exit, on_exit),
		TM_CHECKED_PROBE(sys_exit, on_return),
	};
	int i, err = 0;

	has_watched = true;
	watchers++;
	for (i = 0; i < ARRAY_SIZE(hooks) && !err; i++) {
		struct tm_attachment *attachment = &hooks[i].attachment;

		attachment->tracepoint = tm_tracepoint_find(hooks[i].name);
		attachment->probe = probes[i];
		err = attachment->tracepoint ? tm_attach(attachment) :
					       -EOPNOTSUPP;
	}
	if (err)
		remove_watcher();
	return err;
}

/* If the probes will not attach, each stack says that its mappings are unknown. */
void tm_maps_watch(struct tm_maps *maps, bool watched)
{
	if (!maps || maps->active == watched || (watched && add_watcher()))
		return;
	tm_maps_activate(maps, watched);
	if (!watched)
		remove_watcher();
}

/* An errand pins the module, but for its last few instructions. */
void tm_maps_watch_exit(void)
{
	if (!has_watched)
		return;
	tm_detach_wait();
	synchronize_rcu_tasks();
}
