// SPDX-License-Identifier: GPL-2.0-only
/*
 * Decides which of the dumps that the kernel asks for are written and kept.
 * Each cause has its own allowance on the disk, so that a storm of warnings
 * cannot push out an oops.
 */
#include "message.h"
#include "session/dump.h"
#include "session/explain.h"
#include "session/note.h"
#include "session/snapshot.h"
#include "session/trigger.h"

#define DEFAULT_KEEP 16
/* After a burst of this many, one dump in each period */
#define BURST 5
#define PERIOD (10 * G_TIME_SPAN_SECOND)

static const char *const cause_names[] = {
	[TM_ON_WARN] = "warn",	 [TM_ON_SYSRQ] = "sysrq",
	[TM_ON_EVENT] = "event", [TM_ON_LATENCY] = "latency",
	[TM_ON_CALL] = "call",	 [TM_ON_OOPS] = "oops",
};

static bool take_credit(struct session *session, enum tm_cause cause)
{
	gint64 *credit_at = &session->dump_credit_at[MIN(cause, TM_ON_OOPS)];
	gint64 now = g_get_monotonic_time();

	if (*credit_at > now + (BURST - 1) * PERIOD)
		return false;
	*credit_at = MAX(*credit_at, now) + PERIOD;
	return true;
}

int dump_release(struct session *session, struct tm_error *error)
{
	GByteArray *request =
		kernel_session_request(TM_CMD_DUMP_DONE, session->id);

	kernel_put_u32(request, TM_A_DUMP_SERIAL, session->kernel.dump_serial);
	session->kernel.dump_cause = 0;
	/* Another may have come due meanwhile. */
	session_wake(session);
	return kernel_call(request, NULL, NULL, error);
}

static int write_dump(struct session *session, struct snapshot dump,
		      struct tm_error *error)
{
	struct session_news news;
	int err;

	dump.automatic = true;
	err = snapshot_take(session, &dump, error);
	if (err) {
		g_free(dump.path);
		return err;
	}
	daemon_message("%s: saved %s", session->name, dump.path);
	news = *session->news;
	g_strlcpy(news.last_dump, dump.path, sizeof(news.last_dump));
	g_free(dump.path);
	news.dumps++;
	news.explaining = false;
	news.why[0] = '\0';
	session_set_news(session, &news);
	if (dump.trigger && !session->output->remote)
		explain_last_dump(session);
	session_output_works(session);
	note_save(session, NULL);
	return 0;
}

static int write_for_cause(struct session *session, enum tm_cause cause,
			   uint32_t trigger, struct tm_error *error)
{
	uint64_t keep = session->settings->keep;
	const struct snapshot dump = {
		.cause = cause < ARRAY_SIZE(cause_names) ? cause_names[cause] :
							   "dump",
		.trigger = trigger,
		.keep = keep || session->settings->keep_size ? keep :
							       DEFAULT_KEEP,
	};

	return write_dump(session, dump, error);
}

/*
 * Records get rarer by themselves, so they have no allowance. The next may come
 * at once, and must not find the rings still held for this one.
 */
static int write_worst(struct session *session, uint32_t trigger, bool is_last,
		       struct tm_error *error)
{
	g_autofree char *cause = g_strdup_printf("worst%u", trigger);
	const struct snapshot dump = { .cause = cause,
				       .keep = 1,
				       .trigger = trigger,
				       .copied =
					       is_last ? dump_release : NULL };

	return write_dump(session, dump, error);
}

/* Triggers that fire together share one request, which names only one. */
struct askers {
	struct session *session;
	json_object *firings;
	uint32_t worst[TM_MAX_TRIGGERS]; /* those with --max */
	unsigned int nr_worst;
	enum tm_cause cause; /* of the rest, or 0 */
	uint32_t latency; /* one of the rest that times pairs, or 0 */
};

static bool seeks_worst(const struct session *session, uint32_t id)
{
	const struct tm_settings *trigger = trigger_find(session->settings, id);

	return trigger && trigger->max;
}

static void add_asker(const struct kernel_reply *reply, void *data)
{
	uint64_t fired = kernel_number(reply, TM_A_FIRED);
	uint32_t id = kernel_number(reply, TM_A_TRIGGER);
	enum tm_cause on = kernel_number(reply, TM_A_ON);
	g_autofree char *key = g_strdup_printf("%u", id);
	struct askers *askers = data;
	struct session *session = askers->session;
	bool named = id == session->kernel.dump_trigger;

	tm_object_set_number(askers->firings, key, fired);
	if (kernel_number(reply, TM_A_ACTION) != TM_DO_SNAPSHOT ||
	    (!named && fired == tm_object_number(session->dumped_firings, key)))
		return;
	if (!seeks_worst(session, id)) {
		askers->cause = askers->cause ?: on;
		if (on == TM_ON_LATENCY && (named || !askers->latency))
			askers->latency = id;
	} else if (askers->nr_worst < ARRAY_SIZE(askers->worst)) {
		askers->worst[askers->nr_worst++] = id;
	}
}

static void find_askers(struct session *session, struct askers *askers)
{
	bool worst = seeks_worst(session, session->kernel.dump_trigger);

	*askers = (struct askers){
		.session = session,
		.firings = json_object_new_object(),
		.cause = worst ? 0 : session->kernel.dump_cause,
	};
	kernel_dump(kernel_session_request(TM_CMD_TRIGGER_GET, session->id),
		    add_asker, askers, NULL);
	json_object_put(session->dumped_firings);
	session->dumped_firings = askers->firings;
}

int dump_if_due(struct session *session, struct tm_error *error)
{
	struct askers askers;
	int err = 0;

	if (!session->kernel.dump_cause)
		return 0;
	find_askers(session, &askers);
	/* Nothing may overwrite an oops until it is safe. */
	if (session->kernel.dump_cause == TM_ON_OOPS)
		return write_for_cause(session, TM_ON_OOPS, 0, error) ?:
			       dump_release(session, error);

	if (askers.cause && take_credit(session, askers.cause))
		err = write_for_cause(session, askers.cause, askers.latency,
				      error);
	else if (askers.cause)
		session->skipped_dumps++;
	for (unsigned int i = askers.nr_worst; !err && i--;)
		err = write_worst(session, askers.worst[i], !i, error);
	if (err)
		session->skipped_dumps++;
	if (!session->kernel.dump_cause)
		return err;
	return dump_release(session, err ? NULL : error) ?: err;
}
