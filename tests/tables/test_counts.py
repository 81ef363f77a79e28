# SPDX-License-Identifier: GPL-2.0-only
"""Tables count exactly, whatever their keys come from."""

import re
from collections import Counter

import pytest
from counting import (
    PREAD,
    READERS,
    bucket,
    counts,
    expected,
    found,
    known_reads,
    shown,
)

EVENTS = "/sys/kernel/tracing/events/syscalls"
JOBS = "echo {} >/sys/module/tm_test_spans/parameters/run"


def start(guest, tables, options=""):
    """Starts a session with these tables, each as the keys of its section."""
    text = "[session]\nmode = flight\nbuffer-size = 8k\ntables-only = yes\n"
    text += f"start = yes\n{options}\n"
    for name, keys in tables.items():
        text += f"[table {name}]\n" + "".join(f"{k} = {v}\n" for k, v in keys.items())
    (guest.directory / "counts.ini").write_text(text)
    return guest.run("tracectl load counts.ini -o counts")


def of_readers(by, **keys):
    return {"events": PREAD, "filter": 'comm ~ "reader*"', "by": by} | keys


# Each takes another way through the kernel.
SHAPES = {
    "comm": (["comm"], None, None),
    "sizes": (["comm"], "count", "count"),
    "cpu": (["cpu"], "ret", "ret"),
    "word": (["count"], None, None),
    "three": (["comm", "count"], "ret", None),
    "four": (["ret", "comm", "cpu", "count"], None, "ret"),
}


def shaped_tables():
    return {
        name: of_readers(",".join(by))
        | {key: value for key, value in (("sum", total), ("hist", hist)) if value}
        for name, (by, total, hist) in SHAPES.items()
    }


@pytest.mark.kernel("6.1", "6.12", "newest", "rt", "i386", "compat", "debug")
def test_tables_equal_the_known_totals_and_ftraces_hist_on_four_cpus(boot):
    guest = boot(cpus=4)
    start(guest, shaped_tables())
    enter, leave = (f"{EVENTS}/sys_{end}_pread64" for end in ("enter", "exit"))
    only = 'if comm ~ "reader*"'
    guest.run(f"""
        echo 'hist:keys=count {only}' >{enter}/trigger
        echo 'hist:keys=common_cpu:vals=ret {only}' >{leave}/trigger
        known_reads 1500
    """)
    tables, calls = shown(guest), known_reads(1500, cpus=4)

    for name, shape in SHAPES.items():
        assert found(tables[name]) == expected(calls, *shape), name
        assert tables[name]["dropped"] == 0
    # ftrace does not see the calls of 32-bit programs on a 64-bit kernel.
    if guest.platform.name == "compat":
        return
    hist = guest.run(f"cat {enter}/hist").stdout
    sizes = re.findall(r"count: +(\d+) } hitcount: +(\d+)", hist)
    ours = Counter(counts(tables["word"]))
    theirs = Counter({(int(size),): int(hits) for size, hits in sizes})
    # ftrace drops a hit while a CPU that waits for its turn is adding the same key.
    assert theirs <= ours
    assert (ours - theirs).total() == int(re.search(r"Dropped: (\d+)", hist)[1]) < 20
    cpus = re.findall(
        r"cpu: +(\d+) } hitcount: +(\d+) +ret: +(\d+)",
        guest.run(f"cat {leave}/hist").stdout,
    )
    assert {key: row[:2] for key, row in found(tables["cpu"]).items()} == {
        (int(cpu),): (int(hits), int(total)) for cpu, hits, total in cpus
    }


@pytest.mark.smoke
def test_tables_count_only_while_running_and_debugfs_agrees(guest):
    start(guest, shaped_tables() | {"full": of_readers("count", rows=8)})
    switch = "/sys/kernel/debug/tracemark/counts/recording"
    guest.run(f"""
        known_reads 100; echo 0 >{switch}; known_reads 7; echo 1 >{switch}
        known_reads 100; tracectl stop; known_reads 7
    """)
    tables, calls = shown(guest), known_reads(100) * 2
    for name, shape in SHAPES.items():
        assert found(tables[name]) == expected(calls, *shape), name

    # Each CPU has kept its first eight sizes.
    kept = [call for call in calls if call.count < 8 * (call.cpu + 1)]
    assert found(tables["full"]) == expected(kept, ["count"])
    assert tables["full"]["dropped"] == len(calls) - len(kept) == 336
    assert "336 hits dropped" in guest.run("tracectl table show full").stdout
    assert "336 dropped" in guest.run("tracectl status").stdout

    text = guest.run("cat /sys/kernel/debug/tracemark/counts/tables").stdout
    assert "# 336 dropped" in text
    for (comm,), (count, total, hist) in found(tables["sizes"]).items():
        lines = [f'comm="{comm}" count={count} sum={total}']
        lines += [f"\tfrom {low}: {hits}" for low, hits in hist.items()]
        assert "\n".join(lines) + "\n" in text


def test_contexts_strings_and_events_are_keys(guest, share):
    opens = {"events": "syscalls:openat", "filter": 'filename ~ "/tmp/no/*"'}
    done = start(
        guest,
        {
            "who": of_readers("uid, irq_state, event, common_comm"),
            "where": of_readers("cgroup,pidns"),
            "stacks": of_readers("stack"),
            "paths": opens | {"by": "filename,ret"},
            "pids": {"events": "syscalls:kill,syscalls:getppid", "by": "pid,event"},
            "targets": {"events": "syscalls:kill", "by": "pid"},
            "some": {"events": "syscalls:kill,syscalls:getppid", "by": "sig"},
        },
    )
    assert re.search(r"not counted, such as \S+getppid, which has no sig", done.stderr)
    guest.run("known_reads 10", user="member1")
    long = "/tmp/no/" + "x/" * 200
    pid, cgroup, pidns = guest.run(f"""
        for path in /tmp/no/a /tmp/no/a $'/tmp/no/\\e[2J\\xff' {long}1 {long}2; do
            ! read -r <"$path"
        done
        kill -0 1; kill -0 1
        echo $$; stat -Lc %i /sys/fs/cgroup /proc/self/ns/pid
    """).stdout.split()
    tables = shown(guest)

    assert counts(tables["who"]) == {(1001, 0, PREAD, f"reader{n}"): 10 for n in (0, 1)}
    assert counts(tables["where"]) == {(int(cgroup), int(pidns)): 20}
    assert re.search(
        rf"20  / +{pidns}\n", guest.run("tracectl table show where").stdout
    )
    (row,) = tables["stacks"]["rows"]
    assert row["count"] == 20
    assert any(re.match(r"entry_\w+\+0x\w+$", f) for f in row["key"]["stack"]), row
    assert counts(tables["paths"]) == {
        ("/tmp/no/a", -2): 2,
        ("/tmp/no/\x1b[2J\\xff", -2): 1,
        (long[:256] + "...", -2): 2,
    }
    text = guest.run("tracectl table show paths").stdout
    assert "/tmp/no/\\x1b[2J" in text and "-ENOENT" in text
    assert counts(tables["pids"])[int(pid), "syscalls:kill"] == 2
    assert counts(tables["targets"]) == {(1,): 2}
    assert counts(tables["some"]) == {(0,): 2}


def test_calls_and_pairs_have_durations(guest):
    guest.run("modprobe tm_test_spans")
    jobs = {"events": "tm_test_spans:job", "sum": "duration", "hist": "duration"}
    start(
        guest,
        {
            "jobs": jobs | {"by": "kind,status"},
            "named": {"latency": "job_begin,job_end,id", "filter": "id < 5"},
            "sleeps": {"events": "syscalls:clock_nanosleep*", "by": "comm"}
            | {"sum": "duration", "filter": "duration > 40ms"},
            "wakeups": {"latency": "wakeup", "by": "comm"},
            "softirqs": {"events": "irq:softirq", "by": "vec", "sum": "duration"},
        },
    )
    script = f"a=$EPOCHREALTIME; {JOBS.format(60)}; sleep 0.2; echo $a $EPOCHREALTIME"
    began, ended = map(float, guest.run(script).stdout.split())
    tables, most = shown(guest), (ended - began) * 1e9

    kinds = Counter((["even", "odd"][n % 2], -(n % 3)) for n in range(60))
    assert counts(tables["jobs"]) == kinds
    for count, total, hist in found(tables["jobs"]).values():
        assert 1.1e6 <= total / count <= most - 2e8
        assert sum(hist.values()) == count and min(hist) >= bucket(1_100_000)
    assert counts(tables["named"]) == {(): 5}
    count, total, _ = found(tables["sleeps"])["sleep",]
    assert count == 1 and 2e8 <= total <= most
    assert counts(tables["wakeups"])["sleep",] >= 1
    assert tables["softirqs"]["rows"][0]["sum"] > 0

    guest.run(JOBS.format(20000))
    table = shown(guest, "jobs")["jobs"]
    assert table["unpaired"] > 0
    assert sum(counts(table).values()) + table["unpaired"] == 20060


def test_a_cpu_that_comes_later_is_counted(guest):
    online = "/sys/devices/system/cpu/cpu1/online"
    guest.run(f"echo 0 >{online}")
    try:
        start(guest, {"cpus": of_readers("cpu")})
    finally:
        guest.run(f"echo 1 >{online}")
    guest.run("known_reads 10")
    assert counts(shown(guest)["cpus"]) == {(0,): 10, (1,): 10}


def test_a_table_outlives_its_daemon_and_is_saved_and_removed(guest, share):
    guest.run(f"""
        tracectl create box -o box --mode flight -e irq --start
        tracectl table add reads {PREAD} --by comm, cpu --sum ret {READERS}
        tracectl table add others syscalls:getppid --rows 16
        known_reads 20
    """)
    guest.stop_daemon()
    guest.run("known_reads 20")
    assert found(shown(guest)["reads"]) == expected(
        known_reads(20) * 2, ["comm", "cpu"], "ret"
    )
    saved = guest.run("tracectl save").stdout
    again = guest.run("tracectl save >box.ini; tracectl destroy; tracectl load box.ini")
    assert "[table reads]" in saved and guest.run("tracectl save").stdout == saved, (
        again
    )

    assert "has 2 tables" in guest.run("tracectl table remove", check=False).stderr
    guest.run("tracectl table remove reads")
    assert list(shown(guest)) == ["others"]
    assert "removed table others" in guest.run("tracectl table remove").stdout
    assert shown(guest) == {}


def test_tables_count_against_the_quota(guest):
    def member(script):
        return guest.run(script, user="member1", check=False)

    guest.run("tracectl status")
    add = f"tracectl table add {{}} {PREAD} --by count --hist ret --rows {{}}"
    member("tracectl create -o $(mktemp -d) --mode flight --buffer-size 64M")
    refused = member(add.format("big", 200000))
    assert "left of your quota; use fewer --rows" in refused.stderr
    assert member(add.format("a", 60000)).status == 0
    assert "quota" in member(add.format("b", 60000)).stderr
    assert member(f"tracectl table remove a; {add.format('b', 60000)}").status == 0


MISTAKES = {
    f"{PREAD} --by cuont": "did you mean count?",
    f"{PREAD} --sum comm": "comm is no number",
    "sched_waking --hist duration": "these events have no duration",
    "irq --sum duration": "one pair of events",
    "syscalls:kill,syscalls:close --by sig,fd": "no one of these events",
    "--latency sched_waking,sched_switch,prio": "no integer field 'prio'",
    "later:event --by size": "load their module first",
    "sched_swich": "did you mean sched:sched_switch?",
}


@pytest.mark.kernel("6.1")
def test_a_mistake_is_explained_and_leaves_no_table(guest):
    guest.run("tracectl create -o box --mode flight")
    for words, message in MISTAKES.items():
        done = guest.run(f"tracectl table add t {words}", check=False)
        assert (done.status, message in done.stderr) == (1, True), done.stderr
    assert shown(guest) == {}


def test_the_kernel_refuses_a_malformed_table(guest):
    guest.run("modprobe -a tracemark tm_test_markers")
    guest.stop_daemon()
    guest.run("abi_tables")
