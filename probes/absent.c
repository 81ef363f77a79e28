// SPDX-License-Identifier: GPL-2.0-only
/*
 * Takes the place of a probe that does not build for this kernel, because DKMS
 * expects the same modules from every build.
 */
#include <linux/module.h>

/* The daemon reads this, and tells the user. */
static bool empty = true;
module_param(empty, bool, 0444);
MODULE_PARM_DESC(empty, "The probe does not build for this kernel");

MODULE_DESCRIPTION(
	"Tracemark probes that do not build for this kernel (empty)");
MODULE_LICENSE("GPL");
