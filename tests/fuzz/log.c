// SPDX-License-Identifier: GPL-2.0-only
/*
 * Takes its input as a session log with its descriptors, and what follows the
 * log's end as a packet. It mends the checksums, to get past them.
 */
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "ctf/metadata.h"
#include "ctf/packet.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Returns the offset of the first thing that is no entry. */
static size_t mend_checksums(uint8_t *bytes, size_t size)
{
	size_t at = 0;

	while (size - at >= sizeof(struct tm_log_entry)) {
		struct tm_log_entry *entry = (void *)(bytes + at);

		if (!entry->size || entry->size % 8 || entry->size > size - at)
			break;
		entry->crc = crc32(0, bytes + at + 4, entry->size - 4);
		at += entry->size;
	}
	return at;
}

static void write_metadata(const struct tm_log *log)
{
	const struct tm_log_session *session = tm_log_session(log);
	struct tm_anchor anchor = { session->created, session->created_wall };
	size_t offset = 0, size;
	char *text;
	FILE *out = open_memstream(&text, &size);
	bool quoted = false;

	tm_metadata_begin(out, log, &anchor, NULL);
	tm_metadata_append(out, log, &offset);
	fclose(out);

	/* No name gets out of its string. */
	for (size_t i = 0; i < size; i++) {
		assert((unsigned char)text[i] >= ' ' ||
		       (!quoted && (text[i] == '\n' || text[i] == '\t')));
		if (text[i] == '"')
			quoted = !quoted;
		else if (text[i] == '\\')
			i++;
	}
	free(text);
}

static void trim_packet(const struct tm_log *log,
			struct tm_packet_header *packet, size_t room)
{
	struct tm_walk walk;
	uint64_t quarter;
	size_t count;

	if (tm_packet_check(log, packet, room))
		return;
	quarter = (packet->timestamp_end - packet->timestamp_begin) / 4;
	count = tm_packet_trim(log, packet, packet->timestamp_begin + quarter,
			       packet->timestamp_end - quarter);
	assert(!tm_packet_check(log, packet, room));
	tm_walk_begin(&walk, log, packet);
	while (tm_walk_next(&walk))
		count--;
	assert(!count && !walk.flaw);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct tm_log *log = tm_log_new();
	uint8_t *bytes = malloc(size);
	size_t end;

	assert(log && bytes);
	memcpy(bytes, data, size);
	end = mend_checksums(bytes, size);
	tm_log_feed(log, bytes, size / 2);
	tm_log_feed(log, bytes + size / 2, size - size / 2);
	assert(tm_log_size(log) <= end);
	if (tm_log_session(log)) {
		write_metadata(log);
		trim_packet(log, (void *)(bytes + end), size - end);
	}
	tm_log_free(log);
	free(bytes);
	return 0;
}
