// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A file has no index, so that one is searched alike whether the daemon, a
 * relay or recovery wrote it, and while it grows. Instead a packet can be told
 * from any place: its header has a magic number and the session's uuid, and
 * another header of its stream follows it. That allows bisection, and it finds
 * the way past damage.
 */
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "ctf/compressed.h"
#include "read/packets.h"

#define MAX_CPUS 8192
/* Far more than a sub-buffer can hold */
#define MAX_PACKET_SIZE (256 << 20)
#define PROBE_SIZE (32 << 10)
/* Going through so many headers costs what one step of a bisection does. */
#define WALK_PACKETS 16

int tmr_file_open(struct tmr_file *file, const char *dir, const char *name)
{
	g_autofree char *plain = g_build_filename(dir, name, NULL);
	g_autofree char *other = g_strconcat(plain, TM_COMPRESSED_SUFFIX, NULL);

	/* The daemon removes the plain file only once the other is whole. */
	file->fd = open(plain, O_RDONLY | O_CLOEXEC);
	file->compressed = file->fd < 0 && errno == ENOENT;
	if (file->compressed)
		file->fd = open(other, O_RDONLY | O_CLOEXEC);
	if (file->fd < 0)
		return -errno;
	file->size = lseek(file->fd, 0, SEEK_END);
	return 0;
}

void tmr_file_close(struct tmr_file *file)
{
	if (file->fd >= 0)
		close(file->fd);
	file->fd = -1;
}

static bool read_at(const struct tmr_file *file, int64_t at, void *to,
		    size_t size)
{
	return at + (int64_t)size <= file->size &&
	       pread(file->fd, to, size, at) == (ssize_t)size;
}

bool tmr_file_ends_with(const struct tmr_file *file,
			const struct tmr_packet *last)
{
	struct tm_label label;

	if (!file->compressed)
		return last->end == file->size;
	return last->end + (int64_t)sizeof(label) == file->size &&
	       read_at(file, last->end, &label, sizeof(label)) &&
	       tm_label_is_sound(&label) && !label.frame_size;
}

static bool is_sound(const struct tm_packet_header *header)
{
	uint64_t size = header->packet_size / CHAR_BIT;

	return header->magic == TM_PACKET_MAGIC && size >= sizeof(*header) &&
	       size <= MAX_PACKET_SIZE &&
	       header->content_size == size * CHAR_BIT &&
	       header->timestamp_end >= header->timestamp_begin &&
	       header->format_version == TM_FORMAT_VERSION &&
	       header->cpu_id < MAX_CPUS;
}

bool tmr_packet_at(const struct tmr_file *file, int64_t at,
		   struct tmr_packet *packet)
{
	struct tm_label label = { .offset = at };
	uint64_t size;

	if (file->compressed) {
		if (!read_at(file, at, &label, sizeof(label)) ||
		    !tm_label_is_sound(&label) ||
		    label.offset > INT64_MAX / 2 ||
		    label.frame_size > 2ULL * MAX_PACKET_SIZE)
			return false;
		size = sizeof(label) + label.frame_size;
	} else {
		if (!read_at(file, at, &label.packet, sizeof(label.packet)))
			return false;
		size = label.packet.packet_size / CHAR_BIT;
	}
	if (!is_sound(&label.packet) || size > (uint64_t)(file->size - at))
		return false;
	*packet = (struct tmr_packet){ label.packet, (int64_t)label.offset, at,
				       at + (int64_t)size };
	return true;
}

static bool is_same_stream(const struct tmr_packet *a,
			   const struct tmr_packet *b)
{
	return !memcmp(a->header.uuid, b->header.uuid, TM_UUID_SIZE) &&
	       a->header.stream_id == b->header.stream_id &&
	       a->header.cpu_id == b->header.cpu_id;
}

/* An event's bytes could look like a header, but hardly like two in a row. */
static bool is_confirmed(const struct tmr_file *file,
			 const struct tmr_packet *packet)
{
	char next[offsetof(struct tm_packet_header, wall_begin)];
	size_t size = MIN(file->size - packet->end, (int64_t)sizeof(next));

	return file->compressed || (read_at(file, packet->end, next, size) &&
				    !memcmp(next, &packet->header, size));
}

/* The first packet that begins in [at, limit), and may follow @after if given */
static bool probe(const struct tmr_file *file, int64_t at, int64_t limit,
		  const struct tmr_packet *after, struct tmr_packet *found)
{
	uint32_t magic = file->compressed ? TM_LABEL_MAGIC : TM_PACKET_MAGIC;
	char bytes[PROBE_SIZE + sizeof(magic) - 1];

	for (; at < limit; at += PROBE_SIZE) {
		size_t size = MIN(file->size - at, (int64_t)sizeof(bytes));
		const char *hit = bytes;

		if (!read_at(file, at, bytes, size))
			continue;
		for (; (hit = memmem(hit, bytes + size - hit, &magic,
				     sizeof(magic)));
		     hit++) {
			if (at + (hit - bytes) >= limit)
				return false;
			if (tmr_packet_at(file, at + (hit - bytes), found) &&
			    (!after || (is_same_stream(found, after) &&
					found->offset > after->offset)) &&
			    is_confirmed(file, found))
				return true;
		}
	}
	return false;
}

bool tmr_packet_next(const struct tmr_file *file, struct tmr_packet *packet)
{
	struct tmr_packet next;

	if (!(tmr_packet_at(file, packet->end, &next) &&
	      is_same_stream(&next, packet) && next.offset > packet->offset) &&
	    !probe(file, packet->end + 1, file->size, packet, &next))
		return false;
	*packet = next;
	return true;
}

void tmr_packet_search(const struct tmr_file *file, struct tmr_packet *packet,
		       tmr_packet_test *test, const void *data)
{
	int64_t limit = file->size;
	struct tmr_packet next;

	while (limit - packet->end >
	       WALK_PACKETS * MAX(packet->end - packet->at, PROBE_SIZE / 8)) {
		int64_t middle = packet->end + (limit - packet->end) / 2;

		if (probe(file, middle, limit, packet, &next) &&
		    (!test || test(&next, data)))
			*packet = next;
		else
			limit = middle;
	}
	next = *packet;
	while (tmr_packet_next(file, &next) && (!test || test(&next, data)))
		*packet = next;
}

bool tmr_packet_is_before(const struct tmr_packet *packet, const void *offset)
{
	return packet->offset < *(const int64_t *)offset;
}

bool tmr_packet_from(const struct tmr_file *file, int64_t offset,
		     struct tmr_packet *packet)
{
	if (!file->compressed && offset >= file->size)
		return false;
	if (!file->compressed && tmr_packet_at(file, offset, packet))
		return true;
	/* A plain file that does not begin as ours may be another tracer's. */
	if (!tmr_packet_at(file, 0, packet) &&
	    !(file->compressed && probe(file, 1, file->size, NULL, packet)))
		return false;
	if (packet->offset >= offset)
		return true;
	tmr_packet_search(file, packet, tmr_packet_is_before, &offset);
	return tmr_packet_next(file, packet);
}

bool tmr_packet_load(const struct tmr_file *file,
		     const struct tmr_packet *packet, void *to)
{
	int64_t at = packet->at + (int64_t)sizeof(struct tm_label);
	size_t size = tm_packet_size(&packet->header);
	g_autofree void *frame = NULL;

	if (!file->compressed)
		return read_at(file, packet->at, to, size) &&
		       !memcmp(to, &packet->header, sizeof(packet->header));
	frame = g_malloc(packet->end - at);
	return read_at(file, at, frame, packet->end - at) &&
	       tm_frame_expand(frame, packet->end - at, to, size) &&
	       !memcmp(to, &packet->header, sizeof(packet->header));
}
