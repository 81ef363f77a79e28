/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What happened on the traced hosts, as their events imply it. Every reading
 * verb takes its tasks, names and durations from here, so that all agree.
 *
 *	struct tma_observer observer = { .span = add_span, .data = sums };
 *	struct tma_model *model = tma_model_new(reader, &observer);
 *	const struct tma_event *event;
 *
 *	while (tma_model_next(model, &event, error) > 0)
 *		show(event->raw, event->task);
 *	tma_model_finish(model);
 *	tma_model_free(model);
 *
 * Events come in time order, each with its task. Spans are what lies between
 * events: stays on a CPU, sleeps, waits, system calls, interrupt handlers and
 * pairs of markers. Each is handed to the observer once it is over, before the
 * event that ends it is returned.
 *
 * What the events do not prove is unknown: a task is NULL, a name is "", a span
 * lacks an end or is of the kind TMA_UNKNOWN. Memory grows with the number of
 * living tasks, and not with that of events.
 */
#ifndef TMA_MODEL_H
#define TMA_MODEL_H

#include "pointees.h"
#include "read/reader.h"

#define TMA_COMM_SIZE 16
#define TMA_CALL_NOTES 3

struct tma_model;
struct tma_stack;

struct tma_host {
	const struct tmr_host *raw;
	int64_t begin_ns, end_ns; /* its first event and its latest, or 0 */
	unsigned int kinds; /* TMR_KIND_BIT() of all that its rings describe */
	int64_t missed_switches; /* a CPU changed tasks with no event and no loss */
	bool has_gaps; /* events are missing between its first and its latest */
	int64_t unsure_tasks; /* were on a CPU, and may or may not be traced */
	void *user; /* the caller's */
};

/* A thread. Each CPU has an idle task of its own, with tid 0. */
struct tma_task {
	int tid;
	int pid,
		ppid; /* of its process and of that one's parent; 0 while unknown */
	char comm[TMA_COMM_SIZE]; /* the latest name known, or ""; any bytes */
	int vtid; /* its id in its own pid namespace; 0 while unknown */
	const char *cgroup; /* as at its latest event: see struct tma_event */
	/*
	 * A session that follows some processes meets other tasks only where
	 * they wake those or trade a CPU with them. Such tasks have no spans.
	 */
	bool traced;
	bool dead; /* it has exited */
	int64_t end_ns; /* at its end: when it died, or the trace ended */
	struct tma_host *host;
	void *user; /* the caller's; see struct tma_observer */
};

/* The id by which a container knows the task, if that is another; else 0 */
static inline int tma_task_inner_tid(const struct tma_task *task)
{
	return task->vtid != task->tid ? task->vtid : 0;
}

/* A handler of an interrupt line, or a softirq vector. It lasts as its host. */
struct tma_handler {
	bool soft;
	int number;
	char *name;
	void *user; /* the caller's */
};

enum tma_span_kind {
	/* A task's spans of these five kinds follow one another. */
	TMA_STAY, /* on a CPU, interrupts included */
	TMA_SLEEP, /* until it is woken */
	TMA_WAIT, /* for a CPU */
	TMA_OFF_CPU, /* one or both of those: the wake-up was not recorded */
	TMA_UNKNOWN, /* any of them: events are missing */

	TMA_CALL, /* a whole system call, sleep included */
	TMA_HANDLER,
	TMA_MARKED, /* from a marker X_begin to its X_end; these may overlap */
};

struct tma_span {
	enum tma_span_kind kind;
	struct tma_host *host;
	struct tma_task *
		task; /* NULL if unknown; a handler has the one it interrupted */
	unsigned int
		cpu; /* where it ended; off a CPU, where the task last ran */
	int64_t begin_ns, end_ns;
	/* Without one of these, the span may reach further on that side. */
	bool has_begin, has_end;
	/* The event that begins a call or a handler, or else ends the call */
	const struct tmr_event_type *type;
	/* Off a CPU: where the task blocked, or NULL. It lasts as the model. */
	const struct tma_stack *stack;

	union {
		struct {
			int prio;
			char end_state; /* ftrace's letter; '+' for its R+ */
		} stay;
		/* For a sleep that has its end, and the wait that follows it */
		struct {
			bool woken; /* false for a wait after preemption */
			int waker_tid; /* -1 if unknown */
			const struct tma_handler
				*waker; /* if in an interrupt */
		} wake;
		struct {
			const char *name;
			/*
			 * What it works on: its first path, made absolute, or
			 * else the name of its first descriptor. NULL if it has
			 * neither, or that is unknown. Any bytes; copy to keep.
			 */
			const char *path;
			const char *second_path; /* as of rename or sendfile */
			const char *opened; /* the name of its result */
			/* Of a socket: "TCP", and "10.0.0.1:80" or a path */
			const char *protocol, *peer;
			const struct tma_command *command; /* of an execve */
			/* Its name; for socketcall, that of the call inside */
			const char *action;
			bool on_descriptor; /* path is that of one, if known */
			bool opens; /* it returns one, unless it fails */
			int entry_tid; /* execve may return under another */
			/* Of its entry's record: see tma_held_duration(). */
			int64_t entry_ns;
			/* The caller's: see struct tma_event. It starts as 0. */
			uint32_t notes[TMA_CALL_NOTES];
			int64_t ret; /* if it has its end */
			/* With no end: it was still going on at end_ns. */
			bool unfinished;
			/* With no begin: that may be in another span. */
			bool may_repeat;
		} call;
		struct {
			struct tma_handler *of;
			int64_t own_ns; /* less what interrupted or preempted it */
			int ret;
		} handler;
		/* Its task began it, and is NULL if that has ended since. */
		struct {
			const char *name; /* PROVIDER:X; interned */
			const char *key; /* its first field, as "id=7"; or "" */
			uint64_t serial; /* on its host; 0 with no begin */
			int tid; /* of that task; -1 if unknown */
			char comm[TMA_COMM_SIZE];
			/* With no end: it was still going on at end_ns. */
			bool unfinished;
		} marked;
	};
};

static inline bool tma_span_is_whole(const struct tma_span *span)
{
	return span->has_begin && span->has_end;
}

static inline int64_t tma_span_ns(const struct tma_span *span)
{
	return tmr_elapsed(span->begin_ns, span->end_ns);
}

/* Where a function's entry or exit stands in its task's stack */
struct tma_frame {
	unsigned int depth; /* the number of traced callers */
	/* For an exit: */
	bool paired; /* its entry was seen */
	bool timed; /* and no loss in between makes that a guess */
	int64_t duration_ns;
	unsigned int missed; /* callees above it whose exits never came */
};

/* A block request that a device has completed */
struct tma_request {
	uint32_t dev; /* as the kernel's dev_t */
	char operation; /* R, W, F for a flush, D for a discard, or N */
	int64_t bytes;
	bool failed;
	bool timed; /* it is known when it was issued to the device */
	int64_t duration_ns;
};

struct tma_event {
	const struct tmr_event *raw;
	struct tma_host *host;
	struct tma_task *task; /* that caused it; NULL if unknown */
	const char *comm; /* that task's name just now; "" if unknown */
	/* Its cgroup's path, interned; NULL without that context, or if unknown */
	const char *cgroup;
	struct tma_task *target; /* switched to, woken, forked or dumped */
	/* For a system call's exit, but for a child's return from its birth */
	const struct tma_span *call;
	uint32_t *call_notes; /* for its entry: those that its span will have */
	const struct tma_span *entered; /* for its entry; it has no end yet */
	const struct tma_shape *shape; /* for both */
	const struct tma_request *request; /* for block_rq_complete */
	struct tma_frame frame;
	/* That a marker begins, or ends; only then it has_end */
	const struct tma_span *marked;
};

/* Either function may be NULL. What they are given lasts until they return. */
struct tma_observer {
	void (*span)(const struct tma_span *span, void *data);
	/* After the task's last span; the place to free task->user */
	void (*task_end)(struct tma_task *task, void *data);
	void *data;
};

/* The reader stays the caller's, to close after the model is freed. */
struct tma_model *tma_model_new(struct tmr_reader *reader,
				const struct tma_observer *observer);
void tma_model_free(struct tma_model *model);

/*
 * Returns 1 and an event that lasts until the next call, 0 at the end, or -1.
 * Losses and gaps are events too: see struct tmr_loss.
 */
int tma_model_next(struct tma_model *model, const struct tma_event **event,
		   struct tm_error *error);

/* Ends all spans and tasks, at each host's latest event. */
void tma_model_finish(struct tma_model *model);

/* @index is that of one of tmr_reader_hosts(). */
struct tma_host *tma_model_host(struct tma_model *model, unsigned int index);

/*
 * A filter on a call's result or duration has its entry recorded as it returns,
 * with a last field that says how long ago it began. This gives that, or NULL.
 */
const struct tmr_field *tma_held_duration(const struct tmr_event_type *type);

/* Whether the event's channel records what names descriptors */
static inline bool tma_tracks_descriptors(const struct tma_event *event)
{
	return event->raw->ring->kinds & TMR_KIND_BIT(TMR_EVENT_FD);
}

/* Of a descriptor of the event's task, until the next event; NULL if unknown */
const char *tma_descriptor_name(const struct tma_event *event, int fd);

/* As "sda", from the state dumps that have been read; or NULL */
const char *tma_disk_name(const struct tma_host *host, uint32_t dev);

/* The call that the task is known to be in, which has no end yet; or NULL */
const struct tma_span *tma_task_call(const struct tma_task *task);

/* The newest TMA_MARKED that the task has begun, and nobody has ended; or NULL */
const struct tma_span *tma_task_marked(const struct tma_task *task);

#endif
