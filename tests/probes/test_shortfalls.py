# SPDX-License-Identifier: GPL-2.0-only
"""When a probe does not build, every command says what that means."""

import subprocess
from contextlib import contextmanager

import pytest
from probe_builds import copy_probes, make
from test_probe_fields import EVENTS, compare_with_ftrace

from harness import read_trace

SOURCES = {
    "sched": "sched.c",
    "irq": "irq.c",
    "syscalls": "syscalls/*.c",
    "bridge": "dynamic/bridge*.c",
}
AT_BUILD = {
    "sched": "its events are left to the slower bridge",
    "irq": "its events are left to the slower bridge",
    "syscalls": "no system call can be recorded",
    "bridge": "no event can be recorded that lacks a working probe",
}
AT_RUN = {
    "sched": "sched events go through the slower bridge",
    "irq": "irq events go through the slower bridge",
    "syscalls": "no system call is recorded",
    "bridge": "no event is recorded that lacks a working probe of its own",
}
# Only these cannot be had at all.
REFUSED = {"syscalls": "syscalls:openat", "bridge": "sched_process_wait"}


def sentence(system):
    cause = f"tracemark-probe-{system} does not build for this kernel"
    return f"{AT_RUN[system]}, as {cause}"


@pytest.fixture(scope="module")
def broken(platform, workspace):
    """The folder of a build in which none of SOURCES compiles, with its output."""
    folder = workspace / "share" / f"broken-{platform.name}"
    copy_probes(folder)
    for pattern in SOURCES.values():
        for source in (folder / "probes").glob(pattern):
            source.write_text("#error the kernel has changed\n")
    only = ("TRACEMARK_SYSTEMS=", "tm-dynamic=bridge kprobe", "CONFIG_KRETPROBES=")
    (folder / "output").write_text(make(platform, folder, *only))
    return folder


@contextmanager
def emptied(guest, broken, *systems):
    """Puts the broken build's modules in the place of the working ones."""

    def remove():
        for system in systems:
            name = f"tracemark_probe_{system}"
            guest.wait_for(f"! test -d /sys/module/{name} || rmmod {name}")

    remove()
    guest.run("modprobe tracemark")
    for system in systems:
        guest.run(f"insmod {broken}/probes/tracemark-probe-{system}.ko")
    try:
        yield
    finally:
        guest.tidy()
        remove()


def read(tracectl, *arguments):
    done = subprocess.run([tracectl, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done
    return done.stdout + done.stderr


@pytest.mark.kernel("6.1", "newest", "5.10")
@pytest.mark.parametrize("system", SOURCES)
def test_every_command_tells_of_an_empty_probe(guest, share, tracectl, broken, system):
    output = (broken / "output").read_text()
    assert f"probe-{system} is empty, and {AT_BUILD[system]}: it does not" in output
    assert "no kprobe can be recorded: the kernel was built without CONFIG_K" in output

    said = sentence(system)
    events = "'default,sched:sched_process_*'"
    with emptied(guest, broken, system):
        assert f"warning events     {said}\n" in guest.run("tracectl doctor").stdout
        assert said in guest.run(f"tracectl list {events} >/dev/null").stderr
        if system in REFUSED:
            for command in ("list {}", "create -o no -e {}", "record -o no -e {} ls"):
                script = f"tracectl {command.format(REFUSED[system])}"
                refusal = guest.run(script, check=False)
                assert refusal.status != 0 and said in refusal.stderr, refusal
            assert not (share / "no").exists()

        created = guest.run(f"tracectl create --mode flight -e {events} --start")
        assert said in created.stderr
        # The kernel keeps it for the next daemon.
        guest.stop_daemon()
        assert f"shortfall: {said}\n" in guest.run("tracectl status").stdout
        (session,) = guest.run("tracectl status --json").json()["sessions"]
        assert session["shortfalls"] == [said]
        guest.run("tracectl snapshot -o snapshot; tracectl destroy")

        recorded = guest.run(f"tracectl record -o trace -e {events} -- cat /etc/hosts")
        assert f"but its sources fell short\ntracectl: {said}\n" in recorded.stderr

    assert "cat" in read_trace(share / "trace").values("sched_process_exit", "comm")
    for trace in (share / "trace", share / "snapshot"):
        for reader in (["view"], ["report"], ["export", "-o", share / "perfetto"]):
            assert said in read(tracectl, *reader, trace)


@pytest.mark.kernel("6.1")
def test_a_recording_with_no_source_left_is_refused(guest, share, broken):
    with emptied(guest, broken, *SOURCES):
        result = guest.run("tracectl record -o trace -- touch ran", check=False)
    assert result.status != 0 and sentence("bridge") in result.stderr
    assert list(share.iterdir()) == []


@pytest.mark.kernel("6.1")
def test_a_later_shortfall_reaches_a_trace_that_is_open(guest, share, tracectl, broken):
    with emptied(guest, broken, "irq"):
        guest.run("tracectl create -o trace -e sched_switch --start; sleep 0.1")
        assert sentence("irq") in guest.run("tracectl enable softirq_entry").stderr
        guest.run("tracectl destroy")
    assert read_trace(share / "trace").named("sched_switch")
    assert sentence("irq") in read(tracectl, "view", share / "trace")


def test_the_bridge_gives_core_events_their_own_fields(guest, share, platform, broken):
    def listed():
        events = guest.run(f"tracectl list --json {' '.join(core)}").json()["events"]
        return [(event.pop("source"), event) for event in events]

    core = [*EVENTS["written"].split(), "sched:sched_pi_setprio"]
    written = listed()
    assert {source for source, _ in written} == {"written"}
    with emptied(guest, broken, "sched", "irq"):
        assert listed() == [("bridge", event) for _, event in written]
        tiers = compare_with_ftrace(guest, share, platform, core)
    assert len(tiers) >= 14 and set(tiers.values()) == {"bridge"}
    forks = read_trace(share / "trace").named("sched_process_fork")
    for fork in forks:
        # Of this load, only the daemon makes threads.
        process = "parent_pid" if fork["child_comm"] == "tracectld" else "child_tid"
        assert fork["child_pid"] in (fork[process], fork["child_tid"]), fork
