// SPDX-License-Identifier: GPL-2.0-only
/*
 * Records system calls: the probes, and the write path of those calls that
 * record only registers. details.c has the others.
 */
#include <linux/nospec.h>
#include <tracemark/internal/compat.h>

#include "details.h"
#include "record.h"

struct tm_syscall *tm_native_calls[NR_syscalls + 1] __read_mostly;
#ifdef CONFIG_IA32_EMULATION
struct tm_syscall *tm_compat_calls[IA32_NR_syscalls + 1] __read_mostly;
#endif

/*
 * The native call of each number, and its ways. A way is none only if the other
 * ABI's is too. So a call that nobody traces costs one look.
 */
#define NUMBERS 1024
static const struct tm_syscall *natives[NUMBERS] __read_mostly;
static u8 entering[NUMBERS] __read_mostly;
static u8 exiting[NUMBERS] __read_mostly;

/* A number out of range gives index 0, with no branch to mispredict. */
static __always_inline struct tm_syscall *call_of(unsigned int number,
						  bool compat)
{
	unsigned long i = number + 1;

#ifdef CONFIG_IA32_EMULATION
	if (compat)
		return tm_compat_calls[array_index_nospec(
			i, ARRAY_SIZE(tm_compat_calls))];
#endif
	return tm_native_calls[array_index_nospec(i,
						  ARRAY_SIZE(tm_native_calls))];
}

/*
 * Each way passes a 32-bit call on. An event with details never meets the plain
 * one, whose payload would not fit it if it were being enabled just then.
 */
static enum tm_way shared_way(const struct tm_syscall_end *native,
			      const struct tm_syscall_end *compat)
{
	if (native->way || !compat->way)
		return native->way;
	return native->has_details ? TM_WAY_DETAILED : TM_WAY_PLAIN;
}

static void refresh(unsigned int number)
{
	struct tm_syscall *native = call_of(number, false);
	struct tm_syscall *compat = call_of(number, true);

	tm_details_choose_ways(native);
	tm_details_choose_ways(compat);
	WRITE_ONCE(natives[number], native);
	WRITE_ONCE(entering[number], shared_way(&native->in, &compat->in));
	WRITE_ONCE(exiting[number], shared_way(&native->out, &compat->out));
}

void tm_syscall_refresh(const struct tm_syscall_event *event)
{
	unsigned int number;

	if (event && event->number >= 0 && event->number < NUMBERS)
		return refresh(event->number);
	for (number = 0; number < NUMBERS; number++)
		refresh(number);
}

static __always_inline bool in_compat_call(const struct task_struct *task)
{
	return IS_ENABLED(CONFIG_IA32_EMULATION) &&
	       task->thread_info.status & TS_COMPAT;
}

/* The size of an entry's or an exit's payload; blank if it has no pointee */
static __always_inline size_t size_of(const struct tm_syscall *call,
				      bool at_exit, bool blank)
{
	if (at_exit)
		return sizeof(long) + (blank ? call->out.blank_size : 0);
	return call->args.size + (blank ? call->in.blank_size : 0);
}

static __always_inline void fill(void *to, size_t size,
				 const struct tm_syscall *call,
				 const struct pt_regs *regs, bool at_exit,
				 bool blank)
{
	/* First, as it may reach back into the registers' room */
	if (blank && (sizeof(long) == sizeof(u64) || size >= sizeof(u64)))
		*(u64 *)(to + size - sizeof(u64)) =
			at_exit ? call->out.blank : call->in.blank;
	if (at_exit)
		*(long *)to = regs->ax;
	else
		tm_copy_registers(to, regs, &call->args,
				  blank ? call->args.size : size);
}

static noinline void route_arguments(const struct tm_syscall *call,
				     const struct pt_regs *regs,
				     const struct tm_route *route)
{
	u8 raw[TM_SYSCALL_MAX_SIZE];

	tm_copy_registers(raw, regs, &call->args, call->args.size);
	tm_route_write(route, raw, call->args.size);
}

static __always_inline void route_blank(const struct tm_syscall *call,
					const struct pt_regs *regs,
					const struct tm_route *route,
					bool at_exit)
{
	size_t size = size_of(call, at_exit, true);
	u8 raw[TM_SYSCALL_MAX_SIZE + sizeof(u64)];

	fill(raw, size, call, regs, at_exit, true);
	tm_route_write(route, raw, size);
}

static noinline void emit_enter(const struct tm_syscall *call,
				const struct pt_regs *regs)
{
	u8 raw[TM_SYSCALL_MAX_SIZE];

	tm_copy_registers(raw, regs, &call->args, call->args.size);
	tm_emit(&call->enter.event, raw, call->args.size);
}

static __always_inline void record_details(const struct tm_syscall *call,
					   const struct pt_regs *regs,
					   bool at_exit)
{
	if (at_exit)
		tm_details_exit(call, regs);
	else
		tm_details_enter(call, regs);
}

static __always_inline void record_slowly(const struct tm_syscall *call,
					  const struct pt_regs *regs,
					  bool at_exit, bool blank)
{
	if (blank)
		record_details(call, regs, at_exit);
	else if (at_exit)
		tm_emit(&call->exit.event, &regs->ax, sizeof(regs->ax));
	else
		emit_enter(call, regs);
}

static __always_inline void record(const struct tm_syscall *call,
				   const struct pt_regs *regs,
				   const struct task_struct *task, bool at_exit,
				   bool blank)
{
	const struct tm_event *event =
		at_exit ? &call->exit.event : &call->enter.event;
	struct tm_ring *__percpu *rings = READ_ONCE(event->rings);
	const struct tm_route *route;
	struct tm_slot slot;

	if (likely(rings != &tm_no_rings)) {
		size_t size = size_of(call, at_exit, blank);

		if (unlikely(tm_in_daemon(task) ||
			     !tm_ring_try_reserve(raw_cpu_read(*rings),
						  &event->id, size, &slot)))
			return record_slowly(call, regs, at_exit, blank);
		fill(slot.payload, size, call, regs, at_exit, blank);
		return tm_ring_commit(&slot);
	}

	route = READ_ONCE(event->route);
	if (!tm_route_admits(route, task))
		return;
	if (unlikely(tm_in_daemon(task)))
		record_slowly(call, regs, at_exit, blank);
	else if (blank)
		route_blank(call, regs, route, at_exit);
	else if (at_exit)
		/* The result is a payload already, where it lies. */
		tm_route_write(route, &regs->ax, sizeof(regs->ax));
	else if (call->args.size)
		route_arguments(call, regs, route);
	else
		tm_route_write(route, regs, 0);
}

/* A 32-bit call, or one whose number is past the tables */
static noinline void record_unusual(bool at_exit, const struct pt_regs *regs)
{
	const struct task_struct *task = current;
	const struct tm_syscall *call =
		call_of(regs->orig_ax, in_compat_call(task));
	enum tm_way way = READ_ONCE((at_exit ? &call->out : &call->in)->way);

	tm_syscall_probe_begin();
	if (way == TM_WAY_DETAILED)
		record_details(call, regs, at_exit);
	else if (way == TM_WAY_PLAIN && at_exit)
		record(call, regs, task, true, false);
	else if (way == TM_WAY_PLAIN)
		record(call, regs, task, false, false);
	tm_syscall_probe_end();
}

/* send() and recv() are among the busiest calls, and point to no address. */
static __always_inline void probe_details(const struct tm_syscall *call,
					  const struct pt_regs *regs,
					  bool at_exit)
{
	const struct tm_syscall_end *end = at_exit ? &call->out : &call->in;
	const struct task_struct *task = current;

	if (unlikely(in_compat_call(task)))
		return record_unusual(at_exit, regs);
	tm_syscall_probe_begin();
	if (end->optional >= 0 &&
	    !*(const long *)((const void *)regs + end->optional))
		record(call, regs, task, at_exit, true);
	else
		record_details(call, regs, at_exit);
	tm_syscall_probe_end();
}

static noinline void enter_with_details(const struct tm_syscall *call,
					const struct pt_regs *regs)
{
	probe_details(call, regs, false);
}

static noinline void exit_with_details(const struct tm_syscall *call,
				       const struct pt_regs *regs)
{
	probe_details(call, regs, true);
}

static __always_inline void probe(bool at_exit, const struct pt_regs *regs,
				  unsigned int number)
{
	const struct task_struct *task;
	unsigned long i;

	if (unlikely(number >= NUMBERS))
		return record_unusual(at_exit, regs);
	/* The mask is to hold under speculation too. */
	OPTIMIZER_HIDE_VAR(number);
	i = number % NUMBERS;
	/* One comparison tells three ways apart. In C it would need a load too. */
	/* clang-format off */
	asm goto("cmpb %1, %0; ja %l[plain]; je %l[detailed]"
		 : : "m"((at_exit ? exiting : entering)[i]), "i"(TM_WAY_DETAILED)
		 : "cc" : plain, detailed);
	/* clang-format on */
	return;
detailed:
	return (at_exit ? exit_with_details : enter_with_details)(natives[i],
								  regs);
plain:
	task = current;
	if (unlikely(in_compat_call(task)))
		return record_unusual(at_exit, regs);
	tm_syscall_probe_begin();
	record(natives[i], regs, task, at_exit, false);
	tm_syscall_probe_end();
}

void tm_probe_sys_enter(void *unused, struct pt_regs *regs, long number)
{
	probe(false, regs, number);
}

void tm_probe_sys_exit(void *unused, struct pt_regs *regs, long ret)
{
	probe(true, regs, regs->orig_ax);
}
