# SPDX-License-Identifier: GPL-2.0-only
"""Every reader says what a complete recording says, or that it does not know.

One run of task_mix is recorded by a session that has everything, and by several
whose events, contexts, following and rings are chosen at random.
"""

import json
import random
from collections import Counter, defaultdict
from dataclasses import dataclass

import pytest
from synthetic import US, by
from truth import Truth, is_entry

SESSIONS = 5
SWITCHES, WAKES = "sched_switch", "sched_waking,sched_wakeup_new"
FORKS = "sched_process_fork"
# Each group of events, and how likely it is to be chosen
EVENTS = {
    SWITCHES: 0.8,
    WAKES: 0.6,
    FORKS: 0.5,
    "sched_process_exec": 0.5,
    "sched_process_exit": 0.5,
    "irq:softirq_*": 0.5,
    "syscalls": 0.6,
    "syscalls:dup,syscalls:mkdir,syscalls:*nanosleep*": 1,
}
SMALL = "--buffer-size 16k"
RINGS = ["--buffer-size 4M", SMALL, f"--mode flight {SMALL}"]

# The daemon is held now and then, so that small rings overflow.
SCRIPT = """
for i in 0 1 2 3; do ln -s "$(command -v task_mix)" /tmp/mix$i; done
mkfifo /tmp/go /tmp/never; exec 3<>/tmp/never
pause() {{ read -r -t $1 -u 3 || true; }}
(cd /tmp; read -r <go; exec task_mix {seed} {depth}) & mix=$!
tracectl create all -o all -e default --context tid,comm --buffer-size 16M --start >&2
{create}
read -r daemon </run/tracemark/tracectld.pid
echo >/tmp/go
while kill -0 $mix 2>/dev/null; do
    kill -STOP $daemon; pause 0.1; kill -CONT $daemon; pause 0.05
done
wait $mix
{finish}
tracectl destroy all >&2; rm /tmp/mix? /tmp/go /tmp/never; echo $mix
"""


@dataclass
class Session:
    name: str
    events: list
    context: str
    follows: bool
    ring: str

    def create(self):
        context = f"--context {self.context}" if self.context else ""
        return (
            f"tracectl create {self.name} -o {self.name} -e '{','.join(self.events)}'"
            f" {context} {'--pid $mix' * self.follows} {self.ring} --start >&2"
        )

    def finish(self):
        dump = f"tracectl snapshot {self.name};" * ("flight" in self.ring)
        return f"({dump} tracectl destroy {self.name}) >&2"


def choose(draw, number):
    return Session(
        f"s{number}",
        [events for events, odds in EVENTS.items() if draw.random() < odds],
        draw.choice(["", "tid,comm", "tid,pid,comm"]) if number > 2 else "",
        draw.random() < 0.5,
        RINGS[number % len(RINGS)],
    )


def mark_last_stays(events):
    """Marks those after which a loss, or the end, comes before the CPU's switch."""
    switch_follows = defaultdict(bool)
    for event in reversed(events):
        if event["event"] in (SWITCHES, "tracemark:lost"):
            switch_follows[event.get("cpu")] = event["event"] == SWITCHES
        event["in_last_stay"] = not switch_follows[event.get("cpu")]


class Check:
    """One of the sessions beside the truth."""

    def __init__(self, reader, folder, session, truth, pid):
        self.session, self.truth = session, truth
        self.family = truth.family(pid)
        self.report = reader.report(folder)
        (self.host,) = self.report["hosts"]
        everything = reader.events(folder)
        mark_last_stays(everything)
        self.events = [
            event
            for event in everything
            if not event["event"].startswith(("lttng_statedump", "tracemark:"))
        ]
        self.offset = truth.offset(self.events)
        for event in self.events:
            event["twins"] = truth.twins(event, self.offset)
            assert event["twins"], f"{event} never happened"

    def tasks_and_names(self):
        sees_renames = self.session.context or "syscalls" in self.session.events
        proved = {}
        for event in (event for event in self.events if "tid" in event):
            tid, fields, allowed = event["tid"], event["fields"], {""}
            # Nothing in such a trace can show that the name has changed.
            if event["in_last_stay"] and not sees_renames:
                allowed.add(proved.get(tid))
            assert any(
                tid in twin["tids"] and event["comm"] in allowed | twin["comms"]
                for twin in event["twins"]
            ), event
            proved[tid] = event["comm"]
            proved[fields.get("next_tid")] = fields.get("next_comm")
        if self.host["complete"] and (
            self.session.context or SWITCHES in self.session.events
        ):
            known = sum("tid" in event for event in self.events)
            assert known >= 0.9 * len(self.events)

    def durations_of_calls(self):
        entries = defaultdict(list)
        for event in filter(is_entry, self.events):
            entries[event["time_ns"]] += map(id, event["twins"])
        exits = [event for event in self.events if "duration_ns" in event]
        for event in exits:
            begun = entries[event["time_ns"] - event["duration_ns"]]
            assert any(id(twin["entry"]) in begun for twin in event["twins"]), event
        return len(exits)

    def counts(self):
        rows = by("name", self.host["syscalls"])
        for name in ("dup", "mkdir"):
            row = rows.get(name, {"calls": 0, "errors": 0})
            # Only task_mix makes a mkdir fail, and it alone calls dup.
            calls, errors = self.truth.calls(name, self.family)
            assert row["calls"] <= calls and row["errors"] <= errors, row
            if self.host["complete"] and not self.wrapped():
                assert (row["calls"], row["errors"]) == (calls, errors), name

    def wrapped(self):
        """Whether the trace begins after task_mix did."""
        first = next(e for e in self.truth.events if e["event"].endswith("sys_dup"))
        return self.host["begin_ns"] - self.offset > first["time_ns"]

    def sums_by_tid(self):
        sums = defaultdict(Counter)
        for task in self.host["tasks"]:
            sums[task["tid"]].update({k: v for k, v in task.items() if "_ns" in k})
        return sums

    def times_of_tasks(self):
        begin = self.host["begin_ns"] - self.offset
        times = self.truth.times(begin, begin + self.host["duration_ns"])
        # Each session reads the clock for itself.
        slack = defaultdict(lambda: 200 * US)
        for event in self.events:
            skew = abs(event["time_ns"] - self.offset - event["twins"][0]["time_ns"])
            for name in ("tid", "prev_tid", "next_tid"):
                slack[event["fields"].get(name)] += skew
        sums = self.sums_by_tid()
        for tid in self.family - self.truth.swapped():
            ours, true = sums[tid], times[tid]
            if not ours and not (
                self.host["complete"] and SWITCHES in self.session.events
            ):
                continue
            for phase in ("cpu", "wait", "sleep"):
                least = ours[f"{phase}_ns"]
                most = least + ours["unknown_ns"]
                most += ours["off_cpu_ns"] if phase != "cpu" else 0
                # Without those events, nothing tells that the task was there yet.
                if phase == "wait" and not {WAKES, FORKS} & set(self.session.events):
                    most += self.truth.first_wait(tid)
                if phase == "cpu" or not self.wrapped() or not self.host["complete"]:
                    assert true[phase] <= most + slack[tid], (tid, phase, ours, true)
                assert least - slack[tid] <= true[phase], (tid, phase, ours, true)
        if self.session.follows:
            assert set(self.sums_by_tid()) <= self.family

    def view_agrees(self):
        timed = defaultdict(list)
        for event in self.events:
            if "duration_ns" in event:
                timed[event["syscall"]].append(event["duration_ns"])
        assert {
            row["name"]: (row["count"], row["total_ns"])
            for row in self.host["syscalls"]
            if row["count"]
        } == {name: (len(times), sum(times)) for name, times in timed.items()}

    def page_agrees(self, page):
        # The page alone explains its slowest calls and wake-ups.
        data = json.loads(
            page.split('id="data">')[1].split("</script>")[0],
            object_hook=lambda row: {k: v for k, v in row.items() if k != "why"},
        )
        for table in ("cpus", "tasks", "syscalls", "wakeups"):
            assert data["hosts"][0][table] == self.host[table]

    def perfetto_agrees(self, query):
        stays = "select tid, sum(dur) from sched join thread using (utid)"
        assert dict(query(f"{stays} where tid and dur > 0 group by tid")) == {
            tid: sums["cpu_ns"]
            for tid, sums in self.sums_by_tid().items()
            if sums["cpu_ns"]
        }
        calls = Counter()
        for name, total in query(
            "select name, sum(dur) from slice"
            " where category = 'syscall' and dur > 0 group by name"
        ):
            calls[name.split("sys_", 1)[1]] += total
        assert calls == Counter(
            {r["name"]: r["total_ns"] for r in self.host["syscalls"]}
        )
        names = set(query("select tid, name from thread"))
        for task in self.host["tasks"]:
            if task["comm"] and task["tid"] not in self.truth.swapped():
                assert (task["tid"], task["comm"]) in names


def check_all(reader, perfetto, folder, sessions, pid):
    assert reader.report(folder / "all")["lost_events"] == 0
    truth = Truth(reader.events(folder / "all"))
    timed = incomplete = 0
    for session in sessions:
        print(session)
        trace = folder / session.name
        check = Check(reader, trace, session, truth, pid)
        check.tasks_and_names()
        timed += check.durations_of_calls()
        check.counts()
        check.times_of_tasks()
        check.view_agrees()
        check.page_agrees(reader.run("report", trace, "--html", "-").stdout)
        check.perfetto_agrees(perfetto(trace))
        incomplete += not check.host["complete"]
    print(f"{len(truth.events)} events, {timed} calls timed, {incomplete} with gaps")
    assert timed and incomplete


@pytest.mark.parametrize(
    "seed", [1, *(pytest.param(n, marks=pytest.mark.slow) for n in range(2, 11))]
)
def test_readers_know_the_truth_or_that_they_do_not(
    guest, share, reader, perfetto, seed
):
    draw = random.Random(seed)
    sessions = [choose(draw, number) for number in range(SESSIONS)]
    script = SCRIPT.format(
        seed=seed,
        depth=1 + (seed > 5),
        create="\n".join(session.create() for session in sessions),
        finish="\n".join(session.finish() for session in sessions),
    )
    pid = int(guest.run(script, timeout=1200).stdout)
    check_all(reader, perfetto, share, sessions, pid)
