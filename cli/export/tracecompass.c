// SPDX-License-Identifier: GPL-2.0-only
/*
 * What Trace Compass needs, and a recorded trace cannot have without breaking
 * its other readers:
 *
 * - A clock of 1 GHz. It scales any other as a double, to steps of 256 ns.
 * - The waker's event named sched_wakeup. Its critical path takes sched_waking
 *   only from LTTng, and a real sched_wakeup may fire on the woken task's CPU.
 * - rwbs as LTTng's bits, not as the kernel's letters.
 */
#include <string.h>
#include <sys/stat.h>

#include "export/ctf.h"
#include "export/tracecompass.h"

enum {
	RWBS_WRITE = 1 << 0,
	RWBS_DISCARD = 1 << 1,
	RWBS_READ = 1 << 2,
	RWBS_READ_AHEAD = 1 << 3,
	RWBS_SYNC = 1 << 5,
	RWBS_META = 1 << 6,
	RWBS_SECURE = 1 << 7,
	RWBS_FLUSH = 1 << 8,
	RWBS_FUA = 1 << 9,
	RWBS_PREFLUSH = 1 << 10,
};

/* The kernel writes F for a flush beforehand, the operation, and then flags. */
static uint32_t rwbs_bits(const char *text)
{
	static const uint32_t operations[UCHAR_MAX + 1] = {
		['W'] = RWBS_WRITE,
		['D'] = RWBS_DISCARD,
		['R'] = RWBS_READ,
		['F'] = RWBS_FLUSH,
	};
	static const uint32_t flags[UCHAR_MAX + 1] = {
		['E'] = RWBS_SECURE, ['F'] = RWBS_FUA,	['A'] = RWBS_READ_AHEAD,
		['S'] = RWBS_SYNC,   ['M'] = RWBS_META,
	};
	uint32_t bits = 0;

	if (text[0] == 'F' && text[1] && strchr("WDRFN", text[1])) {
		bits = RWBS_PREFLUSH;
		text++;
	}
	if (*text)
		bits |= operations[(unsigned char)*text++];
	for (; *text; text++)
		bits |= flags[(unsigned char)*text];
	return bits;
}

static struct ctf_change change_for(const struct tmr_event_type *type)
{
	struct ctf_change change = { .number_of = rwbs_bits };
	const struct tmr_field *rwbs;

	if (type->kind == TMR_EVENT_WAKING)
		change.name = "sched_wakeup";
	if (type->kind != TMR_EVENT_OTHER)
		return change;
	rwbs = tmr_fields_find(&type->payload, "rwbs");
	if (rwbs && rwbs->kind == TMR_VALUE_STRING)
		change.text_field = rwbs;
	return change;
}

static struct ctf_trace *begin_host(struct draft *draft,
				    const struct tmr_host *host, bool several)
{
	g_autofree char *name =
		g_strdup_printf("%u-%s", host->index, host->name);
	g_autofree char *dir = NULL;

	if (!several)
		return ctf_begin(draft->path, host);
	dir = g_build_filename(draft->path, g_strdelimit(name, "/", '_'), NULL);
	if (mkdir(dir, ACCESSPERMS))
		draft->error = errno;
	return ctf_begin(dir, host);
}

/* The state dump names the tasks and disks of any selection. */
static bool is_wanted(struct selection *selection,
		      const struct tma_event *event)
{
	enum tmr_event_kind kind = event->raw->type->kind;

	return event->host->user && kind != TMR_EVENT_CRASH &&
	       (selection_has(selection, event) ||
		(tmr_event_is_state(event->raw) && kind != TMR_EVENT_FD &&
		 kind != TMR_EVENT_FD_STATE)) &&
	       !(kind == TMR_EVENT_WAKEUP &&
		 event->host->kinds & TMR_KIND_BIT(TMR_EVENT_WAKING));
}

static void add_event(struct selection *selection, struct draft *draft,
		      const struct tma_event *event)
{
	struct ctf_change change = change_for(event->raw->type);
	int64_t time_ns = event->raw->time_ns, end_ns = INT64_MAX;

	selection_narrow(selection, &time_ns, &end_ns);
	ctf_add(event->host->user, event->raw, time_ns, &change);
	draft->error = ctf_error(event->host->user);
}

int tracecompass_write(struct tmr_reader *reader, struct selection *selection,
		       struct draft *draft, struct tm_error *error)
{
	const GPtrArray *hosts = tmr_reader_hosts(reader);
	struct tma_model *model = tma_model_new(reader, NULL);
	const struct tma_event *event;
	unsigned int selected = 0;
	int got = 0;

	for (unsigned int i = 0; i < hosts->len; i++)
		selected += selection_has_host(hosts->pdata[i]);
	for (unsigned int i = 0; i < hosts->len; i++)
		if (selection_has_host(hosts->pdata[i]))
			tma_model_host(model, i)->user = begin_host(
				draft, hosts->pdata[i], selected > 1);
	while (draft_goes_on(draft) &&
	       (got = selection_next(selection, model, &event, error)) > 0)
		if (is_wanted(selection, event))
			add_event(selection, draft, event);
	for (unsigned int i = 0; i < hosts->len; i++) {
		struct ctf_trace *trace = tma_model_host(model, i)->user;
		int failure = trace ? ctf_finish(trace) : 0;

		if (!draft->error)
			draft->error = failure;
	}
	tma_model_free(model);
	return MIN(got, 0);
}
