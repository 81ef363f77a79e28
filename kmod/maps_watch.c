// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel tells no module of new mappings, so we watch what makes them: a
 * fork, an execve, and a few system calls. A probe cannot sleep, so it leaves
 * the task an errand, which the task runs before it returns to user space or
 * finishes its exit. Code therefore never runs before its mapping is known.
 */
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/module.h>
#include <linux/personality.h>
#include <linux/sched/signal.h>
#include <linux/task_work.h>
#include <asm/syscall.h>
#include <trace/events/sched.h>
#include <trace/events/syscalls.h>
#include <tracemark/internal/tracepoint.h>

#include "maps.h"
#include "maps_watch.h"

/* For tasks that have yet to reach theirs: a probe may allocate nothing. */
#define MAX_ERRANDS 1024

static struct errand {
	struct callback_head work;
	unsigned long
		jit; /* if not 0, needless while no file is mapped there */
} errands[MAX_ERRANDS];

static DECLARE_BITMAP(errands_in_use, MAX_ERRANDS);
static unsigned int watchers; /* under tm_mutex */
static bool has_watched;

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
	if (!atomic_read(&current->signal->live))
		tm_maps_forget();
	else if (current->mm && (!jit || has_file_at(jit)))
		tm_maps_update();
	module_put(THIS_MODULE);
}

static bool give_errand(struct task_struct *task, unsigned long jit)
{
	unsigned int i;

	do {
		i = find_first_zero_bit(errands_in_use, MAX_ERRANDS);
		if (i == MAX_ERRANDS)
			return false;
	} while (test_and_set_bit_lock(i, errands_in_use));

	init_task_work(&errands[i].work, run_errand);
	errands[i].jit = jit;
	if (try_module_get(THIS_MODULE)) {
		if (!task_work_add(task, &errands[i].work, TWA_RESUME))
			return true;
		module_put(THIS_MODULE);
	}
	clear_bit_unlock(i, errands_in_use);
	return false;
}

#define for_each_maps(maps) \
	list_for_each_entry_lockless(maps, &tm_all_maps, node)

/* No names are better than wrong ones. */
static void renew_or_void(struct task_struct *task, unsigned long jit)
{
	struct tm_layout *layout;
	struct tm_maps *maps;

	if (give_errand(task, jit))
		return;
	for_each_maps(maps)
	{
		layout = xa_load(&maps->layouts, task->tgid);
		if (layout)
			WRITE_ONCE(layout->space, 0);
	}
}

/* If any session cares for the running task */
static void renew_all_of(struct task_struct *task)
{
	struct tm_maps *maps;
	bool wanted = false;

	preempt_disable_notrace();
	for_each_maps(maps) wanted |= tm_maps_want(maps, current);
	if (wanted)
		renew_or_void(task, 0);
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
	bool changed = false, maybe = false, executable;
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
	executable = call != CALL_UNMAP &&
		     (args[2] & PROT_EXEC ||
		      current->personality & READ_IMPLIES_EXEC);

	preempt_disable_notrace();
	for_each_maps(maps)
	{
		const struct tm_layout *layout = tm_layout_current(maps);

		if (!tm_maps_want(maps, current))
			continue;
		changed |= !layout || call == CALL_OLD_MAP ||
			   overlaps_file(layout, start, end) ||
			   (executable && !is_within_jit(layout, start, end));
		maybe |= executable;
	}
	if (changed || maybe)
		renew_or_void(current, changed ? 0 : start);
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

int tm_maps_watch(void)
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
		tm_maps_unwatch();
	return err;
}

void tm_maps_unwatch(void)
{
	int i;

	if (--watchers)
		return;
	for (i = 0; i < ARRAY_SIZE(hooks); i++)
		tm_detach(&hooks[i].attachment);
}

/* An errand pins the module, but for its last few instructions. */
void tm_maps_watch_exit(void)
{
	if (!has_watched)
		return;
	tm_detach_wait();
	synchronize_rcu_tasks();
}
