// SPDX-License-Identifier: LGPL-2.1-or-later
/* Loads modules through libkmod, and turns the failures of ours into remedies. */
#include <glob.h>
#include <libkmod.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "machine.h"
#include "modules.h"

#define MODULES "/lib/modules/"

/* Returns 0 or a negative errno; -ENOPKG if no such module is installed. */
static int insert(const char *name)
{
	struct kmod_ctx *kmod = kmod_new(NULL, NULL);
	struct kmod_list *found = NULL;
	int ret = -ENOPKG;

	if (!kmod)
		return -ENOMEM;
	kmod_set_log_priority(kmod, 0);
	if (!kmod_module_new_from_lookup(kmod, name, &found) && found) {
		struct kmod_module *module = kmod_module_get_module(found);
		const char *path = kmod_module_get_path(module);

		/* A file that has gone since depmod would pass for an unknown symbol. */
		if (!path || !access(path, F_OK))
			ret = kmod_module_probe_insert_module(module, 0, NULL,
							      NULL, NULL, NULL);
		kmod_module_unref(module);
	}
	kmod_module_unref_list(found);
	kmod_unref(kmod);
	/* A positive result is the status of an "install" command in modprobe.d. */
	return ret > 0 ? -EIO : ret;
}

static const char *describe(int code)
{
	if (code == ENOPKG)
		return "it is not installed";
	return code == ENOENT ? "it needs a symbol that this kernel lacks" :
				strerror(code);
}

int tm_module_load(const char *name, struct tm_error *error)
{
	int code = -insert(name);

	return code ? tm_fail(error, code, "cannot load %s: %s", name,
			      describe(code)) :
		      0;
}

/* Finds an installed tracemark.ko of a kernel that the glob release matches. */
static bool find_installed(const char *release, char *found, size_t size)
{
	char pattern[256];
	glob_t files;
	bool any;

	snprintf(pattern, sizeof(pattern),
		 MODULES "%s/{extra,updates,updates/dkms}/tracemark.ko*",
		 release);
	any = !glob(pattern, GLOB_BRACE, NULL, &files);
	if (any) {
		const char *name = files.gl_pathv[0] + strlen(MODULES);

		snprintf(found, size, "%.*s", (int)strcspn(name, "/"), name);
	}
	globfree(&files);
	return any;
}

static int advise_rebuild(const char *release, struct tm_error *error)
{
	if (!tm_machine_has_headers())
		return tm_error_append(
			error,
			", and this kernel's headers are missing; install linux-headers-%s, then run 'dkms autoinstall' or build Tracemark again",
			release);
	return tm_error_append(
		error,
		"; install tracemark-dkms and run 'dkms autoinstall', or build and install Tracemark for this kernel");
}

static int explain_missing(const char *release, struct tm_error *error)
{
	char other[128];

	if (find_installed(release, other, sizeof(other)))
		return tm_fail(
			error, ENOENT,
			"tracemark.ko is installed, but modprobe does not know of it; run 'depmod'");
	if (find_installed("*", other, sizeof(other)))
		tm_fail(error, ENOENT,
			"tracemark.ko is installed for Linux %s, but not for the running %s",
			other, release);
	else
		tm_fail(error, ENOENT,
			"tracemark.ko is not installed for Linux %s", release);
	return advise_rebuild(release, error);
}

static int explain_unsigned(struct tm_error *error)
{
	const char *who = "this kernel";

	if (tm_machine_has_secure_boot())
		who = "Secure Boot";
	else if (tm_machine_lockdown() != TM_LOCKDOWN_NONE)
		who = "kernel lockdown";
	return tm_fail(
		error, EKEYREJECTED,
		"%s allows only modules signed with a key that it trusts; sign tracemark.ko, or enrol the key of DKMS with 'mokutil --import /var/lib/dkms/mok.pub' and reboot",
		who);
}

static int explain(int code, struct tm_error *error)
{
	struct utsname kernel = { 0 };
	char reason[256];

	uname(&kernel);
	tm_machine_last_message("tracemark: ", reason, sizeof(reason));
	if (code == ENOPKG)
		return explain_missing(kernel.release, error);
	/* Only its log tells a symbol of another version from a bad option. */
	if (code == ENOEXEC || code == ENOENT ||
	    (code == EINVAL && strstr(reason, "Unknown symbol"))) {
		tm_fail(error, ENOEXEC,
			"tracemark.ko was built for another kernel than the running %s",
			kernel.release);
		return advise_rebuild(kernel.release, error);
	}
	if (code == EKEYREJECTED || code == ENOKEY)
		return explain_unsigned(error);
	if (code != EPERM)
		return tm_fail(
			error, EIO,
			"cannot load tracemark.ko (%s%s%s); check its options in /etc/modprobe.d, and 'dmesg'",
			strerror(code), *reason ? ": " : "", reason);

	if (tm_machine_modules_disabled())
		return tm_fail(
			error, EPERM,
			"kernel.modules_disabled forbids loading tracemark.ko; load it at boot, from /etc/modules-load.d");
	if (tm_machine_lockdown() == TM_LOCKDOWN_CONFIDENTIALITY)
		return tm_fail(error, EPERM, TM_LOCKDOWN_MESSAGE);
	if (tm_machine_lockdown() == TM_LOCKDOWN_INTEGRITY)
		return explain_unsigned(error);
	return tm_fail(
		error, EPERM,
		"you have no permission to load tracemark.ko, which takes CAP_SYS_MODULE; in a container, load it on the host");
}

bool tm_module_is_loaded(void)
{
	return !access("/sys/module/tracemark", F_OK);
}

int tm_launch_module(struct tm_error *error)
{
	int code = tm_module_is_loaded() ? 0 : -insert("tracemark");

	return code ? explain(code, error) : 0;
}
