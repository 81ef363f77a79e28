# SPDX-License-Identifier: GPL-2.0-only
"""Where the readers put what is missing, and a crash."""

import json
import resource

import pytest
from synthetic import EPOCH_NS, MS, PACKER, STATE, US, Trace

IDLE, A = ("swapper/0", 0), ("a", 7)
# So many ticks fill a sub-buffer of 4 KiB.
FULL = (4096 - PACKER.size) // 14

OOPS = """\
[    1.000000] an earlier line
[    7.000000] BUG: kernel NULL pointer dereference, address: 0000000000000000
[    7.001000] Oops: 0002 [#1] PREEMPT SMP NOPTI
[    7.002000] CPU: 1 PID: 7 Comm: \x1b[31m Tainted: G
[    7.003000] RIP: 0010:poll+0x4/0x10 [drv]
"""
PANIC = "<0>[    7.003000] Kernel panic - not syncing: Fatal exception\n"


def ticks(trace, numbers, cpu=0):
    for n in numbers:
        trace.add(n * US, cpu, "drv:tick", n)


def close_with_loss(trace, end, lost):
    """As the ring does: the packet ends at the next one's first event."""
    trace.streams[0].end = end * US
    trace.streams[0].discarded += lost
    trace.close(0)


def numbers(reader, folder, *options):
    events = reader.events(folder, *options)
    return [e["fields"].get("n", e["event"]) for e in events]


@pytest.fixture
def overflowed(trace):
    """A long silence early in the packet is not the place of its loss."""
    trace.packet(0, 0, 0)
    ticks(trace, [0, *range(5000, 5000 + FULL - 1)])
    close_with_loss(trace, 6000, 716)
    ticks(trace, [6000, 6001])
    return trace.write()


def test_a_full_rings_loss_follows_the_packets_last_event(reader, overflowed):
    last = 5000 + FULL - 2
    assert numbers(reader, overflowed)[-4:] == [last, "tracemark:lost", 6000, 6001]
    (lost,) = (e for e in reader.events(overflowed) if "until_ns" in e)
    assert (lost["time_ns"], lost["until_ns"]) == (
        EPOCH_NS + last * US,
        EPOCH_NS + 6000 * US,
    )


def test_a_selection_has_the_losses_that_reach_into_it(reader, overflowed):
    assert numbers(reader, overflowed, "--last=5us") == ["tracemark:lost", 6000, 6001]
    assert numbers(reader, overflowed, "--last=0") == [6001]
    done = reader.run("report", overflowed, "--last=5us", "--json")
    assert json.loads(done.stdout)["lost_events"] == 716


def test_a_freeze_shows_at_the_silence_that_it_left(reader, trace):
    trace.packet(0, 0, 0)
    ticks(trace, [1, 2, 900, 901])
    close_with_loss(trace, 902, 40)
    assert numbers(reader, trace.write()) == [1, 2, "tracemark:lost", 900, 901]


def test_records_that_fit_after_a_dropped_switch_have_no_task(reader, trace):
    trace.packet(0, 0, 0)
    trace.switch(0, 0, IDLE, A)
    ticks(trace, range(1, FULL - 3))
    close_with_loss(trace, 6000, 1)
    known = ["tid" in event for event in reader.events(trace.write(), "-e", "drv")]
    assert known == [True] * (FULL - 8) + [False] * 5


def test_missed_hits_count_as_lost_once(reader, tmp_path):
    for index, total in enumerate([3, 3, 10]):
        trace = Trace(tmp_path / f"chunk-{index}")
        trace.events["tracemark:missed"] = ("tracemark:missed", "total:u64")
        trace.streams[0].sequence = index
        ticks(trace, [10 * index])
        trace.add((10 * index + 5) * US, STATE, "tracemark:missed", total)
        trace.write()
    assert reader.report(tmp_path)["lost_events"] == 10
    assert "missed 10 hits" in reader.lines(tmp_path, "-e", "drv", "--pid=1")[-1]


def crashed(trace, cause, log):
    ticks(trace, [0, 1000, 9000], cpu=0)
    ticks(trace, [2000], cpu=1)
    window = {"begin_ns": EPOCH_NS, "end_ns": EPOCH_NS + 10 * MS}
    trace.extra("snapshot.json", json.dumps({"cause": cause, "window": window}))
    trace.extra("kmsg", log)
    return trace.write()


def test_an_oops_shows_when_its_message_began(reader, trace):
    folder = crashed(trace, "oops", OOPS)
    oops = reader.events(folder)[-2]
    assert (oops["event"], oops["cpu"]) == ("tracemark:oops", 1)
    assert oops["time_ns"] - EPOCH_NS == pytest.approx(7 * MS, abs=10)
    assert oops["fields"]["message"].splitlines() == [
        line.split("] ", 1)[1] for line in OOPS.splitlines()[1:]
    ]
    shown = reader.run("view", folder, "--last=1us", "-e", "drv").stdout
    assert "BUG: kernel NULL" in shown.splitlines()[0]
    assert r"Comm: \x1b[31m" in shown
    assert "BUG: kernel NULL" in reader.run("report", folder).stdout


@pytest.mark.parametrize(
    ("cause", "log", "shown"),
    [
        ("recover", OOPS + PANIC, ["tracemark:panic BUG:"]),
        ("recover", OOPS + PANIC.replace("Fatal", "sysrq"), ["tracemark:panic Kernel"]),
        ("recover", "nothing wrong\n", []),
        ("warn", OOPS, []),
    ],
)
def test_only_the_crash_that_ended_the_trace_shows(reader, trace, cause, log, shown):
    assert [
        f"{event['event']} {event['fields']['message'].split()[0]}"
        for event in reader.events(crashed(trace, cause, log))
        if "message" in event["fields"]
    ] == shown


@pytest.mark.parametrize("limit", [8, 20, 40])
def test_too_many_open_files_is_no_damage(reader, trace, limit):
    for cpu in range(64):
        ticks(trace, [cpu], cpu)
    done = reader.run(
        "view",
        trace.write(),
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit)),
    )
    assert "Too many open files" in done.stderr
    assert "ulimit -n" in done.stderr
    assert "damaged" not in done.stderr
