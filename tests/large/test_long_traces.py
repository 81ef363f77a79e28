# SPDX-License-Identifier: GPL-2.0-only
"""What seeking, SQL and compression achieve on real events; -s shows it."""

import json
import os
import shutil
import subprocess
import time

import pytest

from harness import TOP
from harness.stretch import stretch

pytestmark = [pytest.mark.slow, pytest.mark.kernel("6.1")]

BUSY = """
    tbench -t 5 2 127.0.0.1 >/dev/null &
    for round in 1 2 3; do
        find /usr/include -name "*.h" | head -400 | xargs cat | gzip -1 >/dev/null
        ls -lR /usr/share/doc | head -3000 >/dev/null
    done
    wait
"""
QUESTIONS = (
    "SELECT name, count(*), sum(duration_ns) FROM syscalls GROUP BY name",
    "SELECT comm, sum(duration_ns) FROM slices GROUP BY comm",
)
BUSY_RATE = 5000
EVENTS_A_SECOND = 100_000


def size(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def measure(*command, times=5):
    """The least of several runs: seconds of CPU and on the clock, and MiB."""
    runs = []
    for _ in range(times):
        began = time.monotonic()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = status
        assert status == 0
        wall = time.monotonic() - began
        runs.append((usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024))
    return tuple(map(min, zip(*runs, strict=True)))


def output(*command):
    return subprocess.run(command, check=True, capture_output=True).stdout


def check_compression(tracectl, real, folder):
    small = folder / "small"
    output(tracectl, "export", real, "--compress", "-o", small)
    views = [output(tracectl, "view", trace, "--json") for trace in (real, small)]
    assert views[0] == views[1]
    figures = json.loads(output(tracectl, "report", real, "--json"))
    rate = figures["events"] * 10**9 // figures["duration_ns"]
    print(f"{rate:,} events a second shrink {size(real) / size(small):.2f} times")
    # The further apart events are, the more of their times is noise.
    if rate < BUSY_RATE:
        pytest.skip(f"the host starved the guest, which had {rate} events a second")
    assert size(real) >= 4 * size(small)


def lengthen(tracectl, real, folder, millions):
    events = json.loads(output(tracectl, "report", real, "--json"))["events"]
    times = millions * 10**6 // events + 1
    return stretch(real, folder / "long", times, EVENTS_A_SECOND / events)


def check_query(tracectl, real, folder):
    long = lengthen(tracectl, real, folder, 10)
    report = measure(tracectl, "report", long, times=2)
    print(f"10M, report: cpu={report[0]:.1f} wall={report[1]:.1f}")
    for statement in QUESTIONS:
        cpu, wall, _ = measure(tracectl, "query", long, statement, times=2)
        print(f"10M, {statement}: {cpu=:.1f} {wall=:.1f}")
        assert cpu <= 3 * report[0]
    shutil.rmtree(long)


def check_seeking(tracectl, real, folder):
    for millions, limit in ((20, 0.3), (200, 0.6)):
        long = lengthen(tracectl, real, folder, millions)
        for verb in ("view --last 1ms", "report --begin 100s --end 101s"):
            cpu, wall, memory = measure(tracectl, *verb.split(), long)
            print(f"{millions}M, {verb}: {cpu=:.2f} {wall=:.2f} {memory=:.0f}")
            assert cpu <= limit and memory <= 256
        shutil.rmtree(long)


def test_a_busy_trace_shrinks_and_a_long_one_is_sought_in(
    guest, share, tracectl, tmp_path
):
    server = guest.start("tbench_srv")
    guest.run(f"tracectl record -a -o /tmp/busy --buffer-size 8M -- sh -c '{BUSY}'")
    server.kill("KILL")
    guest.run("mv /tmp/busy t")
    check_seeking(tracectl, share / "t", tmp_path)
    check_query(tracectl, share / "t", tmp_path)
    check_compression(tracectl, share / "t", tmp_path)


def test_compressing_loses_nothing_at_half_the_highest_rate(boot):
    """As the drain benchmark: one CPU, a buffer of 1 MiB, and time in instructions."""
    results = json.loads((TOP / "bench/results/6.1.json").read_text())
    rate = results["figures"]["drain/file.rate"]["tracemark"] / 2
    guest = boot(cpus=1, memory=2048, icount=True)
    done = guest.run(
        f"""
        echo -1 >/proc/sys/kernel/sched_rt_runtime_us; modprobe tm_bench
        tracectl create -o /tmp/t -e tm_bench:pair --buffer-size 1M --compress \
            --rotate-size 4M --start >&2
        bench_load 1 1000000 steady empty-mark {rate:.0f} >&2
        ls -a /tmp/t/2*/ >&2
        tracectl stop >&2; tracectl status --json; cp -r /tmp/t .
        """,
        timeout=1800,
    )
    print(f"\n{rate:,.0f} events in a million instructions\n{done.stderr}")
    assert ".compressing" in done.stderr
    assert done.json()["sessions"][0]["lost_events"] == 0
