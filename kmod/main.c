// SPDX-License-Identifier: GPL-2.0-only
/* Loading and unloading. */
#include <linux/module.h>
#include <tracemark/internal/hotplug.h>

#include "attach.h"
#include "block.h"
#include "boot.h"
#include "clock.h"
#include "crash.h"
#include "debugfs.h"
#include "defer.h"
#include "device.h"
#include "drift.h"
#include "emit.h"
#include "maps_watch.h"
#include "marker.h"
#include "netlink.h"
#include "reserved.h"
#include "subscriber.h"

/* In order of dependence. Once a session can be made, nothing may fail. */
static const struct {
	int (*init)(void);
	void (*exit)(void);
} parts[] = {
	{ tm_reserved_init, tm_reserved_exit },
	{ tm_block_init, tm_block_exit },
	{ tm_hotplug_init, tm_hotplug_exit },
	{ tm_defer_init, tm_defer_exit },
	{ tm_clock_init, tm_clock_exit },
	{ tm_drift_init, tm_drift_exit },
	{ tm_emit_init, tm_emit_exit },
	{ NULL, tm_attach_exit },
	{ NULL, tm_subscriber_exit },
	{ NULL, tm_maps_watch_exit },
	{ tm_marker_init, tm_marker_exit },
	{ tm_crash_init, tm_crash_exit },
	{ tm_debugfs_init, tm_debugfs_exit },
	{ tm_device_init, tm_device_exit },
	{ tm_netlink_init, tm_netlink_exit },
};

static void stop_parts(size_t count)
{
	while (count--)
		parts[count].exit();
}

static int __init tm_init(void)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(parts); i++) {
		int err = parts[i].init ? parts[i].init() : 0;

		if (err) {
			stop_parts(i);
			return err;
		}
	}
	tm_boot_start();
	return 0;
}
module_init(tm_init);

/* Sessions and open files pin the module, so there are none. */
static void __exit tm_exit(void)
{
	stop_parts(ARRAY_SIZE(parts));
}
module_exit(tm_exit);

MODULE_DESCRIPTION("Static marker tracer");
MODULE_LICENSE("GPL");
MODULE_INFO(tracemark_abi, __stringify(TM_ABI_VERSION));
