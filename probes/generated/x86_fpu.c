// SPDX-License-Identifier: GPL-2.0-only
/* Generated probes for the state of the FPU. */
#define TM_HEADER "asm/trace/fpu.h"
#include "generate.h"
