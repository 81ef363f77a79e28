// SPDX-License-Identifier: GPL-2.0-only
/* The handle to the daemon, and checks of what users say to it. */
#include <glib.h>
#include <stdio.h>
#include <string.h>

#include "cgroup.h"
#include "filter.h"
#include "pattern.h"
#include "session.h"
#include "setting.h"
#include "text.h"
#include "words.h"

/* What the kernel keeps of a task's name */
#define MAX_COMM 15

const char *cli_session;

static void print_notice(const char *notice, void *data)
{
	(void)data;
	cli_tell("%s", notice);
}

struct tracectl *cli_ctl(void)
{
	static struct tracectl *ctl;

	if (!ctl) {
		ctl = tracectl_new(0);
		if (!ctl)
			exit(cli_error("out of memory"));
		tracectl_on_notice(ctl, print_notice, NULL);
	}
	return ctl;
}

int cli_ctl_fail(void)
{
	return cli_error("%s", tracectl_error(cli_ctl()));
}

const char *cli_reply_text(const char *key)
{
	return tm_object_text(tm_reply_session(cli_ctl()), key);
}

uint64_t cli_reply_number(const char *key)
{
	return tm_object_number(tm_reply_session(cli_ctl()), key);
}

const char *cli_parse_named(int argc, const char **argv,
			    const struct poptOption *options)
{
	static struct poptOption table[] = { CLI_SESSION_OPTION,
					     { .argInfo =
						       POPT_ARG_INCLUDE_TABLE },
					     POPT_TABLEEND };
	const char *name;

	table[1].arg = options ? (void *)options : &table[2];
	name = cli_parse(argc, argv, table, 0, 1)[0];
	if (name && cli_session)
		exit(cli_usage("both '%s' and '%s' name the session; give one",
			       name, cli_session));
	return name ? name : cli_session;
}

const char *cli_choice(const char *option, const char *text,
		       const char *const *choices)
{
	struct tm_error error;
	int choice = text ? tm_choose(choices, text, &error) : 0;

	if (choice < 0)
		exit(cli_usage("%s: %s", option, error.message));
	return text ? choices[choice] : NULL;
}

const char *cli_events(const char *text)
{
	struct tm_patterns patterns = { 0 };
	struct tm_error error;

	text = cli_plain_spaces(text);
	if (text && tm_patterns_parse(&patterns, text, false, &error))
		exit(cli_usage("%s", error.message));
	tm_patterns_free(&patterns);
	return text;
}

const char *cli_within(const char *all, const char *events)
{
	struct tm_patterns patterns = { 0 };
	bool includes = false;

	if (!events || tm_patterns_parse(&patterns, events, false, NULL))
		includes = true;
	for (size_t i = 0; i < patterns.count; i++)
		includes |= !(patterns.items[i].flags & TM_RULE_EXCLUDE);
	tm_patterns_free(&patterns);
	return includes ? events :
			  cli_join((const char *[]){ all, events, NULL });
}

/* These are valid, but seldom what was meant, and would match nothing unseen. */
static void tell_futile(const struct tm_test *test)
{
	if (test->op != TM_TEST_TEXT_EQ && test->op != TM_TEST_TEXT_NE)
		return;
	if (strchr(test->text, '*'))
		cli_tell(
			"== and != take the * in \"%s\" literally; for a glob, write %s ~ \"%s\"",
			test->text, test->field, test->text);
	else if (!strcmp(test->field, "comm") && strlen(test->text) > MAX_COMM)
		cli_tell(
			"no task is called \"%s\", since the kernel keeps %d bytes of a name; write \"%.*s\"",
			test->text, MAX_COMM, MAX_COMM, test->text);
}

/* It may be made later, so this is no error. */
static void tell_of_absent_cgroup(const struct tm_test *test)
{
	g_autofree char *mount = NULL, *folder = NULL;

	if (strcmp(test->field, "cgroup") != 0 || strchr(test->text, '*') ||
	    (test->op != TM_TEST_TEXT_EQ && test->op != TM_TEST_TEXT_NE))
		return;
	mount = tm_cgroup_mount();
	folder = g_strconcat(mount ?: "", test->text, NULL);
	if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
		cli_tell(
			"there is no cgroup %s yet; a process's is in /proc/PID/cgroup",
			test->text);
}

static const char *check_filter(const char *const *given, bool recording)
{
	const char *text = given ? cli_plain_spaces(given[0]) : NULL;
	struct tm_filter filter;
	struct tm_error error;

	if (given && given[1])
		exit(cli_usage(
			"--filter is given twice, but holds for all the events; join the two with && or ||%s",
			recording ?
				", or give each to a 'tracectl enable' of its own" :
				""));
	if (tm_filter_parse(&filter, text, &error))
		exit(cli_usage("%s", error.message));
	for (unsigned int i = 0; i < filter.nr_tests; i++) {
		tell_futile(&filter.tests[i]);
		if (recording)
			tell_of_absent_cgroup(&filter.tests[i]);
	}
	return text;
}

const char *cli_filter(const char *const *given)
{
	return check_filter(given, true);
}

const char *cli_reading_filter(const char *const *given)
{
	return check_filter(given, false);
}

const char *cli_name(const char *text)
{
	struct tm_error error;

	if (text && tm_check_name(text, &error))
		exit(cli_usage("%s", error.message));
	return text;
}

uint64_t cli_nonzero(uint64_t (*parse)(const char *option, const char *text),
		     const char *option, const char *text)
{
	uint64_t value = parse(option, text);

	if (text && !value)
		exit(cli_usage("%s must be more than 0", option));
	return value;
}

void cli_print_json(const char *key, struct json_object *list)
{
	struct json_object *document = json_object_new_object();

	tm_object_set(document, key,
		      list ? json_object_get(list) : json_object_new_array());
	tm_text_print_document(stdout, document);
	json_object_put(document);
}
