# SPDX-License-Identifier: GPL-2.0-only
"""export --format ctf: plain and compressed copies, cuts, and damaged files."""

import json
import random
import resource
import shutil
import signal
import struct
import subprocess
import tarfile

import pytest
from synthetic import HOSTILE, MS, STATE, Trace, busy_trace, by, hostile_trace
from workload import workload

from harness import TOP, read_trace

SAMPLE = TOP / "tests/samples/compressed-v1.tar"
LABEL = struct.Struct("<4I2Q96s")


@pytest.fixture
def export(reader, tmp_path):
    def run(folder, *options):
        out = tmp_path / f"export-{len([*tmp_path.glob('export-*')])}"
        reader.run("export", folder, "--format", "ctf", "-o", out, *options)
        return out

    return run


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    return workload(tmp_path_factory.mktemp("large"), 3)


@pytest.fixture
def ticks(export, trace):
    """Ten compressed packets of ten numbered markers, behind the usual empty one."""
    trace.packet(0, 0, 0)
    for n in range(100):
        trace.add(n * MS, 0, "drv:tick", n)
        if n % 10 == 9:
            trace.close(0)
    trace.mode = "stream"
    trace.add(0, STATE, "lttng_statedump_process_state", 1, 1, "init")
    trace.add(100 * MS, 1, "sys_read", 0, 0)
    return export(trace.write(), "--compress")


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in found}


def labels(data):
    """Where each label of a compressed file begins."""
    at = 0
    while at < len(data):
        yield at
        at += LABEL.size + LABEL.unpack_from(data, at)[5]


def numbers(reader, folder):
    events = reader.events(folder, "-e", "drv")
    return [event["fields"].get("n", "lost") for event in events]


def activity(events):
    """What was recorded, without the state dump and what the model adds."""
    keys = ("host", "time_ns", "cpu", "event", "fields", "context")
    return [
        [event.get(key) for key in keys]
        for event in events
        if not event["event"].startswith(("lttng_statedump", "tracemark:lost"))
    ]


def test_a_compressed_copy_reads_seeks_and_expands_the_same(reader, export, large):
    small = export(large, "--compress")
    for options in ([], ["--last", "20ms"], ["--begin", "900ms", "--end", "910ms"]):
        for verb in ("view", "report"):
            plain = reader.run(verb, large, "--json", *options)
            assert reader.run(verb, small, "--json", *options).stdout == plain.stdout
    assert files(export(small)) == files(large)
    subprocess.run(["zstd", "-qdf", "--rm", *small.glob("*.zst")], check=True)
    assert files(small) == files(large)


def test_other_readers_fail_on_a_compressed_trace(ticks):
    assert subprocess.run(["babeltrace2", ticks], capture_output=True).returncode
    assert "tracectl export" in (ticks / "metadata").read_text()


def test_a_copy_keeps_the_folders_and_their_shared_files(reader, export, tmp_path):
    top = tmp_path / "relay"
    for host in ("a", "b"):
        for chunk in range(2):
            trace = Trace(top / host / f"chunk-{chunk}", host=host)
            trace.streams[0].sequence = chunk
            trace.add(chunk * MS, 0, "drv:tick", chunk)
            trace.extra("formats/drv/tick", "text")
            trace.write()
    (top / "a/chunk-0/extra/kallsyms").write_text("shared")
    (top / "a/chunk-1/extra/kallsyms").hardlink_to(top / "a/chunk-0/extra/kallsyms")
    expected = files(top)
    (top / "a/chunk-1/extra/kmsg").symlink_to(top / "a/chunk-0/metadata")
    copy = export(export(top, "--compress"))
    assert files(copy) == expected
    assert (copy / "a/chunk-1/extra/kallsyms").stat().st_nlink == 2
    assert [path.name for path in export(top, "--host", "b").iterdir()] == ["b"]
    assert activity(reader.events(export(top, "-e", "drv"))) == activity(
        reader.events(top)
    )


def test_a_trace_is_whole_at_each_step_of_its_compression(reader, export, ticks):
    plain = export(ticks)
    whole = reader.events(plain)
    (plain / ".compressing").write_bytes(b"half")
    for name in ("default_0", "default_1", "state_0", "metadata"):
        shutil.copy(ticks / f"{name}.zst", plain)
        assert reader.events(plain) == whole
        (plain / name).unlink()
        if name == "metadata":
            shutil.copy(ticks / name, plain)
        assert reader.events(plain) == whole


@pytest.mark.parametrize("packet", [0, 4, 9])
@pytest.mark.parametrize("place", [40, LABEL.size + 30], ids=["label", "frame"])
def test_damage_costs_its_packet_and_says_so(reader, export, ticks, packet, place):
    data = bytearray((ticks / "default_0.zst").read_bytes())
    data[[*labels(data)][1 + packet] + place] ^= 1
    (ticks / "default_0.zst").write_bytes(data)
    sound = [n for n in range(100) if n // 10 != packet]
    for folder in (ticks, export(ticks), export(ticks, "--compress")):
        assert [n for n in numbers(reader, folder) if n != "lost"] == sound
        assert not reader.report(folder)["hosts"][0]["complete"]
    assert "default_0.zst" in reader.run("view", ticks).stderr
    assert "damaged" in reader.report(ticks)["notes"][0]
    assert read_trace(export(ticks)).values("drv:tick", "n") == sound


@pytest.mark.parametrize("beyond", [0, 50, LABEL.size + 5])
def test_a_file_that_is_cut_short_says_so(reader, ticks, beyond):
    data = (ticks / "default_0.zst").read_bytes()
    (ticks / "default_0.zst").write_bytes(data[: [*labels(data)][7] + beyond])
    assert numbers(reader, ticks) == [*range(60)]
    assert "default_0.zst is cut short" in reader.run("view", ticks).stderr
    assert not reader.report(ticks)["hosts"][0]["complete"]


def test_random_damage_gives_no_wrong_event_and_hides_no_loss(reader, ticks):
    sound = (ticks / "default_0.zst").read_bytes()
    draw = random.Random(4)
    for _ in range(30):
        data, at = bytearray(sound), draw.randrange(len(sound))
        data[at : at + draw.choice([0, 1, 300])] = draw.randbytes(draw.choice([1, 9]))
        (ticks / "default_0.zst").write_bytes(data)
        done = reader.run("view", ticks, "-e", "drv", "--json")
        events = map(json.loads, done.stdout.splitlines())
        shown = [e["fields"]["n"] for e in events if e["event"] == "drv:tick"]
        assert shown == sorted({*shown} & {*range(100)}) and len(shown) >= 70
        assert len(shown) == 100 or "default_0.zst" in done.stderr


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("metadata.zst", lambda data: data[:-9], "metadata.zst is damaged"),
        ("metadata", lambda data: data.replace(b"1", b"2"), "format 2"),
    ],
)
def test_unusable_metadata_is_refused(reader, ticks, name, change, message):
    (ticks / name).write_bytes(change((ticks / name).read_bytes()))
    assert message in reader.run("view", ticks, status=1).stderr


def test_a_full_disk_leaves_no_export_and_all_of_the_trace(reader, tmp_path):
    def fill_up():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    before = files(busy_trace(tmp_path / "trace", 400))
    for options in ([], ["--compress"], ["-e", "sched"]):
        arguments = ["trace", "--format=ctf", "-o", "out", *options]
        done = reader.run(
            "export", *arguments, status=1, cwd=tmp_path, preexec_fn=fill_up
        )
        assert "cannot write out" in done.stderr
        assert [path.name for path in tmp_path.iterdir()] == ["trace"]
    assert files(tmp_path / "trace") == before


def test_compress_goes_only_with_ctf(reader, ticks, tmp_path):
    arguments = ["export", ticks, "--compress", "-o", tmp_path / "out"]
    assert "--format ctf" in reader.run(*arguments, "--format=sqlite", status=2).stderr
    reader.run(*arguments)
    assert files(tmp_path / "out") == files(ticks)


@pytest.mark.parametrize(
    "options",
    [
        "--begin 800ms --end 900ms",
        "--last 30ms --compress",
        "--end 100ms",
        "--end 300ms --cpu 1",
        "--end 300ms --pid 103",
        "--end 300ms -e sched",
    ],
)
def test_a_cut_has_the_selection_and_invents_nothing(reader, export, large, options):
    selection = options.replace("--compress", "").split()
    cut = export(large, *options.split())
    ours, theirs = reader.events(cut), reader.events(large, *selection)
    assert activity(ours) == activity(theirs) != []
    truths = {(e["time_ns"], e["event"]): e for e in theirs}
    for event in ours:
        truth = truths.get((event["time_ns"], event["event"]), event)
        for key in ("tid", "comm", "duration_ns"):
            assert event.get(key) in (truth.get(key), None, ""), event
    whole = json.loads(reader.run("report", large, "--json", *selection).stdout)
    assert reader.report(cut)["lost_events"] == whole["lost_events"]
    reference = read_trace(export(cut))
    assert len(reference.events) == reader.report(cut)["events"]
    assert reference.discarded == whole["lost_events"]


def test_a_cut_of_one_cpu_does_not_put_the_others_tasks_to_sleep(reader, export, trace):
    idle, task = ("swapper", 0), ("a", 7)
    for n, cpu in enumerate([0, 1, 0]):
        trace.switch(10 * n * MS, cpu, idle, task)
        trace.switch((10 * n + 5) * MS, cpu, task, idle)
    trace.add(19 * MS, 0, "sched_waking", *task, 20, 0)
    trace.streams[0].records.insert(2, trace.streams[0].records.pop())
    trace.streams[0].end = 25 * MS
    (host,) = reader.report(export(trace.write(), "--cpu", "0"))["hosts"]
    times = by("comm", host["tasks"])["a"]
    assert (times["cpu_ns"], times["sleep_ns"], host["complete"]) == (10 * MS, 0, False)


def test_a_cut_keeps_users_text(reader, export, tmp_path):
    folder = hostile_trace(tmp_path / "trace")
    events = reader.events(export(folder, "--cpu", "0"))
    assert events == reader.events(folder) and len(events) == 5 * len(HOSTILE)


@pytest.mark.parametrize("arch", ["x86_64", "i386"])
def test_released_traces_survive_a_copy_and_a_cut(reader, export, tmp_path, arch):
    with tarfile.open(TOP / f"tests/crash/samples/v1-{arch}.trace.tar.xz") as sample:
        sample.extractall(tmp_path / "old")
    shown = reader.run("view", tmp_path / "old").stdout
    for options in (["--compress"], ["--cpu", "0-7"]):
        assert reader.run("view", export(tmp_path / "old", *options)).stdout == shown


def test_the_sample_of_format_1_is_read_whole(reader, export, tmp_path):
    """The daemon wrote it. Never replace it: add another for a new format."""
    with tarfile.open(SAMPLE) as sample:
        sample.extractall(tmp_path / "sample")
    done = reader.run("view", tmp_path / "sample", "-e", "tracemark:mark")
    assert done.stdout.split('"')[1::2] == ["one", "two"]
    assert not done.stderr
    events = reader.report(tmp_path / "sample")["events"]
    assert events == len(read_trace(export(tmp_path / "sample")).events) == 3738
