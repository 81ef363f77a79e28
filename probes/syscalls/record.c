// SPDX-License-Identifier: GPL-2.0-only
/* Records system calls: the write path. */
#include <linux/hash.h>
#include <linux/limits.h>
#include <linux/nospec.h>
#include <linux/uaccess.h>
#include <asm/word-at-a-time.h>
#include <tracemark/internal/compat.h>

#include "record.h"

struct tm_syscall *tm_native_calls[NR_syscalls + 1] __read_mostly;
#ifdef CONFIG_IA32_EMULATION
struct tm_syscall *tm_compat_calls[IA32_NR_syscalls + 1] __read_mostly;
#endif

/*
 * A probe cannot fault a page in, but the call itself will. These are the tasks
 * whose strings get a second try on exit. A collision only costs that try.
 */
#define RETRY_BITS 8
static struct task_struct *retries[1 << RETRY_BITS];

static struct task_struct **retry_slot(const struct task_struct *task)
{
	return &retries[hash_ptr(task, RETRY_BITS)];
}

static __always_inline bool owes_retry(const struct task_struct *task)
{
	return READ_ONCE(*retry_slot(task)) == task;
}

/*
 * The native call of each number, if either ABI's may want to hear of its entry
 * or exit; else NULL. So a call that nobody traces costs one look.
 */
#define NUMBERS 1024
static const struct tm_syscall *entering[NUMBERS] __read_mostly;
static const struct tm_syscall *exiting[NUMBERS] __read_mostly;

/* A number out of range gives index 0, with no branch to mispredict. */
static __always_inline const struct tm_syscall *call_of(unsigned int number,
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

static bool wants_exit(const struct tm_syscall *call)
{
	/* The exit also ends a second try at the entry's strings. */
	return call->exit.enabled || call->late_exit.enabled ||
	       (call->enter.enabled && call->args.nr_strings);
}

static void refresh(unsigned int number)
{
	const struct tm_syscall *native = call_of(number, false);
	const struct tm_syscall *compat = call_of(number, true);

	WRITE_ONCE(entering[number],
		   native->enter.enabled || compat->enter.enabled ? native :
								    NULL);
	WRITE_ONCE(exiting[number],
		   wants_exit(native) || wants_exit(compat) ? native : NULL);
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

static __always_inline void copy_registers(void *to, const void *regs,
					   const struct tm_arguments *args,
					   unsigned long size)
{
	const struct tm_move *moves = args->moves;
	unsigned int i;

	if (!size)
		return;
#pragma GCC unroll 8
	for (i = 0; i < ARRAY_SIZE(args->moves); i++) {
		if (i == args->nr_moves)
			break;
		*(long *)(to + (i ? moves[i].to : 0)) =
			*(const long *)(regs + moves[i].from);
	}
	*(u32 *)(to + size - sizeof(u32)) =
		*(const u32 *)(regs + args->last_word);
}

/*
 * The usual string, without the hardening that makes strncpy_from_user() look up
 * our buffer each time. Returns its length, or -1 if whole words will not do.
 */
static __always_inline long copy_words(char *to, const char __user *from)
{
	const struct word_at_a_time constants = WORD_AT_A_TIME_CONSTANTS;
	unsigned long word, zeros, at;

	if (!user_access_begin(from, PATH_MAX))
		return -1;
	for (at = 0; at < PATH_MAX; at += sizeof(word)) {
		unsafe_get_user(word, (const unsigned long __user *)(from + at),
				out);
		*(unsigned long *)(to + at) = word;
		if (has_zero(word, &zeros, &constants)) {
			user_access_end();
			return at + __ffs(zeros) / 8;
		}
	}
out:
	user_access_end();
	return -1;
}

/* Returns the bytes used, at most PATH_MAX. */
static unsigned int copy_string(char *to, unsigned long address, bool *faulted)
{
	const char __user *from = (const char __user *)address;
	long length;

	if (!address)
		return strscpy(to, "(null)", PATH_MAX) + 1;

	/* Each reads a byte once. The second stops short of a page past the NUL. */
	pagefault_disable();
	length = copy_words(to, from);
	if (unlikely(length < 0))
		length = strncpy_from_user(to, from, PATH_MAX - 1);
	pagefault_enable();
	if (length < 0) {
		*faulted = true;
		return strscpy(to, "(fault)", PATH_MAX) + 1;
	}
	to[length] = '\0';
	return length + 1;
}

/* Returns the end of what it wrote. */
static void *copy_fields(void *to, const struct tm_arguments *args,
			 const struct pt_regs *regs, bool strings_only,
			 bool *faulted)
{
	u8 raw[TM_SYSCALL_MAX_SIZE];
	const void *from = raw;
	unsigned int i;

	copy_registers(raw, regs, args, args->size);
	for (i = 0; i < args->nr_fields; i++) {
		bool string = args->fields[i].kind == TM_FIELD_STRING;
		u8 size = string ? args->pointer_size : args->fields[i].size;
		u64 value = size == 8 ? *(const u64 *)from : *(const u32 *)from;

		from += size;
		if (string) {
			to += copy_string(to, value, faulted);
		} else if (!strings_only) {
			*(u64 *)to = value;
			to += size;
		}
	}
	return to;
}

/* The strings' addresses take no room, which leaves some for whole stores. */
static unsigned int max_size(const struct tm_arguments *args)
{
	return args->size + args->nr_strings * PATH_MAX;
}

static noinline void emit_enter(const struct tm_syscall *call,
				const struct pt_regs *regs)
{
	const struct tm_event *event = &call->enter.event;
	const struct tm_arguments *args = &call->args;
	bool faulted = false;
	void *payload, *end;

	if (!args->nr_strings) {
		u8 raw[TM_SYSCALL_MAX_SIZE];

		copy_registers(raw, regs, args, args->size);
		tm_emit(event, raw, args->size);
		return;
	}

	payload = tm_stage(event, max_size(args));
	if (!payload)
		return;
	end = copy_fields(payload, args, regs, false, &faulted);
	tm_submit(event, payload, end - payload);
	if (faulted)
		WRITE_ONCE(*retry_slot(current), current);
}

static void emit_late_exit(const struct tm_syscall *call,
			   const struct pt_regs *regs)
{
	const struct tm_event *event = &call->late_exit.event;
	long *payload = tm_stage(event, sizeof(long) + max_size(&call->args));
	bool faulted;
	void *end;

	if (!payload)
		return;
	*payload = regs->ax;
	end = copy_fields(payload + 1, &call->args, regs, true, &faulted);
	tm_submit(event, payload, end - (void *)payload);
}

static noinline void emit_exit(const struct tm_syscall *call,
			       const struct pt_regs *regs)
{
	if (call->args.nr_strings && owes_retry(current)) {
		WRITE_ONCE(*retry_slot(current), NULL);
		if (READ_ONCE(call->late_exit.enabled)) {
			emit_late_exit(call, regs);
			return;
		}
	}
	tm_emit(&call->exit.event, &regs->ax, sizeof(regs->ax));
}

static noinline void route_arguments(const struct tm_syscall *call,
				     const struct pt_regs *regs,
				     const struct tm_route *route)
{
	u8 raw[TM_SYSCALL_MAX_SIZE];

	if (unlikely(call->args.nr_strings))
		return emit_enter(call, regs);
	copy_registers(raw, regs, &call->args, call->args.size);
	tm_route_write(route, raw, call->args.size);
}

static __always_inline void record_enter(const struct tm_syscall *call,
					 const struct pt_regs *regs,
					 const struct task_struct *task)
{
	const struct tm_event *event = &call->enter.event;
	struct tm_ring *__percpu *rings = READ_ONCE(event->rings);
	const struct tm_route *route;
	struct tm_slot slot;

	if (likely(rings != &tm_no_rings)) {
		size_t size = call->args.size;

		if (unlikely(tm_in_daemon(task) ||
			     !tm_ring_try_reserve(raw_cpu_read(*rings),
						  &event->id, size, &slot)))
			return emit_enter(call, regs);
		copy_registers(slot.payload, regs, &call->args, size);
		return tm_ring_commit(&slot);
	}

	route = READ_ONCE(event->route);
	if (!tm_route_admits(route, task))
		return;
	if (unlikely(tm_in_daemon(task)))
		emit_enter(call, regs);
	else if (call->args.size)
		route_arguments(call, regs, route);
	else
		tm_route_write(route, regs, 0);
}

/* The result is taken from its register, where it is a payload already. */
static __always_inline void record_exit(const struct tm_syscall *call,
					const struct pt_regs *regs,
					const struct task_struct *task)
{
	const struct tm_event *event = &call->exit.event;
	struct tm_ring *__percpu *rings = READ_ONCE(event->rings);
	const struct tm_route *route;
	struct tm_slot slot;

	if (likely(rings != &tm_no_rings)) {
		if (unlikely(tm_in_daemon(task) ||
			     !tm_ring_try_reserve(raw_cpu_read(*rings),
						  &event->id, sizeof(regs->ax),
						  &slot)))
			return emit_exit(call, regs);
		*(long *)slot.payload = regs->ax;
		return tm_ring_commit(&slot);
	}

	if (unlikely(call->args.nr_strings) && owes_retry(task))
		return emit_exit(call, regs);
	route = READ_ONCE(event->route);
	if (!tm_route_admits(route, task))
		return;
	if (unlikely(tm_in_daemon(task)))
		emit_exit(call, regs);
	else
		tm_route_write(route, &regs->ax, sizeof(regs->ax));
}

static __always_inline void record(const struct tm_syscall *call,
				   const struct pt_regs *regs,
				   const struct task_struct *task, bool at_exit)
{
	tm_syscall_probe_begin();
	if (at_exit)
		record_exit(call, regs, task);
	else
		record_enter(call, regs, task);
	tm_syscall_probe_end();
}

/* A 32-bit call, or one whose number is past the tables */
static noinline void record_unusual(bool at_exit, const struct pt_regs *regs)
{
	const struct task_struct *task = current;

	record(call_of(regs->orig_ax, in_compat_call(task)), regs, task,
	       at_exit);
}

static __always_inline void probe(bool at_exit, const struct pt_regs *regs,
				  unsigned int number)
{
	const struct task_struct *task;
	const struct tm_syscall *call;

	if (unlikely(number >= NUMBERS))
		return record_unusual(at_exit, regs);
	/* The mask is to hold under speculation too. */
	OPTIMIZER_HIDE_VAR(number);
	call = READ_ONCE((at_exit ? exiting : entering)[number % NUMBERS]);
	if (!call)
		return;
	task = current;
	if (unlikely(in_compat_call(task)))
		return record_unusual(at_exit, regs);
	record(call, regs, task, at_exit);
}

void tm_probe_sys_enter(void *unused, struct pt_regs *regs, long number)
{
	probe(false, regs, number);
}

void tm_probe_sys_exit(void *unused, struct pt_regs *regs, long ret)
{
	probe(true, regs, regs->orig_ax);
}
