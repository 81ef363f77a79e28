/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What differs between kernels. Kbuild includes this before every file. Each
 * difference is found from the headers themselves, here or in features.mk, and
 * never from a version number: stable and vendor kernels take changes under
 * old numbers.
 */
#ifndef _TRACEMARK_INTERNAL_COMPAT_H
#define _TRACEMARK_INTERNAL_COMPAT_H

#include <linux/file.h>
#include <linux/irq_work.h>
#include <linux/preempt.h>
#include <linux/sched.h>
#include <linux/sysrq.h>
#include <linux/tracepoint.h>

/* Names that older kernels lack, or keep elsewhere */

#ifdef TM_HAS_panic_notifier_list
#include <linux/panic_notifier.h>
#endif

#ifndef TM_HAS_kvmalloc
#include <linux/mm.h>
#endif

#ifndef in_hardirq
#define in_hardirq() in_irq()
#endif

#ifndef TM_HAS_interrupt_context_level
static __always_inline unsigned char interrupt_context_level(void)
{
	unsigned int count = preempt_count();

	if (count & NMI_MASK)
		return 3;
	return count & HARDIRQ_MASK ? 2 : !!(count & SOFTIRQ_OFFSET);
}
#endif

#ifndef IRQ_WORK_INIT_HARD
#define IRQ_WORK_INIT_HARD(run)                                      \
	((struct irq_work){ .flags = ATOMIC_INIT(IRQ_WORK_HARD_IRQ), \
			    .func = (run) })
#define irq_work_is_busy(work) (atomic_read(&(work)->flags) & IRQ_WORK_BUSY)
#endif

#ifndef TM_HAS_system_dfl_wq
#define system_dfl_wq system_unbound_wq
#endif

#ifndef TM_HAS_hrtimer_setup
#define hrtimer_setup(timer, run, clock, mode) \
	(hrtimer_init(timer, clock, mode), (timer)->function = (run))
#endif

#ifndef fd_file
#define fd_file(held) ((held).file)
#endif

#ifndef TM_HAS_file_user_path
#define file_user_path(file) (&(file)->f_path)
#endif

#ifndef TM_HAS_inode_get_mtime
#define inode_get_mtime(inode) ((inode)->i_mtime)
#endif

#ifndef TM_HAS_get_kretprobe
#define get_kretprobe(instance) ((instance)->rp)
#endif

#ifndef TM_HAS_kmsg_dump_iter
#include <linux/kmsg_dump.h>
#define kmsg_dump_iter kmsg_dumper
#define kmsg_dump_rewind(iter)                             \
	(*(iter) = (struct kmsg_dumper){ .active = true }, \
	 kmsg_dump_rewind(iter))
#endif

/* The scheduler */

#ifndef TASK_RTLOCK_WAIT
#define TASK_RTLOCK_WAIT 0
#endif
#ifndef TASK_FROZEN
#define TASK_FROZEN 0
#endif

#ifdef TM_HAS___state
#define tm_task_state(task) READ_ONCE((task)->__state)
#else
#define tm_task_state(task) ((unsigned int)READ_ONCE((task)->state))
#endif

/* The parameters of a probe on sched_switch, and the state that prev leaves in */
#ifdef TM_HAS_prev_state
#define TM_SCHED_SWITCH_PROTO                                               \
	bool preempted, struct task_struct *prev, struct task_struct *next, \
		unsigned int prev_state
#define TM_SCHED_SWITCH_ARGS preempted, prev, next, prev_state
#define TM_SCHED_SWITCH_STATE prev_state
#else
#define TM_SCHED_SWITCH_PROTO \
	bool preempted, struct task_struct *prev, struct task_struct *next
#define TM_SCHED_SWITCH_ARGS preempted, prev, next
/* A task that another CPU is waking already counts as runnable, as in ftrace. */
#define TM_SCHED_SWITCH_STATE (tm_task_state(prev) & ~TASK_WAKING)
#endif

/* The parameters of a probe on sched_process_exit */
#ifdef TM_HAS_group_dead
#define TM_SCHED_EXIT_PROTO struct task_struct *task, bool group_dead
#else
#define TM_SCHED_EXIT_PROTO struct task_struct *task
#endif

/* Tracing */

/* A header that we do not know is taken to leave preemption enabled. */
#if defined(TM_HAS_preempt_notrace) && !defined(TM_HAS_srcu_fast)
#define TM_TRACEPOINTS_DISABLE_PREEMPTION 1
#else
#define TM_TRACEPOINTS_DISABLE_PREEMPTION 0
#endif

#ifndef TM_HAS_ftrace_free_filter
#include <linux/ftrace.h>
#define ftrace_free_filter(ops) ftrace_set_filter(ops, NULL, 0, 1)
#endif

#ifndef TM_HAS_TRACE_EVENT_FL_DYNAMIC
#define TRACE_EVENT_FL_DYNAMIC 0
#endif

/* The elements of a struct trace_event_fields that is an array; else 0 */
#ifdef TM_HAS_field_len
#define tm_field_length(field) ((field)->len)
#else
#define tm_field_length(field) \
	(strchr((field)->type, '[') ? (field)->size / (field)->align : 0)
#endif

#ifdef TM_HAS_page_fault_user
#define TM_EXCEPTIONS_HEADER "trace/events/exceptions.h"
#else
#define TM_EXCEPTIONS_HEADER "asm/trace/exceptions.h"
#endif

/* Where system call tracepoints may fault, they leave preemption enabled. */
#ifdef DECLARE_TRACE_SYSCALL
#define tm_syscall_probe_begin() preempt_disable_notrace()
#define tm_syscall_probe_end() preempt_enable_notrace()
#else
#define tm_syscall_probe_begin() ((void)0)
#define tm_syscall_probe_end() ((void)0)
#endif

/* The parameters that a uprobe's handlers have gained, and its filter has lost */
#ifdef TM_HAS_uprobe_cookie
#define TM_UPROBE_REGS struct pt_regs *regs, __u64 *cookie
#else
#define TM_UPROBE_REGS struct pt_regs *regs
#endif
#ifdef TM_HAS_uprobe_filter_ctx
#define TM_UPROBE_FILTER_CONTEXT enum uprobe_filter_ctx context,
#else
#define TM_UPROBE_FILTER_CONTEXT
#endif

/* The rest */

#ifdef TM_HAS_inode_get_mtime
#define tm_inode_mtime(inode) inode_get_mtime(inode)
#else
#define tm_inode_mtime(inode) ((inode)->i_mtime)
#endif

/* The argument of a sysrq handler was an int before it was a u8. */
/* clang-format off */
#define tm_sysrq_key typeof(_Generic(((struct sysrq_key_op *)NULL)->handler, \
				     void (*)(int) : 0, default : (u8)0))
/* clang-format on */

/* The callbacks of struct syscore_ops took nothing before they took a pointer. */
#ifdef TM_HAS_register_syscore_ops
#define TM_SYSCORE_ARGS void
#define TM_DEFINE_SYSCORE(name, ...) \
	static struct syscore_ops name = { __VA_ARGS__ }
#define register_syscore register_syscore_ops
#define unregister_syscore unregister_syscore_ops
#else
#define TM_SYSCORE_ARGS void *unused
#define TM_DEFINE_SYSCORE(name, ...)                                  \
	static const struct syscore_ops name##_ops = { __VA_ARGS__ }; \
	static struct syscore name = { .ops = &name##_ops }
#endif

/* Who may join a multicast group. The last asks for CAP_NET_ADMIN instead. */
#ifdef TM_HAS_GENL_MCAST_CAP_SYS_ADMIN
#define TM_GENL_GROUP_FOR_ADMINS .flags = GENL_MCAST_CAP_SYS_ADMIN
#elif defined(TM_HAS_cap_sys_admin)
#define TM_GENL_GROUP_FOR_ADMINS .cap_sys_admin = 1
#else
#define TM_GENL_GROUP_FOR_ADMINS .flags = GENL_UNS_ADMIN_PERM
#endif

#endif /* _TRACEMARK_INTERNAL_COMPAT_H */
