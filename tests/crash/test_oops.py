# SPDX-License-Identifier: GPL-2.0-only
"""Failures that the kernel survives: the daemon writes the dump."""

import json
import subprocess

import pytest
from crashing import (
    PAIR,
    SMALL,
    STEP,
    STEPS,
    assert_ends_before_tear,
    assert_leads_up_to,
    await_state,
    dumps,
    failure,
    next_dump,
    printed_steps,
    start_session,
    status,
    summary,
)

from harness import read_trace, wait_until
from harness.ctf import check_trace

NULL = "kernel NULL pointer dereference"
BUG = "kernel BUG at"


@pytest.mark.smoke
def test_each_oops_leaves_a_dump_and_recording_goes_on(boot, share, platform, tracectl):
    guest = boot()
    start_session(guest)
    seen = []
    for how, report in ("null", NULL), ("torn_null", NULL), ("bug", BUG):
        guest.run(failure(how), check=False)
        console = guest.expect_warning(report)
        seen.append(next_dump(guest, share / "flight", seen))

        if how == "torn_null":
            assert_ends_before_tear(seen[-1], console)
        else:
            assert_leads_up_to(seen[-1], how)
        assert "oops" in seen[-1].name
        message = (seen[-1] / "extra/kmsg").read_text()
        assert report in message
        assert "[tm_test_crash]" in message

        shown = subprocess.check_output([tracectl, "view", "--json", seen[-1]])
        events = [json.loads(line) for line in shown.splitlines()]
        *_, step, oops = (
            e for e in events if e["event"] in (STEP, PAIR, "tracemark:oops")
        )
        assert report in oops["fields"]["message"].splitlines()[0]
        assert oops["cpu"] == step["cpu"]

    # The printing of the BUG caused more events than a ring holds, unless a
    # thread did that printing later.
    if platform.name != "rt":
        assert summary(seen[-1])["lost_events"] > STEPS


def test_boot_session_stays_frozen_until_a_daemon_starts(boot, share):
    guest = boot()
    guest.run(
        "modprobe tracemark boot_events=tm_test_crash boot_buffer_size=64k "
        "console_events=10 console_on_oops=1; modprobe tm_test_crash"
    )
    guest.run(failure("null"), check=False)
    console = guest.expect_warning(NULL)
    guest.run(failure("null", cpu=0), check=False)
    guest.expect_warning(NULL)
    assert guest.run("dmesg --clear; pgrep -x tracectld", check=False).status == 1

    last = [(1, seq, "null") for seq in range(STEPS - 10, STEPS)]
    assert printed_steps(console, "boot") == last
    await_state(guest, "running", "boot")
    adopted = status(guest, "boot")
    assert (adopted["dumps"], adopted["lost_events"]) == (1, STEPS)
    guest.run(f"cp -r {adopted['last_dump']} dump")
    assert_leads_up_to(share / "dump", "null")
    assert {step.cpu for step in read_trace(share / "dump").named(STEP)} == {1}
    assert (share / "dump/extra/kmsg").read_text().count(NULL) == 1


@pytest.mark.slow
def test_boot_session_takes_events_as_people_spell_them(boot, share):
    guest = boot()
    events = "sched_switch,syscalls:getppid,tm_test_crash/*,!pair"
    guest.run(f"modprobe tracemark 'boot_events={events}'; modprobe tm_test_crash")
    for probe in "sched", "syscalls":
        guest.wait_for(f"grep -q '^tracemark_probe_{probe} .* Live' /proc/modules")
    guest.run(f"{failure('steps')}; pgrep -x tracectld || tracectl stop boot")
    guest.run("tracectl snapshot boot -o trace")

    assert_leads_up_to(share / "trace", "steps", at_least=STEPS)
    names = {event.name for event in read_trace(share / "trace").events}
    assert {name for name in names if "statedump" not in name} == {
        "sched_switch",
        "sys_getppid",
        "exit_syscall",
        STEP,
    }
    assert PAIR not in (share / "trace/metadata").read_text()


@pytest.mark.slow
def test_oops_stays_frozen_until_the_disk_has_room(boot, share):
    guest = boot()
    guest.run(
        "modprobe tm_test_crash; mount -m -t tmpfs -o size=1M x /tmp/disk;"
        f"tracectl create flight -o /tmp/disk/dumps -e {STEP} {SMALL}; tracectl start;"
        "cat /dev/zero >/tmp/disk/filler || true"
    )
    guest.run(failure("null"), check=False)
    guest.expect_warning(NULL)
    wait_until(lambda: "No space left" in str(status(guest)), "the error")

    assert status(guest)["state"] == "frozen"
    guest.run(f"{failure('steps')}; rm /tmp/disk/filler")
    await_state(guest, "running")
    guest.run("cp -r /tmp/disk/dumps dumps")
    (dump,) = dumps(share / "dumps")
    assert_leads_up_to(dump, "null")


@pytest.mark.slow
def test_stream_goes_on_after_its_writer_died_within_a_record(boot, share):
    guest = boot()
    start_session(guest, "stream", options="--buffer-size 1M")
    guest.run(failure("torn_null"), check=False)
    console = guest.expect_warning(NULL)
    wait_until(lambda: status(guest, "stream")["lost_events"], "the repair")
    guest.run(f"{failure('steps')}; tracectl stop")

    assert_ends_before_tear(share / "stream", console)
    assert_leads_up_to(share / "stream", "steps", at_least=STEPS)
    assert check_trace(share / "stream")["default_1"][-1].events_discarded == 1
