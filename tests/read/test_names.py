# SPDX-License-Identifier: GPL-2.0-only
"""What the events prove about descriptors and block requests, and what they do not."""

import random

import pytest
from synthetic import HOSTILE, MS, STATE, Trace, as_text

WHO = "tid:i32 pid:i32"
REQUEST = "dev:u32 sector:u64 nr_sector:u32 rwbs:text"
TRACKING = {
    "fd_file": f"{WHO} fd:i32 path:text",
    "fd_close": f"{WHO} fd:i32",
    "fd_keep": f"{WHO} exec:i32 fds:u32[]",
    "fd_task": f"{WHO} parent_pid:i32 shares:u32",
    "fd_rename": f"{WHO} fd:i32 new_fd:i32 flags:u32 path:text new_path:text",
    "fd_dump": "window_ns:u64 unbroken_ns:u64 flags:u32",
    "fd_dump_file": "pid:i32 fd:i32 path:text",
}
AT_FDCWD, COPIED, EXCHANGE, LAST = -100, 4, 2, 1


class Story:
    """A trace with an event each millisecond, of processes with one thread"""

    def __init__(self, folder):
        self.trace, self.now = Trace(folder, context="tid:i32"), 0
        for name, fields in TRACKING.items():
            self.trace.events[f"tracemark:{name}"] = (f"tracemark:{name}", fields)
        for name in ("block_rq_issue", "block_rq_complete", "block_rq_requeue"):
            self.trace.events[name] = (f"block:{name}", REQUEST)
        self.add("drv:tick", 0)

    def add(self, name, *values, pid=1, cpu=0):
        self.now += MS
        self.trace.add(self.now, cpu, name, *values, context=(pid,))

    def change(self, what, *values, pid=1, cpu=0):
        self.add(f"tracemark:fd_{what}", pid, pid, *values, pid=pid, cpu=cpu)

    def read(self, fd, pid=1, ret=1):
        self.add("sys_read", fd, 0, pid=pid)
        self.add("exit_syscall", ret, pid=pid)

    def dump(self, tables, window_ns=1, unbroken_ns=0):
        self.now += MS
        for pid, table in tables.items():
            for fd, path in table.items():
                self.trace.add(self.now, STATE, "tracemark:fd_dump_file", pid, fd, path)
        self.trace.add(
            self.now, STATE, "tracemark:fd_dump", window_ns, unbroken_ns, LAST
        )

    def paths(self, reader, name="sys_read"):
        events = reader.events(self.trace.write())
        return [event.get("path") for event in events if event["event"] == name]


@pytest.fixture
def story(tmp_path):
    return Story(tmp_path / "trace")


def test_a_loss_on_any_cpu_ends_all_names(story, reader):
    story.change("file", 3, "/before")
    story.read(3)
    story.add("drv:tick", 1, cpu=1)
    story.trace.close(1, lose_events=1)
    story.read(3)
    story.add("drv:tick", 2, cpu=1)
    story.read(3)
    story.change("file", 4, "/after")
    story.read(4)
    assert story.paths(reader) == ["/before", None, None, "/after"]
    assert "sys_read (fd=3<?>, buf=0x0)" in reader.lines(story.trace.folder)[-2]


def test_a_dump_names_back_to_the_last_change(story, reader):
    story.read(3)
    story.read(4)
    story.change("task", 1, COPIED, pid=2)
    story.read(3, pid=2)
    story.read(4, pid=2)
    story.change("close", 4)
    story.change("file", 4, "/new")
    story.dump({1: {3: "/old", 4: "/new"}})
    story.read(3)
    assert story.paths(reader) == ["/old", None, "/old", None, "/old"]


def test_a_dump_is_not_trusted_on_what_changed_while_it_was_made(story, reader):
    story.dump({1: {3: "/steady", 4: "/second"}}, window_ns=9 * MS)
    story.read(3)
    story.read(4)
    story.change("close", 4)
    story.change("file", 4, "/second")
    story.read(4)
    story.read(3)
    assert story.paths(reader) == ["/steady", None, "/second", "/steady"]


def test_a_snapshot_names_nothing_from_before_its_last_start(story, reader):
    story.change("file", 4, "/stale")
    story.read(3)
    story.now += 100 * MS
    story.read(3)
    story.read(4)
    story.dump({1: {3: "/open"}}, unbroken_ns=50 * MS)
    story.read(3)
    assert story.paths(reader) == [None, "/open", None, "/open"]


@pytest.mark.parametrize(
    ("options", "paths"),
    [
        ("--end 3ms", ["/first"]),
        ("--begin 6ms --end 7ms", [None]),
        ("--begin 6ms", [None, "/third"]),
        ("--cpu 0", [None] * 3),
    ],
)
def test_a_cut_names_nothing_across_what_it_leaves_out(story, reader, options, paths):
    story.dump({1: {3: "/first"}})
    story.read(3)
    story.change("close", 3, cpu=1)
    story.change("file", 3, "/second", cpu=1)
    story.read(3)
    story.change("close", 3, cpu=1)
    story.change("file", 3, "/third", cpu=1)
    story.read(3)
    story.dump({1: {3: "/third"}})
    assert story.paths(reader) == ["/first", "/second", "/third"]
    cut = story.trace.folder.with_name("cut")
    reader.run(
        "export", story.trace.folder, "--format=ctf", "-o", cut, *options.split()
    )
    reads = reader.events(cut, "-e", "sys_read")
    assert [event.get("path") for event in reads if "fd" in event["fields"]] == paths


def test_a_cut_of_a_snapshot_does_not_name_from_beyond_its_end(story, reader):
    story.read(3)
    story.change("close", 3)
    story.change("file", 3, "/later")
    story.read(3)
    story.dump({1: {3: "/later"}})
    cut = story.trace.write().with_name("cut")
    reader.run("export", story.trace.folder, "--format=ctf", "-o", cut, "--end=2ms")
    assert "fd=3<?>" in reader.lines(cut)[1]


def test_names_follow_renames_or_become_unknown(story, reader):
    for fd, path in enumerate(["/a/x", "/a/y", "/b/z", "/real/w", "/c/gone"]):
        story.change("file", fd, path)
    story.change("file", AT_FDCWD, "/a")
    story.change("rename", AT_FDCWD, AT_FDCWD, EXCHANGE, "x", "./y")
    story.change("rename", AT_FDCWD, AT_FDCWD, 0, "../b/", "/d")
    story.change("rename", AT_FDCWD, AT_FDCWD, 0, "/link/w", "/link/v")
    story.change("rename", AT_FDCWD, AT_FDCWD, 0, "/c/new", "/c/gone")
    for fd in range(5):
        story.read(fd)
    assert story.paths(reader) == ["/a/y", "/a/x", "/d/z", None, "/c/gone (deleted)"]


def test_relative_paths_count_from_their_folder(story, reader):
    story.add("sys_openat", AT_FDCWD, "unknown")
    story.change("file", AT_FDCWD, "/home/a")
    story.change("file", 3, "/srv")
    for fd, path in [(AT_FDCWD, "../b//./c"), (3, "link/../x"), (4, "x"), (4, "/x")]:
        story.add("sys_openat", fd, path)
    expected = [None, "/home/b/c", "/srv/link/../x", None, "/x"]
    assert story.paths(reader, "sys_openat") == expected


@pytest.mark.parametrize("seed", range(8))
def test_random_processes_get_the_true_name_or_none(story, reader, seed):
    """Tracing begins late, and for odd seeds it loses some changes."""
    rng = random.Random(seed)
    tables, truth = {1: {fd: f"/first/{fd}" for fd in range(6)}}, []
    for step in range(400):
        pid, fd = rng.choice(list(tables)), rng.randrange(8)
        table, act = tables[pid], rng.random()
        if step == 200:
            story.dump(tables)
        elif act < 0.01 and seed % 2:
            story.add("drv:tick", 0, cpu=1)
            story.trace.close(1, lose_events=1)
            table[fd] = f"/unseen/{step}"
            story.add("drv:tick", 0, cpu=1)
        elif act < 0.1:
            story.change("close", fd, pid=pid)
            table.pop(fd, None)
        elif act < 0.2:
            story.change("file", fd, table.setdefault(fd, f"/{step}"), pid=pid)
        elif act < 0.22:
            tables[step + 2] = dict(table)
            story.change("task", pid, COPIED, pid=step + 2)
        elif act < 0.24:
            table.pop(fd, None)
            story.change("keep", 1, list(table), pid=pid)
        else:
            story.read(fd, pid=pid)
            truth.append(table.get(fd))
    pairs = list(zip(story.paths(reader), truth, strict=True))
    assert [pair for pair in pairs if pair[0] not in (None, pair[1])] == []
    known = sum(ours is not None for ours, _ in pairs)
    assert known > (0 if seed % 2 else 0.6 * sum(map(bool, truth)))


def test_every_reader_keeps_a_name_as_text(story, reader, perfetto):
    for fd, name in enumerate(HOSTILE):
        story.change("file", fd, b"/" + name)
        story.read(fd, ret=fd + 1)
    names = [f"/{as_text(name)}" for name in HOSTILE]
    assert story.paths(reader) == names
    folder = story.trace.folder
    files = reader.report(folder)["hosts"][0]["files"]
    assert [(row["name"], row["read_bytes"]) for row in reversed(files)] == [
        (name, fd + 1) for fd, name in enumerate(names)
    ]
    for verb in ("view", "report"):
        assert "\x1b" not in reader.run(verb, folder).stdout
    rows = perfetto(folder)("select string_value from args where key = 'debug.file'")
    assert len(rows) == len(names)


def test_a_request_is_timed_only_if_it_is_told_from_the_others(story, reader):
    def step(what, sector, rwbs="R", sectors=8):
        story.add(f"block_rq_{what}", 8 << 20, sector, sectors, rwbs)

    for what, sector in [("issue", 0), ("issue", 8), ("complete", 8), ("complete", 0)]:
        step(what, sector)
    for what in ("issue", "issue", "complete", "complete"):
        step(what, 16)
    for what in ("issue", "requeue", "issue", "complete"):
        step(what, 24, "WS")
    step("issue", 0, "FF", 0)
    step("complete", 2**64 - 1, "FF", 0)
    step("complete", 24, "WS", 0)
    disks = reader.report(story.trace.write())["hosts"][0]["disks"]
    keys = ("name", "operation", "requests", "bytes", "count", "total_ns")
    assert [tuple(row[key] for key in keys) for row in disks] == [
        ("8,0", "flush", 1, 0, 1, MS),
        ("8,0", "read", 4, 16384, 2, 4 * MS),
        ("8,0", "write", 1, 4096, 1, MS),
    ]
