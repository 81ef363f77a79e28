// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the tracer does when the kernel fails. A trace can be recovered even if
 * none of this gets to run: see the blocks in <tracemark/format.h>.
 */
#include <linux/kdebug.h>
#include <linux/kmsg_dump.h>
#include <linux/moduleparam.h>
#include <linux/sysrq.h>

#include "channel.h"
#include "console.h"
#include "crash.h"
#include "defer.h"
#include "overwrite.h"
#include "reserved.h"
#include "ring.h"
#include "session.h"
#include "state.h"
#include "trigger.h"
#include "warning.h"

#define SYSRQ_KEY 'y'

static bool console_on_oops;
module_param(console_on_oops, bool, 0644);
MODULE_PARM_DESC(console_on_oops,
		 "Print the last events at an oops too (default off)");

struct repair {
	struct tm_deferred queue;
	struct work_struct work;
};

static DEFINE_PER_CPU(struct repair, repairs);
static bool has_sysrq_key;

/*
 * A dying kernel may have scribbled on what our handlers walk. A fault in one
 * brings us back to them, and these tell. Oopses take turns, as do panics.
 */
static bool handling_oops, handling_panic;

/* The task that died may have been a writer. This runs in another, on its CPU. */
static void repair(struct work_struct *work)
{
	struct tm_session *session;
	struct tm_channel *channel;
	unsigned int i;

	preempt_disable();
	tm_emit_repair();
	tm_for_each_session(session) {
		tm_for_each_channel(channel, i, session) {
			struct tm_ring *ring =
				tm_channel_ring(channel, smp_processor_id());

			if (ring)
				tm_ring_repair(ring);
		}
	}
	preempt_enable();
}

static void queue_repair(struct irq_work *work)
{
	queue_work_on(smp_processor_id(), system_highpri_wq,
		      &container_of(work, struct repair, queue.work)->work);
}

static void keep_message(struct tm_session_block *block)
{
	struct kmsg_dump_iter iter;
	size_t size = 0;

	WRITE_ONCE(block->message_size, 0);
	barrier();
	kmsg_dump_rewind(&iter);
	kmsg_dump_get_buffer(&iter, false, block->message,
			     sizeof(block->message), &size);
	barrier();
	WRITE_ONCE(block->message_size, size);
}

/* Of several oopses the first matters, and is the one that froze the session. */
static void preserve(bool panicking)
{
	struct tm_session *session;

	preempt_disable_notrace();
	if (panicking || READ_ONCE(tm_freeze_on_oops))
		tm_for_each_session(session)
			tm_session_freeze(session, panicking);
	tm_for_each_session(session)
		if (panicking || !READ_ONCE(session->block->message_size))
			keep_message(session->block);
	preempt_enable_notrace();
	/* An oops may end in a hang, and that in a reset. */
	tm_reserved_write_back();
}

static int on_die(struct notifier_block *block, unsigned long cause, void *data)
{
	if (cause != DIE_OOPS)
		return NOTIFY_DONE;
	/* The oops would kill only the task, and the panic would never end. */
	if (READ_ONCE(handling_panic))
		panic("tracemark: the buffers are too damaged to print");
	if (READ_ONCE(handling_oops))
		return NOTIFY_DONE;

	WRITE_ONCE(handling_oops, true);
	preserve(false);
	if (READ_ONCE(console_on_oops))
		tm_console_print(false);
	WRITE_ONCE(handling_oops, false);
	tm_defer(&raw_cpu_ptr(&repairs)->queue);
	return NOTIFY_DONE;
}

static int on_panic(struct notifier_block *block, unsigned long unused,
		    void *data)
{
	if (!READ_ONCE(handling_panic)) {
		WRITE_ONCE(handling_panic, true);
		preserve(true);
		tm_console_print(true);
	}
	WRITE_ONCE(handling_panic, false);
	return NOTIFY_DONE;
}

static void on_warn(void)
{
	tm_triggers_fire(TM_ON_WARN);
}

static void on_sysrq(tm_sysrq_key key)
{
	tm_triggers_fire(TM_ON_SYSRQ);
	tm_console_print(false);
}

static struct notifier_block die_notifier = {
	.notifier_call = on_die,
	.priority = INT_MAX,
};

static struct notifier_block panic_notifier = {
	.notifier_call = on_panic,
	.priority = INT_MAX,
};

static const struct sysrq_key_op sysrq_op = {
	.handler = on_sysrq,
	.help_msg = "tracemark(y)",
	.action_msg = "Tracemark's last events and triggers",
	.enable_mask = SYSRQ_ENABLE_DUMP,
};

int tm_crash_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		tm_deferred_setup(&per_cpu(repairs, cpu).queue, queue_repair);
		INIT_WORK(&per_cpu(repairs, cpu).work, repair);
	}
	if (!tm_warnings_listen(on_warn))
		pr_notice(
			"this kernel does not report warnings; triggers on them will not fire\n");
	has_sysrq_key = !register_sysrq_key(SYSRQ_KEY, &sysrq_op);
	if (!has_sysrq_key)
		pr_notice(
			"sysrq-y is not available; triggers on it will not fire\n");
	register_die_notifier(&die_notifier);
	atomic_notifier_chain_register(&panic_notifier_list, &panic_notifier);
	return 0;
}

void tm_crash_exit(void)
{
	int cpu;

	atomic_notifier_chain_unregister(&panic_notifier_list, &panic_notifier);
	unregister_die_notifier(&die_notifier);
	if (has_sysrq_key)
		unregister_sysrq_key(SYSRQ_KEY, &sysrq_op);
	tm_warnings_ignore();
	for_each_possible_cpu(cpu) {
		tm_deferred_sync(&per_cpu(repairs, cpu).queue);
		cancel_work_sync(&per_cpu(repairs, cpu).work);
	}
}
