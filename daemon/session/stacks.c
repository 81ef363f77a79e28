// SPDX-License-Identifier: GPL-2.0-only
/* Samples and blocks go into the first channel. Any may have the context ustack. */
#include "session/stacks.h"

#include "ctf/code.h"
#include "descriptor.h"

#define DEFAULT_SAMPLE_HZ 99
#define MAX_RATE_FILE "/proc/sys/kernel/perf_event_max_sample_rate"

static uint32_t sample_hz(const struct tm_settings *settings)
{
	if (settings->given[TM_SETTING_sample_hz])
		return settings->sample_hz;
	return settings->given[TM_SETTING_stacks] ? DEFAULT_SAMPLE_HZ : 0;
}

/* Beyond its limit, perf would leave samples out and tell nobody. */
int stacks_check(struct session *session, struct tm_error *error)
{
	uint32_t hz = sample_hz(session->settings);
	g_autofree char *limit = NULL;

	if (hz && !session->settings->channels->len &&
	    g_file_get_contents(MAX_RATE_FILE, &limit, NULL, NULL) &&
	    hz > g_ascii_strtoull(limit, NULL, 10)) {
		tm_fail(error, ERANGE,
			"this kernel takes at most %s samples a second; lower --sample, or raise the sysctl kernel.perf_event_max_sample_rate",
			g_strchomp(limit));
		return tm_settings_blame(session->settings,
					 TM_SETTING_sample_hz, error);
	}
	return session_read_log(session, error);
}

/* NULL where traces go to another machine */
static char *store_path(const struct session *session)
{
	g_autofree char *name = tm_code_store_name(session->log);

	return session->output->remote ?
		       NULL :
		       g_build_filename(session->location, name, NULL);
}

void stacks_put(GByteArray *request, const struct session *session,
		uint32_t contexts)
{
	const struct tm_settings *settings = session->settings;
	bool first = !settings->channels->len;
	struct tm_stacks_spec spec = { 0, first ? sample_hz(settings) : 0 };
	g_autofree char *store = NULL;

	if (first && settings->given[TM_SETTING_stacks])
		spec.flags = TM_STACKS_BLOCKS;
	if (!spec.flags && !spec.sample_hz && !(contexts & TM_CONTEXT_USTACK))
		return;
	if (settings->stacks == TM_UNWIND_DWARF)
		spec.flags |= TM_STACKS_DWARF;
	kernel_put(request, TM_A_STACKS, &spec, sizeof(spec));
	store = store_path(session);
	if (store && strlen(store) < TM_MAX_TEXT)
		kernel_put_text(request, TM_A_TEXT, store);
}

static bool has_user_stacks(const struct session *session)
{
	const struct tm_descriptor *context;

	for (uint32_t i = 0; (context = tm_log_context(session->log, i)); i++)
		if (tm_descriptor_field(context, "ustack"))
			return true;
	return session->settings->given[TM_SETTING_stacks] ||
	       sample_hz(session->settings);
}

void stacks_heed(struct session *session)
{
	g_autofree char *path = NULL;

	if (!session->code && has_user_stacks(session)) {
		path = store_path(session);
		session->code =
			code_store_new(session->id, &session->owner, path,
				       session->mode == TM_MODE_FLIGHT);
	}
	code_store_wake(session->code);
}
