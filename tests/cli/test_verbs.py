# SPDX-License-Identifier: GPL-2.0-only
"""The session verbs, save and load, and the library's example, in a guest."""

import os
import subprocess

import pytest

from harness import TOP, read_trace

MARKERS = "/proc/tm_test_markers"
VALUES = "tm_test_markers:values"
SAMPLE = TOP / "tests/samples/session-v1.ini"


def test_a_session_by_hand(guest, share):
    result = guest.run(
        f"""
        say() {{ echo "values $1 0 0 x" >{MARKERS}; }}
        tracectl create net -o trace --buffer-size 3 MB --clock monotonic \
            -e 'tm_test_markers:*'
        modprobe tm_test_markers
        tracectl create newer -o /tmp/newer$$ --mode flight
        tracectl channel add bulk -s net --buffer-size 64k
        tracectl destroy
        say 1; tracectl start; say 2
        tracectl enable tm_test_markers/values --filter 'a > 3'; say 3; say 4
        tracectl disable values; say 5
        tracectl enable {VALUES} -s net --channel bulk; say 6
        tracectl mark two words; tracectl stop net; say 7
        tracectl start net; say 8; tracectl stop
        tracectl; tracectl status net --json >status.json
        """
    )
    assert "rounded up from 3 MiB to 4 MiB" in result.stderr
    assert "waits for a module named tm_test_markers" in result.stderr
    assert "net: stopped, stream mode, monotonic clock" in result.stdout
    assert "tm_test_markers/values if a > 3" in result.stdout
    trace = read_trace(share / "trace")
    assert trace.values(VALUES, "a") == [2, 4, 6, 8]
    assert trace.values("tracemark:mark", "text") == ["two words"]

    (session,) = guest.run("cat status.json").json()["sessions"]
    expected = {"name": "net", "state": "stopped", "mode": "stream"}
    expected |= {"output": f"{share}/trace", "clock": "monotonic", "lost_events": 0}
    assert {key: session[key] for key in expected} == expected
    assert [(c["name"], c["buffer_size"]) for c in session["channels"]] == [
        ("default", 4 << 20),
        ("bulk", 64 << 10),
    ]


def test_each_spelling_names_its_events(guest, platform):
    spellings = "sched/sched_switch sched_waking irq '!softirq_*' syscalls:openat,"
    spellings += "syscalls:sys_enter_close 'sched:*_fork'"
    spellings += "" if platform.name == "i386" else " '!syscalls:compat_*'"
    events = guest.run(f"tracectl list --json {spellings}").json()["events"]
    names = [event["name"] for event in events if "tasklet" not in event["name"]]
    assert names == [
        "irq:irq_handler_entry",
        "irq:irq_handler_exit",
        "sched:sched_process_fork",
        "sched:sched_switch",
        "sched:sched_waking",
        "syscalls:sys_enter_close",
        "syscalls:sys_enter_openat",
        "syscalls:sys_exit_openat",
    ]
    assert events[0]["source"] == "written"
    assert {"name": "name", "type": "string"} in events[0]["fields"]


@pytest.mark.smoke
def test_a_modules_file_lists_what_the_loaded_module_does(guest, platform):
    file = platform.module("tm_test_markers")
    read = guest.run(f"tracectl list --json --module {file}").json()
    loaded = guest.run(f"insmod {file}; tracectl list --json 'tm_test_markers:*'")
    assert len(read["events"]) > 10
    # Only a module's file is listed with warnings.
    warned = [event["name"] for event in read["events"] if event.pop("warning", "")]
    assert warned == ["tm_test_markers:unserved"]
    assert read == loaded.json()


def test_triggers_are_added_listed_and_removed(guest, share):
    result = guest.run(
        f"""
        modprobe tm_test_markers
        tracectl create -o dumps --mode flight -e {VALUES} --start
        tracectl trigger add --on warn --do snapshot --after 20ms --count 2
        tracectl trigger add --latency wakeup --over 1h --do snapshot
        tracectl trigger add --on {VALUES} --filter 'a == 2' --do stop
        tracectl trigger remove || echo "status $?"
        tracectl trigger remove 2
        for a in 1 2 3; do echo values $a 0 0 x >{MARKERS}; done
        tracectl trigger list; tracectl snapshot -o trace --last 1h
        """
    )
    assert "has several triggers" in result.stderr and "status 2" in result.stdout
    assert result.stdout.splitlines()[-3:] == [
        "  trigger 1: on warn, snapshot after 20 ms; fired 0 of at most 2",
        f"  trigger 3: on {VALUES} if a == 2, stop; fired 1",
        f"{share}/trace",
    ]
    assert read_trace(share / "trace").values(VALUES, "a")[:2] == [1, 2]


def test_the_sample_loads_and_saves_as_it_was(guest, share):
    guest.run(
        f"""
        tracectl load {SAMPLE}; tracectl save net -o first.ini; tracectl destroy
        tracectl load first.ini; tracectl save -o second.ini
        """
    )
    saved = (share / "first.ini").read_text()
    assert saved == (share / "second.ini").read_text()
    # The session's state and the default folder are not settings that it keeps.
    dropped = ("#", "start =", "output-parent =")

    def settings(text):
        return [line for line in text.splitlines() if not line.startswith(dropped)]

    assert settings(saved) == settings(SAMPLE.read_text())
    again = guest.run("tracectl save -o first.ini", check=False)
    assert again.status == 1 and "add --force" in again.stderr


def test_what_only_the_daemon_can_refuse_has_its_line(guest, share):
    mistakes = {
        "\nevents = sched_swtich": "3: no event matches 'sched_swtich'",
        "events = sched_switch\nfilter = prev_pdi > 1": "3: sched:sched_switch has no",
        "events = irq\nevents = sched_wakng": "3: no event matches 'sched_wakng'",
        "context = tid, ppid": "2: 'ppid' is not a context",
        "keep = 1\nBuffer_Size = 8G": "3: cannot have a buffer of 8 GiB",
    }
    for number, lines in enumerate(mistakes):
        (share / f"{number}.ini").write_text(f"output = trace\n{lines}\n")
    result = guest.run("for f in *.ini; do tracectl load $f || :; done; tracectl")
    for number, message in enumerate(mistakes.values()):
        assert f"tracectl: {number}.ini:{message}" in result.stderr
    assert result.stdout.startswith("no sessions")
    assert not (share / "trace").exists()


@pytest.mark.kernel("6.1", "6.12")
def test_the_example_builds_through_pkg_config_and_works(guest, share, platform):
    (package,) = platform.root.rglob("libtracectl.pc")
    subprocess.run(
        ["make", "-f", TOP / "examples/client/Makefile", "CC=cc -Werror -Wextra"],
        cwd=share,
        env=os.environ
        | {
            "VPATH": str(TOP / "examples/client"),
            "PKG_CONFIG_LIBDIR": str(package.parent),
            "PKG_CONFIG_SYSROOT_DIR": str(platform.root),
        },
        check=True,
    )
    lines = guest.run("./watchdog stalls").stdout.splitlines()
    path = dict(line.split(": ") for line in lines)["step 13 was late"]
    trace = read_trace(path)
    assert trace.values("tracemark:mark", "text")[-1] == "step 13 was late"
    assert "watchdog" in trace.values("sched_switch", "next_comm")
    guest.wait_for("tracectl status | grep -q '^no sessions'")
