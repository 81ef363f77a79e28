/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which argument of which system call takes which constants.
 */
#ifndef TRACECTL_VIEW_CONSTANTS_H
#define TRACECTL_VIEW_CONSTANTS_H

#include <stdint.h>

/* Applies where the bits of mask have this value. A list ends without text. */
struct constant {
	uint64_t mask, value;
	const char *text;
};

/* How to show a value, or one for which the list has no name */
enum argument_form {
	FORM_AS_RECORDED,
	FORM_HEX,
	FORM_OCTAL,
	FORM_SIGNAL,
	FORM_DEVICE,
	FORM_WIDE, /* its constants have more than 32 bits */
	FORM_DIRECTORY, /* a descriptor, or AT_FDCWD */
};

/* The first that fits applies. */
struct argument_rule {
	const char *calls; /* apart by spaces */
	const char *argument;
	const struct constant *constants; /* or NULL */
	enum argument_form form;
	/* If set, it fits only where that other argument has that value. */
	const char *when;
	uint32_t is;
};

/* It ends without calls. */
extern const struct argument_rule argument_rules[];

#endif
