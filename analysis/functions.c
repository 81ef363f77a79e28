// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Keeps a task's stack of traced functions. An exit can lack its entry, when
 * tracing began within the function, and an entry its exit, when the kernel had
 * no room to hook the return.
 */
#include "state.h"

/* Deeper than a kernel stack can be: the oldest frames will never return. */
#define MAX_DEPTH 1024

struct frame {
	int64_t ip;
	int64_t entry_ns;
};

static struct tma_frame leave(struct task *task, struct frame now)
{
	GArray *frames = task->frames;

	for (unsigned int depth = frames->len; depth--;) {
		struct frame entry = g_array_index(frames, struct frame, depth);
		unsigned int missed = frames->len - depth - 1;

		if (entry.ip != now.ip)
			continue;
		g_array_set_size(frames, depth);
		return (struct tma_frame){
			.depth = depth,
			.paired = true,
			.timed = task_saw(task, ASPECT_FUNCTIONS,
					  entry.entry_ns),
			.duration_ns =
				tmr_elapsed(entry.entry_ns, now.entry_ns),
			.missed = missed,
		};
	}
	return (struct tma_frame){ .depth = frames->len };
}

void tma_function_track(struct tma_event *event)
{
	struct frame now = { tmr_event_int(event->raw, TMR_KEY_IP),
			     event->raw->time_ns };
	struct task *task = task_of(event->task);

	if (!task)
		return;
	if (!task->frames)
		task->frames = g_array_new(FALSE, FALSE, sizeof(now));
	if (event->raw->type->kind == TMR_EVENT_FUNCTION_EXIT) {
		event->frame = leave(task, now);
		return;
	}
	if (task->frames->len == MAX_DEPTH)
		g_array_remove_range(task->frames, 0, MAX_DEPTH / 2);
	event->frame.depth = task->frames->len;
	g_array_append_val(task->frames, now);
}
