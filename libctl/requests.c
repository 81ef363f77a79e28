// SPDX-License-Identifier: LGPL-2.1-or-later
/* The public calls, each of which is one request of the control protocol. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "client.h"
#include "config.h"
#include "setting.h"

/*
 * Copies a caller's structure into ours, which is zeroed. The caller's may be
 * older and shorter, or newer if it leaves what we do not know at zero.
 */
static int import(struct tracectl *ctl, void *ours, size_t our_size,
		  const void *theirs)
{
	size_t size = theirs ? *(const size_t *)theirs : 0;

	if (!theirs)
		return 0;
	if (size < sizeof(size))
		return tm_fail(
			&ctl->error, EINVAL,
			"the options' size is not set; set it with sizeof");
	for (size_t i = our_size; i < size; i++) {
		if (((const char *)theirs)[i])
			return tm_fail(
				&ctl->error, E2BIG,
				"an option is unknown to libtracectl %s; update it",
				tracectl_version());
	}
	memcpy(ours, theirs, MIN(size, our_size));
	return 0;
}

/* Sends the request, unless making it has failed with ret. */
static int finish(struct tracectl *ctl, struct json_object *request, int ret)
{
	if (!ret)
		return tm_call(ctl, request);
	json_object_put(request);
	return ret;
}

static void set_flag(struct json_object *request, const char *key, bool on)
{
	if (on)
		tm_object_set_flag(request, key, true);
}

static void set_number(struct json_object *request, const char *key,
		       uint64_t number)
{
	if (number)
		tm_object_set_number(request, key, number);
}

static void set_events(struct json_object *request, const char *events,
		       const char *filter)
{
	if (events)
		tm_object_append(request, "events",
				 json_object_new_string(events));
	tm_object_set_text(request, "filter", filter);
}

static void set_pids(struct json_object *request, const pid_t *pids,
		     size_t nr_pids)
{
	for (size_t i = 0; i < nr_pids; i++)
		tm_object_append(request, "pids", json_object_new_int(pids[i]));
}

int tracectl_reply_status(const struct tracectl *ctl,
			  struct tracectl_status *status)
{
	struct json_object *session = tm_reply_session(ctl);
	struct tracectl_status ours = {
		.size = status->size,
		.name = tm_object_text(session, "name"),
		.state = tm_object_text(session, "state"),
		.mode = tm_object_text(session, "mode"),
		.clock = tm_object_text(session, "clock"),
		.output = tm_object_path(session, "output"),
		.bytes_written = tm_object_number(session, "bytes_written"),
		.lost_events = tm_object_number(session, "lost_events"),
		.missed_events = tm_object_number(session, "missed_events"),
		.dumps = tm_object_number(session, "dumps"),
	};

	if (ours.size < sizeof(ours.size))
		return -EINVAL;
	memset(status, 0, ours.size);
	memcpy(status, &ours, MIN(ours.size, sizeof(ours)));
	return session ? 0 : -ENODATA;
}

/* Adds the keys of a description that is written as a session file is. */
static int set_settings(struct json_object *request, const char *text,
			struct tm_error *error)
{
	struct tm_config config;
	int ret = tm_config_parse(&config, NULL, text, strlen(text), error);

	if (!ret)
		tm_object_merge(request, config.description);
	tm_config_release(&config);
	return ret;
}

int tracectl_session_create(struct tracectl *ctl,
			    const struct tracectl_session_options *options)
{
	static const char *const flags[] = { "start", "tied", "reserved",
					     "live", "all_calls" };
	struct json_object *request = tm_request("create", NULL);
	struct tracectl_session_options ours = { 0 };
	int ret = import(ctl, &ours, sizeof(ours), options);

	if (!ret && ours.flags >> ARRAY_SIZE(flags))
		ret = tm_fail(&ctl->error, EINVAL,
			      "a flag is unknown to libtracectl %s; update it",
			      tracectl_version());
	if (!ret && ours.settings)
		ret = set_settings(request, ours.settings, &ctl->error);
	if (!ret)
		ret = tm_object_set_path(request, "output", ours.output,
					 &ctl->error);
	if (!ret)
		ret = tm_object_set_path(request, "output_parent",
					 ours.output_parent, &ctl->error);

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		set_flag(request, flags[i], ours.flags >> i & 1);
	tm_object_set_text(request, "name", ours.name);
	tm_object_set_text(request, "url", ours.url);
	tm_object_set_text(request, "mode", ours.mode);
	tm_object_set_text(request, "clock", ours.clock);
	set_events(request, ours.events, ours.filter);
	tm_object_append_words(request, "contexts", ours.contexts);
	set_number(request, "buffer_size", ours.buffer_size);
	set_number(request, "subbuf_size", ours.subbuf_size);
	set_pids(request, ours.pids, ours.nr_pids);
	set_number(request, "rotate_size", ours.rotate_size);
	set_number(request, "rotate_every_ns", ours.rotate_every_ns);
	set_number(request, "keep", ours.keep);
	return finish(ctl, request, ret);
}

int tracectl_session_start(struct tracectl *ctl, const char *session)
{
	return tm_call(ctl, tm_request("start", session));
}

int tracectl_session_stop(struct tracectl *ctl, const char *session)
{
	return tm_call(ctl, tm_request("stop", session));
}

int tracectl_session_destroy(struct tracectl *ctl, const char *session)
{
	return tm_call(ctl, tm_request("destroy", session));
}

int tracectl_session_flush(struct tracectl *ctl, const char *session)
{
	return tm_call(ctl, tm_request("flush", session));
}

int tracectl_session_rotate(struct tracectl *ctl, const char *session)
{
	return tm_call(ctl, tm_request("rotate", session));
}

int tracectl_session_query(struct tracectl *ctl, const char *session)
{
	return tm_call(ctl, tm_request("status", session));
}

int tracectl_session_follow(struct tracectl *ctl, const char *session,
			    const pid_t *pids, size_t nr_pids)
{
	struct json_object *request = tm_request("follow", session);

	set_pids(request, pids, nr_pids);
	return tm_call(ctl, request);
}

int tracectl_output_flush(struct tracectl *ctl, const char *output)
{
	struct json_object *request = tm_request("flush", NULL);

	return finish(
		ctl, request,
		tm_object_set_path(request, "output", output, &ctl->error));
}

int tracectl_session_snapshot(struct tracectl *ctl, const char *session,
			      const char *output, uint64_t last_ns)
{
	struct json_object *request = tm_request("snapshot", session);

	set_number(request, "last_ns", last_ns);
	return finish(
		ctl, request,
		tm_object_set_path(request, "output", output, &ctl->error));
}

int tracectl_channel_add(struct tracectl *ctl, const char *session,
			 const struct tracectl_channel_options *options)
{
	struct json_object *request = tm_request("channel_add", session);
	struct tracectl_channel_options ours = { 0 };
	int ret = import(ctl, &ours, sizeof(ours), options);

	tm_object_set_text(request, "name", ours.name);
	set_events(request, ours.events, ours.filter);
	tm_object_append_words(request, "contexts", ours.contexts);
	set_number(request, "buffer_size", ours.buffer_size);
	set_number(request, "subbuf_size", ours.subbuf_size);
	return finish(ctl, request, ret);
}

int tracectl_events_enable(struct tracectl *ctl, const char *session,
			   const char *channel, const char *events,
			   const char *filter)
{
	struct json_object *request = tm_request("enable", session);

	tm_object_set_text(request, "channel", channel);
	set_events(request, events, filter);
	return tm_call(ctl, request);
}

int tracectl_events_disable(struct tracectl *ctl, const char *session,
			    const char *channel, const char *events)
{
	struct json_object *request = tm_request("disable", session);

	tm_object_set_text(request, "channel", channel);
	set_events(request, events, NULL);
	return tm_call(ctl, request);
}

int tracectl_events_list(struct tracectl *ctl, const char *pattern)
{
	struct json_object *request = tm_request("list", NULL);

	tm_object_set_text(request, "pattern", pattern);
	return tm_call(ctl, request);
}

int tracectl_mark(struct tracectl *ctl, const char *session, const char *text)
{
	struct json_object *request = tm_request("mark", session);

	tm_object_set_text(request, "text", text);
	return tm_call(ctl, request);
}

int tracectl_trigger_add(struct tracectl *ctl, const char *session,
			 const struct tracectl_trigger_options *options,
			 uint32_t *id)
{
	struct json_object *request = tm_request("trigger_add", session);
	struct tracectl_trigger_options ours = { 0 };
	int ret = import(ctl, &ours, sizeof(ours), options);

	tm_object_set_text(request, "on", ours.on);
	tm_object_set_text(request, "latency", ours.latency);
	tm_object_set_text(request, "filter", ours.filter);
	tm_object_set_text(request, "do", ours.action);
	set_number(request, "over_ns", ours.over_ns);
	set_flag(request, "max", ours.latency && !ours.over_ns);
	set_number(request, "after_ns", ours.after_ns);
	set_number(request, "count", ours.count);

	ret = finish(ctl, request, ret);
	if (!ret && id)
		*id = tm_object_number(ctl->reply, "id");
	return ret;
}

int tracectl_trigger_remove(struct tracectl *ctl, const char *session,
			    uint32_t id)
{
	struct json_object *request = tm_request("trigger_remove", session);

	if (id == TRACECTL_ALL_TRIGGERS)
		set_flag(request, "all", true);
	else
		tm_object_set_number(request, "id", id);
	return tm_call(ctl, request);
}

static int load(struct tracectl *ctl, const struct tm_config *config,
		const char *name, const char *output)
{
	struct json_object *request = tm_request("create", NULL);
	int ret;

	tm_object_merge(request, config->description);
	tm_object_set_text(request, "name", name);
	if (request && output) {
		json_object_object_del(request, "url");
		json_object_object_del(request, "live");
		json_object_object_del(request, "output_parent");
	}
	/* What the caller gives is on no line of the file. */
	if (config->lines && name)
		json_object_object_del(config->lines, "/name");
	if (config->lines && output)
		json_object_object_del(config->lines, "/output");

	ret = finish(
		ctl, request,
		tm_object_set_path(request, "output", output, &ctl->error));
	/* That no daemon would listen is not the file's fault. */
	if (!ret || ret == -EACCES || ctl->fd < 0)
		return ret;
	return tm_config_locate(config, &ctl->error);
}

int tracectl_session_load(struct tracectl *ctl, const char *path,
			  const char *name, const char *output)
{
	struct tm_config config;
	int ret = tm_config_load(&config, path, &ctl->error) ?:
			  load(ctl, &config, name, output);

	tm_config_release(&config);
	return ret;
}

/* The first [events] section reads better as keys of its channel. */
static void fold_first_rule(struct json_object *channel)
{
	struct json_object *rules = tm_object_get(channel, "rules");

	if (!tm_list_length(rules))
		return;
	tm_object_merge(channel, tm_list_item(rules, 0));
	json_object_array_del_idx(rules, 0, 1);
}

/* Arranges the daemon's description as people write theirs. */
static struct json_object *fold(struct json_object *description)
{
	struct json_object *channels = tm_object_get(description, "channels");
	struct json_object *first = tm_list_item(channels, 0);

	for (size_t i = 0; i < tm_list_length(channels); i++)
		fold_first_rule(tm_list_item(channels, i));
	if (!strcmp(tm_object_text(first, "name"), TM_DEFAULT_CHANNEL)) {
		json_object_object_del(first, "name");
		tm_object_merge(description, first);
		json_object_array_del_idx(channels, 0, 1);
	}
	return description;
}

int tracectl_session_save(struct tracectl *ctl, const char *session,
			  char **text)
{
	int ret = tm_call(ctl, tm_request("describe", session));
	size_t size;
	FILE *file;

	if (ret)
		return ret;
	file = open_memstream(text, &size);
	if (!file)
		return tm_fail_memory(&ctl->error);
	ret = tm_config_write(file,
			      fold(tm_object_get(ctl->reply, "description")),
			      &ctl->error);
	if (fclose(file) && !ret)
		ret = tm_fail_memory(&ctl->error);
	if (ret) {
		free(*text);
		*text = NULL;
	}
	return ret;
}
