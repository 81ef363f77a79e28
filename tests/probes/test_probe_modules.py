# SPDX-License-Identifier: GPL-2.0-only
"""Probe modules: how they build for a changed kernel, load and unload."""

import re
import shutil
from pathlib import Path

import pytest
from probe_builds import copy_probes, make
from recording import record, sources

from harness import build, read_trace

SYSTEMS = ("sched", "irq", "syscalls", "timer")
MODULES = " ".join(f"tracemark-probe-{system}" for system in SYSTEMS)
EVENTS = "sched_switch,softirq_entry,hrtimer_start,syscalls:openat"
RECORDED = {"sched_switch", "softirq_entry", "hrtimer_start", "sys_openat"}


@pytest.mark.smoke
def test_every_probe_builds_for_a_stock_kernel(platform):
    verdicts = list((build.modules(platform.kernel) / "probes").glob(".*.verdict"))
    assert len(verdicts) >= 26
    assert [path.name for path in verdicts if path.read_text().strip()] == []
    # Only these have events that need something private to the kernel.
    partial = {
        path.stem[1:]
        for path in verdicts[0].parent.glob(".*.bridged")
        if path.read_text()
    }
    assert partial <= {"kmem", "net", "tcp", "workqueue"}


def loaded(guest):
    modules = guest.run("cat /proc/modules").stdout
    return set(re.findall(r"^tracemark_probe_(\w+)", modules, re.MULTILINE))


def test_modules_load_on_demand_and_stay_while_they_record(guest, share):
    guest.unload()
    guest.run(f"tracectl create -o trace -e {EVENTS}")
    # Tracefs cannot tell what a system that it lacks has, so that one is asked too.
    known = set(guest.run("ls /sys/kernel/tracing/events").stdout.split())
    assert loaded(guest) & known == set(SYSTEMS)
    assert loaded(guest) - known <= {"ipi", "lock", "mmap_lock"}
    # Until the session runs they may go, and starting it brings them back.
    guest.run(f"rmmod {MODULES}; tracectl start; sleep 0.01")
    refusals = guest.run(f"rmmod {MODULES}", check=False).stderr
    assert refusals.count("is in use") == len(SYSTEMS)
    guest.run(f"tracectl stop; rmmod {MODULES}")
    events = read_trace(share / "trace").events
    assert {event.plain_name for event in events} >= RECORDED


def test_late_probe_modules_join_a_running_session(guest, share):
    guest.unload()
    # Patterns that name no system load no module.
    events = "*:sched_switch,*:softirq_entry,*:hrtimer_start,*:*sys_enter_openat"
    guest.run(f"modprobe tracemark boot_events='{events}'")
    assert loaded(guest) == set()
    guest.run(
        f"""
        modprobe --all {MODULES}
        sleep 0.01
        tracectl snapshot boot -o trace
        """
    )
    guest.unload()
    events = read_trace(share / "trace").events
    assert {event.plain_name for event in events} >= RECORDED


@pytest.mark.parametrize(
    ("events", "sessions"),
    [("sched_switch", 2), pytest.param(EVENTS, 5, marks=pytest.mark.slow)],
)
def test_modules_come_and_go_while_sessions_do(guest, share, events, sessions):
    modules = MODULES if events == EVENTS else "tracemark-probe-sched"
    churn = guest.start(
        f"""
        until [ -e enough ]; do
            for module in {modules}; do
                modprobe $module
                rmmod $module 2>/dev/null || true
            done
            echo >>rounds
        done
        """
    )
    # A module that goes while a session starts joins it in the next whole round.
    for number in range(sessions):
        guest.run(
            f"""
            tracectl create -o {number} -e {events}
            tracectl start
            : >rounds
            until (($(wc -l <rounds) >= 2)); do sleep 0.2; done
            tracectl destroy
            """
        )
    guest.run("touch enough")
    churn.wait()
    for number in range(sessions):
        assert read_trace(share / str(number)).named("sched_switch")


@pytest.mark.slow
def test_modules_of_dynamic_events_come_and_go_too(guest, share):
    modules = "tracemark-probe-{bridge,kprobe,function}"
    churn = guest.start(
        f"until [ -e enough ]; do modprobe -a {modules}; rmmod {modules} || true; done"
    )
    # A session that loses the race is refused, or lacks that module's events.
    events = "sched_process_wait,kprobe:kernel_wait4,function:do_wait"
    script = f"""
        tracectl create -o $(mktemp -dp /tmp) -e {events} || exit 0
        tracectl start; /bin/true; tracectl destroy
    """
    for _ in range(4):
        guest.run(script)
    guest.run("touch enough")
    churn.wait()
    names = {event.name for event in record(guest, share, events, "/bin/true").events}
    assert names >= {"sched_process_wait", "kprobe_kernel_wait4", "function_entry"}


def change(text, event, old, new):
    """Replaces the first `old` after the event's name."""
    before, name, after = re.split(rf"(\({event},)", text, maxsplit=1)
    assert old in after
    return before + name + after.replace(old, new, 1)


def add_parameter(text, event):
    text = change(text, event, "),", ", int added),")
    return re.sub(
        rf"(\({event},.*?TP_ARGS\(.*?)\)", r"\1, added)", text, count=1, flags=re.S
    )


CHANGES = {
    "sched": lambda text: add_parameter(text, "sched_switch"),
    "timer": lambda text: add_parameter(text, "hrtimer_start"),
    "signal": lambda text: change(text, "signal_generate", "task->pid", "task->gone"),
    "task": lambda text: change(
        text, "task_rename", "task->pid", "({ extern int hidden(void); hidden(); })"
    ),
}


def stock_header(platform, system):
    makefile = (platform.headers / "Makefile").read_text()
    common = re.search(r"^include (/.*)/Makefile$", makefile, re.M)
    top = Path(common[1]) if common else platform.headers
    return (top / "include" / "trace" / "events" / f"{system}.h").read_text()


def build_with_changes(platform, folder):
    """Builds the changed systems' modules alone, and returns make's output."""
    headers = folder / "changed" / "trace" / "events"
    headers.mkdir(parents=True)
    for system, edit in CHANGES.items():
        (headers / f"{system}.h").write_text(edit(stock_header(platform, system)))
    copy_probes(folder)
    (folder / "probes/dynamic/kprobe.c").write_text("#include <linux/gone.h>\n")
    return make(
        platform,
        folder,
        f"NOSTDINC_FLAGS=-nostdinc -I{folder}/changed"
        # Linux 5.10 takes stdarg.h from the compiler.
        " -isystem $(shell $(CC) -print-file-name=include)",
        "TRACEMARK_SYSTEMS=timer signal task",
        "tm-written=sched",
        "tm-dynamic=kprobe",
    )


def test_changed_tracepoints_are_still_recorded(guest, share, platform, tmp_path):
    output = build_with_changes(platform, tmp_path)
    compiled = re.findall(r"CC \[M\] +(\S+)", output)
    assert len(compiled) == len(set(compiled)), output
    assert "changed the prototype of sched:sched_switch" in output
    assert re.search("signal:signal_generate are left.*do not compile", output)
    assert re.search("task:task_rename are left.*does not export hidden", output)
    assert "probe-kprobe is empty, and no kprobe can be recorded" in output

    for system in (*CHANGES, "kprobe"):
        shutil.copy(tmp_path / f"probes/tracemark-probe-{system}.ko", share)
    expected = {
        "sched:sched_switch": "bridge",
        "sched:sched_waking": "written",
        "timer:hrtimer_start": "generated",
        "signal:signal_generate": "bridge",
        "signal:signal_deliver": "generated",
        "task:task_rename": "bridge",
        "task:task_newtask": "generated",
    }
    guest.unload()
    try:
        guest.run("modprobe tracemark; for module in *.ko; do insmod $module; done")
        trace = record(guest, share, ",".join(expected), "sleep 0.01")
        assert sources(guest, ",".join(expected)) == expected
        (session,) = guest.run("tracectl status --json").json()["sessions"]
        assert sorted(text.split(", as ")[0] for text in session["shortfalls"]) == [
            "sched:sched_switch goes through the slower bridge",
            "signal:signal_generate goes through the slower bridge",
            "task:task_rename goes through the slower bridge",
        ]
        refusal = guest.run("tracectl enable kprobe:vfs_read", check=False)
        assert "probe-kprobe does not build for this kernel" in refusal.stderr
    finally:
        guest.unload()
    assert {name.split(":")[1] for name in expected} <= {e.name for e in trace.events}
    assert "sleep" in trace.values("sched_switch", "prev_comm")


@pytest.mark.slow
def test_any_public_system_can_be_generated(guest, share, platform, tmp_path):
    copy_probes(tmp_path)
    only = ("tm-written=", "tm-dynamic=")
    make(platform, tmp_path, "TRACEMARK_SYSTEMS=oom bridge", *only)
    [module] = tmp_path.glob("probes/*.ko")
    shutil.copy(module, share)
    guest.unload()
    try:
        guest.run(f"modprobe tracemark; insmod {module.name}")
        script = "sh -c 'echo 321 >/proc/self/oom_score_adj'"
        trace = record(guest, share, "oom_score_adj_update", script)
        assert set(sources(guest, "oom:*").values()) == {"generated"}
    finally:
        guest.unload()
    assert trace.values("oom_score_adj_update", "oom_score_adj") == [321]
