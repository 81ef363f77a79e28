// SPDX-License-Identifier: GPL-2.0-only
/*
 * A missed hit never reaches a ring, so no packet counts it. The kernel keeps a
 * total for each channel, and their sum goes into the state stream.
 */
#include "session/missed.h"
#include "output/statedump.h"

static void add_channel(const struct kernel_reply *reply, void *total)
{
	*(uint64_t *)total += kernel_number(reply, TM_A_MISSED);
}

int missed_write(struct session *session, struct writer *writer,
		 struct tm_error *error)
{
	g_autofree struct tm_packet_header *packet = NULL;
	struct tm_anchor now;
	uint64_t total = 0;
	int err = kernel_dump(
		kernel_session_request(TM_CMD_CHANNEL_GET, session->id),
		add_channel, &total, error);

	if (err || total <= writer->missed)
		return err;
	err = session_now(session, &now, error);
	if (err)
		return err;
	packet = statedump_missed(writer->log, writer->state_seq, &now, total);
	err = writer_bytes(writer, writer->state_stream, packet, error);
	if (err)
		return err;
	writer->state_seq++;
	writer->missed = total;
	return 0;
}
