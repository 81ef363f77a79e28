/* SPDX-License-Identifier: GPL-2.0-only */
#include <linux/sched.h>

#define current_uid() (current->uid)
#define __kuid_val(uid) (uid)
#define raw_smp_processor_id() 0
