// SPDX-License-Identifier: GPL-2.0-only
/* The same calls from a 32-bit task. */
#include "fd_calls.c" /* NOLINT(bugprone-suspicious-include) */
