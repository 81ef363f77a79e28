/* SPDX-License-Identifier: GPL-2.0-only */
#include "lockdown.h"
#include "mutex.h"
