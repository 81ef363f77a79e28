/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * libtracectl: controls tracing sessions, through tracectld.
 *
 * A call that can fail returns 0 or a negative errno, and tracectl_error() then
 * gives the cause and the remedy. The library never prints or exits. A handle
 * serves one thread at a time.
 *
 * A session argument is a name, or NULL for the caller's newest session.
 * Events and filters are text, as tracectl(1) takes them. Sizes are bytes,
 * times are nanoseconds, and a path may be relative.
 *
 * Structures only ever grow at their end. Set their size member with sizeof;
 * members left at zero take their default.
 */
#ifndef TRACEMARK_TRACECTL_H
#define TRACEMARK_TRACECTL_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct tracectl;

/**
 * tracectl_version() - the library's version
 *
 * Return: "MAJOR.MINOR.PATCH"
 */
const char *tracectl_version(void);

/* Never load the module or start the daemon. */
#define TRACECTL_NO_START 0x1

/**
 * tracectl_new() - make a handle
 * @flags: 0 or TRACECTL_NO_START
 *
 * The first request connects to the daemon. For root it first loads the module
 * and starts the daemon, if they are missing.
 *
 * Return: The handle, or NULL with errno set.
 */
struct tracectl *tracectl_new(unsigned int flags);

/**
 * tracectl_free() - close a handle, which ends the sessions tied to it
 * @ctl: the handle, or NULL
 */
void tracectl_free(struct tracectl *ctl);

/**
 * tracectl_on_notice() - hear remarks for the user, such as a rounded size
 * @ctl: the handle
 * @handler: called for each, before the request returns; or NULL
 * @data: passed to @handler
 */
void tracectl_on_notice(struct tracectl *ctl,
			void (*handler)(const char *notice, void *data),
			void *data);

/*
 * What the last request gave. The texts belong to the handle, and last until
 * its next request has returned, so they may be that request's arguments.
 */

/**
 * tracectl_error() - why the last request failed
 * @ctl: the handle
 *
 * Return: "cause; remedy", or "" after a success.
 */
const char *tracectl_error(const struct tracectl *ctl);

/**
 * tracectl_reply_path() - the trace of a snapshot, a rotation or a flush
 * @ctl: the handle
 *
 * Return: A folder, or "".
 */
const char *tracectl_reply_path(const struct tracectl *ctl);

/**
 * tracectl_reply_json() - the daemon's whole reply
 * @ctl: the handle
 *
 * Return: A JSON object with the keys of the control protocol, or "null".
 */
const char *tracectl_reply_json(const struct tracectl *ctl);

struct tracectl_status {
	size_t size;
	const char *name;
	const char *state; /* stopped, running, halted or frozen */
	const char *mode; /* stream or flight */
	const char *clock; /* tsc or monotonic */
	const char *output; /* a folder or a URL */
	uint64_t bytes_written;
	uint64_t lost_events;
	uint64_t missed_events; /* hits that a source never saw */
	uint64_t dumps;
};

/**
 * tracectl_reply_status() - the session that the last request acted on
 * @ctl: the handle
 * @status: gets it, as the request left it
 *
 * Return: 0, or -ENODATA if the request was not about one session.
 */
int tracectl_reply_status(const struct tracectl *ctl,
			  struct tracectl_status *status);

/* Sessions */

#define TRACECTL_SESSION_START 0x01 /* at once */
#define TRACECTL_SESSION_TIED 0x02 /* ends with the handle, or its process */
#define TRACECTL_SESSION_RESERVED 0x04 /* in RAM that survives a reboot */
#define TRACECTL_SESSION_LIVE 0x08 /* for viewers at the relay */
#define TRACECTL_SESSION_ALL_CALLS 0x10 /* the daemon's system calls too */

/* As the options of "tracectl create" */
struct tracectl_session_options {
	size_t size;
	const char *name;
	const char *output;
	const char *output_parent; /* without output: make a folder in this */
	const char *url;
	const char *mode; /* stream or flight */
	const char *clock; /* auto, tsc or monotonic */
	const char *events; /* of the channel "default", as are the next four */
	const char *filter;
	const char *contexts; /* separated by commas or spaces */
	uint64_t buffer_size;
	uint64_t subbuf_size;
	const pid_t *pids; /* record only these and their children */
	size_t nr_pids;
	uint64_t rotate_size;
	uint64_t rotate_every_ns;
	uint64_t keep;
	uint64_t flags; /* TRACECTL_SESSION_* */
};

/**
 * tracectl_session_create() - make a session
 * @ctl: the handle
 * @options: or NULL
 *
 * Return: 0; or a negative errno, and nothing is made.
 */
int tracectl_session_create(struct tracectl *ctl,
			    const struct tracectl_session_options *options);

/**
 * tracectl_session_load() - make the session that a file describes
 * @ctl: the handle
 * @path: a file as in tracemark-session(5)
 * @name: replaces the file's name for the session; or NULL
 * @output: replaces the file's output; or NULL
 *
 * Return: 0; or a negative errno, and nothing is made.
 */
int tracectl_session_load(struct tracectl *ctl, const char *path,
			  const char *name, const char *output);

/**
 * tracectl_session_save() - describe a session as a session file does
 * @ctl: the handle
 * @session: the session
 * @text: gets the file's content, for the caller to free()
 *
 * Return: 0 or a negative errno.
 */
int tracectl_session_save(struct tracectl *ctl, const char *session,
			  char **text);

/**
 * tracectl_session_start() - record; the default set, if nothing is enabled
 * @ctl: the handle
 * @session: the session
 *
 * Return: 0 or a negative errno.
 */
int tracectl_session_start(struct tracectl *ctl, const char *session);

/**
 * tracectl_session_stop() - stop recording, and wait until the trace is whole
 * @ctl: the handle
 * @session: the session
 *
 * Return: 0 or a negative errno.
 */
int tracectl_session_stop(struct tracectl *ctl, const char *session);

/**
 * tracectl_session_destroy() - stop a session and free it; its traces stay
 * @ctl: the handle
 * @session: the session
 *
 * Return: 0 or a negative errno.
 */
int tracectl_session_destroy(struct tracectl *ctl, const char *session);

/**
 * tracectl_session_follow() - record only these processes and their children
 * @ctl: the handle
 * @session: the session
 * @pids: are added to those that it follows
 * @nr_pids: their number
 *
 * Return: 0 or a negative errno.
 */
int tracectl_session_follow(struct tracectl *ctl, const char *session,
			    const pid_t *pids, size_t nr_pids);

/**
 * tracectl_session_flush() - write out every event so far, and record on
 * @ctl: the handle
 * @session: the session
 *
 * Return: 0, and tracectl_reply_path() holds the events; or a negative errno.
 */
int tracectl_session_flush(struct tracectl *ctl, const char *session);

/**
 * tracectl_output_flush() - the same, for the session that writes to a folder
 * @ctl: the handle
 * @output: the folder
 *
 * Return: 0 or a negative errno.
 */
int tracectl_output_flush(struct tracectl *ctl, const char *output);

/**
 * tracectl_session_rotate() - finish the present chunk and begin another
 * @ctl: the handle
 * @session: the session
 *
 * Return: 0, and tracectl_reply_path() is the chunk; or a negative errno.
 */
int tracectl_session_rotate(struct tracectl *ctl, const char *session);

/**
 * tracectl_session_snapshot() - write out what the buffers hold, and keep it
 * @ctl: the handle
 * @session: the session
 * @output: an empty or new folder, or NULL for one in the session's
 * @last_ns: how far to go back, or 0 for all
 *
 * Return: 0, and tracectl_reply_path() is the trace; or a negative errno.
 */
int tracectl_session_snapshot(struct tracectl *ctl, const char *session,
			      const char *output, uint64_t last_ns);

/**
 * tracectl_session_query() - ask for a session's state
 * @ctl: the handle
 * @session: the session
 *
 * Return: 0, and tracectl_reply_status() has it; or a negative errno. With a
 * NULL @session, tracectl_reply_json() holds all the caller's sessions.
 */
int tracectl_session_query(struct tracectl *ctl, const char *session);

/* Channels and events */

struct tracectl_channel_options {
	size_t size;
	const char *name; /* required */
	const char *events;
	const char *filter;
	const char *contexts;
	uint64_t buffer_size; /* for each CPU */
	uint64_t subbuf_size;
};

/**
 * tracectl_channel_add() - give a session more buffers, for events of their own
 * @ctl: the handle
 * @session: the session
 * @options: the channel
 *
 * Return: 0 or a negative errno.
 */
int tracectl_channel_add(struct tracectl *ctl, const char *session,
			 const struct tracectl_channel_options *options);

/**
 * tracectl_events_enable() - record events
 * @ctl: the handle
 * @session: the session
 * @channel: or NULL for "default"
 * @events: patterns, separated by commas or spaces
 * @filter: replaces any that these events had; or NULL
 *
 * Return: 0 or a negative errno.
 */
int tracectl_events_enable(struct tracectl *ctl, const char *session,
			   const char *channel, const char *events,
			   const char *filter);

/**
 * tracectl_events_disable() - stop recording events
 * @ctl: the handle
 * @session: the session
 * @channel: or NULL for all
 * @events: patterns, separated by commas or spaces
 *
 * Return: 0 or a negative errno.
 */
int tracectl_events_disable(struct tracectl *ctl, const char *session,
			    const char *channel, const char *events);

/**
 * tracectl_events_list() - ask for the events that can be enabled
 * @ctl: the handle
 * @pattern: or NULL for all
 *
 * Return: 0, and tracectl_reply_json() has them; or a negative errno.
 */
int tracectl_events_list(struct tracectl *ctl, const char *pattern);

/**
 * tracectl_mark() - write a note into the trace
 * @ctl: the handle
 * @session: or NULL for all the caller's running sessions
 * @text: the note
 *
 * Return: 0 or a negative errno.
 */
int tracectl_mark(struct tracectl *ctl, const char *session, const char *text);

/* Triggers */

/* As the options of "tracectl trigger add". Set either on or latency. */
struct tracectl_trigger_options {
	size_t size;
	const char *on; /* warn, sysrq or events */
	const char *latency; /* wakeup, syscall or BEGIN,END[,KEY] */
	const char *filter;
	const char *action; /* snapshot, stop or start */
	uint64_t over_ns; /* of a latency; with 0 each new maximum fires */
	uint64_t after_ns;
	uint64_t count;
};

/**
 * tracectl_trigger_add() - have the kernel act when something happens
 * @ctl: the handle
 * @session: the session
 * @options: the trigger
 * @id: gets its number; or NULL
 *
 * Return: 0 or a negative errno.
 */
int tracectl_trigger_add(struct tracectl *ctl, const char *session,
			 const struct tracectl_trigger_options *options,
			 uint32_t *id);

#define TRACECTL_ALL_TRIGGERS UINT32_MAX

/**
 * tracectl_trigger_remove() - remove a trigger
 * @ctl: the handle
 * @session: the session
 * @id: its number, or TRACECTL_ALL_TRIGGERS
 *
 * Return: 0 or a negative errno.
 */
int tracectl_trigger_remove(struct tracectl *ctl, const char *session,
			    uint32_t id);

#ifdef __cplusplus
}
#endif

#endif /* TRACEMARK_TRACECTL_H */
