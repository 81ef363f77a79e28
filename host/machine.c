// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reads the machine's settings from sysfs and procfs. */
#include <stdio.h>
#include <string.h>
#include <sys/klog.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "machine.h"

#define SYSLOG_ACTION_READ_ALL 3

/* The beginning of a file, padded with zeros; only those if it is unreadable */
struct content {
	char text[256];
};

static struct content read_start(const char *path)
{
	struct content content = { 0 };
	FILE *file = fopen(path, "re");

	if (file) {
		if (!fread(content.text, 1, sizeof(content.text) - 1, file))
			content.text[0] = '\0';
		fclose(file);
	}
	return content;
}

enum tm_lockdown tm_machine_lockdown(void)
{
	struct content modes = read_start("/sys/kernel/security/lockdown");

	if (strstr(modes.text, "[confidentiality]"))
		return TM_LOCKDOWN_CONFIDENTIALITY;
	return strstr(modes.text, "[integrity]") ? TM_LOCKDOWN_INTEGRITY :
						   TM_LOCKDOWN_NONE;
}

bool tm_machine_has_secure_boot(void)
{
	struct content variable = read_start(
		"/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c");

	/* The value follows four bytes of attributes. */
	return variable.text[4] == 1;
}

bool tm_machine_modules_disabled(void)
{
	return read_start("/proc/sys/kernel/modules_disabled").text[0] == '1';
}

bool tm_machine_has_headers(void)
{
	struct utsname kernel = { 0 };
	char path[256];

	uname(&kernel);
	snprintf(path, sizeof(path), "/lib/modules/%s/build/Makefile",
		 kernel.release);
	return !access(path, F_OK);
}

bool tm_machine_trusts_tsc(void)
{
	struct content clocks = read_start(
		"/sys/devices/system/clocksource/clocksource0/available_clocksource");

	return strstr(clocks.text, "tsc");
}

void tm_machine_last_message(const char *prefix, char *text, size_t size)
{
	char tail[1024] = "";
	int length = klogctl(SYSLOG_ACTION_READ_ALL, tail, sizeof(tail) - 1);
	const char *line, *found;

	tail[length > 0 ? length - 1 : 0] = '\0';
	line = strrchr(tail, '\n');
	found = strstr(line ? line : tail, prefix);
	snprintf(text, size, "%s", found ? found + strlen(prefix) : "");
}
