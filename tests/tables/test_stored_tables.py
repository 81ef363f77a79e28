# SPDX-License-Identifier: GPL-2.0-only
"""Tables beside a trace, and in the memory of a kernel that has crashed.

A sample is never replaced. For a new version of either format, add one with:

    TRACEMARK_KEEP_SAMPLE=1 scripts/check --slow -K 6.1 -K i386 -k fresh_table_sample
"""

import json
import lzma
import os
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from counting import PREAD, READERS, by_name, counts, expected, found, known_reads

from harness import TOP, read_trace, wait_until

FOLDER = Path(__file__).parent / "samples"
SAMPLES = sorted(path.name for path in FOLDER.glob("*.core.xz"))
HEADER = (TOP / "include/tracemark/format.h").read_text()
VERSION = int(re.search(r"TM_TABLE_VERSION (\d+)", HEADER)[1])
ADDRESS, SIZE = 0x8000000, 256 << 10
PAGE = 4096

ADD = f"""
    tracectl table add reads {PREAD} --by comm,cpu --sum ret --hist ret --rows 8 \\
        {READERS}
    tracectl table add sizes {PREAD} --by event,count --rows 40 {READERS}
"""


def stored(tracectl, folder):
    argv = [tracectl, "table", "show", "--json", "--trace", folder]
    return by_name(json.loads(subprocess.check_output(argv)))


def assert_whole(tables, calls):
    assert list(tables) == ["reads", "sizes"]
    assert found(tables["reads"]) == expected(calls, ["comm", "cpu"], "ret", "ret")
    kept = [call for call in calls if call.count < 40 * (call.cpu + 1)]
    sizes = expected(kept, ["count"])
    assert counts(tables["sizes"]) == {(PREAD, *k): n for k, (n, _, _) in sizes.items()}
    assert tables["sizes"]["dropped"] == len(calls) - len(kept) > 0


def recover(tracectl, core, folder):
    shutil.rmtree(folder, ignore_errors=True)
    argv = [tracectl, "recover", core, "-o", folder]
    return subprocess.run(argv, capture_output=True, text=True)


def test_snapshots_dumps_and_streams_have_the_tables(guest, share, tracectl):
    guest.run(f"""
        tracectl create stream -o stream -e syscalls:getppid; {ADD}
        tracectl start
        tracectl create box -o box --mode flight -e {PREAD} --buffer-size 8k; {ADD}
        tracectl trigger add --on syscalls:sys_enter_sync --do snapshot
        tracectl start
        known_reads 500; tracectl snapshot -o snapshot
        known_reads 500; tracectl stop stream; sync
    """)
    wait_until(lambda: list(share.glob("box/[!.]*/metadata")), "the dump")
    calls = known_reads(500)
    assert_whole(stored(tracectl, share / "snapshot"), calls)
    assert_whole(stored(tracectl, share / "box"), calls * 2)
    assert_whole(stored(tracectl, share / "stream"), calls * 2)
    assert len(read_trace(share / "snapshot").named("sys_pread64")) < 500

    report = [tracectl, "report", share / "snapshot"]
    assert_whole(
        by_name(json.loads(subprocess.check_output([*report, "--json"]))), calls
    )
    text = subprocess.check_output([*report, "--top", "1"], text=True)
    assert re.search(r"21,150 .* reader1 +1\n(.*#\n)+  and 1 more\n", text)


def crash(boot, share, session, cmdline="", load=":", **region):
    guest = boot(memory=256, cmdline=cmdline)
    guest.run(f"""
        {load}
        tracectl create box -o /tmp/box {session} -e syscalls:sync --buffer-size 8k
        tracectl table add gone {PREAD} --rows 8; {ADD}
        tracectl start; known_reads 500; tracectl table remove gone
        tracectl snapshot -o snapshot; dmesg --clear
    """)
    guest.start("echo c >/proc/sysrq-trigger")
    guest.expect_warning("sysrq triggered crash")
    core = share / "core"
    guest.qmp("dump-guest-memory", paging=False, protocol=f"file:{core}", **region)
    return core


def test_a_table_comes_back_whole_from_a_vmcore(boot, share, tracectl):
    core = crash(boot, share, "--mode flight")
    done = recover(tracectl, core, share / "out")
    core.unlink()
    assert "shows its tables" in done.stdout and "missing" not in done.stderr
    assert_whole(stored(tracectl, share / "out"), known_reads(500))
    assert stored(tracectl, share / "out") == stored(tracectl, share / "snapshot")


def test_each_version_has_a_sample():
    for version in range(1, VERSION + 1):
        assert f"v{version}-x86_64.core.xz" in SAMPLES


@pytest.mark.parametrize("sample", SAMPLES)
def test_kept_table_sample_is_read(tracectl, tmp_path, sample):
    (tmp_path / "core").write_bytes(lzma.decompress((FOLDER / sample).read_bytes()))
    out = tmp_path / "out"
    assert recover(tracectl, tmp_path / "core", out).stderr == ""
    assert_whole(stored(tracectl, out), known_reads(500))

    file = out / "extra/tables.json"
    shutil.copy(FOLDER / sample.replace("core.xz", "json"), file)
    assert_whole(stored(tracectl, out), known_reads(500))
    text = subprocess.check_output([tracectl, "table", "show", out], text=True)
    assert re.search(r"500 +21,150 +42 +reader1 +1\n +below 0 +50 #+\n", text)

    for content, message in ('{"version": 99}', "use a newer"), ("{", "is damaged"):
        file.write_text(content)
        argv = [tracectl, "table", "show", out]
        assert message in subprocess.run(argv, capture_output=True, text=True).stderr


def test_a_table_that_has_lost_a_page_says_so(tracectl, tmp_path):
    whole = lzma.decompress((FOLDER / "v1-x86_64.core.xz").read_bytes())
    core, out = tmp_path / "core", tmp_path / "out"
    blocks = re.finditer(rb"\x89TRCMRK\n.{6}[\x05\x06]\0", whole, re.DOTALL)
    places = [block.start() for block in blocks]
    assert len(places) >= 8
    for at in places:
        noise = random.Random(at).randbytes(PAGE)
        core.write_bytes(whole[:at] + noise + whole[at + PAGE :])
        done = recover(tracectl, core, out)
        assert done.returncode == 0 and re.search("missing.*table", done.stderr)
        # Nothing vouches for what follows a sound header, so it must do no harm.
        core.write_bytes(whole[: at + 48] + noise[48:] + whole[at + PAGE :])
        assert recover(tracectl, core, out).returncode == 0
        subprocess.check_output([tracectl, "table", "show", out])


@pytest.mark.slow
def test_fresh_table_sample_is_read(boot, share, platform, tracectl):
    load = f"modprobe tracemark reserved={SIZE}@{ADDRESS:#x} console_events=0"
    cmdline = f"memmap={SIZE}${ADDRESS:#x}"
    core = crash(boot, share, "--reserved", cmdline, load, begin=ADDRESS, length=SIZE)
    assert recover(tracectl, core, share / "out").stderr == ""
    assert_whole(stored(tracectl, share / "out"), known_reads(500))
    if os.environ.get("TRACEMARK_KEEP_SAMPLE"):
        name = FOLDER / f"v{VERSION}-{'i386' if platform.name == 'i386' else 'x86_64'}"
        with lzma.open(f"{name}.core.xz", "xb") as file:
            file.write(core.read_bytes())
        shutil.copy(share / "snapshot/extra/tables.json", f"{name}.json")
