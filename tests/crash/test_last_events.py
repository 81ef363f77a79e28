# SPDX-License-Identifier: GPL-2.0-only
"""A dump that is still pending never costs a crash its last events."""

import re

from crashing import (
    STEP,
    STEPS,
    assert_leads_up_to,
    failure,
    next_dump,
    printed_steps,
    start_session,
    summary,
)

from harness import read_trace

SEQ = "tm_test_markers:seq"
EMIT = "echo {} >/proc/tm_test_markers"


def test_oops_and_panic_have_their_last_events_behind_a_pending_dump(boot, share):
    guest = boot()
    start_session(guest)
    guest.run(f"pkill -STOP tracectld; {failure('nmi_snapshot')}; {failure('steps')}")
    guest.run(failure("null"), check=False)
    guest.expect_warning("NULL pointer")
    guest.run("pkill -CONT tracectld")
    dump = next_dump(guest, share / "flight")
    assert summary(dump)["cause"] == "oops"
    assert_leads_up_to(dump, "null")

    guest.stop_daemon()
    guest.run(f"{failure('nmi_snapshot')}; {failure('steps')}")
    guest.start(failure("irq_panic"))
    console = guest.expect_warning("in an interrupt")
    last = [(1, seq, "irq_panic") for seq in range(STEPS - 50, STEPS)]
    assert printed_steps(console, "flight") == last


def test_console_says_when_the_last_events_are_not_there(boot):
    guest = boot()
    start_session(guest)
    start_session(guest, "stream", options="--buffer-size 8k --subbuf-size 4k")
    guest.stop_daemon()
    guest.run(failure("null"), check=False)
    guest.expect_warning("NULL pointer")
    guest.start(failure("irq_panic"))
    console = guest.expect_warning("in an interrupt")

    assert "[flight] has recorded nothing since an oops" in console
    assert f"[flight] has lost {STEPS} events" in console
    assert re.search(r"\[stream\] has lost \d+ events", console)


def test_dump_has_its_moment_after_a_flood_that_a_stopped_daemon_missed(guest, share):
    guest.run("modprobe tm_test_markers")
    start_session(guest, events=SEQ, options="--mode flight --buffer-size 1M")
    guest.run(
        f"taskset -pc 1 $$; {EMIT.format('seq 100000')}; pkill -STOP tracectld;"
        f"{EMIT.format('snapshot')}; {EMIT.format('seq 100000 10000')};"
        "pkill -CONT tracectld"
    )
    dump = next_dump(guest, share / "flight")
    guest.run("tracectl snapshot -o after")

    kept = read_trace(dump).values(SEQ, "n")
    assert kept == list(range(kept[0], kept[-1] + 1))
    assert kept[0] < 90000 < 100000 < kept[-1]
    assert summary(dump)["missing"] == []
    assert read_trace(share / "after").values(SEQ, "n")[-1] == 199999


def test_dump_that_came_too_late_says_so(boot, share):
    # With one CPU, nothing else runs while the steps overwrite the ring.
    guest = boot(cpus=1)
    start_session(guest)
    guest.run(
        f"tracectl trigger add --on {STEP} --filter 'seq == 0' --do snapshot;"
        + failure("steps", cpu=0)
    )
    dump = next_dump(guest, share / "flight")

    assert read_trace(dump).values(STEP, "seq")[-1] == STEPS - 1
    (missing,) = summary(dump)["missing"]
    assert "CPU 0 had overwritten the moment" in missing
