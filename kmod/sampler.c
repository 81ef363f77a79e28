// SPDX-License-Identifier: GPL-2.0-only
/*
 * stack:sample and stack:block. Their rate and reach are one channel's choice, so
 * each channel has its own two, which no rule can name. In all else they are like
 * any event: they pass the session's screen, and count when they are lost.
 */
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/slab.h>
#include <linux/stacktrace.h>
#include <asm/tsc.h>
#include <asm/unwind.h>
#include <trace/events/sched.h>
#include <tracemark/internal/tracepoint.h>

#include "channel.h"
#include "counter.h"
#include "route.h"
#include "sampler.h"
#include "session.h"
#include "type.h"
#include "ustack.h"

#define MAX_FRAMES 64

struct head {
	pid_t tid;
	pid_t pid;
	char comm[TASK_COMM_LEN];
	u16 nr_frames;
	unsigned long frames[];
} __packed;

static const struct tm_field_spec head_fields[] = {
	{ "tid", TM_FIELD_INT, 4, TM_FIELD_SIGNED },
	{ "pid", TM_FIELD_INT, 4, TM_FIELD_SIGNED },
	{ "comm", TM_FIELD_ARRAY, 1, TM_FIELD_TEXT, TASK_COMM_LEN },
	{ "stack", TM_FIELD_SEQUENCE, sizeof(long),
	  TM_FIELD_HEX | TM_FIELD_SYMBOL },
};

/* After the user stack, in a sample: the time that it stands for, in ns */
static const struct tm_field_spec period_field = { "period", TM_FIELD_INT, 4 };

#define ROOM (sizeof(struct head) + MAX_FRAMES * sizeof(long) + TM_USTACK_ROOM)

struct tm_sampler {
	struct tm_event sample;
	struct tm_event block;
	struct tm_event *own[3]; /* those that are wanted; ends with NULL */
	struct tm_maps *maps;
	struct tm_counter *counter;
	u32 hz;
	u32 period;
	bool dwarf;
};

static __always_inline struct head *begin(const struct tm_event *event)
{
	struct head *head = tm_stage(event, ROOM);

	if (!head)
		return NULL;
	head->tid = current->pid;
	head->pid = current->tgid;
	__builtin_memcpy(head->comm, current->comm, TASK_COMM_LEN);
	head->nr_frames = 0;
	return head;
}

static __always_inline void *put_user_stack(const struct tm_sampler *sampler,
					    struct head *head,
					    struct pt_regs *regs,
					    enum tm_ustack_reach reach)
{
	return tm_ustack_put(
		(void *)(head + 1) + head->nr_frames * sizeof(long),
		sampler->maps, regs, sampler->dwarf ? TM_REACH_DWARF : reach);
}

/* It begins at what was interrupted, and so skips the interrupt's own frames. */
static noinline void put_interrupted(struct head *head, struct pt_regs *regs)
{
	struct unwind_state state;
	unsigned long address;

	head->frames[head->nr_frames++] = regs->ip;
	for (unwind_start(&state, current, regs, NULL);
	     !unwind_done(&state) && head->nr_frames < MAX_FRAMES;
	     unwind_next_frame(&state)) {
		address = unwind_get_return_address(&state);
		if (!address)
			break;
		head->frames[head->nr_frames++] = address;
	}
}

/* An idle task works only in interrupts, of which the sample is one itself. */
static bool is_idling(void)
{
	return is_idle_task(current) && !in_serving_softirq() &&
	       hardirq_count() <= HARDIRQ_OFFSET;
}

static void on_sample(struct perf_event *event, struct perf_sample_data *data,
		      struct pt_regs *regs)
{
	const struct tm_sampler *sampler = event->overflow_handler_context;
	struct head *head = is_idling() ? NULL : begin(&sampler->sample);
	u32 *period;

	if (!head)
		return;
	if (!user_mode(regs))
		put_interrupted(head, regs);
	period = put_user_stack(sampler, head, regs,
				user_mode(regs) ? TM_REACH_LEAF :
						  TM_REACH_LIBRARY);
	*period = sampler->period;
	tm_submit(&sampler->sample, head, (void *)(period + 1) - (void *)head);
	/* perf finds this too often, and stops the counter until the next tick. */
	if (unlikely(event->hw.interrupts == U64_MAX))
		tm_lose(&sampler->sample);
}

/*
 * Cycles interrupt by NMI, and so see where interrupts are off. The period is
 * fixed, so that all samples weigh the same.
 */
static int start_sampling(struct tm_event *event)
{
	struct tm_sampler *sampler =
		container_of(event, typeof(*sampler), sample);
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.sample_period = div_u64(cpu_khz * 1000ULL, sampler->hz),
	};
	struct tm_counter *counter = ERR_PTR(-ENODEV);

	if (attr.sample_period)
		counter = tm_counter_open(&attr, on_sample, sampler);
	if (IS_ERR(counter)) {
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = PERF_COUNT_SW_CPU_CLOCK;
		attr.sample_period = sampler->period;
		counter = tm_counter_open(&attr, on_sample, sampler);
	}
	sampler->counter = counter;
	return PTR_ERR_OR_ZERO(counter);
}

static void stop_sampling(struct tm_event *event)
{
	tm_counter_destroy(
		container_of(event, struct tm_sampler, sample)->counter);
}

static __always_inline void record_block(const struct tm_sampler *sampler)
{
	struct head *head = begin(&sampler->block);
	unsigned int count, own = 0;
	unsigned long *frames;

	if (!head)
		return;
	frames = (void *)(head + 1);
	count = stack_trace_save(frames, MAX_FRAMES, 0);
	while (own < count && within_module(frames[own], THIS_MODULE))
		own++;
	head->nr_frames = count - own;
	memmove(frames, frames + own, head->nr_frames * sizeof(*frames));
	tm_submit(&sampler->block, head,
		  put_user_stack(sampler, head, NULL, TM_REACH_LIBRARY) -
			  (void *)head);
}

static void on_switch(void *unused, TM_SCHED_SWITCH_PROTO)
{
	unsigned int i, state = TM_SCHED_SWITCH_STATE;
	const struct tm_sampler *sampler;
	struct tm_session *session;
	struct tm_channel *channel;

	if (preempted || state == TASK_RUNNING || state & TASK_DEAD)
		return;
	tm_for_each_session(session) {
		tm_for_each_channel(channel, i, session) {
			sampler = channel->sampler;
			if (sampler && sampler->block.type)
				record_block(sampler);
		}
	}
}

/* Being early, it comes before the sched_switch of which it tells the reason. */
static struct tm_attachment switches = { .early = true };
static unsigned int block_users; /* under tm_mutex */

static int start_blocks(struct tm_event *event)
{
	int err;

	switches.tracepoint = tm_tracepoint_find("sched_switch");
	switches.probe = TM_CHECKED_PROBE(sched_switch, on_switch);
	err = switches.tracepoint ? tm_attach(&switches) : -EOPNOTSUPP;
	block_users += !err;
	return err;
}

static void stop_blocks(struct tm_event *event)
{
	if (!--block_users)
		tm_detach(&switches);
}

static int describe(struct tm_sampler *sampler, struct tm_event *event)
{
	static const struct tm_event_ops sample_ops = { start_sampling,
							stop_sampling };
	static const struct tm_event_ops block_ops = { start_blocks,
						       stop_blocks };
	struct tm_field_spec
		fields[ARRAY_SIZE(head_fields) + TM_USTACK_NR_FIELDS + 1];
	bool sample = event == &sampler->sample;
	struct tm_type *type;

	memcpy(fields, head_fields, sizeof(head_fields));
	memcpy(fields + ARRAY_SIZE(head_fields), tm_ustack_fields,
	       sizeof(tm_ustack_fields));
	fields[ARRAY_SIZE(fields) - 1] = period_field;
	event->name = sample ? "stack:sample" : "stack:block";
	event->trace_name = sample ? "stack_sample" : "stack_block";
	event->fields = fields;
	event->nr_fields = ARRAY_SIZE(fields) - !sample;
	event->source = TM_SOURCE_TRACER;
	event->flags = TM_EVENT_ROUTED;
	event->ops = sample ? &sample_ops : &block_ops;
	type = tm_type_intern(event);
	event->fields = NULL;
	if (IS_ERR(type))
		return PTR_ERR(type);
	event->type = type;
	event->id = type->descriptor->id;
	tm_route_event(event);
	sampler->own[!!sampler->own[0]] = event;
	return 0;
}

struct tm_sampler *tm_sampler_create(struct tm_subscriber *subscriber,
				     struct tm_maps *maps,
				     const struct tm_stacks_spec *spec)
{
	struct tm_sampler *sampler = kzalloc(sizeof(*sampler), GFP_KERNEL);
	int err = 0;

	if (!sampler)
		return ERR_PTR(-ENOMEM);
	sampler->maps = maps;
	sampler->dwarf = spec->flags & TM_STACKS_DWARF;
	sampler->hz = spec->sample_hz;
	if (sampler->hz) {
		sampler->period = (u32)NSEC_PER_SEC / sampler->hz;
		err = describe(sampler, &sampler->sample);
	}
	if (!err && spec->flags & TM_STACKS_BLOCKS)
		err = describe(sampler, &sampler->block);
	if (err) {
		tm_sampler_destroy(sampler);
		return ERR_PTR(err);
	}
	subscriber->own = sampler->own;
	return sampler;
}

void tm_sampler_destroy(struct tm_sampler *sampler)
{
	struct tm_event **event;

	if (!sampler)
		return;
	for (event = sampler->own; *event; event++)
		tm_type_put((*event)->type);
	kfree(sampler);
}
