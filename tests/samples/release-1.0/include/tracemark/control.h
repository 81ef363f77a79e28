/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * Steering the tracer from a module, in any context, NMI included.
 *
 * These are markers underneath: without the tracer they do nothing, and the
 * module still loads.
 */
#ifndef _TRACEMARK_CONTROL_H
#define _TRACEMARK_CONTROL_H

#include <tracemark/marker.h>

enum tracemark_request {
	TRACEMARK_OFF,
	TRACEMARK_ON,
	TRACEMARK_SNAPSHOT,
};

static __always_inline void __tracemark_request(enum tracemark_request request)
{
	__TRACEMARK(TRACEMARK_SITE_CONTROL, "control", "%d", request);
}

/**
 * tracemark_off() - halt every running session, so that it keeps what it has
 */
static __always_inline void tracemark_off(void)
{
	__tracemark_request(TRACEMARK_OFF);
}

/**
 * tracemark_on() - resume every halted session, but none that a user stopped
 */
static __always_inline void tracemark_on(void)
{
	__tracemark_request(TRACEMARK_ON);
}

/**
 * tracemark_snapshot() - have the daemon write out every flight session
 */
static __always_inline void tracemark_snapshot(void)
{
	__tracemark_request(TRACEMARK_SNAPSHOT);
}

#endif /* _TRACEMARK_CONTROL_H */
