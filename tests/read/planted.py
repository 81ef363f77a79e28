# SPDX-License-Identifier: GPL-2.0-only
"""Records the stalls that tests/programs/stall.c plants, and a hang."""

import re

from harness import Guest, Options

# Each request to this disk takes that many ms.
SLOW_DISK = """
if [ ! -d /sys/module/scsi_debug ]; then
    modprobe -a sd_mod ext4; modprobe scsi_debug dev_size_mb=16 delay=0
    until [ -b /dev/sda ]; do sleep 0.1; done
    mkfs.ext4 -q -b 4096 -E lazy_itable_init=0,nodiscard /dev/sda
    mkdir -p /var/db; mount -o noatime,nobarrier,commit=600 /dev/sda /var/db
    echo first >/var/db/journal; sync
fi
until echo {ms}000000 >/sys/bus/pseudo/drivers/scsi_debug/ndelay; do sleep 0.1; done
"""

# 10 ms of every 250 ms
QUOTA = """
echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
mkdir -p /sys/fs/cgroup/box; echo 10000 250000 >/sys/fs/cgroup/box/cpu.max
"""

# While such a guest waits for the host's files, its clock leaps to the next
# timer, which makes a stall of seconds. Touching a file copies it into the guest's
# memory, and a first session loads the modules that later ones need.
SETTLE = """
touch -ch /usr/lib*/ld-linux* $(grep -o '/usr/lib.*[.]so.*' /proc/$$/maps | sort -u)
cd /usr/bin; touch -ch stall sh dash bash seq gzip cat wc sha256sum; cd /tmp
seq 1 | gzip | cat | wc | sha256sum; stall || sh -c true
tracectl record --all-tasks -o first -- true
"""

SOFTIRQ = "/sys/module/tm_test_softirq/parameters/run"
IN_BOX = "sh -c 'echo $$ >/sys/fs/cgroup/box/cgroup.procs; exec stall throttle'"

# By name: what to prepare, and the command
STALLS = {
    "journal": (SLOW_DISK.format(ms=80), "stall journal /var/db/journal"),
    # Its one request must outlast an execve on the debug kernel.
    "fault": (SLOW_DISK.format(ms=400), "stall fault /var/db/journal"),
    "pipeline": ("", "stall pipeline"),
    "server": ("", "stall server"),
    "hog": ("", "stall hog"),
    "throttle": (QUOTA, IN_BOX),
    "softirq": ("modprobe tm_test_softirq", f"stall softirq {SOFTIRQ}"),
    "inversion": ("", "stall inversion"),
}


def counting_guest(platform, workspace, name, script=":"):
    """For a fixture: a guest whose time is instructions, whatever the host's load."""
    share = workspace / "share" / f"{name}-{platform.name}"
    share.mkdir()
    options = Options(icount=True)
    # Linux 6.1 awaits its second CPU with no pause, so QEMU may never run that.
    if platform.release.startswith(("5.10.", "6.1.")):
        options = Options(cpus=1, memory=2048, icount=True)
    guest = Guest(platform, workspace / share.name, share, options)
    guest.run(script)
    yield guest
    guest.close()
    guest.check_kernel()


def record(guest, stall, folder, options="--all-tasks"):
    """Leaves a trace in `folder`, and what the victim printed in its file victim."""
    preparation, command = STALLS[stall]
    guest.run(
        f"""{preparation}
        # A shell would look at its folder, and so wait for the host.
        env -C /tmp PWD=/tmp tracectl record {options} -o {folder} -- {command} \
            >/tmp/victim
        mkdir -p {folder}/extra; cp -r /tmp/{folder} .; cp /tmp/victim {folder}/extra
        rm -r /tmp/{folder}"""
    )
    return guest.directory / folder


def victim(folder):
    """The tid of the task that was stalled, and for how many ns by its own clock."""
    return tuple(map(int, (folder / "extra/victim").read_text().split()))


def hang(guest, image):
    """Hangs CPU 1 with interrupts off, and dumps the guest's memory.

    Returns for how many ns the console shows it to have hung.
    """
    guest.run(
        "modprobe tm_test_crash steps=1; sleep 0; taskset 2 sh -c true;"
        "taskset 1 tracectl create --mode flight --buffer-size 1M --start"
    )
    # Starting a program may need every CPU, so this starts none after the hang.
    guest.start(
        """taskset -p 1 $$; mkfifo /tmp/never; exec 3<>/tmp/never
        taskset 2 sh -c 'echo spin >/sys/kernel/debug/tm_test_crash' &
        while :; do read -t 0.5 -u 3 || echo '<2>half a second' >/dev/kmsg; done"""
    )
    guest.wait_console("(?s)tm_test_crash: spinning(.*?half a second){3}")
    guest.qmp("stop")
    guest.qmp("dump-guest-memory", paging=False, protocol=f"file:{image}")
    since = guest.console().partition("tm_test_crash: spinning")
    times = [re.findall(r"\[ *(\d+\.\d+)\]", part)[-1] for part in since[::2]]
    return (float(times[1]) - float(times[0])) * 1e9
