# SPDX-License-Identifier: GPL-2.0-only
"""System calls: their names, arguments, strings and results."""

import errno
import json
import re
import subprocess

import pytest
from recording import calls_of, record, with_tids

PROGRAMS = ("probe_calls", "probe_calls32")

# Where strace's name for a number is not that of the kernel's function
ENTRY_POINTS = {
    "stat": "newstat",
    "fstat": "newfstat",
    "uname": "newuname",
    "mmap2": "mmap_pgoff",
    "ugetrlimit": "getrlimit",
    "_llseek": "llseek",
    "syscall_0x270f": "unknown",
}


def is_32_bit(platform, program):
    return program.endswith("32") or platform.arch == "i386"


def prefix_of(platform, program):
    compat = is_32_bit(platform, program) and platform.name != "i386"
    return "compat_sys_" if compat else "sys_"


class Recording:
    """One trace of all that the tests below look at."""

    SCRIPT = """
        strace='strace -qq -e raw=all -e signal=none'
        $strace -o /tmp/ls.strace ls -ln /usr/lib/udev >/dev/null
        $strace -o /tmp/probe_calls32.strace probe_calls32 numbers
        for program in probe_calls probe_calls32; do
            for case in numbers paths; do
                $program $case & echo $program-$case $! >>/tmp/tids; wait $!
            done
        done
        tracectl status >/dev/null
    """

    def __init__(self, guest, share):
        guest.run("rm -f /tmp/tids")
        events = "sched_switch,sched_process_exec,syscalls"
        self.trace = record(guest, share, events, self.SCRIPT)
        guest.run("mv /tmp/tids /tmp/*.strace .")
        self.folder = share
        tasks = guest.run("ls /proc/$(pgrep -x tracectld)/task").stdout
        self.daemon = set(map(int, tasks.split()))

    def calls(self, program, case):
        tids = dict(map(str.split, (self.folder / "tids").read_text().splitlines()))
        return calls_of(self.trace, int(tids[f"{program}-{case}"]))


@pytest.fixture(scope="module")
def recordings():
    return {}


@pytest.fixture
def recording(request, platform, recordings):
    if platform.name not in recordings:
        fixtures = map(request.getfixturevalue, ("guest", "share"))
        recordings[platform.name] = Recording(*fixtures)
    return recordings[platform.name]


def parse_strace(text):
    for name, arguments, result in re.findall(r"^(\w+)\((.*)\) += (.*)", text, re.M):
        failure = re.match(r"-1 (E\w+)", result)
        if failure:
            ret = -getattr(errno, failure[1])
        else:
            ret = None if result == "?" else int(result, 0)
        values = [int(value, 0) for value in arguments.split(", ") if value]
        yield ENTRY_POINTS.get(name, name), values, ret


def registers_of(entry, is_32):
    """Yields what strace sees of each argument, or None for a string."""
    for name, value in entry.fields.items():
        if (name, entry.name[-7:]) == ("id", "unknown"):
            continue
        yield None if isinstance(value, str) else value
        if is_32 and name == "pos":
            yield value >> 32


@pytest.mark.parametrize("program", ["ls", "probe_calls32"])
def test_calls_equal_straces(recording, platform, program):
    trace = recording.trace
    tid = next(
        event["tid"]
        for event in trace.named("sched_process_exec")
        if event["filename"].endswith(f"/{program}")
    )
    calls = calls_of(trace, tid)
    names = [entry.name for entry, _ in calls]
    start = next(i for i, name in enumerate(names) if name.endswith("sys_execve"))
    calls = calls[start + 1 :]
    text = (recording.folder / f"{program}.strace").read_text()
    expected = list(parse_strace(text))[1:]

    assert len(expected) > 15
    prefix = prefix_of(platform, program)
    assert names[start + 1 :] == [prefix + name for name, _, _ in expected]
    is_32 = is_32_bit(platform, program)
    mask = 2**32 - 1 if is_32 else 2**64 - 1
    for (entry, result), (_, values, ret) in zip(calls, expected, strict=True):
        ours = list(registers_of(entry, is_32))
        assert len(ours) >= len(values), (entry, values)
        for value, theirs in zip(ours, values, strict=False):
            # An int is the low half of its register.
            if value is not None:
                narrow = -(2**31) <= value < 2**32 and not (value - theirs) % 2**32
                assert narrow or value & mask == theirs, (entry, values)
        if ret is None:
            assert result is None
        else:
            assert result["ret"] & mask == ret & mask, (entry, result)
    print(f"{len(calls)} calls equal")


@pytest.mark.smoke
@pytest.mark.parametrize("program", PROGRAMS)
def test_arguments_are_named_and_typed(recording, platform, program):
    calls = recording.calls(program, "numbers")
    prefix = prefix_of(platform, program)
    seen = {
        entry.name.removeprefix(prefix): (entry.fields, result.fields)
        for entry, result in calls
        if result
    }
    bad_fd, unsigned_fd = {"ret": -errno.EBADF}, 2**32 - 77

    assert seen["lseek"] == ({"fd": unsigned_fd, "offset": -5, "whence": 1}, bad_fd)
    assert seen["pread64"] == (
        {"fd": unsigned_fd, "buf": 0xABC0, "count": 9, "pos": 0x123456789ABCDEF},
        bad_fd,
    )
    entry, result = seen["mkdirat"]
    assert (entry | result)["pathname"] == "relative"
    assert entry["dfd"] == -77
    entry, result = seen["stat64" if is_32_bit(platform, program) else "newstat"]
    assert entry | result == {
        "filename": "/no/such/file",
        "statbuf": 0xABC0,
        "ret": -errno.ENOENT,
    }
    entry, _ = seen["clone"]
    assert (entry["parent_tidptr"], entry["child_tidptr"]) == (0x10, 0x20)
    assert entry["tls"] == 0x30
    assert seen["unknown"] == (
        {"id": 9999} | {f"arg{i}": i + 1 for i in range(6)},
        {"ret": -errno.ENOSYS},
    )


@pytest.mark.smoke
@pytest.mark.parametrize("program", PROGRAMS)
def test_paths_are_whole_or_marked(recording, program):
    calls = recording.calls(program, "paths")
    assert {
        entry["dfd"]: (entry["filename"], result.fields.get("filename"), entry["mode"])
        for entry, result in calls
        if entry.name.endswith("sys_faccessat") and entry["dfd"] != 101
    } == {
        100: ('plain "\\\n\udcff', None, 4),
        102: ("(null)", None, 4),
        103: ("(fault)", "(fault)", 4),
        104: ("x" * 4095, None, 4),
        105: ("(fault)", "untouched", 4),
        106: ("(fault)", "half touched", 4),
        107: ("edge", None, 4),
        108: ("(fault)", "(fault)", 4),
    }


@pytest.mark.smoke
def test_an_empty_path_is_empty(recording, tracectl):
    """Babeltrace 2.0.4 would print an earlier event's text in its place."""
    view = [tracectl, "view", "--json", "-e", "syscalls:faccessat"]
    lines = subprocess.check_output([*view, recording.folder / "trace"]).splitlines()
    calls = [json.loads(line)["fields"] for line in lines]
    paths = [call["filename"] for call in calls if call.get("dfd") == 101]
    assert paths == [""] * len(PROGRAMS)


def test_daemons_calls_are_left_out(recording):
    names = {e.name for tid, e in with_tids(recording.trace) if tid in recording.daemon}
    assert {name for name in names if "sys" in name or "switch" in name} == {
        "sched_switch"
    }


def test_changing_path_leaves_the_record_sound(boot, share):
    guest = boot(parallel=True)
    trace = record(guest, share, "syscalls:sys_enter_faccessat", "probe_calls racing")
    calls = trace.named("sys_faccessat", "compat_sys_faccessat")
    calls = [e for e in calls if e["dfd"] >= 1000]
    assert [(e["dfd"], e["mode"]) for e in calls] == [(n, 4) for n in range(1000, 6000)]
    assert {letter for e in calls for letter in e["filename"]} == {"r"}


def test_only_the_chosen_calls_are_recorded(guest, share):
    events = "syscalls:sys_enter_pread64,syscalls:sys_exit_mkdirat"
    trace = record(guest, share, events, "probe_calls numbers; probe_calls32 numbers")
    names = {e.plain_name for e in trace.events if "sys" in e.name}
    assert names == {"sys_pread64", "exit_syscall"}
    assert trace.values("exit_syscall", "ret") == [-errno.EBADF] * 2
