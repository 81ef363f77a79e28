# SPDX-License-Identifier: GPL-2.0-only
"""The reading verbs on what a real kernel records.

The guest counts instructions for time, so a busy host changes no figure.
"""

import json
import os
import re
from collections import Counter

import planted
import pytest
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace as Message
from synthetic import HOSTILE, MS, as_text, by

from harness import read_trace

GLIBC = tuple(map(int, re.findall(r"\d+", os.confstr("CS_GNU_LIBC_VERSION"))))
NAMES = " ".join("$'" + "".join(f"\\x{b:02x}" for b in n) + "'" for n in HOSTILE)


@pytest.fixture(scope="module")
def counting(platform, workspace):
    yield from planted.counting_guest(platform, workspace, "reading")


@pytest.fixture(scope="module")
def known(counting):
    """known_load, as record sees it and as a session of all tasks does."""
    # The daemon would take a CPU at unknown moments, so it is held meanwhile.
    counting.run(
        f"""
        tracectl create whole -o whole; tracectl start
        tracectl record -o followed -- sh -ec '
            read -r daemon </run/tracemark/tracectld.pid
            kill -STOP $daemon; known_load "$@"; kill -CONT $daemon' sh {NAMES}
        tracectl destroy whole
        """,
        timeout=1200,
    )
    return counting.directory


@pytest.mark.parametrize("scope", ["followed", "whole"])
def test_report_has_the_figures_of_a_known_workload(reader, known, platform, scope):
    report = reader.report(known / scope)
    (host,) = report["hosts"]
    tasks, calls = by("comm", host["tasks"]), by("name", host["syscalls"])
    (sleeps,) = (call for name, call in calls.items() if "clock_nanosleep" in name)
    worst = by("comm", reversed(host["wakeups"]["worst"]))
    measured = {
        "asleep": tasks["sleeper"]["sleep_ns"],
        "longest sleep": sleeps["max_ns"],
        "spinning": tasks["spinner"]["cpu_ns"],
        "wake-up": worst["starved"]["duration_ns"],
    }
    print(scope, measured)
    # The debug kernel takes milliseconds of its own to wake or end a task.
    assert list(measured.values()) == pytest.approx(
        [100 * MS, 20 * MS, 100 * MS, 30 * MS],
        rel=0.3 if platform.name == "debug" else 0.03,
    )
    assert (calls["getpriority"]["calls"], calls["getpriority"]["errors"]) == (1000, 0)
    assert (calls["chdir"]["calls"], calls["chdir"]["errors"]) == (7, 7)
    assert sleeps["count"] == 5 + 1 + len(HOSTILE)
    # set_robust_list, prctl and exit; a newer fork() also restores the signal mask.
    assert tasks["sleeper"]["syscalls"] == 5 + 3 + (GLIBC >= (2, 41))
    assert report["lost_events"] == 0
    assert host["all_tasks"] == ("tracectld" in tasks) == (scope == "whole")
    assert len(host["notes"]) == (scope == "followed")

    counts = {row["name"]: row["count"] for row in host["event_counts"]}
    assert counts == Counter(event.name for event in read_trace(known / scope).events)


def test_view_shows_calls_as_they_were_written(reader, known, platform):
    unit = "[um]s" if platform.name == "debug" else "us"
    lines = reader.lines(known / "followed", "-e", "syscalls:openat")
    tasks = by("comm", reader.report(known / "followed")["hosts"][0]["tasks"])
    assert re.fullmatch(
        rf"caller-{tasks['caller']['tid']} "
        r'(compat_)?sys_openat \(dfd=AT_FDCWD, filename="/absent", '
        rf"flags=O_WRONLY\|O_APPEND\|O_CLOEXEC, mode=0\) = -2 ENOENT <.* {unit}>",
        lines[-1],
    )


def test_hostile_names_of_real_tasks_stay_text(reader, known, tmp_path):
    folder, names = known / "followed", {as_text(name) for name in HOSTILE}
    for verb in (["view"], ["view", "--json"], ["report", "--top=0"]):
        assert reader.run(*verb, folder).stdout.replace("\n", "").isprintable(), verb
    assert names < {event.get("comm") for event in reader.events(folder)}
    assert names < set(by("comm", reader.report(folder)["hosts"][0]["tasks"]))
    page = reader.run("report", folder, "--html", "-").stdout
    data = json.loads(page.split('id="data">')[1].split("</script>")[0])
    assert names < set(data["timeline"]["labels"])

    reader.run("export", folder, "-o", tmp_path / "export")
    packets = Message.FromString((tmp_path / "export").read_bytes()).packet
    events = [event for packet in packets for event in packet.ftrace_events.event]
    assert names < {event.sched_switch.prev_comm for event in events}
    assert sum(p.track_event.name.endswith("sys_getpriority") for p in packets) == 1000


@pytest.mark.parametrize("scope", ["followed", "whole"])
def test_perfetto_has_the_reports_names_states_and_times(
    reader, known, perfetto, scope
):
    query = perfetto(known / scope)
    tasks = by("comm", reader.report(known / scope)["hosts"][0]["tasks"])
    for name in ("sleeper", "spinner", "starved", "caller"):
        task = tasks[name]
        thread = f"from thread t join process p using (upid) where tid = {task['tid']}"
        assert query(f"select t.name, p.name {thread}") == [(name, name)]
        states = dict(
            query(
                "select substr(state, 1, 2), sum(dur) from thread_state"
                f" where dur > 0 and utid = (select utid {thread}) group by 1"
            )
        )
        assert states["Ru"] == task["cpu_ns"]
        assert states.get("S", 0) + states.get("D", 0) == task["sleep_ns"]
        # Perfetto takes a task for runnable from its fork, before it is woken.
        assert states["R"] + states.get("R+", 0) == task["wait_ns"] + task["off_cpu_ns"]
    ((busy,),) = query("select sum(dur) from sched where utid and dur > 0")
    assert busy == sum(
        c["busy_ns"] for c in reader.report(known / scope)["hosts"][0]["cpus"]
    )


FOLLOW = """
tracectl create live -o /tmp/live {options}; tracectl start
mkfifo /tmp/shown
tracectl view --follow --json -e tracemark:mark >/tmp/shown &
exec 3</tmp/shown
# The reader's own start, from a shared folder, is no part of the delay.
tracectl mark ready; read -r -u 3 line
for pause in 0.5 0.04 0.11; do
    sleep $pause; tracectl mark "after $pause"
    read -r -u 3 line; echo "$EPOCHREALTIME $line"
done
tracectl destroy; wait $!; cat <&3; rm -r /tmp/live /tmp/shown
"""


@pytest.mark.parametrize(
    "options",
    [
        "-e tracemark:mark",
        pytest.param("", marks=pytest.mark.slow, id="default set"),
        pytest.param("-e markers --rotate-every 1s", marks=pytest.mark.slow),
    ],
)
def test_follow_shows_an_event_within_a_second(counting, options):
    shown = counting.run(FOLLOW.format(options=options), timeout=1200).stdout
    delays = {}
    for seconds, line in re.findall(r"^([\d.]+) (\{.*)$", shown, re.MULTILINE):
        event = json.loads(line)
        delays[event["fields"]["text"]] = float(seconds) - event["time_ns"] / 1e9
    print(delays)
    assert list(delays) == ["after 0.5", "after 0.04", "after 0.11"]
    assert shown.count('{"time_ns') == 3
    assert all(0 < delay < 1 for delay in delays.values()), delays


@pytest.mark.smoke
def test_the_guest_reads_its_own_trace_as_the_host_does(guest, share, reader):
    guest.run(
        "tracectl record -o trace -e sched_switch,syscalls:chdir -- env -C / true"
    )
    refused = guest.run("tracectl view trace", user="outsider", check=False).stderr
    assert "Permission denied" in refused
    assert "sudo" in refused
    guest.run("chmod -R o+rX trace")
    shown = guest.run("tracectl view trace", user="outsider").stdout
    assert 'filename="/"' in shown
    assert shown == reader.run("view", share / "trace").stdout
    report = guest.run("tracectl report --json").json()
    assert report == reader.report(share / "trace")


def test_follow_refuses_a_flight_recorder(guest):
    guest.run("tracectl create -o flight --mode flight -e markers; tracectl start")
    assert "tracectl snapshot" in guest.run("tracectl view -f", check=False).stderr


def test_real_chunks_merge_and_every_marker_is_shown_or_lost(guest, share, reader):
    guest.run(
        "modprobe tm_test_markers;"
        "tracectl create -o chunks --buffer-size 16k -e tm_test_markers:seq;"
        "tracectl start; for chunk in 1 2 3; do"
        "  echo all 5000 >/proc/tm_test_markers; tracectl rotate; "
        "done; tracectl stop"
    )
    events = reader.events(share / "chunks", "-e", "tm_test_markers")
    for cpu in (0, 1):
        fields = [event["fields"] for event in events if event["cpu"] == cpu]
        numbers = [each["n"] for each in fields if "n" in each]
        assert numbers == sorted(set(numbers))
        assert len(numbers) + sum(each.get("events", 0) for each in fields) == 15_000
    shown = sum(event["event"] == "tm_test_markers:seq" for event in events)
    assert reader.report(share / "chunks")["lost_events"] == 30_000 - shown > 0


@pytest.mark.slow
def test_real_functions_nest_and_real_flags_have_names(guest, share, reader):
    guest.run(
        "tracectl record -o trace -e function:vfs_read,function:read_zero,kmalloc"
        " -- dd if=/dev/zero of=/dev/null bs=1 count=3",
        timeout=1200,
    )
    graph = reader.run("view", share / "trace", "-e", "function:*").stdout
    call = (
        r"\| vfs_read\(\) \{\n.* [num]s \|   read_zero\(\); /\* = 1 \*/\n"
        r".* [num]s \| \} /\* vfs"
    )
    assert len(re.findall(call, graph)) == 3, graph
    allocations = reader.run("view", share / "trace", "-e", "kmalloc").stdout
    assert re.search(r"call_site=\w+\+0x\w+ .* gfp_flags=GFP_KERNEL", allocations)
