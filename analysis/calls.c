// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Keeps a task's stack of traced functions. An exit can lack its entry, when
 * tracing began within the function, and an entry its exit, when the kernel had
 * no room to hook the return.
 */
#include "calls.h"
#include "tasks.h"

/* Deeper than a kernel stack can be: the oldest frames will never return. */
#define MAX_DEPTH 1024

struct frame {
	int64_t ip;
	int64_t entry_ns;
	unsigned int losses;
};

struct call_step calls_track(GArray **stack, const struct tmr_event *event)
{
	struct frame now = { tmr_event_int(event, TMR_KEY_IP), event->time_ns,
			     event->host->function_losses };
	GArray *frames = *stack;

	if (!frames) {
		frames = g_array_new(FALSE, FALSE, sizeof(now));
		*stack = frames;
	}
	if (event->type->kind == TMR_EVENT_FUNCTION_ENTRY) {
		if (frames->len == MAX_DEPTH)
			g_array_remove_range(frames, 0, MAX_DEPTH / 2);
		g_array_append_val(frames, now);
		return (struct call_step){ .depth = frames->len - 1 };
	}
	for (unsigned int depth = frames->len; depth--;) {
		struct frame entry = g_array_index(frames, struct frame, depth);
		unsigned int missed = frames->len - depth - 1;

		if (entry.ip != now.ip)
			continue;
		g_array_set_size(frames, depth);
		return (struct call_step){
			.depth = depth,
			.paired = true,
			.timed = entry.losses == now.losses,
			.duration_ns =
				tmr_elapsed(entry.entry_ns, now.entry_ns),
			.missed = missed,
		};
	}
	return (struct call_step){ .depth = frames->len };
}
