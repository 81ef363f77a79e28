// SPDX-License-Identifier: GPL-2.0-only
/* Adds a channel to a session: its buffers' sizes, contexts and first rules. */
#include <sys/sysinfo.h>
#include <unistd.h>

#include "context.h"
#include "counter.h"
#include "judge.h"
#include "message.h"
#include "session/channel.h"
#include "session/enable.h"
#include "session/note.h"
#include "session/stacks.h"
#include "session/table.h"
#include "units.h"

#define DEFAULT_BUFFER_SIZE (8 << 20)
#define DEFAULT_SUBBUF_SIZE (256 << 10)
#define DEFAULT_SUBBUFS 8 /* at least; a flight ring loses one at a time */
#define SMALLEST_DEFAULT (64 << 10)
/* Of the machine's memory, default buffers take no more than one part in this. */
#define MEMORY_SHARE 32

struct layout {
	uint64_t buffer;
	uint64_t subbuf;
	bool buffer_given;
	bool subbuf_given;
	struct tm_contexts contexts;
};

static uint64_t round_size(uint64_t size, const char *what, uint64_t min,
			   GPtrArray *notices)
{
	uint64_t rounded = min;

	while (rounded < size)
		rounded *= 2;
	if (rounded != size)
		notice(notices, "the %s size is rounded up from %s to %s", what,
		       tm_format_size(size).text, tm_format_size(rounded).text);
	return rounded;
}

/* A CPU that is only possible has no ring. One that comes is charged then. */
static uint64_t footprint(uint64_t buffer)
{
	return buffer * get_nprocs();
}

static uint64_t default_buffer(const struct session *session)
{
	uint64_t memory = (uint64_t)get_phys_pages() * getpagesize();
	uint64_t room =
		MIN(memory / MEMORY_SHARE, session_memory_left(session) / 2);
	uint64_t size = DEFAULT_BUFFER_SIZE;

	while (size > SMALLEST_DEFAULT && footprint(size) > room)
		size /= 2;
	return size;
}

static uint64_t smallest_subbuf(uint64_t buffer)
{
	return MAX(buffer / TM_MAX_SUBBUFS, TM_MIN_SUBBUF_SIZE);
}

static uint64_t default_subbuf(uint64_t buffer)
{
	return MAX(MIN(buffer / DEFAULT_SUBBUFS, DEFAULT_SUBBUF_SIZE),
		   smallest_subbuf(buffer));
}

static void choose_sizes(struct layout *layout, const struct session *session,
			 const struct tm_settings *keys, GPtrArray *notices)
{
	uint64_t least;

	layout->subbuf_given = keys->subbuf_size;
	layout->buffer_given = keys->buffer_size;
	if (layout->subbuf_given)
		layout->subbuf = round_size(keys->subbuf_size, "sub-buffer",
					    TM_MIN_SUBBUF_SIZE, notices);
	least = MAX(layout->subbuf, TM_MIN_SUBBUF_SIZE) * TM_MIN_SUBBUFS;
	layout->buffer = layout->buffer_given ?
				 round_size(keys->buffer_size, "buffer", least,
					    notices) :
				 MAX(default_buffer(session), least);
	if (!layout->subbuf_given)
		layout->subbuf = default_subbuf(layout->buffer);
}

static int request_channel(struct session *session, const char *name,
			   const struct layout *layout, struct tm_error *error)
{
	uint64_t before = session->memory;
	GByteArray *request;
	int err;

	err = session_set_memory(session, before + footprint(layout->buffer),
				 error);
	if (err)
		return err;
	request = kernel_session_request(TM_CMD_CHANNEL_ADD, session->id);
	kernel_put_text(request, TM_A_NAME, name);
	kernel_put_u32(request, TM_A_SUBBUF_SIZE, layout->subbuf);
	kernel_put_u32(request, TM_A_SUBBUF_COUNT,
		       layout->buffer / layout->subbuf);
	kernel_put_u32(request, TM_A_CONTEXTS, layout->contexts.bits);
	stacks_put(request, session, layout->contexts.bits);
	for (unsigned int i = 0; i < layout->contexts.nr_counters; i++)
		kernel_put(request, TM_A_COUNTER, &layout->contexts.counters[i],
			   sizeof(layout->contexts.counters[i]));
	err = kernel_call(request, NULL, NULL, error);
	if (err)
		session_set_memory(session, before, NULL);
	return err;
}

/* Makes smaller what the user left to us, if that may help. */
static bool shrink(struct layout *layout, int err)
{
	if (err == -ENOMEM && !layout->subbuf_given &&
	    layout->subbuf > smallest_subbuf(layout->buffer)) {
		layout->subbuf /= 2;
		return true;
	}
	if (layout->buffer_given || layout->buffer <= SMALLEST_DEFAULT ||
	    layout->buffer == layout->subbuf * TM_MIN_SUBBUFS)
		return false;
	layout->buffer /= 2;
	if (!layout->subbuf_given)
		layout->subbuf = default_subbuf(layout->buffer);
	return true;
}

static int allocate(struct session *session, const char *name,
		    struct layout *layout, struct tm_error *error)
{
	int err;

	do {
		err = request_channel(session, name, layout, error);
		if (err != -ENOMEM && err != -E2BIG && err != -ENOSPC)
			return err;
	} while (shrink(layout, err));
	tm_error_advise(error, "use a smaller --buffer-size");
	return tm_error_prepend(error,
				"cannot have a buffer of %s on each CPU: ",
				tm_format_size(layout->buffer).text);
}

int channel_find(struct session *session, const char *name,
		 struct tm_error *error)
{
	GPtrArray *channels = session->settings->channels;

	for (guint i = 0; i < channels->len; i++)
		if (!strcmp(tm_settings_at(channels, i)->channel_name, name))
			return (int)i;
	return tm_fail(
		error, ENOENT,
		"the session '%s' has no channel '%s'; add it with 'tracectl channel add %s'",
		session->name, name, name);
}

static int choose_contexts(struct tm_contexts *contexts,
			   const struct tm_settings *keys,
			   struct tm_error *error)
{
	int err = tm_contexts_parse(contexts, keys->contexts, error);

	for (unsigned int i = 0; !err && i < contexts->nr_counters; i++)
		err = tm_counter_check(&contexts->counters[i], error);
	return err ? tm_settings_blame(keys, TM_SETTING_contexts, error) : 0;
}

/* Its rules join it as they are enabled. */
static int record_channel(struct session *session,
			  const struct tm_settings *keys,
			  struct tm_error *error)
{
	struct tm_settings *settings = session_copy_settings(session);
	struct tm_settings *channel = tm_settings_new();

	tm_settings_take(channel, keys, TM_IN_CHANNEL, 0);
	channel->given[TM_SETTING_rules] =
		true; /* "describe" always has them */
	g_ptr_array_add(settings->channels, channel);
	session_set_settings(session, settings);
	return note_save(session, error);
}

int channel_add(struct session *session, const struct tm_settings *keys,
		GPtrArray *notices, struct tm_error *error)
{
	guint number = session->settings->channels->len;
	struct layout layout = {};
	int err = tm_judge_channel(session->settings, keys, error) ?:
			  choose_contexts(&layout.contexts, keys, error);

	err = err ?: stacks_check(session, error);
	/* A channel cannot be removed, so one that joins a session must not fail late. */
	for (guint i = 0; !err && session->ready && i < keys->rules->len; i++)
		err = enable_try(session, keys->rules->pdata[i], error);
	if (err)
		return err;
	choose_sizes(&layout, session, keys, notices);
	if (allocate(session, keys->channel_name, &layout, error))
		return tm_settings_blame(keys, TM_SETTING_buffer_size, error);
	if (!layout.buffer_given && layout.buffer < DEFAULT_BUFFER_SIZE)
		notice(notices,
		       "each CPU's buffer is %s, not the usual %s, to save memory; --buffer-size sets it",
		       tm_format_size(layout.buffer).text,
		       tm_format_size(DEFAULT_BUFFER_SIZE).text);
	err = record_channel(session, keys, error);
	for (guint i = 0; !err && i < keys->rules->len; i++)
		err = enable_events(session, number, keys->rules->pdata[i],
				    notices, error);
	return err;
}
