// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Merges like steps and like causes, so that ten thousand turns of one loop read
 * as one line.
 */
#include <stdlib.h>
#include <string.h>

#include "why/steps.h"

#define MAX_PIECES 200
/* A like one is sought among so many of the newest; a stall may have millions. */
#define MAX_SEARCH 256
/* The first step is named after what takes this percentage of it. */
#define DOMINANT 80

static void free_step(void *data)
{
	struct tma_step *step = data;

	g_array_unref(step->pieces);
	g_ptr_array_unref(step->steps);
	g_free(step);
}

static struct tma_step *new_step(int64_t begin_ns)
{
	struct tma_step *step = g_new0(struct tma_step, 1);

	step->begin_ns = begin_ns;
	step->pieces = g_array_new(FALSE, FALSE, sizeof(struct tma_piece));
	step->steps = g_ptr_array_new_with_free_func(free_step);
	return step;
}

static void add_time(struct tma_step *step, struct tma_piece time)
{
	GArray *pieces = step->pieces;
	struct tma_piece *last =
		pieces->len ? &g_array_index(pieces, struct tma_piece,
					     pieces->len - 1) :
			      NULL;

	step->duration_ns += time.end_ns - time.begin_ns;
	if (last && last->end_ns == time.begin_ns) {
		last->end_ns = time.end_ns;
		return;
	}
	step->count++;
	if (last && pieces->len == MAX_PIECES)
		last->end_ns = time.end_ns;
	else
		g_array_append_val(pieces, time);
}

static void take_details(struct tma_step *step, const struct tma_step *from)
{
	struct tma_step totals = *step;

	*step = *from;
	step->begin_ns = totals.begin_ns;
	step->duration_ns = totals.duration_ns;
	step->count = totals.count;
	step->pieces = totals.pieces;
	step->steps = totals.steps;
}

static bool is_asleep(const struct tma_step *step)
{
	return step->state == TMA_STATE_SLEEPING ||
	       step->state == TMA_STATE_BLOCKED;
}

/* All the sleeps in one call are one step. */
static bool is_like(const struct tma_step *a, const struct tma_step *b)
{
	if (a->link != b->link || a->tid != b->tid || a->call != b->call ||
	    a->path != b->path || a->source != b->source || a->lack != b->lack)
		return false;
	if (is_asleep(a) && is_asleep(b) && a->call)
		return true;
	return a->state == b->state && a->io == b->io &&
	       a->memory == b->memory && a->fault == b->fault;
}

struct tma_step *tma_step_add(struct tma_step *above,
			      const struct tma_step *step,
			      struct tma_piece time)
{
	unsigned int count = above->steps->len;
	struct tma_step *like = NULL;

	for (unsigned int i = count; !like && i && count - i < MAX_SEARCH; i--)
		if (is_like(above->steps->pdata[i - 1], step))
			like = above->steps->pdata[i - 1];
	if (!like) {
		like = new_step(time.begin_ns);
		g_ptr_array_add(above->steps, like);
	}
	if (time.end_ns - time.begin_ns > like->longest_ns) {
		take_details(like, step);
		like->longest_ns = time.end_ns - time.begin_ns;
	}
	add_time(like, time);
	return like;
}

void tma_blame(struct tma_explanation *explanation, enum tma_cause cause,
	       const struct tma_culprit *culprit)
{
	struct tma_share *share = &explanation->shares[cause];
	unsigned int count = share->culprits->len;

	share->ns += culprit->ns;
	if (culprit->tid < 0 && !culprit->source)
		return;
	for (unsigned int i = count; i && count - i < MAX_SEARCH; i--) {
		struct tma_culprit *known = &g_array_index(
			share->culprits, struct tma_culprit, i - 1);

		if (known->tid == culprit->tid &&
		    known->source == culprit->source) {
			known->ns += culprit->ns;
			return;
		}
	}
	g_array_append_vals(share->culprits, culprit, 1);
}

struct tma_explanation *tma_explanation_new(const struct tma_stall *stall)
{
	struct tma_explanation *explanation = g_new0(struct tma_explanation, 1);
	struct tma_step *first = new_step(stall->begin_ns);

	first->tid = stall->tid;
	memcpy(first->comm, stall->comm, TMA_COMM_SIZE);
	first->cpu = stall->cpu;
	add_time(first, (struct tma_piece){ stall->begin_ns, stall->end_ns });
	explanation->stall = *stall;
	explanation->first = first;
	for (int i = 0; i < TMA_NR_CAUSES; i++)
		explanation->shares[i] = (struct tma_share){
			.cause = i,
			.culprits = g_array_new(FALSE, FALSE,
						sizeof(struct tma_culprit)),
		};
	return explanation;
}

static int descending(int64_t a, int64_t b)
{
	return (a < b) - (a > b);
}

static int compare_steps(const void *a, const void *b)
{
	return descending((*(struct tma_step *const *)a)->duration_ns,
			  (*(struct tma_step *const *)b)->duration_ns);
}

static int compare_culprits(const void *a, const void *b)
{
	return descending(((const struct tma_culprit *)a)->ns,
			  ((const struct tma_culprit *)b)->ns);
}

static int compare_shares(const void *a, const void *b)
{
	const struct tma_share *x = a, *y = b;

	return descending(x->ns, y->ns) ?: descending(y->cause, x->cause);
}

static void sort_steps(struct tma_step *step)
{
	g_ptr_array_sort(step->steps, compare_steps);
	for (unsigned int i = 0; i < step->steps->len; i++)
		sort_steps(step->steps->pdata[i]);
}

/* A call that is nearly all one sleep is that sleep, and needs no step of its own. */
static void name_first(struct tma_explanation *explanation)
{
	const struct tma_stall *stall = &explanation->stall;
	struct tma_step *first = explanation->first;
	struct tma_step *most =
		first->steps->len ? first->steps->pdata[0] : NULL;

	if (stall->kind == TMA_STALL_MARKED || stall->kind == TMA_STALL_PAIR)
		return;
	if (most && most->state != TMA_STATE_UNKNOWN &&
	    most->duration_ns >= first->duration_ns / 100 * DOMINANT) {
		g_ptr_array_steal_index(first->steps, 0);
		take_details(first, most);
		while (most->steps->len)
			g_ptr_array_add(
				first->steps,
				g_ptr_array_steal_index(most->steps,
							most->steps->len - 1));
		free_step(most);
		g_ptr_array_sort(first->steps, compare_steps);
	}
	if (stall->name && stall->kind != TMA_STALL_HANDLER) {
		first->call = stall->name;
		first->path = stall->detail ?: first->path;
	}
}

void tma_explanation_close(struct tma_explanation *explanation)
{
	sort_steps(explanation->first);
	name_first(explanation);
	for (int i = 0; i < TMA_NR_CAUSES; i++)
		g_array_sort(explanation->shares[i].culprits, compare_culprits);
	qsort(explanation->shares, TMA_NR_CAUSES, sizeof(struct tma_share),
	      compare_shares);
}

void tma_explanation_free(struct tma_explanation *explanation)
{
	if (!explanation)
		return;
	for (int i = 0; i < TMA_NR_CAUSES; i++)
		g_array_unref(explanation->shares[i].culprits);
	free_step(explanation->first);
	g_free(explanation);
}
