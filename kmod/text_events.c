// SPDX-License-Identifier: GPL-2.0-only
/*
 * Merging a session's rings into text. Unlike the console's printer it may sleep
 * and holds no writer back, so it reads a copy of one packet of each ring at a
 * time. It ends with the packets that were open when it began.
 */
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "buffer.h"
#include "channel.h"
#include "cursor.h"
#include "session.h"
#include "text_events.h"

/* The reader's place in one ring */
struct lane {
	struct tm_buffer *buffer;
	struct tm_cursor cursor;
	bool has_record;
	void *copy;
	u64 seq; /* of the next packet */
	u64 end_seq;
	u64 discarded; /* as the last packet has it */
	bool has_begun;

	/* What to say before its record */
	u64 lost;
	bool overwritten;
	bool damaged;
};

struct tm_event_text {
	struct tm_session *session;
	bool at_heading;
	struct lane *earliest; /* NULL at the end */
	char line[2 * TM_MAX_TEXT];
	unsigned int nr_lanes;
	struct lane lanes[];
};

static bool copy_packet(struct lane *lane, u64 seq)
{
	const struct tm_ring *ring = lane->buffer->ring;
	struct tm_packet_header header;
	const void *packet = tm_ring_peek(ring, seq, &header);
	struct tm_cursor cursor;

	if (!packet)
		return false;
	tm_cursor_enter(&cursor, lane->buffer->channel, lane->copy, &header);
	memcpy(lane->copy, packet, cursor.size);
	if (!tm_ring_intact(ring, seq))
		return false;
	if (lane->has_begun)
		lane->lost += header.events_discarded - lane->discarded;
	lane->discarded = header.events_discarded;
	lane->has_begun = true;
	lane->cursor = cursor;
	return true;
}

static void advance(struct lane *lane)
{
	struct tm_cursor *cursor = &lane->cursor;

	while (!(lane->has_record = cursor->packet && tm_cursor_step(cursor))) {
		lane->damaged |= cursor->packet && cursor->next < cursor->size;
		cursor->packet = NULL;
		if (lane->seq >= lane->end_seq)
			return;
		if (!copy_packet(lane, lane->seq++))
			lane->overwritten |= lane->has_begun;
		cond_resched();
	}
}

static bool has_remark(const struct lane *lane)
{
	return lane->lost || lane->overwritten || lane->damaged;
}

/* A ring that has ended with something to say comes before any record. */
static void find_earliest(struct tm_event_text *text)
{
	struct lane *lane, *best = NULL;

	for (lane = text->lanes; lane < text->lanes + text->nr_lanes; lane++) {
		if (!lane->has_record && has_remark(lane)) {
			best = lane;
			break;
		}
		if (lane->has_record &&
		    (!best || lane->cursor.time < best->cursor.time))
			best = lane;
	}
	text->earliest = best;
}

static bool add_lane(struct tm_event_text *text, struct tm_ring *ring)
{
	struct lane *lane = &text->lanes[text->nr_lanes++];

	lane->buffer = ring->owner;
	lane->copy = kvmalloc(ring->subbuf_size, GFP_KERNEL);
	if (!lane->copy)
		return false;
	tm_ring_range(ring, &lane->seq, &lane->end_seq);
	advance(lane);
	return true;
}

struct tm_event_text *tm_event_text_open(struct tm_session *session)
{
	struct tm_event_text *text;
	struct tm_channel *channel;
	struct tm_ring *ring;
	unsigned int i, most = 0;
	int cpu;

	tm_for_each_channel(channel, i, session)
		most += num_possible_cpus();
	text = kvzalloc(struct_size(text, lanes, most), GFP_KERNEL);
	if (!text)
		return NULL;
	text->session = session;
	text->at_heading = true;
	tm_for_each_channel(channel, i, session) {
		tm_for_each_ring(ring, cpu, channel) {
			if (add_lane(text, ring))
				continue;
			tm_event_text_close(text);
			return NULL;
		}
	}
	find_earliest(text);
	return text;
}

void tm_event_text_close(struct tm_event_text *text)
{
	while (text && text->nr_lanes)
		kvfree(text->lanes[--text->nr_lanes].copy);
	kvfree(text);
}

bool tm_event_text_has_line(const struct tm_event_text *text)
{
	return text->at_heading || text->earliest;
}

static void show_heading(const struct tm_session *session, struct seq_file *seq)
{
	static const char *const states[] = {
		[TM_STATE_STOPPED] = "stopped",
		[TM_STATE_RUNNING] = "running",
		[TM_STATE_HALTED] = "halted",
		[TM_STATE_FROZEN] = "frozen by an oops",
	};

	seq_printf(seq, "# %*pE is %s, and has lost %llu events\n",
		   (int)strlen(session->name), session->name,
		   states[atomic_read(&session->state)],
		   tm_session_lost(session));
}

void tm_event_text_show(struct tm_event_text *text, struct seq_file *seq)
{
	struct tm_line line = { text->line, sizeof(text->line) };
	const struct lane *lane = text->earliest;
	int cpu;

	if (text->at_heading)
		return show_heading(text->session, seq);
	cpu = lane->buffer->cpu;
	if (lane->damaged)
		seq_printf(seq, "# cpu%d has a damaged packet here\n", cpu);
	if (lane->overwritten)
		seq_printf(
			seq,
			"# cpu%d overwrote events before they were read; write 0 to recording first\n",
			cpu);
	if (lane->lost)
		seq_printf(seq, "# cpu%d lost %llu events about here\n", cpu,
			   lane->lost);
	if (!lane->has_record)
		return;
	tm_line_add_record(&line, &lane->cursor, cpu);
	seq_printf(seq, "%s%s\n", line.text,
		   line.length + 1 == line.room ? "..." : "");
}

void tm_event_text_advance(struct tm_event_text *text)
{
	struct lane *lane = text->earliest;

	if (text->at_heading) {
		text->at_heading = false;
		return;
	}
	lane->lost = 0;
	lane->overwritten = false;
	lane->damaged = false;
	advance(lane);
	find_earliest(text);
}
