// SPDX-License-Identifier: GPL-2.0-only
/*
 * A dump proves a name only together with the events of the same time. So a
 * stream session's is made once it runs, and a flight session's while its rings
 * still record.
 */
#include <tracemark/pointee.h>

#include "argument.h"
#include "descriptor.h"
#include "events/catalog.h"
#include "output/fd_dump.h"
#include "session/traced.h"
#include "session/tracking.h"

#define STEP_US 5000
#define MARGIN_US 500
#define MIN_PAUSE_US G_TIME_SPAN_SECOND
/* Under steady loss, dumps take no more than this part of the time. */
#define PAUSE_FACTOR 50

static bool works_on_files(const struct tm_descriptor *event)
{
	const char *call = strstr(event_name(event), "sys_enter_");

	if (!call || event->source != TM_SOURCE_WRITTEN)
		return false;
	call += strlen("sys_enter_");
	/* Who asks only what is run should not pay for every open. */
	if (g_str_has_prefix(call, "execve"))
		return false;
	for (unsigned int i = 0; i < event->nr_fields; i++) {
		const struct tm_field *field = &event->fields[i];
		const char *name = tm_descriptor_text(event, field->name);

		if (field->kind == TM_FIELD_STRING ?
			    tm_argument_is_path(call, name) :
			    tm_argument_is_descriptor(call, name))
			return true;
	}
	return !strcmp(call, "socketcall");
}

static int add_rule(struct tm_rules *rules, const char *names,
		    const char *filter, struct tm_error *error)
{
	g_autofree struct tm_pattern *pattern = g_new0(struct tm_pattern, 1);
	const struct tm_patterns patterns = { 1, pattern };
	g_auto(GStrv) globs = g_strsplit(names, " ", 0);

	pattern->sources = 1 << TM_SOURCE_TRACER;
	for (char **glob = globs; *glob; glob++)
		g_snprintf(pattern->globs[pattern->nr_globs++],
			   TM_EVENT_NAME_SIZE, "tracemark:%s", *glob);
	return tm_rules_add(rules, &patterns, filter, NULL, 0, error);
}

int tracking_add_rules(const struct session *session, struct tm_rules *rules,
		       const GPtrArray *known, bool *added,
		       struct tm_error *error)
{
	const struct identity *owner = &session->owner;
	g_autofree char *theirs = g_strdup_printf("owner == %u && group == %u",
						  owner->uid, owner->gid);
	int err;

	*added = false;
	if (session->settings->no_fd_names)
		return 0;
	for (guint i = 0; i < known->len && !*added; i++) {
		const struct tm_descriptor *event = known->pdata[i];

		*added = works_on_files(event) &&
			 tm_rules_find(rules, event_name(event), event->source);
	}
	if (!*added)
		return 0;
	err = add_rule(rules, "fd_*", NULL, error);
	/* The others tell no more than the calls' arguments do. */
	if (!err && owner->uid)
		err = add_rule(rules, "fd_file fd_socket", theirs, error);
	return err;
}

void tracking_ask_dump(struct session *session)
{
	struct tracking *tracking = &session->tracking;

	g_clear_pointer(&tracking->pass, fd_pass_free);
	tracking->due_at = g_get_monotonic_time();
	/* A pause between two chunks shows in no other way. */
	if (tracking->since && tracking->since < session->kernel.stop_time) {
		tracking->since = session->kernel.stop_time;
		tracking->broken = true;
	}
}

void tracking_restart(struct session *session)
{
	struct tracking *tracking = &session->tracking;
	struct tm_anchor now = {};

	session_now(session, &now, NULL);
	tracking->since = now.time;
	tracking->broken = session->was_running;
	tracking_ask_dump(session);
	if (session->was_running && !session->retry_at)
		tracking_step(session, &(struct tm_error){});
	if (session->ready)
		session_wake(session);
}

void tracking_set(struct session *session, unsigned int channel, bool on)
{
	struct tracking *tracking = &session->tracking;
	bool was_on = tracking->channels;

	tracking->channels &= ~(1U << channel);
	tracking->channels |= (uint32_t)on << channel;
	if (was_on != !!tracking->channels)
		tracking_restart(session);
}

void tracking_note_loss(struct session *session)
{
	struct tracking *tracking = &session->tracking;

	tracking->lost = true;
	if (!tracking->due_at)
		tracking->due_at =
			MAX(tracking->rested_at, g_get_monotonic_time());
}

gint64 tracking_deadline(const struct session *session)
{
	const struct tracking *tracking = &session->tracking;

	if (!session->drain.writer || !session->was_running)
		return 0;
	if (tracking->pass || tracking->broken)
		return 1;
	return tracking->channels ? tracking->due_at : 0;
}

static bool is_due(const struct session *session)
{
	gint64 deadline = tracking_deadline(session);

	return deadline && deadline <= g_get_monotonic_time();
}

bool tracking_needs_flush(const struct session *session)
{
	return session->tracking.lost && !session->tracking.pass &&
	       is_due(session);
}

static int read_moment(struct session *session, struct fd_dump_moment *moment,
		       struct tm_error *error)
{
	*moment = (struct fd_dump_moment){ .now_us = g_get_monotonic_time() };
	return session_now(session, &moment->now, error);
}

static int write_packets(struct writer *writer, const GPtrArray *packets,
			 struct tm_error *error)
{
	for (guint i = 0; i < packets->len; i++) {
		struct tm_packet_header *packet = packets->pdata[i];
		int err;

		packet->packet_seq_num = writer->state_seq;
		err = writer_bytes(writer, writer->state_stream, packet, error);
		if (err)
			return err;
		writer->state_seq++;
	}
	return 0;
}

int tracking_step(struct session *session, struct tm_error *error)
{
	struct tracking *tracking = &session->tracking;
	g_autoptr(GPtrArray) packets = NULL;
	struct fd_dump_moment moment;
	int err;

	if (!is_due(session))
		return 0;
	if (!tracking->pass && tracking->channels) {
		err = session_read_log(session, error);
		if (err)
			return err;
		tracking->begun_at = g_get_monotonic_time();
		tracking->pass =
			fd_pass_new(&session->owner, traced_processes(session));
		tracking->due_at = 0;
		tracking->lost = false;
	}
	err = read_moment(session, &moment, error);
	if (err)
		return err;
	moment.flags = tracking->broken ? TM_DUMP_BREAK : 0;
	packets = fd_dump_step(tracking->pass, session->log, &moment, STEP_US);
	if (tracking->pass && fd_pass_is_done(tracking->pass)) {
		gint64 now = g_get_monotonic_time();

		g_clear_pointer(&tracking->pass, fd_pass_free);
		tracking->rested_at =
			now + MAX((now - tracking->begun_at) * PAUSE_FACTOR,
				  MIN_PAUSE_US);
		if (tracking->due_at)
			tracking->due_at = tracking->rested_at;
	}
	err = write_packets(session->drain.writer, packets, error);
	tracking->broken &= !!err;
	return err;
}

static GPtrArray *dump_all(struct session *session, struct fd_pass *pass)
{
	struct tracking *tracking = &session->tracking;
	struct fd_dump_moment moment;
	GPtrArray *packets;
	gint64 doubt_us;

	if (read_moment(session, &moment, NULL))
		return NULL;
	doubt_us = g_get_monotonic_time() - moment.now_us;
	moment.unbroken_ns = tm_clock_to_ns(
		moment.now.time - MIN(tracking->since, moment.now.time),
		tm_log_session(session->log)->clock_hz);
	packets = fd_dump_step(pass, session->log, &moment, G_MAXINT64);
	/* Its window errs on the long side, and the rings must record all of it. */
	if (pass)
		g_usleep(doubt_us + MARGIN_US);
	return packets;
}

/* Changes go unseen while a session stands still, and leave no gap in its rings. */
void tracking_resume(struct session *session, uint64_t stop_time)
{
	struct tracking *tracking = &session->tracking;

	if (tracking->since)
		tracking->since = MAX(tracking->since, stop_time);
	g_clear_pointer(&tracking->taken, g_ptr_array_unref);
}

bool tracking_take(struct session *session)
{
	struct tracking *tracking = &session->tracking;
	struct kernel_session kernel = {};
	struct fd_pass *pass;

	if (!tracking->channels || session->mode != TM_MODE_FLIGHT ||
	    kernel_get_session(session->id, &kernel, NULL) ||
	    kernel.state != TM_STATE_RUNNING)
		return false;
	/* A trigger may have started it. */
	tracking_resume(session, kernel.stop_time);
	pass = fd_pass_new(&session->owner, traced_processes(session));
	tracking->taken = dump_all(session, pass);
	fd_pass_free(pass);
	return true;
}

int tracking_write(struct session *session, struct writer *writer,
		   struct tm_error *error)
{
	struct tracking *tracking = &session->tracking;
	g_autoptr(GPtrArray) packets = g_steal_pointer(&tracking->taken);

	/* What was taken at a stop serves every snapshot until the next start. */
	if (packets && session->kernel.state == TM_STATE_STOPPED)
		tracking->taken = g_ptr_array_ref(packets);
	if (!packets && tracking->since)
		packets = dump_all(session, NULL);
	return packets ? write_packets(writer, packets, error) : 0;
}
