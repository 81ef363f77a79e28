// SPDX-License-Identifier: GPL-2.0-only
/* The same markers and functions, in a 32-bit program. */
#include "marked_server.c" /* NOLINT(bugprone-suspicious-include) */
