// SPDX-License-Identifier: LGPL-2.1-or-later
/* Parses a session log as it grows, and trusts none of it. */
#include "ctf/log.h"

#include <sys/param.h>
#include <errno.h>
#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "descriptor.h"

#define MAX_ENTRY_SIZE (1 << 20)
#define MIN_CLOCK_HZ 1000
#define MAX_CLOCK_HZ 1000000000000ULL

struct channel {
	const struct tm_log_channel *info;
	const struct tm_descriptor **events; /* by id */
	size_t nr_ids;
};

struct kept_entry {
	size_t offset;
	struct tm_log_entry *entry;
};

struct tm_log {
	const struct tm_log_session *session;
	struct channel channels[TM_MAX_CHANNELS];
	const char *shortfalls[TM_MAX_SHORTFALLS];
	size_t nr_shortfalls;
	struct kept_entry *kept;
	size_t nr_kept;
	size_t size;

	/* The entry that is arriving: its header, and then all of it */
	struct tm_log_entry header;
	struct tm_log_entry *entry;
	size_t received;

	bool ended;
	int error;
	const char *flaw;
};

/* What becomes of a whole entry, unless it is an error */
enum {
	KEEP,
	SKIP
};

struct tm_log *tm_log_new(void)
{
	return calloc(1, sizeof(struct tm_log));
}

void tm_log_free(struct tm_log *log)
{
	if (!log)
		return;
	for (size_t i = 0; i < log->nr_kept; i++)
		free(log->kept[i].entry);
	for (size_t i = 0; i < TM_MAX_CHANNELS; i++)
		free(log->channels[i].events);
	free(log->kept);
	free(log->entry);
	free(log);
}

static int reject(struct tm_log *log, const char *flaw)
{
	log->flaw = flaw;
	return -EBADMSG;
}

static int add_session(struct tm_log *log, const struct tm_log_session *session,
		       size_t size)
{
	if (log->session)
		return reject(log, "the session is described twice");
	if (size < sizeof(*session))
		return reject(log, "the session's entry is cut short");
	if (session->version != TM_FORMAT_VERSION)
		return reject(log, "the session is of an unknown version");
	if (session->word_size != 4 && session->word_size != 8)
		return reject(log, "the word size is neither 4 nor 8");
	if (session->clock_hz < MIN_CLOCK_HZ ||
	    session->clock_hz > MAX_CLOCK_HZ)
		return reject(log, "the clock has an impossible frequency");
	if (!memchr(session->name, 0, sizeof(session->name)) ||
	    !memchr(session->hostname, 0, sizeof(session->hostname)) ||
	    !memchr(session->release, 0, sizeof(session->release)))
		return reject(log, "one of the session's names has no end");
	log->session = session;
	return KEEP;
}

static int add_channel(struct tm_log *log, uint32_t number,
		       const struct tm_log_channel *info, size_t size)
{
	const char *flaw;

	if (number >= TM_MAX_CHANNELS || log->channels[number].info)
		return reject(log, "a channel's number is too high or taken");
	if (size < sizeof(*info))
		return reject(log, "a channel's entry is cut short");
	if (!memchr(info->name, 0, sizeof(info->name)))
		return reject(log, "a channel's name has no end");
	if (!powerof2(info->subbuf_size) || !powerof2(info->subbuf_count) ||
	    info->subbuf_size < TM_MIN_SUBBUF_SIZE ||
	    info->subbuf_size > TM_MAX_SUBBUF_SIZE ||
	    info->subbuf_count < TM_MIN_SUBBUFS ||
	    info->subbuf_count > TM_MAX_SUBBUFS)
		return reject(log, "a channel's buffers have impossible sizes");
	flaw = tm_descriptor_check(info + 1, size - sizeof(*info));
	if (flaw)
		return reject(log, flaw);
	log->channels[number].info = info;
	return KEEP;
}

static int make_room_for_id(struct channel *channel, size_t id)
{
	const struct tm_descriptor **events;
	size_t count = 2 * (id + 1);

	if (id < channel->nr_ids)
		return 0;
	events = reallocarray(channel->events, count, sizeof(void *));
	if (!events)
		return -ENOMEM;
	channel->events = events;
	while (channel->nr_ids < count)
		events[channel->nr_ids++] = NULL;
	return 0;
}

static int add_event(struct tm_log *log, uint32_t number,
		     const struct tm_descriptor *event, size_t size)
{
	const char *flaw = tm_descriptor_check(event, size);
	const struct tm_descriptor *known;

	if (flaw)
		return reject(log, flaw);
	if (!tm_log_channel(log, number))
		return reject(log, "an event belongs to an unknown channel");
	known = tm_log_event(log, number, event->id);
	if (known) {
		if (known->size != event->size ||
		    memcmp(known, event, event->size) != 0)
			return reject(log, "two events share an id");
		return SKIP;
	}
	if (make_room_for_id(&log->channels[number], event->id))
		return -ENOMEM;
	log->channels[number].events[event->id] = event;
	return KEEP;
}

static int add_shortfall(struct tm_log *log, const char *text, size_t size)
{
	if (!memchr(text, 0, size) || !tm_log_channel(log, 0))
		return reject(log, "a shortfall has no end, or no channel");
	if (log->nr_shortfalls == TM_MAX_SHORTFALLS)
		return SKIP;
	log->shortfalls[log->nr_shortfalls++] = text;
	return KEEP;
}

static int add_code(struct tm_log *log, const struct tm_log_code *code,
		    size_t size)
{
	if (size <= sizeof(*code) || code->build_id_size > TM_MAX_BUILD_ID ||
	    !memchr(code + 1, 0, size - sizeof(*code)))
		return reject(log, "the entry of a mapped file is malformed");
	return KEEP;
}

static int add_entry(struct tm_log *log, const struct tm_log_entry *entry)
{
	size_t size = entry->size - sizeof(*entry);
	const void *body = entry + 1;

	if (entry->crc != crc32(0, (const Bytef *)entry + sizeof(entry->crc),
				entry->size - sizeof(entry->crc)))
		return reject(log, "an entry has a wrong checksum");
	if (entry->type == TM_LOG_SESSION)
		return add_session(log, body, size);
	if (!log->session)
		return reject(log, "the first entry is not the session's");
	if (entry->type == TM_LOG_CHANNEL)
		return add_channel(log, entry->channel, body, size);
	if (entry->type == TM_LOG_EVENT)
		return add_event(log, entry->channel, body, size);
	if (entry->type == TM_LOG_SHORTFALL)
		return add_shortfall(log, body, size);
	if (entry->type == TM_LOG_CODE)
		return add_code(log, body, size);
	if (entry->type == TM_LOG_DRIFT && size >= sizeof(struct tm_log_drift))
		return KEEP;
	if (entry->type == TM_LOG_FOLLOW && size >= sizeof(uint64_t))
		return KEEP;
	if (entry->type == TM_LOG_CGROUP && memchr(body, 0, size))
		return KEEP;
	return SKIP;
}

static int begin_entry(struct tm_log *log)
{
	uint32_t size = log->header.size;

	if (!size) {
		log->ended = true;
		return 0;
	}
	if (size < sizeof(log->header) || size > MAX_ENTRY_SIZE || size % 8)
		return reject(log, "an entry has an impossible size");
	log->entry = malloc(size);
	if (!log->entry)
		return -ENOMEM;
	*log->entry = log->header;
	return 0;
}

static int finish_entry(struct tm_log *log)
{
	int verdict;

	/* The array is full whenever its count is 0 or a power of two. */
	if (powerof2(log->nr_kept)) {
		void *kept = reallocarray(log->kept, 2 * log->nr_kept + 1,
					  sizeof(*log->kept));

		if (!kept)
			return -ENOMEM;
		log->kept = kept;
	}

	verdict = add_entry(log, log->entry);
	if (verdict < 0)
		return verdict;
	if (verdict == KEEP)
		log->kept[log->nr_kept++] =
			(struct kept_entry){ log->size, log->entry };
	else
		free(log->entry);
	log->size += log->received;
	log->entry = NULL;
	log->received = 0;
	return 0;
}

int tm_log_feed(struct tm_log *log, const void *data, size_t size)
{
	const char *next = data;

	while (size && !log->error && !log->ended) {
		char *to = (char *)(log->entry ?: &log->header);
		size_t want =
			log->entry ? log->header.size : sizeof(log->header);
		size_t part = MIN(size, want - log->received);

		memcpy(to + log->received, next, part);
		log->received += part;
		next += part;
		size -= part;

		if (!log->entry && log->received == want)
			log->error = begin_entry(log);
		if (log->entry && log->received == log->header.size)
			log->error = finish_entry(log);
	}
	return log->error;
}

int tm_log_read(struct tm_log *log, int fd)
{
	char buffer[16384];

	while (!log->error) {
		ssize_t size =
			TEMP_FAILURE_RETRY(read(fd, buffer, sizeof(buffer)));

		if (size <= 0)
			return size ? -errno : 0;
		tm_log_feed(log, buffer, size);
	}
	return log->error;
}

const char *tm_log_flaw(const struct tm_log *log)
{
	return log->flaw;
}

size_t tm_log_size(const struct tm_log *log)
{
	return log->size;
}

const struct tm_log_session *tm_log_session(const struct tm_log *log)
{
	return log->session;
}

const struct tm_log_channel *tm_log_channel(const struct tm_log *log,
					    uint32_t channel)
{
	return channel < TM_MAX_CHANNELS ? log->channels[channel].info : NULL;
}

const struct tm_descriptor *tm_log_context(const struct tm_log *log,
					   uint32_t channel)
{
	const struct tm_log_channel *info = tm_log_channel(log, channel);

	return info ? (const void *)(info + 1) : NULL;
}

const struct tm_descriptor *tm_log_event(const struct tm_log *log,
					 uint32_t channel, uint32_t id)
{
	if (channel >= TM_MAX_CHANNELS || id >= log->channels[channel].nr_ids)
		return NULL;
	return log->channels[channel].events[id];
}

size_t tm_log_shortfalls(const struct tm_log *log)
{
	return log->nr_shortfalls;
}

const char *tm_log_shortfall(const struct tm_log *log, size_t index)
{
	return log->shortfalls[index];
}

const struct tm_log_entry *tm_log_next(const struct tm_log *log, size_t *offset)
{
	size_t low = 0, high = log->nr_kept;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (log->kept[middle].offset < *offset)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == log->nr_kept)
		return NULL;
	*offset = log->kept[low].offset + log->kept[low].entry->size;
	return log->kept[low].entry;
}

/* Readers skip hidden files, and "state" is the daemon's own stream. */
static bool names_its_files(const struct tm_log *log, uint32_t channel)
{
	static const char allowed[] =
		G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.-";
	const char *name = log->channels[channel].info->name;

	if (!*name || *name == '.' || name[strspn(name, allowed)] ||
	    !strcmp(name, "state"))
		return false;
	for (uint32_t i = 0; i < channel; i++) {
		const struct tm_log_channel *other = log->channels[i].info;

		if (other && !strcmp(other->name, name))
			return false;
	}
	return true;
}

void tm_log_stream_name(const struct tm_log *log, uint32_t channel,
			uint32_t cpu, char name[TM_STREAM_NAME_SIZE])
{
	if (names_its_files(log, channel))
		snprintf(name, TM_STREAM_NAME_SIZE, "%s_%u",
			 log->channels[channel].info->name, cpu);
	else
		snprintf(name, TM_STREAM_NAME_SIZE, "channel+%u_%u", channel,
			 cpu);
}
