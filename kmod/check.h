/* SPDX-License-Identifier: GPL-2.0-only */
/* Compiling a filter's test into checks: see struct tm_check. */
#ifndef _TM_CHECK_H
#define _TM_CHECK_H

#include <tracemark/abi.h>
#include <tracemark/internal/route.h>

/*
 * Adds checks that all pass just when the test has the wanted result, to those
 * on the task or those on the fields. False if it finds no such checks, or no
 * room for them; any that it has added then still pass whenever they should.
 */
bool tm_checks_add(struct tm_checks *task, struct tm_checks *fields,
		   const struct tm_test *test, bool wanted,
		   const struct tm_descriptor *descriptor, u8 operand);

#endif /* _TM_CHECK_H */
