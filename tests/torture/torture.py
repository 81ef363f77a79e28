# SPDX-License-Identifier: GPL-2.0-only
"""One round of torture: a session records everything while all else changes."""

import itertools
import random
import re
import shutil
import subprocess
from collections import Counter, defaultdict

from harness.ctf import check_trace

CPUS = 4
EVENTS = "'tm_test_torture:*'"
BURSTS = "/sys/module/tm_test_torture/parameters/bursts"
# Each takes every event, and by another route.
WITNESSES = [
    "",
    "--context tid,comm",
    "--filter 'context < 4 && common_pid >= 0'",
    "--context pid,irq_state --filter 'n & 1 || cpu < 99'",
    "",
]
SIDES = ["", "", "--context tid,irq_state", "--pid 2", "--clock monotonic"]
LETTERS = "abcdefghijklmnopqrstuvwxyz012345"
RECORD = re.compile(
    r"cpu_id = (\d+) .* cpu = (\d+), context = (\d), n = (\d+), check = (\d+)"
    r'(?:, text = "(.*)")? }$',
    re.MULTILINE,
)


def read_runs(folder):
    """Checks a trace; returns each source's numbers, and the losses reported."""
    check_trace(folder, gaps=False)
    # Babeltrace2 fails if time goes back within a stream.
    done = subprocess.run(
        ["babeltrace2", "--clock-cycles", "--no-delta", folder],
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert done.returncode == 0, f"{folder} is damaged: {done.stderr[-2000:]}"
    records = RECORD.findall(done.stdout)
    assert len(records) == done.stdout.count(" tm_test_torture:"), "a record is torn"

    runs = defaultdict(list)
    for *integers, text in records:
        stream, cpu, context, n, check = map(int, integers)
        right = (n + ((cpu * 4 + context) << 24)) * 2654435761 % 2**32
        letters = "" if n % 8 else LETTERS[right >> 27 :]
        assert (cpu, check, text) == (stream, right, letters), "a record is torn"
        runs[cpu, context].append(n)
    for source, run in runs.items():
        assert run == sorted(set(run)), f"{source} repeats, or is out of order"
    lost = re.findall(r"Tracer discarded (\d+) event", done.stderr)
    return runs, sum(map(int, lost))


def traces(folder):
    return sorted(path.parent for path in folder.rglob("metadata"))


class Round:
    def __init__(self, guest, seed, mode, clock):
        self.guest, self.seed, self.mode, self.clock = guest, seed, mode, clock
        self.random = random.Random(seed)
        self.folder = guest.directory / f"round-{seed}"
        self.offline = set()
        self.side = None
        self.names = (f"{self.folder}/{n}" for n in itertools.count())

    def buffers(self):
        sizes = [("8k", "4k"), ("64k", "4k"), ("256k", "16k"), ("1M", "256k")]
        return "--buffer-size {} --subbuf-size {}".format(*self.random.choice(sizes))

    def toggle_cpu(self):
        cpu = self.random.randrange(1, CPUS)
        self.offline ^= {cpu}
        online = int(cpu not in self.offline)
        return f"echo {online} >/sys/devices/system/cpu/cpu{cpu}/online"

    def toggle_module(self):
        name = self.random.choice(["mydrv", "tm_test_markers", "tracemark_probe_irq"])
        # A probe module is busy while a session uses it.
        return f"modprobe --first-time {name} || rmmod {name} || [[ {name} = *irq ]]"

    def toggle_session(self):
        if self.side:
            self.side = None
            return "tracectl destroy side"
        self.side = self.random.choice(["stream", "flight"])
        options = self.random.choice(SIDES)
        return (
            f"tracectl create side -o {next(self.names)} --mode {self.side} {options}"
            f" {self.buffers()} -e {EVENTS},'mydrv:*',sched_switch,irq; tracectl start"
        )

    def change_filter(self):
        if not self.side:
            return self.toggle_session()
        test = self.random.choice(["context != 0", "n & 1", "cpu == 0 || n > 9000"])
        return f"tracectl enable -s side {EVENTS} --filter '{test}'"

    def add_latency(self):
        if not self.side:
            return self.toggle_session()
        pair = "tm_test_torture:fixed,tm_test_torture:text"
        key = self.random.choice(["", ",context"])
        return (
            f"tracectl trigger add -s side --latency {pair}{key} --over 3600s --do stop"
        )

    def take_some(self):
        if self.mode == "stream":
            return "tracectl rotate witness"
        return (
            f"tracectl snapshot witness -o {self.folder}/witness/{self.random.random()}"
        )

    def changes(self, count):
        """Yields scripts: each kind in turn, in a random order."""
        kinds = [
            self.toggle_cpu,
            self.toggle_module,
            self.toggle_session,
            self.change_filter,
            self.add_latency,
            self.take_some,
        ]
        for _ in range(count):
            for kind in self.random.sample(kinds, len(kinds)):
                yield kind()

    def run(self, count, bursts):
        """Returns the round's figures, after checking every trace that it made."""
        self.folder.mkdir()
        script = [
            f"modprobe tm_test_torture seed={self.seed}",
            self.toggle_cpu(),
            f"tracectl create witness -o {self.folder}/witness --mode {self.mode}"
            f" --clock {self.clock} {self.buffers()} -e {EVENTS}"
            f" {WITNESSES[self.seed % len(WITNESSES)]}; tracectl start",
        ]
        for change in self.changes(count):
            script += [f"echo {bursts} >{BURSTS}", change]
        self.guest.run("\n".join(script), timeout=1800)
        # Run on until every context has interrupted a writer.
        # PREEMPT_RT runs softirqs in threads, which cannot.
        softirq = 1 if self.guest.platform.name == "rt" else "soft"
        self.guest.run(
            f"until read -r _ _ soft hard nmi <{BURSTS} &&"
            f" (({softirq} && hard && nmi)); do"
            f" echo {bursts} >{BURSTS}; sleep 0.5; done"
        )
        script = [f"echo 0 >{BURSTS}", "tracectl stop witness"]
        script += [self.take_some()] if self.mode == "flight" else []
        script += [self.toggle_session()] if self.side else []
        script += [
            f"echo 1 >/sys/devices/system/cpu/cpu{n}/online" for n in self.offline
        ]
        script += ["tracectl destroy witness", f"cat {BURSTS}", "rmmod tm_test_torture"]
        last_line = self.guest.run("\n".join(script)).stdout.splitlines()[-1]
        self.guest.check_kernel()

        _, emitted, *nested = map(int, last_line.split())
        figures = Counter(rounds=1, emitted=emitted, nested=sum(nested))
        figures += self.check(emitted)
        shutil.rmtree(self.folder)
        return figures

    def check(self, emitted):
        witness = traces(self.folder / "witness")
        for folder in set(traces(self.folder)) - set(witness):
            read_runs(folder)
        readings = [read_runs(folder) for folder in witness]
        recorded = sum(len(run) for runs, _ in readings for run in runs.values())
        lost = sum(count for _, count in readings)
        assert recorded, "nothing was recorded"

        if self.mode == "stream":
            joined = defaultdict(set)
            for runs, _ in readings:
                for source, run in runs.items():
                    joined[source].update(run)
            assert sum(map(len, joined.values())) == recorded, "two chunks overlap"
            assert recorded + lost == emitted, "a loss is not counted"
        else:
            for runs, reported in readings:
                gaps = sum(run[-1] - run[0] + 1 - len(run) for run in runs.values())
                assert gaps <= reported, "a loss is not counted"
        return Counter(recorded=recorded, lost=lost)
