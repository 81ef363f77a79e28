# SPDX-License-Identifier: GPL-2.0-only
"""--compress, and --keep by size."""

import subprocess

import pytest
from numbered import (
    DAEMON,
    KILL,
    LOAD,
    SEQ,
    assert_run,
    assert_whole,
    chunks,
    emit,
    numbers,
    status,
)

DUMP_AT_END = (
    f"tracectl trigger add --on {SEQ} --filter 'n == 499 && cpu == 1' --do snapshot"
    " --count 1"
)


@pytest.fixture
def expand(tracectl, tmp_path):
    """Gives plain copies of traces, which babeltrace2 can read."""

    def run(*traces):
        copies = [
            tmp_path / f"plain-{trace.parent.name}-{trace.name}" for trace in traces
        ]
        for trace, copy in zip(traces, copies, strict=True):
            command = [tracectl, "export", trace, "--format=ctf", "-o", copy]
            assert not subprocess.run(command, check=True, capture_output=True).stderr
        return copies

    return run


def assert_compressed(*traces):
    for trace in traces:
        names = {path.name for path in trace.iterdir()} - {"extra", "metadata"}
        assert "metadata.zst" in names
        assert all(name.endswith(".zst") for name in names), names


@pytest.mark.smoke
def test_each_chunk_is_compressed_when_its_command_returns(guest, share, expand):
    done = guest.run(f"""
        {LOAD}; tracectl create -o t -e {SEQ} --compress --start >&2
        {emit("all 3000 1000")}; ls $(tracectl rotate)
        tracectl stop >&2; tracectl start >&2; tracectl mark last; tracectl stop >&2
        tracectl view t -e tracemark:mark
    """)
    assert "default_0.zst" in done.stdout and "last" in done.stdout
    parts = chunks(share / "t")
    assert len(parts) == 3
    assert_compressed(*parts)
    assert_whole(3000, *expand(*parts))


def test_snapshots_and_dumps_are_compressed_as_their_user(guest, share, expand):
    guest.run(f"{LOAD}; tracectl status; mkdir -m 777 /tmp/member")
    guest.run(
        f"tracectl create -o /tmp/member/t -e {SEQ} --mode flight --compress --start",
        user="member1",
    )
    guest.run(DUMP_AT_END, user="member1")
    guest.run(emit("all 500"))
    guest.wait_for("grep -qs Compressed /tmp/member/t/*event*/metadata")
    guest.run(
        "tracectl snapshot -o /tmp/member/chosen; tracectl snapshot", user="member1"
    )
    assert not guest.run("find /tmp/member/* ! -user member1").stdout
    guest.run("cp -r /tmp/member/* .; rm -r /tmp/member")
    traces = [share / "chosen", *(share / "t").iterdir()]
    assert len(traces) == 3
    assert_compressed(*traces)
    for trace in expand(*traces):
        assert_run(numbers(trace)[0][1], 0, 500)


def test_a_kill_during_compression_loses_nothing(guest, share, expand):
    guest.run(f"""
        {LOAD}; tracectl create -o /tmp/killed -e {SEQ} --compress --buffer-size 8M
        tracectl start; {emit("all 150000 1000")}
        tracectl rotate 2>/dev/null &
        until [[ -s $(echo /tmp/killed/*/.compressing) ]]; do :; done
        kill -STOP {DAEMON}; {KILL}
        cp -r /tmp/killed meanwhile
        tracectl status
        until grep -qs Compressed /tmp/killed/*/metadata; do sleep 0.2; done
        tracectl destroy; mv /tmp/killed t
    """)
    (interrupted,) = (share / "meanwhile").glob("2*")
    assert not (interrupted / "metadata.zst").exists()
    assert_whole(150_000, *expand(interrupted))
    assert_compressed(*chunks(share / "t"))
    assert_whole(150_000, *expand(*chunks(share / "t")))


@pytest.mark.parametrize("limit", ["size=1000k", "nr_inodes"])
def test_a_full_disk_leaves_the_chunk_plain_until_there_is_room(
    guest, share, expand, limit
):
    """Either the room is seen to be lacking, or making the new file fails."""
    fill = "while :>/tmp/tight/$((++n)); do :; done 2>/dev/null"
    said = guest.run(f"""
        {LOAD}; mkdir -p /tmp/tight
        mount -t tmpfs -o size=1000k,nr_inodes=40 none /tmp/tight
        tracectl create -o /tmp/tight/t -e {SEQ} --compress --start --rotate-size 1G
        {emit("all 20000 1000")}
        [ {limit} != nr_inodes ] || {{ mount -o remount,size=9M /tmp/tight; {fill}; }}
        tracectl stop; cp -r /tmp/tight/t meanwhile
        mount -o remount,size=9M,nr_inodes=99 /tmp/tight
        tracectl destroy; cp -r /tmp/tight/t .; umount /tmp/tight
    """).stderr
    assert "No space left on device; it stays as it is" in said
    assert_whole(20_000, *chunks(share / "meanwhile"))
    assert_compressed(*chunks(share / "t"))
    assert_whole(20_000, *expand(*chunks(share / "t")))


def test_keep_bounds_the_folder_by_size(guest, share):
    used = guest.run(f"""
        {LOAD}; tracectl create -o /tmp/kept -e {SEQ} --compress --keep 1M --start \
            --buffer-size 8M --subbuf-size 64k >&2
        {emit("all 60000 1000")}; tracectl rotate >&2
        # These alone fill it, since a slow daemon makes the first ones of any size.
        for n in {{1..14}}; do {emit("all 3000 1000")}; tracectl rotate >&2; done
        tracectl stop >&2
        du -sck /tmp/kept/* | tail -1; mv /tmp/kept t
    """).stdout
    assert 850 < int(used.split()[0]) <= 1024
    parts, total = chunks(share / "t"), status(guest, "")["chunks"]
    kept = [int(part.name[-6:]) for part in parts]
    assert kept == [*range(kept[0], total + 1)] and kept[0] > 1 and total > 16
    assert_compressed(*parts)


def test_one_cause_does_not_push_another_out(guest, share):
    guest.run(f"""
        {LOAD}; tracectl create -o /tmp/causes -e {SEQ} --mode flight --keep 1M --start
        {DUMP_AT_END}; {emit("all 500")}
        until [[ -d $(echo /tmp/causes/*event*) ]]; do sleep 0.2; done
        {emit("all 10000")}
        for n in 1 2 3 4; do tracectl snapshot; done; mv /tmp/causes t
    """)
    names = sorted(path.name[16:] for path in (share / "t").iterdir())
    assert names == ["event-000001", "snapshot-000004", "snapshot-000005"]
