// SPDX-License-Identifier: GPL-2.0-only
/*
 * Records the calls that have strings or other pointees, and tells descriptors.c
 * of those that change descriptors.
 *
 * A descriptor's end is recorded after the entry, and its beginning before the
 * exit. So a reader of either event finds the descriptors that it speaks of.
 */
#include <linux/hash.h>
#include <linux/limits.h>
#include <tracemark/internal/unread.h>

#include "command.h"
#include "details.h"
#include "emit.h"
#include "user.h"

/*
 * A probe cannot fault a page in, but the call itself will. These are the tasks
 * whose pointees get a second try on exit. A collision only costs that try.
 */
#define RETRY_BITS 8
static struct task_struct *retries[1 << RETRY_BITS];

static struct task_struct **retry_slot(void)
{
	return &retries[hash_ptr(current, RETRY_BITS)];
}

/* socketcall's own exit has the fields for an address. */
static bool may_retry(const struct tm_syscall *call)
{
	return call->retries || call->in.pointee.kind == TM_SOCKETCALL;
}

static void __init describe_end(const struct tm_syscall *call,
				struct tm_syscall_end *end)
{
	end->optional = -1;
	if (tm_pointee_blank(&end->pointee, &end->blank, &end->blank_size) &&
	    !call->args.nr_strings && !call->effect)
		end->optional = tm_registers[call->args.abi][end->pointee.arg];
}

void __init tm_details_describe(struct tm_syscall *call, const char *name)
{
	call->retries =
		tm_pointees_find(name, &call->in.pointee, &call->out.pointee) ||
		call->args.nr_strings;
	call->effect = tm_effect_of(name);
	call->in.has_details = call->args.nr_strings || call->in.pointee.kind;
	call->out.has_details = call->retries || call->out.pointee.kind;
	/* The pointee's room leaves some over for whole stores. */
	call->entry_size = call->args.size + call->args.nr_strings * PATH_MAX +
			   tm_pointee_max_size(&call->in.pointee);
	describe_end(call, &call->in);
	describe_end(call, &call->out);
	/* With no pointer there is no second try either. */
	if (!call->out.pointee.kind)
		call->out.optional = call->in.optional;
}

static void choose_way(struct tm_syscall_end *end, bool wanted, bool tracks)
{
	enum tm_way way = wanted ? TM_WAY_PLAIN : TM_WAY_NONE;

	WRITE_ONCE(end->way, tracks || (wanted && end->has_details) ?
				     TM_WAY_DETAILED :
				     way);
}

void tm_details_choose_ways(struct tm_syscall *call)
{
	bool tracking = tm_descriptors_are_tracked();
	bool enter = call->enter.enabled;
	bool exit = call->exit.enabled || call->late_exit.enabled;

	/* The entry notes a buffer's size, and the exit ends a second try. */
	choose_way(&call->in, enter || (exit && call->out.pointee.kind),
		   tracking && tm_effect_begins(call->effect));
	choose_way(&call->out, exit || (enter && may_retry(call)),
		   tracking && tm_effect_ends(call->effect));
}

static __always_inline void get_arguments(unsigned long *arg, const void *regs,
					  enum tm_syscall_abi abi)
{
	unsigned long mask = abi == TM_ABI_I386 ? U32_MAX : ~0UL;
	unsigned int i;

#pragma GCC unroll 6
	for (i = 0; i < TM_SYSCALL_ARGS; i++)
		arg[i] = *(const long *)(regs + tm_registers[abi][i]) & mask;
}

static __always_inline void begin(struct tm_invocation *invocation,
				  const struct tm_arguments *args,
				  const void *regs, bool returned)
{
	if (IS_ENABLED(CONFIG_X86_64) && likely(args->abi == TM_ABI_X86_64))
		get_arguments(invocation->arg, regs, TM_ABI_X86_64);
	else
		get_arguments(invocation->arg, regs, TM_ABI_I386);
	invocation->ret = returned ? ((const struct pt_regs *)regs)->ax : 0;
	invocation->pointer_size = args->pointer_size;
	invocation->retrying = false;
	invocation->faulted = false;
	pagefault_disable();
}

/* All arguments on entry, and the strings alone on exit. Returns their end. */
static __always_inline void *copy_arguments(void *to,
					    const struct tm_arguments *args,
					    const struct pt_regs *regs,
					    struct tm_invocation *invocation,
					    bool at_exit)
{
	u8 raw[TM_SYSCALL_MAX_SIZE];
	const void *from = raw;
	unsigned int i;

	tm_copy_registers(raw, regs, args, args->size);
	for (i = 0; i < args->nr_fields; i++) {
		bool string = args->fields[i].kind == TM_FIELD_STRING;
		u8 size = string ? args->pointer_size : args->fields[i].size;
		u64 value = size == 8 ? *(const u64 *)from : *(const u32 *)from;

		from += size;
		if (string) {
			to = tm_user_path(invocation, to, value);
		} else if (!at_exit) {
			*(u64 *)to = value;
			to += size;
		}
	}
	return to;
}

/* Strings and commands need scratch memory. Any other entry fits the stack. */
static __always_inline void emit_enter(const struct tm_syscall *call,
				       const struct pt_regs *regs,
				       struct tm_invocation *invocation)
{
	const struct tm_event *event = &call->enter.event;
	const struct tm_arguments *args = &call->args;
	u8 local[TM_SYSCALL_MAX_SIZE + TM_MAX_POINTEE] __aligned(8);
	const struct tm_route *route;
	void *payload, *end;
	bool unread;

	if (call->entry_size > sizeof(local))
		payload = tm_stage(event, call->entry_size);
	else
		payload = tm_admit(event, &route) ? local : NULL;
	if (!payload) {
		if (tm_pointee_is_room(&call->in.pointee))
			tm_pointee_copy(&call->in.pointee, invocation, NULL);
		return;
	}
	if (args->nr_strings) {
		end = copy_arguments(payload, args, regs, invocation, false);
	} else {
		tm_copy_registers(payload, regs, args, args->size);
		end = payload + args->size;
	}
	if (call->in.pointee.kind)
		end = tm_pointee_copy(&call->in.pointee, invocation, end);

	unread = invocation->faulted && may_retry(call);
	if (unlikely(unread)) {
		WRITE_ONCE(*retry_slot(), current);
		raw_cpu_write(tm_entry_unread, true);
	}
	if (payload == local)
		tm_syscall_emit(event, local, end - payload);
	else
		tm_submit(event, payload, end - payload);
	if (unlikely(unread))
		raw_cpu_write(tm_entry_unread, false);
}

void tm_details_enter(const struct tm_syscall *call, const struct pt_regs *regs)
{
	struct tm_invocation invocation;

	begin(&invocation, &call->args, regs, false);
	emit_enter(call, regs, &invocation);
	if (tm_effect_begins(call->effect) && tm_descriptors_are_tracked())
		tm_descriptors_enter(call->effect, &invocation);
	pagefault_enable();
}

static noinline void emit_late_exit(const struct tm_syscall *call,
				    const struct pt_regs *regs,
				    struct tm_invocation *invocation)
{
	const struct tm_event *event = &call->late_exit.event;
	long *payload = tm_stage(event, sizeof(long) + call->entry_size);
	void *end;

	if (!payload)
		return;
	*payload = regs->ax;
	if (call->in.pointee.kind == TM_COMMAND && !regs->ax) {
		end = tm_command_copy_anew(invocation, payload + 1);
	} else {
		end = copy_arguments(payload + 1, &call->args, regs, invocation,
				     true);
		end = tm_pointee_copy(&call->in.pointee, invocation, end);
	}
	tm_submit(event, payload, end - (void *)payload);
}

static noinline void emit_pointee_exit(const struct tm_syscall *call,
				       struct tm_invocation *invocation)
{
	const struct tm_event *event = &call->exit.event;
	long payload[1 + TM_MAX_POINTEE / sizeof(long)];
	const struct tm_route *route;
	void *end;

	if (!tm_admit(event, &route))
		return;
	payload[0] = invocation->ret;
	end = tm_pointee_copy(&call->out.pointee, invocation, payload + 1);
	tm_syscall_emit(event, payload, end - (void *)payload);
}

static void emit_exit(const struct tm_syscall *call, const struct pt_regs *regs,
		      struct tm_invocation *invocation)
{
	if (may_retry(call) && READ_ONCE(*retry_slot()) == current) {
		WRITE_ONCE(*retry_slot(), NULL);
		invocation->retrying = true;
		if (READ_ONCE(call->late_exit.enabled))
			return emit_late_exit(call, regs, invocation);
	}
	if (call->out.pointee.kind)
		emit_pointee_exit(call, invocation);
	else
		tm_syscall_emit(&call->exit.event, &regs->ax, sizeof(regs->ax));
}

void tm_details_exit(const struct tm_syscall *call, const struct pt_regs *regs)
{
	struct tm_invocation invocation;

	begin(&invocation, &call->args, regs, true);
	if (tm_effect_ends(call->effect) && tm_descriptors_are_tracked())
		tm_descriptors_exit(call->effect, &invocation);
	emit_exit(call, regs, &invocation);
	pagefault_enable();
}
