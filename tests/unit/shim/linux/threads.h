/* SPDX-License-Identifier: GPL-2.0-only */
#define PID_MAX_LIMIT (4 << 20)
