// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Keeps, for each CPU and for the host, when the latest gap ends. The reader
 * gives a gap as it begins, so an interval that ends now is free of gaps if it
 * began after that time.
 *
 * A gap takes effect at the next event. Every file ends with one, and those
 * that no event follows hide nothing.
 */
#include <string.h>

#include "state.h"

struct gap {
	unsigned int cpu;
	int64_t from_ns, until_ns;
	bool due;
};

static const unsigned int aspect_kinds[NR_ASPECTS] = {
	[ASPECT_SWITCHES] = TMR_KIND_BIT(TMR_EVENT_SWITCH),
	[ASPECT_WAKES] = TMR_WAKE_KINDS,
	[ASPECT_CALLS] = TMR_KIND_BIT(TMR_EVENT_SYSCALL_ENTRY) |
			 TMR_KIND_BIT(TMR_EVENT_SYSCALL_EXIT),
	[ASPECT_FUNCTIONS] = TMR_KIND_BIT(TMR_EVENT_FUNCTION_ENTRY),
	[ASPECT_HANDLERS] = TMR_KIND_BIT(TMR_EVENT_IRQ_ENTRY) |
			    TMR_KIND_BIT(TMR_EVENT_SOFTIRQ_ENTRY),
	/* A ring does not tell markers from other events. */
	[ASPECT_MARKERS] = TMR_KIND_BIT(TMR_EVENT_OTHER),
};

/* A snapshot's state dump comes at its end, and names tasks that ran before. */
static bool foresee_task(const struct tmr_event *event, void *host)
{
	if (event->type->kind == TMR_EVENT_TASK_STATE)
		tma_tasks_dumped(host, tma_cpu_get(host, event->cpu), event);
	else if (event->type->kind == TMR_EVENT_OTHER_STATE)
		tma_containers_note(host, tma_cpu_get(host, event->cpu), event);
	return true;
}

void tma_gap_note(struct host *host, const struct tmr_event *event)
{
	const struct tmr_ring *ring = event->ring;
	struct gap *gap = g_hash_table_lookup(host->gaps, ring);
	struct cpu *cpu = tma_cpu_get(host, event->cpu);
	int64_t until_ns = event->loss.until_ns;

	host->public.kinds |= ring->kinds;
	/* The first event is among those that a seek has skipped. */
	if (!host->public.begin_ns && !host->past_seek && !event->host->cut)
		host->session_ns = host->public.begin_ns = event->time_ns;
	if (host->dumping == ring)
		host->dumping = NULL;
	if (!until_ns && ring->kinds & TMR_KIND_BIT(TMR_EVENT_TASK_STATE))
		tmr_reader_look_ahead(host->reader, foresee_task, host);
	if (!cpu->ring && ring->kinds & aspect_kinds[ASPECT_SWITCHES])
		cpu->ring = ring;
	if (cpu->ring == ring && (until_ns || !cpu->next.valid))
		tma_cpu_foresee(host, cpu, until_ns);
	if (!until_ns)
		return;

	if (!gap) {
		gap = g_new0(struct gap, 1);
		gap->cpu = event->cpu;
		g_hash_table_insert(host->gaps, (void *)ring, gap);
	}
	if (!gap->due)
		gap->from_ns = event->time_ns;
	if (gap->until_ns == INT64_MAX || until_ns > gap->until_ns)
		gap->until_ns = until_ns;
	gap->due = true;
	host->gaps_due = true;
}

/* A stream session dumps the state at each start, so a second dump ends a pause. */
void tma_gap_dump(struct host *host, const struct tmr_event *event)
{
	bool paused = host->dumping == event->ring && host->session_ns;

	host->dumping = event->ring;
	if (!paused)
		return;
	host->public.has_gaps |= host->past_seek;
	for (int aspect = 0; aspect < NR_ASPECTS; aspect++)
		host->doubt_ns[aspect] =
			MAX(host->doubt_ns[aspect], event->time_ns);
	for (unsigned int i = 0; i < host->cpus->len; i++) {
		struct cpu *cpu = host->cpus->pdata[i];

		if (!cpu)
			continue;
		tma_cpu_lose_track(cpu, host->public.end_ns);
		cpu->irq.span.type = NULL;
		cpu->softirq.span.type = NULL;
		/* The events resume some time after the dump. */
		cpu->paused = true;
	}
}

static void blind(struct host *host, const struct tmr_ring *ring,
		  struct gap *gap)
{
	struct cpu *cpu = tma_cpu_get(host, gap->cpu);

	for (int aspect = 0; aspect < NR_ASPECTS; aspect++) {
		if (!(ring->kinds & aspect_kinds[aspect]))
			continue;
		cpu->blind_ns[aspect] =
			MAX(cpu->blind_ns[aspect], gap->until_ns);
		host->blind_ns[aspect] =
			MAX(host->blind_ns[aspect], gap->until_ns);
	}
}

void tma_gaps_apply(struct host *host)
{
	GHashTableIter gaps;
	void *ring, *value;

	/* All afresh, since a gap of unknown length may have found its end. */
	memset(host->blind_ns, 0, sizeof(host->blind_ns));
	for (unsigned int i = 0; i < host->cpus->len; i++) {
		struct cpu *cpu = host->cpus->pdata[i];

		if (cpu)
			memset(cpu->blind_ns, 0, sizeof(cpu->blind_ns));
	}
	g_hash_table_iter_init(&gaps, host->gaps);
	while (g_hash_table_iter_next(&gaps, &ring, &value)) {
		struct gap *gap = value;
		struct cpu *cpu = tma_cpu_get(host, gap->cpu);

		if (gap->due && cpu->ring == ring)
			tma_cpu_lose_track(cpu, gap->from_ns);
		gap->due = false;
		host->public.has_gaps |=
			gap->until_ns >
			MAX(host->session_ns, host->public.raw->skipped_ns);
		blind(host, ring, gap);
	}
	host->gaps_due = false;
}
