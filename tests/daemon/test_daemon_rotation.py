# SPDX-License-Identifier: GPL-2.0-only
"""Rotation by size, time and command."""

import pytest
from numbered import (
    DAEMON,
    LOAD,
    SEQ,
    assert_accounted,
    assert_run,
    assert_whole,
    chunks,
    emit,
    numbers,
    status,
    talk,
)

from harness import read_trace


def test_million_markers_are_each_in_exactly_one_chunk(guest, share):
    guest.run(f"""
        {LOAD}
        tracectl create -o /tmp/million -e {SEQ} --rotate-size 512k \
            --buffer-size 16M --subbuf-size 64k
        tracectl start; {emit("all 500000 1000")}; tracectl stop
        mv /tmp/million t
    """)
    parts = chunks(share / "t")
    assert len(parts) > 20
    assert_whole(500_000, *parts)
    assert all(b"kthreadd" in (part / "state_0").read_bytes() for part in parts)


@pytest.mark.smoke
def test_command_rotates_any_stream_and_each_chunk_counts_its_own_losses(guest, share):
    flood = f"kill -STOP {DAEMON}; {emit('all 3000')}; kill -CONT {DAEMON}"
    first = guest.run(f"""
        {LOAD}; tracectl create -o t -e {SEQ} --buffer-size 8k >&2; tracectl start >&2
        {flood}; tracectl rotate
        {emit("all 10")}; tracectl rotate >&2
        {flood}; tracectl stop >&2
    """).stdout
    parts = chunks(share / "t")
    assert first.strip() == str(parts[0])
    losses = [
        assert_accounted(count, part)
        for count, part in zip((6000, 20, 6000), parts, strict=True)
    ]
    assert [bool(lost) for lost in losses] == [True, False, True]
    assert sum(losses) == status(guest, "")["lost_events"]


@pytest.mark.slow
def test_timer_rotates_and_only_the_newest_are_kept(guest, share):
    guest.run(f"""
        {LOAD}; tracectl create -o /tmp/timed -e {SEQ} --rotate-every 200ms --keep 3
        mkdir /tmp/timed/not-ours; tracectl start
        while [[ -d /tmp/timed/not-ours ]]; do {emit("all 10")}; done &
        until [[ $(echo /tmp/timed/*) =~ chunk-0*([5-9]|[1-9][0-9]) ]]; do
            sleep 0.1
        done
        tracectl stop; rmdir /tmp/timed/not-ours; wait; mv /tmp/timed t
    """)
    parts, total = chunks(share / "t"), status(guest, "")["chunks"]
    assert [int(part.name[-6:]) for part in parts] == [total - 2, total - 1, total]
    found, _ = numbers(*parts)
    for cpu in 0, 1:
        assert_run(found[cpu], found[cpu][0], found[cpu][-1] + 1)


@pytest.mark.parametrize("count", [15, pytest.param(1000, marks=pytest.mark.slow)])
def test_memory_and_open_files_stay_flat(guest, share, count):
    def rotate(times):
        pair = [{"request": "mark", "text": "x"}, {"request": "rotate"}]
        for done in range(0, times, 100):
            replies = talk(guest, *pair * min(100, times - done), {"request": "flush"})
            assert not [reply for reply in replies if "error" in reply]
        # Until the client's thread has gone, and the worker has nothing to add
        guest.wait_for(f"""
            [[ $(grep -l poll /proc/{DAEMON}/task/*/stack | wc -l) == 2 ]]
            [[ $(ls /proc/{DAEMON}/task | wc -l) == 2 ]]
        """)
        script = (
            f"cd /proc/{DAEMON}; ls fd | wc -l; awk '/^RssAnon/ {{print $2}}' status"
        )
        return tuple(map(int, guest.run(script).stdout.split()))

    out = f"/tmp/flat{count}"
    guest.run(
        f"tracectl create -o {out} -e sched_process_exit --keep 2; tracectl start"
    )
    (files, memory), (files_after, memory_after) = (
        rotate(count // 10 + 2),
        rotate(count),
    )
    print(f"files {files} -> {files_after}, KiB {memory} -> {memory_after}")
    assert files_after == files
    assert memory_after - memory <= 256
    guest.run(f"tracectl rotate; cp -r {out}/2* .")
    older = min(share.glob("2*"), key=lambda path: path.name[-6:])
    assert read_trace(older).values("tracemark:mark", "text") == ["x"]
    assert (older / "extra/formats/sched/sched_process_exit").exists()
