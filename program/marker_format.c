// SPDX-License-Identifier: GPL-2.0-only
/* The kernel's own parser, so that a file shows the fields that a trace will. */
#include "../kmod/marker_format.c" /* NOLINT(bugprone-suspicious-include) */
