# SPDX-License-Identifier: GPL-2.0-only
"""The daemon's threads, all busy at once, under ThreadSanitizer."""

import json

import pytest
from numbered import KILL, LOAD, SEQ, emit, lines_of

from harness import build

ROUNDS = 3


def life(name, **settings):
    """The requests that take one session through all that can happen to it."""
    flight = settings.get("mode") == "flight"
    small = {"buffer_size": 16384, "events": [SEQ]}
    steps = [
        {"request": "channel_add", "name": "more", "contexts": ["tid"]} | small,
        {"request": "trigger_add", "on": SEQ, "count": 2}
        | {"do": "snapshot" if flight else "start"},
        {"request": "start"},
        {"request": "mark", "text": "text"},
        {"request": "disable", "events": [SEQ], "channel": "more"},
        {"request": "snapshot" if flight else "rotate"},
        {"request": "trigger_remove", "all": True},
        {"request": "destroy"},
    ]
    create = {"request": "create", "name": name, "output": f"/tmp/threads/{name}"}
    return [create | small | settings, *(step | {"session": name} for step in steps)]


@pytest.mark.slow
@pytest.mark.kernel("6.1", "6.12")
def test_threads_share_nothing_without_order(boot, share):
    daemon = build.thread_checked_daemon()
    guest = boot(memory=2048)
    kinds = {
        "a": {"rotate_every_ns": 10**8, "keep": 2},
        "b": {"mode": "flight"},
        "c": {"tied": True},
    }
    for kind, settings in kinds.items():
        lives = [life(f"{kind}{n}", **settings) for n in range(ROUNDS)]
        (share / f"{kind}.in").write_text(lines_of(r for one in lives for r in one))
    readers = [{"request": "status"}, {"request": "describe"}] * 10
    (share / "read").write_text(lines_of(readers))
    (share / "hang_up").write_text(lines_of(life("d", tied=True)[:4]))

    # GLib hands memory between threads under locks that the sanitizer cannot see:
    # in its allocator, and in the queue of a thread pool.
    (share / "known").write_text("race:g_queue_pop_tail\n")
    options = "log_path=$PWD/race:suppressions=$PWD/known"
    start = f"G_SLICE=always-malloc TSAN_OPTIONS={options} {daemon} -d"
    guest.run(
        f"""
        {LOAD}; {start}
        grep -q libtsan /proc/$(</run/tracemark/tracectld.pid)/maps
        tracectl create old -o /tmp/old -e {SEQ} --buffer-size 16k --start
        {KILL}
        {start}
        until [[ -e done ]]; do {emit("all 50")}; sleep 0.05; done &
        for reader in 1 2; do
            until [[ -e done ]]; do control_talk <read >>read$reader.out; done &
        done
        for kind in a b c; do control_talk <$kind.in >$kind.out & writers+=($!); done
        control_talk <hang_up >d.out
        wait "${{writers[@]}}"; touch done; wait
        """,
        timeout=1500,
    )
    guest.stop_daemon()

    reports = "".join(path.read_text() for path in share.glob("race.*"))
    assert not reports, reports
    for kind in "abcd":
        replies = (share / f"{kind}.out").read_text().splitlines()
        assert len(replies) == (4 if kind == "d" else 9 * ROUNDS)
        assert [line for line in replies if "error" in json.loads(line)] == []
    read = map(json.loads, (share / "read1.out").read_text().splitlines())
    assert len({s["name"] for one in read for s in one.get("sessions", [])}) > ROUNDS
