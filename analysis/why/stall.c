// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Weighs each wait by how long it held its task up, and keeps the heaviest.
 *
 * Most sleeps hold nothing up: the task has nothing to do. Those that do are
 * uninterruptible, or in a call that does not wait for work, or await the reply
 * on a socket that the task has connected. Once the caller has chosen the task,
 * its reads count too, and so does any other sleep for as long as its waker, and
 * that one's wakers, were at work without a pause.
 */
#include <string.h>

#include "state.h"
#include "why/meaning.h"
#include "why/stall.h"

#define MAX_STALLS 4
/* A chosen task that was held up for less is better known by its longest wait. */
#define NOTABLE_NS 1000000
/* view cuts its times to this */
#define AT_SLACK_NS 1000
/* The least overlap of two timings of one wait, in thousandths */
#define ALIKE 900
#define KTHREADD 2

struct watch {
	char state;
	int64_t active_ns; /* when the work that it is part of began */
	struct tma_span sleep; /* that the event in hand ends; or no begin_ns */
	int64_t connected_fd;

	/* Its latest call */
	const char *call; /* NULL once that has returned */
	bool outlasted; /* the trace has ended in it */
	unsigned int traits;
	int64_t slept_ns; /* of which so much held it up, or was a read: */
	int64_t held_ns, input_ns;
};

struct entry {
	struct tma_stall stall;
	int64_t tier, weight;
};

struct tma_search {
	struct tma_query query;
	struct tma_observer observer;
	GPtrArray *meanings;
	struct entry best[MAX_STALLS], input;
	unsigned int count;
};

static struct watch *watch_of(struct tma_task *task)
{
	if (!task->user) {
		task->user = g_new0(struct watch, 1);
		((struct watch *)task->user)->connected_fd = -1;
	}
	return task->user;
}

char tma_search_state(const struct tma_task *task)
{
	const struct watch *watch = task->user;

	return watch ? watch->state : 0;
}

/* What a task that sleeps in no known call is taken to do */
static unsigned int traits_now(const struct tma_task *task)
{
	const struct watch *watch = task->user;

	return watch->call && (watch->outlasted || tma_task_call(task)) ?
		       watch->traits :
		       CALL_IDLES;
}

bool tma_search_is_held(const struct tma_task *task)
{
	char state = tma_search_state(task);

	return state == 'D' || (state == 'S' && !(traits_now(task) &
						  (CALL_IDLES | CALL_READS)));
}

static bool is_asked_for(const struct tma_query *query,
			 const struct tma_stall *stall,
			 const struct tma_task *task)
{
	if ((query->tid && task->tid != query->tid) ||
	    (query->comm && strcmp(task->comm, query->comm) != 0) ||
	    (query->marked && stall->kind != TMA_STALL_MARKED))
		return false;
	if (query->at_ns && (stall->begin_ns > query->at_ns + AT_SLACK_NS ||
			     stall->end_ns < query->at_ns))
		return false;
	/* The tracer's own waits are not what its user is after. */
	return task->tid &&
	       (query->narrowed || !g_str_has_prefix(task->comm, "tracectl"));
}

static int64_t likeness(const struct tma_stall *a, const struct tma_stall *b)
{
	int64_t both = tmr_elapsed(MAX(a->begin_ns, b->begin_ns),
				   MIN(a->end_ns, b->end_ns));
	int64_t either = tma_stall_ns(a) + tma_stall_ns(b) - both;

	if (b->kind == TMA_STALL_PAIR ?
		    a->kind != TMA_STALL_CALL && a->kind != TMA_STALL_MARKED :
		    a->kind != b->kind)
		return 0;
	return (int64_t)(1000.0 * (double)both / (double)MAX(either, 1));
}

/* Returns false if it is no answer to the query at all. */
static bool weigh(const struct tma_query *query, const struct tma_task *task,
		  struct entry *entry)
{
	const struct tma_stall *stall = &entry->stall;
	int64_t least = query->narrowed && !query->at_ns ? NOTABLE_NS : 1;

	if (query->like) {
		entry->weight = likeness(stall, query->like);
		return entry->weight >= ALIKE;
	}
	if (stall->held_ns >= least) {
		entry->tier = 2;
		/* What holds a program up holds up the kernel's threads too. */
		entry->weight = task->ppid == KTHREADD ? stall->held_ns / 2 :
							 stall->held_ns;
		return true;
	}
	entry->tier = stall->kind != TMA_STALL_STAY;
	entry->weight = tma_stall_ns(stall);
	return query->narrowed && entry->weight;
}

static bool outweighs(const struct entry *a, const struct entry *b)
{
	return a->tier != b->tier ? a->tier > b->tier : a->weight > b->weight;
}

/* The runners-up are to show other things, not the worst one again. */
static bool repeats(const struct tma_query *query, const struct tma_stall *a,
		    const struct tma_stall *b)
{
	if (a->host != b->host || a->tid != b->tid)
		return false;
	if (a->begin_ns < b->end_ns && b->begin_ns < a->end_ns)
		return true;
	return !query->marked &&
	       (!query->narrowed || (a->kind == b->kind && a->name == b->name));
}

static void keep(struct tma_search *search, const struct entry *entry)
{
	struct entry *best = search->best;
	unsigned int kept = 0, place;

	for (unsigned int i = 0; i < search->count; i++)
		if (repeats(&search->query, &best[i].stall, &entry->stall) &&
		    !outweighs(entry, &best[i]))
			return;
	for (unsigned int i = 0; i < search->count; i++)
		if (!repeats(&search->query, &best[i].stall, &entry->stall))
			best[kept++] = best[i];
	search->count = MIN(kept + 1, MAX_STALLS);
	for (place = search->count - 1;
	     place && outweighs(entry, &best[place - 1]); place--)
		best[place] = best[place - 1];
	best[place] = *entry;
}

static bool is_wanted(const struct tma_search *search,
		      const struct tma_span *span)
{
	return !search->query.wanted ||
	       search->query.wanted(span, search->query.data);
}

static struct tma_stall stall_of(enum tma_stall_kind kind,
				 const struct tma_span *span, int64_t held_ns)
{
	return (struct tma_stall){ .kind = kind,
				   .host = span->host->raw->index,
				   .cpu = span->cpu,
				   .begin_ns = span->begin_ns,
				   .end_ns = span->end_ns,
				   .unfinished =
					   !span->has_end &&
					   span->end_ns == span->host->end_ns,
				   .held_ns = held_ns };
}

static void name_stall(struct tma_stall *stall, const struct tma_task *task)
{
	stall->tid = task->tid;
	tma_comm_copy(stall->comm, task->comm);
	stall->name = g_intern_string(stall->name);
	stall->detail = g_intern_string(stall->detail);
}

static void offer(struct tma_search *search, const struct tma_span *span,
		  const struct tma_task *task, struct tma_stall stall)
{
	struct entry entry = { .stall = stall };

	if (!weigh(&search->query, task, &entry) ||
	    (search->count == MAX_STALLS &&
	     !outweighs(&entry, &search->best[MAX_STALLS - 1])) ||
	    !is_asked_for(&search->query, &stall, task) ||
	    !is_wanted(search, span))
		return;
	name_stall(&entry.stall, task);
	keep(search, &entry);
}

/* @waker is the task that has ended it, if one did. */
static void take_sleep(struct tma_search *search, const struct tma_span *span,
		       const struct watch *waker)
{
	struct watch *watch = span->task->user;
	unsigned int traits = traits_now(span->task);
	int64_t ns = tma_span_ns(span), held_ns = 0, input_ns = 0;
	struct tma_stall stall;

	if (tma_search_is_held(span->task))
		held_ns = ns;
	else if (traits & CALL_READS && span->has_end)
		input_ns = ns;
	else if (waker)
		input_ns = MIN(ns, tmr_elapsed(waker->active_ns, span->end_ns));

	if (waker && waker->active_ns > span->begin_ns)
		watch->active_ns = waker->active_ns;
	else if (!waker && !held_ns)
		watch->active_ns = span->end_ns;

	if (tma_task_call(span->task)) {
		watch->slept_ns += ns;
		watch->held_ns += held_ns;
		watch->input_ns += input_ns;
		return;
	}
	stall = stall_of(TMA_STALL_SLEEP, span,
			 held_ns + (search->query.narrowed ? input_ns : 0));
	stall.name = watch->outlasted ? watch->call : NULL;
	offer(search, span, span->task, stall);
}

static void offer_input(struct tma_search *search, const struct tma_span *span,
			struct tma_stall stall, int64_t input_ns)
{
	if (input_ns <= search->input.weight ||
	    !is_asked_for(&search->query, &stall, span->task) ||
	    !is_wanted(search, span))
		return;
	name_stall(&stall, span->task);
	search->input = (struct entry){ .stall = stall, .weight = input_ns };
}

static int64_t held_in_call(const struct tma_search *search,
			    const struct tma_span *span)
{
	const struct watch *watch = span->task->user;
	bool narrowed = search->query.narrowed;
	int64_t ns = tma_span_ns(span);

	/* With no switches to tell, all of its time may have been a sleep. */
	if (!(span->host->kinds & TMR_KIND_BIT(TMR_EVENT_SWITCH)))
		return watch->traits & CALL_IDLES ||
				       (watch->traits & CALL_READS &&
					!narrowed) ?
			       0 :
			       ns;
	if (watch->held_ns == watch->slept_ns && (watch->held_ns || narrowed))
		return ns;
	return watch->held_ns + (narrowed ? watch->input_ns : 0);
}

static void take_call(struct tma_search *search, const struct tma_span *span)
{
	struct watch *watch = watch_of(span->task);
	struct tma_stall stall;

	/* The sleep in which the trace has ended is yet to be told. */
	watch->outlasted = span->call.unfinished;
	if (!watch->outlasted)
		watch->call = NULL;
	if (!tma_span_is_whole(span))
		return;
	stall = stall_of(TMA_STALL_CALL, span, held_in_call(search, span));
	stall.name = span->call.name;
	stall.detail = span->call.path;
	offer(search, span, span->task, stall);
	if (!search->query.narrowed && watch->traits & CALL_READS &&
	    !g_str_has_prefix(stall.name, "wait"))
		offer_input(search, span, stall, watch->input_ns);
}

/* The pattern may leave out the provider, and may name either marker. */
static bool matches_marked(const char *pattern, const char *name)
{
	static const char *const sides[] = { "", "_begin", "_end" };

	for (size_t i = 0; i < G_N_ELEMENTS(sides); i++) {
		g_autofree char *full = g_strconcat(name, sides[i], NULL);
		const char *colon = strrchr(full, ':');

		if (g_pattern_match_simple(pattern, full) ||
		    (colon && g_pattern_match_simple(pattern, colon + 1)))
			return true;
	}
	return false;
}

/* Its time is that of the task that ends it, and of those whom that awaits. */
static void take_marked(struct tma_search *search, const struct tma_span *span,
			const struct tma_task *task)
{
	const struct tma_query *query = &search->query;
	struct tma_stall stall;

	if (!task || !span->has_begin ||
	    !(query->like ||
	      (query->marked &&
	       matches_marked(query->marked, span->marked.name))))
		return;
	stall = stall_of(TMA_STALL_MARKED, span, tma_span_ns(span));
	stall.name = span->marked.name;
	stall.detail = *span->marked.key ? span->marked.key : NULL;
	offer(search, span, task, stall);
}

static void take_handler(struct tma_search *search, const struct tma_span *span)
{
	struct tma_stall stall =
		stall_of(TMA_STALL_HANDLER, span, span->handler.own_ns);

	stall.name = span->handler.of->name;
	if (!tma_serves_softirqs(span->task))
		offer(search, span, span->task, stall);
}

static void take_span(const struct tma_span *span, void *data)
{
	struct tma_search *search = data;
	struct tma_task *task = span->task;

	if (!task)
		return;
	switch (span->kind) {
	case TMA_STAY:
		watch_of(task)->state = span->stay.end_state;
		if (search->query.narrowed)
			offer(search, span, task,
			      stall_of(TMA_STALL_STAY, span, 0));
		break;
	case TMA_SLEEP:
	case TMA_OFF_CPU:
		/* The waking event, which comes next, tells what woke it. */
		if (span->wake.woken)
			watch_of(task)->sleep = *span;
		else if (watch_of(task)->state)
			take_sleep(search, span, NULL);
		break;
	case TMA_WAIT:
		offer(search, span, task,
		      stall_of(TMA_STALL_WAIT, span, tma_span_ns(span)));
		break;
	case TMA_UNKNOWN:
		offer(search, span, task, stall_of(TMA_STALL_SLEEP, span, 0));
		break;
	case TMA_CALL:
		take_call(search, span);
		break;
	case TMA_HANDLER:
		take_handler(search, span);
		break;
	case TMA_MARKED:
		if (span->marked.unfinished)
			take_marked(search, span, task);
		break;
	}
}

static void take_entry(struct tma_search *search, const struct tma_event *event)
{
	const struct tmr_event *raw = event->raw;
	const struct meaning *meaning =
		tma_meaning(search->meanings, raw->type);
	struct watch *watch = watch_of(event->task);
	unsigned int traits = tma_entry_traits(meaning, raw);
	int64_t fd = traits & (CALL_READS | CALL_CONNECTS | CALL_CLOSES) ?
			     tma_entry_descriptor(meaning, raw) :
			     -1;

	if (traits & CALL_CONNECTS)
		watch->connected_fd = fd;
	else if (fd >= 0 && fd == watch->connected_fd && traits & CALL_CLOSES)
		watch->connected_fd = -1;
	else if (fd >= 0 && fd == watch->connected_fd &&
		 watch->traits & CALL_SENDS &&
		 !(watch->traits & (CALL_READS | CALL_CONNECTS)))
		traits &= ~CALL_READS;
	watch->call = raw->type->syscall;
	watch->outlasted = false;
	watch->traits = traits;
	watch->slept_ns = watch->held_ns = watch->input_ns = 0;
}

static void take_waking(struct tma_search *search,
			const struct tma_event *event)
{
	const struct meaning *meaning =
		tma_meaning(search->meanings, event->raw->type);
	struct watch *watch = watch_of(event->target);
	bool by_task = event->task && event->task->tid &&
		       !watch->sleep.wake.waker &&
		       tma_clue_number(meaning, event->raw, 0) <= 0;

	if (watch->sleep.begin_ns)
		take_sleep(search, &watch->sleep,
			   by_task ? watch_of(event->task) : NULL);
	else if (!watch->state)
		watch->active_ns = event->raw->time_ns;
	watch->sleep.begin_ns = 0;
}

void tma_search_add(struct tma_search *search, const struct tma_event *event)
{
	enum tmr_event_kind kind = event->raw->type->kind;

	if (kind == TMR_EVENT_SYSCALL_ENTRY && event->task)
		take_entry(search, event);
	else if (TMR_KIND_BIT(kind) & TMR_WAKE_KINDS)
		take_waking(search, event);
	else if (event->marked && event->marked->has_end)
		take_marked(search, event->marked, event->task);
}

static void end_task(struct tma_task *task, void *unused G_GNUC_UNUSED)
{
	g_free(task->user);
}

struct tma_search *tma_search_new(const struct tma_query *query)
{
	struct tma_search *search = g_new0(struct tma_search, 1);

	search->query = *query;
	if (query->like)
		search->query.tid = query->like->tid;
	search->query.narrowed |=
		search->query.tid || query->comm || query->marked;
	search->observer = (struct tma_observer){ .span = take_span,
						  .task_end = end_task,
						  .data = search };
	search->meanings = tma_meanings_new();
	return search;
}

void tma_search_free(struct tma_search *search)
{
	g_ptr_array_unref(search->meanings);
	g_free(search);
}

const struct tma_observer *tma_search_observer(struct tma_search *search)
{
	return &search->observer;
}

const struct tma_stall *tma_search_stall(const struct tma_search *search,
					 unsigned int rank)
{
	return rank < search->count ? &search->best[rank].stall : NULL;
}

const struct tma_stall *tma_search_input(const struct tma_search *search)
{
	return search->input.weight ? &search->input.stall : NULL;
}
