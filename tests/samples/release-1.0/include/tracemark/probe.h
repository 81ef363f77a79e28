/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/* Attaching a function of one's own to a marker. This needs tracemark.ko. */
#ifndef _TRACEMARK_PROBE_H
#define _TRACEMARK_PROBE_H

#include <linux/types.h>

/**
 * struct tracemark_probe - a function that runs at each hit of a marker
 * @marker: the marker's name, MODULE:NAME
 * @format: the exact format that @call expects, or NULL for any
 * @call: runs in the marker's context, with preemption disabled. It gets the
 *	marker's format, and its arguments in order; cast each to its own type.
 */
struct tracemark_probe {
	const char *marker;
	const char *format;
	void (*call)(struct tracemark_probe *probe, const char *format,
		     const u64 *args);
};

/**
 * tracemark_probe_attach() - call a probe at every site of its marker
 * @probe: stays valid and unchanged until tracemark_probe_detach()
 *
 * If the marker's module is not loaded, the probe waits for it; a mismatch
 * found then is logged, and that site is left alone.
 *
 * Context: May sleep.
 * Return: 0; -EINVAL if a site has another format; -EEXIST if @probe is
 * attached already; -EPERM under lockdown; -ENOMEM.
 */
int tracemark_probe_attach(struct tracemark_probe *probe);

/**
 * tracemark_probe_detach() - remove a probe, and wait for its calls to end
 * @probe: as attached
 *
 * Context: May sleep.
 */
void tracemark_probe_detach(struct tracemark_probe *probe);

#endif /* _TRACEMARK_PROBE_H */
