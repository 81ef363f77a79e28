// SPDX-License-Identifier: GPL-2.0-only
/* tracectl doctor: checks each thing that tracing needs, and names remedies. */
#include <grp.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "machine.h"
#include "modules.h"
#include "session.h"

enum verdict {
	FINE,
	WARNING, /* tracing works, but less well than it could */
	FAILED,
	SKIPPED, /* for a failure above */
};

/* Each check leaves its finding in the message, whatever the verdict. */
#define FIND(finding, verdict, ...) (tm_fail(finding, 0, __VA_ARGS__), verdict)

static void show(enum verdict verdict, const char *subject, const char *finding)
{
	static const char *const verdicts[] = { "ok", "warning", "FAILED",
						"skipped" };

	cli_say("%-7s %-10s %s", verdicts[verdict], subject, finding);
}

static enum verdict check_permission(struct tm_error *finding)
{
	const struct group *group = getgrnam("tracing");

	if (!geteuid())
		return FIND(finding, FINE, "you are root");
	if (!group)
		return FIND(
			finding, FAILED,
			"you are not root, and there is no group 'tracing'; use sudo, or 'groupadd --system tracing' and join it");
	if (group_member(group->gr_gid) || getegid() == group->gr_gid)
		return FIND(finding, FINE, "you are in the group 'tracing'");
	return FIND(
		finding, FAILED,
		"you are neither root nor in the group 'tracing'; use sudo, or 'sudo usermod -aG tracing $USER' and log in again");
}

static enum verdict check_lockdown(struct tm_error *finding)
{
	enum tm_lockdown lockdown = tm_machine_lockdown();

	if (lockdown == TM_LOCKDOWN_CONFIDENTIALITY)
		return FIND(finding, FAILED, TM_LOCKDOWN_MESSAGE);
	if (tm_machine_has_secure_boot())
		return FIND(finding, FINE,
			    "Secure Boot is on, so modules must be signed");
	if (lockdown == TM_LOCKDOWN_INTEGRITY)
		return FIND(finding, FINE,
			    "integrity, so modules must be signed");
	return FIND(finding, FINE, "off");
}

static enum verdict check_headers(struct tm_error *finding)
{
	struct utsname kernel = { 0 };

	uname(&kernel);
	if (tm_machine_has_headers())
		return FIND(finding, FINE, "installed for Linux %s",
			    kernel.release);
	return FIND(
		finding, WARNING,
		"missing, so no module can be built for this kernel; install linux-headers-%s",
		kernel.release);
}

static enum verdict check_module(struct tm_error *finding)
{
	if (!tm_module_is_loaded() && !tm_uses_system_daemon())
		return FIND(
			finding, FAILED,
			"not loaded, and TRACEMARK_SOCKET keeps tracectl from loading it; unset that, or run 'modprobe tracemark'");
	if (!tm_module_is_loaded() && geteuid())
		return FIND(
			finding, FAILED,
			"not loaded, and only root can load it; run 'sudo tracectl doctor'");
	if (tm_launch_module(finding))
		return FAILED;
	return FIND(finding, FINE, "loaded");
}

static enum verdict check_daemon(struct tm_error *finding)
{
	const char *version;

	if (!tm_module_is_loaded())
		return FIND(finding, SKIPPED, "needs the module");
	if (check_permission(finding) == FAILED)
		return FIND(finding, SKIPPED, "needs permission");
	if (tm_call(cli_ctl(), tm_request("hello", NULL)))
		return FIND(finding, FAILED, "%s", tracectl_error(cli_ctl()));

	version = tm_object_text(cli_ctl()->reply, "daemon_version");
	if (strcmp(version, tracectl_version()) != 0)
		return FIND(
			finding, WARNING,
			"version %s, where tracectl has %s; restart tracectld, which keeps the sessions",
			version, tracectl_version());
	return FIND(finding, FINE, "version %s, process %s", version,
		    tm_object_text(cli_ctl()->reply, "pid"));
}

static enum verdict check_events(struct tm_error *finding)
{
	struct json_object *shortfalls;
	size_t count;

	if (!cli_ctl()->reply)
		return FIND(finding, SKIPPED, "need the daemon");
	if (tm_call(cli_ctl(), tm_request("sources", NULL)))
		return FIND(finding, FAILED, "%s", tracectl_error(cli_ctl()));

	shortfalls = tm_object_get(cli_ctl()->reply, "shortfalls");
	count = tm_list_length(shortfalls);
	if (!count)
		return FIND(finding, FINE,
			    "every probe module loads and works");
	for (size_t i = 0; i < count; i++)
		show(WARNING, "events",
		     json_object_get_string(tm_list_item(shortfalls, i)));
	return FIND(
		finding, WARNING,
		"for a module that does not build, the build's log says why, and a newer Tracemark may help; for one that does not load, modprobe says why");
}

static enum verdict check_clock(struct tm_error *finding)
{
	if (tm_machine_trusts_tsc())
		return FIND(finding, FINE, "the TSC is stable");
	return FIND(
		finding, WARNING,
		"the kernel finds the TSC unstable, so events use the slower monotonic clock; 'dmesg | grep -i tsc' says why, and tsc=reliable overrules it");
}

int cmd_doctor(int argc, const char **argv)
{
	static const struct {
		const char *subject;
		enum verdict (*run)(struct tm_error *finding);
	} checks[] = {
		{ "permission", check_permission },
		{ "lockdown", check_lockdown },
		{ "headers", check_headers },
		{ "module", check_module },
		{ "daemon", check_daemon },
		{ "events", check_events },
		{ "clock", check_clock },
	};
	bool failed = false;

	cli_parse(argc, argv, NULL, 0, 0);
	for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
		struct tm_error finding;
		enum verdict verdict = checks[i].run(&finding);

		show(verdict, checks[i].subject, finding.message);
		failed |= verdict == FAILED;
	}
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
