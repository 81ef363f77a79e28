# SPDX-License-Identifier: GPL-2.0-only
"""tracectl top: for a command, for a time, and on a terminal."""

import json
import re
import subprocess

import pytest
from counting import PREAD, READERS, counts, expected, found, known_reads


def test_top_follows_its_command_and_leaves_nothing_behind(guest):
    folders = "ls -d /var/lib/tracemark/trace-* 2>/dev/null || true"
    before = guest.run(folders).stdout
    guest.start("while known_reads 3; do sleep 0.1; done")
    done = guest.run(
        f"tracectl top {PREAD} --by comm --sum ret --hist ret {READERS} --json"
        " -- sh -c 'known_reads 200; exit 3'",
        check=False,
    )
    table = json.loads(done.stdout)
    assert (done.status, table["dropped"]) == (3, 0)
    assert found(table) == expected(known_reads(200), ["comm"], "ret", "ret")
    assert guest.run("tracectl status --json").json() == {"sessions": []}
    assert guest.run(folders).stdout == before


def test_a_call_counts_once_and_text_has_the_largest_first(guest):
    text = guest.run(f"tracectl top syscalls {READERS} -- known_reads 600").stdout
    assert re.fullmatch(
        r'syscalls if comm ~ "reader\*", for [\d.]+ m?s\n'
        r"  count  event\n  1,200  syscalls:pread64\n      2  syscalls:exit_group\n",
        text,
    )


def test_a_programs_spans_pair_within_each_of_its_processes(guest):
    # Both servers are in their slow request, which has one id, at once.
    table = guest.run(
        "tracectl top usdt:marked_server:request --by path --sum duration --json"
        " -- sh -c '(marked_server 4 & marked_server 4; wait) >/dev/null'"
    ).json()
    assert counts(table) == {("/odd",): 4, ("/even",): 4}
    assert table["rows"][0]["key"]["path"] == "/odd" and table["rows"][0]["sum"] > 4e8


def test_every_gives_a_line_each_time_with_what_is_new(guest):
    job = guest.start(f"tracectl top {PREAD} --by cpu {READERS} --every 50ms --json")
    job.wait_for_output('"rows":[]')
    guest.run("known_reads 30")
    job.wait_for_output('"count":30')
    job.kill("INT")
    done = job.wait()
    tables = [json.loads(line) for line in done.stdout.splitlines()]
    assert counts(tables[-1]) == {(0,): 30, (1,): 30}
    assert sum(row["recent_count"] for t in tables for row in t["rows"]) == 60


@pytest.mark.kernel("6.1")
def test_a_terminal_is_refreshed_until_q_and_then_restored(guest):
    guest.run("rm -f /tmp/keys; mkfifo /tmp/keys")
    top = f"tracectl top {PREAD} --by comm --hist count"
    job = guest.start(
        f"TERM=xterm script -qec 'stty rows 9; {top}; stty -a' /dev/null <>/tmp/keys"
    )
    job.wait_for_output("counting")
    guest.run("known_reads 100")
    job.wait_for_output("reader")
    guest.run("printf q >/tmp/keys")
    screens, _, after = job.wait().stdout.partition("\x1b[?1049l")

    frames = screens.split("\x1b[H")[1:]
    assert "count/s" in frames[-1] and "###" in frames[-1]
    assert max(frame.count("\n") for frame in frames) == 8
    assert re.search(r" 100  reader0\r?\n", after) and " icanon " in after


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("top", "nothing to count"),
        ("top a --latency wakeup", "names its own events"),
        ("top a --by a,b,c,d,e,f,g", "at most 6 keys"),
        ("top a --by pid,pid", "pid twice"),
        ("top a --sum a+b", "not the name of one field"),
        ("top a --rows 0", "more than 0"),
        ("top a --rows 262145", "262"),
        ("top a --every 1us", "at least 10ms"),
        ("top a --pid 1 --all-tasks", "give either"),
        ("table add", "has no name"),
        ("table add a/b c", "not a valid name"),
        ("table show --by comm", "only to 'table add'"),
        ("table list", "use add, show or remove"),
    ],
)
def test_wrong_usage_is_explained(tracectl, line, message):
    done = subprocess.run([tracectl, *line.split()], capture_output=True, text=True)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr
