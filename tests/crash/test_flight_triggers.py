# SPDX-License-Identifier: GPL-2.0-only
"""Triggers, and a driver's own calls, which act on a session in the kernel."""

import pytest
from crashing import (
    SMALL,
    STEP,
    assert_leads_up_to,
    await_state,
    dumps,
    failure,
    next_dump,
    printed_steps,
    set_steps,
    start_session,
    status,
    summary,
)

from harness import read_trace, wait_until

WARNING = "tm_test_crash: a warning"


def on_step(seq, action):
    return f"tracectl trigger add --on {STEP} --filter 'seq == {seq}' --do {action}"


def test_warn_trigger_dumps_no_more_often_than_asked(guest, share):
    start_session(guest)
    guest.run("tracectl trigger add --on warn --do snapshot --count 1")
    guest.run(failure("warn"))
    guest.expect_warning(WARNING)
    dump = next_dump(guest, share / "flight")

    assert_leads_up_to(dump, "warn")
    assert summary(dump)["cause"] == "warn"
    assert WARNING in (dump / "extra/kmsg").read_text()
    guest.run(failure("warn"))
    guest.expect_warning(WARNING)
    assert status(guest)["triggers"][0]["fired"] == 1


def test_sysrq_prints_all_cpus_in_order_and_fires_its_trigger(guest, share):
    start_session(guest)
    guest.run(
        f"tracectl trigger add --on sysrq --do snapshot; {set_steps(2)};"
        + ";".join(failure("steps", cpu) for cpu in (1, 0, 1))
        + "; echo y >/proc/sysrq-trigger"
    )
    dump = next_dump(guest, share / "flight")

    expected = [(cpu, seq, "steps") for cpu in (1, 0, 1) for seq in (0, 1)]
    assert printed_steps(guest.run("dmesg").stdout, "flight")[-6:] == expected
    steps = read_trace(dump).named(STEP)
    assert [(step.cpu, step["seq"], step["how"]) for step in steps] == expected


def test_events_start_and_stop_a_session_and_are_in_its_trace(guest, share):
    guest.run(
        f"modprobe tm_test_crash; tracectl create flight -o flight -e {STEP} {SMALL};"
        f"{on_step(100, 'start')}; {on_step(200, 'stop')}; {failure('steps')};"
        "tracectl snapshot -o trace"
    )
    assert read_trace(share / "trace").values(STEP, "seq") == list(range(100, 201))


def test_delayed_trigger_keeps_what_followed(guest, share):
    start_session(guest)
    guest.run(f"{set_steps(100)}; {on_step(0, 'stop --after 2s')}; {failure('steps')}")
    await_state(guest, "halted")
    guest.run("tracectl snapshot -o trace")

    steps = read_trace(share / "trace").named(STEP)
    assert [step["seq"] for step in steps] == list(range(100))
    # The delay counts ticks, which come late on a busy host.
    assert summary(share / "trace")["window"]["end_ns"] - steps[0].time_ns > 10**9


def test_driver_halts_resumes_and_dumps_from_an_nmi(guest, share):
    start_session(guest)
    guest.run(f"{failure('nmi_off')}; {failure('steps')}; tracectl snapshot -o off")
    assert status(guest)["state"] == "halted"
    assert_leads_up_to(share / "off", "nmi_off")

    guest.run(f"{failure('nmi_on')}; {failure('nmi_snapshot')}")
    assert_leads_up_to(next_dump(guest, share / "flight"), "nmi_snapshot")

    guest.run(f"{failure('nmi_off')}; tracectl start; {failure('steps')}")
    guest.run("tracectl snapshot -o restarted")
    assert_leads_up_to(share / "restarted", "steps")


def test_request_outlasts_a_flood_while_no_daemon_runs(guest, share):
    start_session(guest)
    guest.stop_daemon()
    # The harness's round trip leaves the kernel's worker ample time to copy.
    guest.run(failure("nmi_snapshot"))
    guest.run(f"{failure('steps')}; tracectl status")
    dump = next_dump(guest, share / "flight")

    assert_leads_up_to(dump, "nmi_snapshot")
    guest.run("tracectl snapshot -o after")
    assert_leads_up_to(share / "after", "steps")
    assert status(guest)["lost_events"] == 0


@pytest.mark.slow
def test_storm_neither_fills_the_disk_nor_hides_a_warning_or_an_oops(boot, share):
    guest = boot()
    start_session(guest, options=f"{SMALL} --keep 2")
    guest.run(
        f"tracectl trigger add --on {STEP} --do snapshot;"
        "tracectl trigger add --on warn --do snapshot"
    )
    guest.start(f"until [ -e calm ]; do {failure('steps', cpu=0)}; done")
    wait_until(lambda: status(guest)["skipped_dumps"] > 10, "skipped dumps", 600)
    guest.run(failure("warn"))
    guest.expect_warning(WARNING)
    wait_until(lambda: any((share / "flight").glob("*-warn-*")), "the warning's dump")
    guest.run(failure("null"), check=False)
    guest.expect_warning("NULL pointer")
    wait_until(lambda: any((share / "flight").glob("*-oops-*")), "the oops's dump")
    await_state(guest, "running")

    # No hold outlives the storm: the rings overwrite again.
    guest.run("touch calm; tracectl trigger remove --all")
    guest.run(f"tracectl stop; tracectl start; {failure('nmi_off')}")
    guest.run("tracectl snapshot -o after")
    assert_leads_up_to(share / "after", "nmi_off")
    assert status(guest)["dumps"] >= 7
    causes = [summary(dump)["cause"] for dump in dumps(share / "flight")]
    assert sorted(causes) == ["event", "event", "oops", "warn"]
