/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Facts about this machine that decide whether it can be traced. */
#ifndef TM_MACHINE_H
#define TM_MACHINE_H

#include <stdbool.h>
#include <stddef.h>

enum tm_lockdown {
	TM_LOCKDOWN_NONE,
	TM_LOCKDOWN_INTEGRITY,
	TM_LOCKDOWN_CONFIDENTIALITY,
};

#define TM_LOCKDOWN_MESSAGE \
	"kernel lockdown is set to confidentiality, which forbids tracing; boot without lockdown=confidentiality"

enum tm_lockdown tm_machine_lockdown(void);
bool tm_machine_has_secure_boot(void);
bool tm_machine_modules_disabled(void);
/* Those of the running kernel, for building modules */
bool tm_machine_has_headers(void);
/* Whether the kernel still offers the TSC as a clock */
bool tm_machine_trusts_tsc(void);
/* What follows prefix in the kernel's last message; "" if it is not there */
void tm_machine_last_message(const char *prefix, char *text, size_t size);

#endif /* TM_MACHINE_H */
