# SPDX-License-Identifier: GPL-2.0-only
"""The fields of all three tiers, held against ftrace's for the same run."""

from collections import Counter, defaultdict

import ftrace_pages
import pytest
from recording import record, sources

from harness import read_trace

# The load fires each of these.
EVENTS = {
    "written": """
        sched:sched_switch sched:sched_waking sched:sched_wakeup sched:sched_wakeup_new
        sched:sched_migrate_task sched:sched_process_fork sched:sched_process_exec
        sched:sched_process_exit sched:sched_process_free irq:irq_handler_entry
        irq:irq_handler_exit irq:softirq_entry irq:softirq_exit irq:softirq_raise
        sched:sched_stat_runtime
    """,
    "generated": """
        block:block_bio_queue block:block_rq_issue block:block_rq_complete
        module:module_load module:module_get napi:napi_poll power:cpu_idle
        printk:console signal:signal_generate signal:signal_deliver skb:kfree_skb
        sock:inet_sock_set_state task:task_newtask task:task_rename
        timer:hrtimer_start timer:hrtimer_expire_entry timer:timer_start
        net:net_dev_queue workqueue:workqueue_execute_start kmem:mm_page_alloc
    """,
    "bridge": """
        sched:sched_process_wait workqueue:workqueue_queue_work
    """,
}

WRITTEN = {name.split(":")[1] for name in EVENTS["written"].split()}
WRITTEN |= {"sched_pi_setprio"}

SYSTEMS = """
    sched irq block exceptions filemap irq_vectors mmap_lock module napi pagemap
    power printk signal skb sock task timer tlb vmscan workqueue net tcp
"""

BESIDE_FTRACE = """
ftrace=/sys/kernel/tracing/instances/probes
[ ! -d $ftrace ] || rmdir $ftrace
tracectl create -o /tmp/fields --buffer-size 16M -e '{events}'
mkdir $ftrace
echo 0 >$ftrace/tracing_on
echo 8192 >$ftrace/buffer_size_kb
set -f
printf '%s\\n' {events} >$ftrace/set_event
cat $(sed "s,:,/,; s,.*,$ftrace/events/&/format," $ftrace/set_event) >formats
set +f
[ ! -d /sys/module/loop ] || rmmod loop
tracectl start
echo 1 >$ftrace/tracing_on

modprobe loop
truncate -s 1M /tmp/disk
device=$(losetup -f --show /tmp/disk)
dd if=/dev/zero of=$device bs=4k count=4 oflag=direct status=none
losetup -d $device
ip link set lo up
(echo hello >/dev/udp/127.0.0.1/9; : </dev/tcp/127.0.0.1/9) 2>/dev/null || true
taskset 1 nice -n 7 taskset 2 sleep 0.01
echo '<4>a line for the probes' >/dev/kmsg
cat formats >/dev/null

echo 0 >$ftrace/tracing_on
tracectl destroy
for cpu in 0 1; do
    dd if=$ftrace/per_cpu/cpu$cpu/trace_pipe_raw iflag=nonblock bs=4k obs=1M \
        of=cpu$cpu 2>/dev/null || true
done
rmdir $ftrace
rm /tmp/disk
cp -r /tmp/fields trace; rm -r /tmp/fields
"""

# These read a counter that may move between one tracer's probe and the other's.
MOVING = {
    "timer_start": {"now"},
    "timer_expire_entry": {"now"},
    "module_get": {"refcnt"},
    "module_put": {"refcnt"},
}

# Running, S, D, stopped, traced, dead, zombie, parked, idle, preempted
STATES = {0: 0, 1: 1, 2: 2, 4: 1, 8: 1, 16: 64, 32: 64, 64: 1, 128: 1, 256: 0}


def as_written(fields):
    """Translates ftrace's fields to Trace Compass's."""
    result = {}
    for name, value in fields.items():
        if name == "prev_state":
            result[name] = STATES[value]
            result["prev_task_state"] = "RSDTtXZPI+"[value.bit_length()]
        elif name not in ("group_dead", "success"):  # only some kernels have these
            shift = name.endswith("prio")
            result[name.replace("pid", "tid")] = value - 100 if shift else value
    return result


def same(ours, theirs):
    if isinstance(theirs, bytes) and isinstance(ours, list):
        size = len(theirs) // max(len(ours), 1)
        mask = (1 << 8 * size) - 1
        return theirs == b"".join((n & mask).to_bytes(size, "little") for n in ours)
    return ours == theirs


def first_missing(ours, theirs, ignored):
    """Returns the first of ftrace's events that is not in our longer run."""
    remaining = list(ours)
    at = last = 0
    for expected in theirs:
        names = expected.keys() - ignored
        # An interrupt between the two probes swaps one event with all of its own.
        # So look back a little, and move on only after two matches in a row.
        for i in range(max(at - 8, 0), len(remaining)):
            if all(same(remaining[i][name], expected[name]) for name in names):
                at, last = i if i == last else at, i
                del remaining[i]
                break
        else:
            return expected, remaining[max(at - 1, 0) : at + 2]
    return None


def compare_with_ftrace(guest, share, platform, patterns):
    """Returns the tier of each event that fired, having found it equal."""
    events = " ".join(patterns)
    guest.run(BESIDE_FTRACE.format(events=events))
    trace = read_trace(share / "trace")
    assert trace.discarded == 0
    tiers = {n.split(":")[1]: tier for n, tier in sources(guest, events).items()}

    ours, theirs = defaultdict(list), defaultdict(list)
    for event in trace.events:
        ours[event.name, event.cpu].append(event)
    formats = ftrace_pages.parse_formats((share / "formats").read_text())
    word_size = 4 if platform.name == "i386" else 8
    for cpu in (0, 1):
        pages = (share / f"cpu{cpu}").read_bytes()
        for name, fields in ftrace_pages.decode(pages, formats, word_size):
            written = name in WRITTEN - {"sched_stat_runtime"}
            theirs[name, cpu].append(as_written(fields) if written else fields)

    # Linux 5.10 has each tracer read the state itself, which a waker may change.
    racing = {"sched_switch": {"prev_state", "prev_task_state"}}
    moving = MOVING | (racing if platform.name == "5.10" else {})
    missing = {
        key: first_missing(ours[key], expected, moving.get(key[0], set()))
        for key, expected in theirs.items()
    }
    assert {key: found for key, found in missing.items() if found} == {}
    equal = {name: tiers[name] for name, _ in theirs}
    print(f"{sum(map(len, theirs.values()))} records of {Counter(equal.values())}")
    return equal


@pytest.mark.smoke
def test_fields_equal_ftraces(guest, share, platform):
    tiers = {name: tier for tier, names in EVENTS.items() for name in names.split()}
    assert compare_with_ftrace(guest, share, platform, tiers) == {
        name.split(":")[1]: tier for name, tier in tiers.items()
    }


@pytest.mark.slow
def test_fields_of_whole_systems_equal_ftraces(guest, share, platform):
    patterns = [f"{system}:*" for system in SYSTEMS.split()]
    # Not lockdep's: one interrupt fires more of them than first_missing() looks back.
    patterns += ["lock:contention_begin", "lock:contention_end"]
    assert len(compare_with_ftrace(guest, share, platform, patterns)) >= 60


def test_an_event_has_the_same_fields_in_each_tier(guest):
    """The tier depends on the kernel and the build, and no reader should notice."""
    moved = "kmem:* net:* raw_syscalls:* tcp:* workqueue:* sched:sched_stat_runtime"

    def listed():
        events = guest.run(f"set -f; tracectl list --json {moved}").json()["events"]
        fields = {e["name"]: sorted(e["fields"], key=str) for e in events}
        return fields, Counter(e["source"] for e in events)

    own, tiers = listed()
    assert tiers["generated"] >= 20
    guest.unload()
    systems = "{kmem,net,raw_syscalls,tcp,workqueue,sched}"
    try:
        guest.run(f"""
            mkdir -p /etc/modprobe.d
            printf 'install tracemark-probe-%s /bin/true\\n' {systems} \\
                >/etc/modprobe.d/tiers.conf
        """)
        bridged, tiers = listed()
    finally:
        guest.run("rm /etc/modprobe.d/tiers.conf")
        guest.unload()
    assert set(tiers) == {"bridge"}
    assert own == bridged


def test_fork_names_threads_and_their_process(guest, share):
    script = "probe_calls racing & echo $! >pid; wait"
    trace = record(guest, share, "sched_process_fork", script)
    pid = int((share / "pid").read_text())
    forks = [e for e in trace.named("sched_process_fork") if e["child_pid"] == pid]
    assert [(e["child_tid"] == pid, e["parent_pid"] == pid) for e in forks] == [
        (True, False),
        (False, True),
    ]
