# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Suspends a guest to RAM, without the 9p devices, whose driver cannot resume.

# Their driver lets go of them once they are unmounted.
grep ' 9p ' /proc/mounts | cut -d' ' -f2 | xargs -n1 umount
cd /sys/bus/virtio/drivers/9pnet_virtio || exit
devices=$(echo virtio*)
for device in $devices; do
	echo "$device" >unbind
done
echo deep >/sys/power/mem_sleep
echo mem >/sys/power/state
for device in $devices; do
	echo "$device" >bind
done

# Linux 7.3 does not connect the agent's port again, unless its driver starts afresh.
for _ in 1 2 3 4 5; do
	! grep -q 'host_connected: 1' /sys/kernel/debug/virtio-ports/* || exit 0
	sleep 1
done
cd ../virtio_console || exit
device=$(echo virtio*)
echo "$device" >unbind
echo "$device" >bind
