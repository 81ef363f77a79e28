// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Pairs the issue of a block request with its completion. Nothing in the events
 * identifies a request, so it goes by its device, operation and sector. Where two
 * such are in flight at once, neither is timed.
 */
#include <string.h>

#include "state.h"

/* Those whose completions are not recorded must not pile up. */
#define MAX_IN_FLIGHT 65536
#define SECTOR_SIZE 512

struct request {
	uint64_t sector;
	uint32_t dev;
	char operation;
	bool ambiguous;
	int64_t issue_ns;
};

struct disks {
	GHashTable *in_flight;
	GHashTable *names; /* by dev */
	struct tma_request done;
};

static unsigned int hash_request(const void *data)
{
	const struct request *request = data;

	return (unsigned int)(request->sector >> 3) * 31 + request->dev;
}

static gboolean same_request(const void *first, const void *second)
{
	const struct request *a = first, *b = second;

	return a->sector == b->sector && a->dev == b->dev &&
	       a->operation == b->operation;
}

static struct disks *get_disks(struct host *host)
{
	if (!host->disks) {
		host->disks = g_new0(struct disks, 1);
		host->disks->in_flight = g_hash_table_new_full(
			hash_request, same_request, g_free, NULL);
		host->disks->names =
			g_hash_table_new_full(NULL, NULL, NULL, g_free);
	}
	return host->disks;
}

void tma_disks_free(struct disks *disks)
{
	if (!disks)
		return;
	g_hash_table_destroy(disks->in_flight);
	g_hash_table_destroy(disks->names);
	g_free(disks);
}

const char *tma_disk_name(const struct tma_host *host, uint32_t dev)
{
	const struct disks *disks = ((const struct host *)host)->disks;

	return disks ? g_hash_table_lookup(disks->names,
					   GUINT_TO_POINTER(dev)) :
		       NULL;
}

void tma_disks_dumped(struct host *host, const struct tmr_event *event)
{
	if (!strcmp(event->type->name, "lttng_statedump_block_device"))
		g_hash_table_insert(
			get_disks(host)->names,
			GUINT_TO_POINTER(tma_number_of(event, "dev")),
			g_strdup(tma_text_of(event, "diskname")));
}

/* An F in front of the operation is a flush that comes before it. */
static struct request request_of(const struct tmr_event *event)
{
	const char *rwbs = tma_text_of(event, "rwbs");
	bool preflush = rwbs[0] == 'F' && rwbs[1] && strchr("WDRFN", rwbs[1]);

	/* The sector of a request with no data differs between its events. */
	return (struct request){
		.sector = tma_number_of(event, "nr_sector") ?
				  tma_number_of(event, "sector") :
				  -1,
		.dev = tma_number_of(event, "dev"),
		.operation = rwbs[preflush],
		.issue_ns = event->time_ns,
	};
}

static void issue(struct host *host, struct request request)
{
	GHashTable *in_flight = get_disks(host)->in_flight;
	const struct request *twin = g_hash_table_lookup(in_flight, &request);

	request.ambiguous =
		twin && host_saw(host, ASPECT_MARKERS, twin->issue_ns);
	if (g_hash_table_size(in_flight) == MAX_IN_FLIGHT)
		g_hash_table_remove_all(in_flight);
	g_hash_table_add(in_flight, g_memdup2(&request, sizeof(request)));
}

static void complete(struct host *host, struct tma_event *event)
{
	struct disks *disks = get_disks(host);
	const struct tmr_event *raw = event->raw;
	struct request request = request_of(raw);
	const struct request *issued =
		g_hash_table_lookup(disks->in_flight, &request);
	int64_t sectors = (uint32_t)tma_number_of(raw, "nr_sector");

	/* A write that needed a flush completes once more, with no data. */
	if (!issued && !sectors && request.operation == 'W')
		return;
	disks->done = (struct tma_request){
		.dev = request.dev,
		.operation = request.operation,
		.bytes = sectors * SECTOR_SIZE,
		.failed = tma_number_of(raw, "error"),
		.timed = issued && !issued->ambiguous &&
			 host_saw(host, ASPECT_MARKERS, issued->issue_ns),
	};
	if (disks->done.timed)
		disks->done.duration_ns =
			tmr_elapsed(issued->issue_ns, raw->time_ns);
	g_hash_table_remove(disks->in_flight, &request);
	event->request = &disks->done;
}

void tma_disks_track(struct host *host, struct tma_event *event)
{
	static const char prefix[] = "block:block_rq_";
	const char *what = event->raw->type->full_name;
	struct request request;

	if (*what != 'b' || strncmp(what, prefix, strlen(prefix)) != 0)
		return;
	what += strlen(prefix);
	if (!strcmp(what, "issue")) {
		issue(host, request_of(event->raw));
	} else if (!strcmp(what, "complete")) {
		complete(host, event);
	} else if (!strcmp(what, "requeue")) {
		request = request_of(event->raw);
		g_hash_table_remove(get_disks(host)->in_flight, &request);
	}
}
