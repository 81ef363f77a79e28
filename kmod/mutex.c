// SPDX-License-Identifier: GPL-2.0-only
/* The one lock of the control side, and the list that writers walk without it. */
#include "mutex.h"
#include "session.h"

DEFINE_MUTEX(tm_mutex);
LIST_HEAD(tm_sessions);
