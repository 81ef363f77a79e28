// SPDX-License-Identifier: GPL-2.0-only
/* The one lock of the control side. */
#include "mutex.h"

DEFINE_MUTEX(tm_mutex);
