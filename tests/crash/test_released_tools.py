# SPDX-License-Identifier: GPL-2.0-only
"""The released tools read what today's modules record, on every kernel."""

import json
import subprocess

import pytest
from crashing import STEP, assert_leads_up_to, failure, recover, start_session

from harness import TOP, read_trace
from harness.host import CACHE, cached, run

RELEASE = "1d7b80c"

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def released():
    """The path of the released tracectl"""

    def fill(folder):
        run("git", "archive", "-o", folder / "source.tar", RELEASE, cwd=TOP)
        run("tar", "-xf", "source.tar", cwd=folder)
        run("cmake", "-Bbuild", "-GNinja", "-DTRACEMARK_MODULES=OFF", cwd=folder)
        run("ninja", "-Cbuild", "tracectl", cwd=folder)

    if subprocess.run(["git", "cat-file", "-e", RELEASE], cwd=TOP).returncode:
        pytest.skip("this checkout lacks the history of the release")
    return cached(CACHE / f"release-{RELEASE}", fill) / "build" / "tracectl"


def viewed(tracectl, folder):
    lines = run(tracectl, "view", "--json", folder).splitlines()
    return [json.loads(line) for line in lines]


def test_a_trace_reads_as_babeltrace_reads_it(guest, share, released):
    guest.run("tracectl record -o trace -- sh -c 'cat /etc/hosts; sleep 0.01'")
    trace = read_trace(share / "trace")
    ours = [event for event in trace.events if not event.name.startswith("lttng_")]
    shown = [
        event
        for event in viewed(released, share / "trace")
        if not event["event"].startswith("lttng_")
    ]
    assert sorted((e["time_ns"], e["event"]) for e in shown) == sorted(
        (event.time_ns, event.name) for event in ours
    )
    assert "/etc/hosts" in [event["fields"].get("filename") for event in shown]
    report = json.loads(run(released, "report", "--json", share / "trace"))
    (opens,) = [
        row for row in report["hosts"][0]["syscalls"] if row["name"] == "openat"
    ]
    assert opens["calls"] == len(trace.named("sys_openat"))


def test_a_crash_buffer_is_recovered_alike(boot, share, tracectl, released):
    guest = boot(memory=256)
    start_session(guest)
    guest.start(failure("irq_panic"))
    guest.expect_warning("tm_test_crash: in an interrupt")
    guest.qmp("dump-guest-memory", paging=False, protocol=f"file:{share}/core")

    steps = []
    for program, folder in ((released, share / "then"), (tracectl, share / "now")):
        recover(program, share / "core", folder)
        assert_leads_up_to(folder, "irq_panic")
        assert "in an interrupt" in (folder / "extra/kmsg").read_text()
        steps.append([event.fields for event in read_trace(folder).named(STEP)])
    assert steps[0] == steps[1]
