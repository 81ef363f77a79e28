/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Parses a session log as it grows, and trusts none of it.
 *
 * A log has no lock. What it hands out stays valid until tm_log_free().
 */
#ifndef TRACE_CTF_LOG_H
#define TRACE_CTF_LOG_H

#include <stddef.h>
#include <stdint.h>
#include <tracemark/abi.h>

/* Holds CHANNEL_CPU and its NUL */
#define TM_STREAM_NAME_SIZE (TM_NAME_SIZE + 11)

#define TM_MAX_SHORTFALLS 64

struct tm_log;

/* NULL if memory is short */
struct tm_log *tm_log_new(void);
void tm_log_free(struct tm_log *log);

/**
 * tm_log_feed() - parse the log's next bytes
 * @log: the log
 * @data: bytes, which may begin and end anywhere in an entry
 * @size: their number
 *
 * After an error the entries before it stay usable, and each later call fails
 * in the same way.
 *
 * Return: 0, -ENOMEM, or -EBADMSG, which tm_log_flaw() explains.
 */
int tm_log_feed(struct tm_log *log, const void *data, size_t size);

/* Feeds all that read() gives from @fd. Returns 0 or a negative errno. */
int tm_log_read(struct tm_log *log, int fd);

/* A phrase that says why parsing stopped, or NULL */
const char *tm_log_flaw(const struct tm_log *log);

/* The bytes of all whole entries so far, to compare with a packet's log_size */
size_t tm_log_size(const struct tm_log *log);

/* NULL until the first entry is whole. Its strings end in a NUL. */
const struct tm_log_session *tm_log_session(const struct tm_log *log);

/* These three return NULL for what the log does not have. */
const struct tm_log_channel *tm_log_channel(const struct tm_log *log,
					    uint32_t channel);
const struct tm_descriptor *tm_log_context(const struct tm_log *log,
					   uint32_t channel);
const struct tm_descriptor *tm_log_event(const struct tm_log *log,
					 uint32_t channel, uint32_t id);

/* The sentences on events that are missing, or slower than they should be */
size_t tm_log_shortfalls(const struct tm_log *log);
const char *tm_log_shortfall(const struct tm_log *log, size_t index);

/*
 * The first entry that starts at or after byte *@offset, which moves past it;
 * or NULL. Repeats and entries of unknown type are left out.
 */
const struct tm_log_entry *tm_log_next(const struct tm_log *log,
				       size_t *offset);

/*
 * The file name of a known channel's stream: CHANNEL_CPU. A channel whose name
 * would make a bad or taken file name is called "channel+NUMBER".
 */
void tm_log_stream_name(const struct tm_log *log, uint32_t channel,
			uint32_t cpu, char name[TM_STREAM_NAME_SIZE]);

#endif
