// SPDX-License-Identifier: GPL-2.0-only
/* Keeps flight rings from overwriting what an oops or the console still needs. */
#include <linux/moduleparam.h>
#include <linux/printk.h>

#include "overwrite.h"
#include "ring.h"

bool tm_freeze_on_oops = true;
module_param_named(freeze_on_oops, tm_freeze_on_oops, bool, 0644);
MODULE_PARM_DESC(
	freeze_on_oops,
	"Freeze flight sessions at an oops, until the daemon has dumped them (default on)");

atomic_t tm_console_printing;

/*
 * The kernel prints an oops before it tells anyone, and a slow console leaves
 * other CPUs time to overwrite everything. So rings ask before each packet.
 */
bool tm_ring_may_overwrite(void)
{
	return !(READ_ONCE(oops_in_progress) && READ_ONCE(tm_freeze_on_oops)) &&
	       !atomic_read(&tm_console_printing);
}
