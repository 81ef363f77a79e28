# SPDX-License-Identifier: GPL-2.0-only
"""Drives tm_test_crash, and judges the traces that a failure leaves."""

import json
import re
import subprocess

from harness import read_trace, wait_until
from harness.ctf import check_trace

STEPS = 5000  # the module's default, and several times what a ring holds
STEP = "tm_test_crash:step"
PAIR = "tm_test_crash:pair"
SMALL = "--mode flight --buffer-size 32k --subbuf-size 4k"
CONSOLE_LINE = re.compile(
    rf'tracemark: \[(\S+)\] +(\d+\.\d{{9}}) cpu(\d+) {STEP} seq=(\d+) how="(\w+)"'
)


def failure(how, cpu=1):
    """Returns the command that writes the steps on a CPU, and then fails."""
    return f"taskset -c {cpu} sh -c 'echo {how} >/sys/kernel/debug/tm_test_crash'"


def start_session(guest, name="flight", events="tm_test_crash:*", options=SMALL):
    guest.run(
        f"[ -d /sys/module/tm_test_crash ] || modprobe tm_test_crash;"
        f"tracectl create {name} -o {name} -e '{events}' {options}; tracectl start"
    )


def set_steps(count):
    return f"echo {count} >/sys/module/tm_test_crash/parameters/steps"


def status(guest, name="flight"):
    return guest.run(f"tracectl status {name} --json").json()["sessions"][0]


def await_state(guest, state, name="flight"):
    wait_until(lambda: status(guest, name)["state"] == state, f"{name} to be {state}")


def dumps(folder):
    return sorted(path.parent for path in folder.glob("[!.]*/metadata"))


def next_dump(guest, folder, seen=()):
    """Waits until the daemon has written one more dump, and records again."""
    wait_until(lambda: set(dumps(folder)) - set(seen), f"a dump in {folder}", 300)
    await_state(guest, "running", folder.name)
    (new,) = set(dumps(folder)) - set(seen)
    return new


def summary(folder):
    return json.loads((folder / "extra/snapshot.json").read_text())


def recover(tracectl, image, folder):
    done = subprocess.run(
        [tracectl, "recover", image, "-o", folder], capture_output=True, text=True
    )
    # On a busy host, the search lasts long enough to show its progress.
    complaints = re.sub(r"(?m)^Searching .*: \d+%\n", "", done.stderr)
    assert (done.returncode, complaints) == (0, "")


def assert_leads_up_to(folder, how, at_least=500):
    """The trace has the last step before a failure, and no gap before that."""
    check_trace(folder)
    steps = [
        step["seq"]
        for step in read_trace(folder).named(STEP)
        if (step["how"], step.cpu) == (how, 1)
    ]
    assert len(steps) >= at_least
    assert steps == list(range(STEPS - len(steps), STEPS))


def assert_ends_before_tear(folder, console):
    """The trace has the pairs before the torn one, and none of that."""
    torn = int(re.findall(r"tearing pair (\d+)", console)[-1])
    check_trace(folder)
    pairs = [(pair["seq"], pair["inverse"]) for pair in read_trace(folder).named(PAIR)]
    assert len(pairs) >= 500
    assert pairs == [(seq, ~seq % 2**32) for seq in range(torn - len(pairs), torn)]


def printed_steps(console, session):
    """Returns the CPU, number and name of each step on the console."""
    lines = [line for line in CONSOLE_LINE.findall(console) if line[0] == session]
    times = [float(line[1]) for line in lines]
    assert times == sorted(times)
    return [(int(cpu), int(seq), how) for _, _, cpu, seq, how in lines]
