# SPDX-License-Identifier: GPL-2.0-only
"""What happened, by a recording in which every event names its task.

It uses only the recorded fields and contexts, and nothing that the model adds.
"""

import bisect
import json
import statistics
from collections import Counter, defaultdict

RENAMING = ("execve", "prctl", "write")


def is_entry(event):
    return event["event"].startswith(("sys_", "compat_sys_"))


def key(event):
    return event["cpu"], event["event"], json.dumps(event["fields"])


class Truth:
    """Gives each event `tids` and `comms`, and each exit its `entry`.

    While a call changes a task's name or tid, both old and new are right.
    """

    def __init__(self, events):
        self.events = [e for e in events if "context" in e]
        self._by_key = defaultdict(list)
        calls, within = {}, defaultdict(list)
        for event in self.events:
            self._by_key[key(event)].append(event)
            tid, comm = event["context"]["tid"], event["context"]["comm"]
            event["tids"], event["comms"] = {tid}, {comm}
            if event["event"] == "sched_process_exec":
                old = event["fields"]["old_tid"]
                calls[tid] = calls.pop(old, None)
                within[tid] += within.pop(old) if old != tid else []
            if is_entry(event):
                calls[tid], within[tid] = event, []
                continue
            within[tid].append(event)
            if event["event"] == "exit_syscall":
                event["entry"] = entry = calls.pop(tid, None)
                if entry and entry["event"].endswith(RENAMING):
                    self._share(entry, within.pop(tid))

    @staticmethod
    def _share(entry, events):
        for name in ("tids", "comms"):
            every = entry[name].union(*(event[name] for event in events))
            for event in events[:-1]:
                event[name] = every

    def offset(self, events):
        """How far another session's times are ahead, as each has its own anchor."""
        counts = Counter(map(key, events))
        return int(
            statistics.median(
                event["time_ns"] - twins[0]["time_ns"]
                for event in events
                if len(twins := self._by_key[key(event)]) == 1 == counts[key(event)]
            )
        )

    def twins(self, event, offset):
        """The like events on either side of another session's, nearest first."""
        like, time = self._by_key[key(event)], event["time_ns"] - offset
        at = bisect.bisect(like, time, key=lambda twin: twin["time_ns"])
        near = like[max(at - 1, 0) : at + 1]
        return sorted(near, key=lambda twin: abs(twin["time_ns"] - time))

    def family(self, pid):
        tids = {pid}
        for event in self.events:
            if event["fields"].get("parent_tid") in tids:
                tids.add(event["fields"]["child_tid"])
        return tids

    def times(self, begin, end):
        """Each tid's time on a CPU, waiting and asleep, between two moments."""
        sums, phases, woken = defaultdict(Counter), {}, set()

        def enter(tid, phase, now):
            before, since = phases.get(tid, (None, now))
            sums[tid][before] += max(min(now, end) - max(since, begin), 0)
            phases[tid] = phase, now

        for event in self.events:
            now, fields = event["time_ns"], event["fields"]
            if event["event"] == "sched_switch":
                prev, next_tid = fields["prev_tid"], fields["next_tid"]
                after = {0: "wait", 64: None}.get(fields["prev_state"], "sleep")
                enter(prev, after, now)
                # A task that is woken before it has left its CPU never sleeps.
                if next_tid in woken and phases[next_tid][0] == "sleep":
                    phases[next_tid] = "wait", phases[next_tid][1]
                woken.discard(next_tid)
                enter(next_tid, "cpu", now)
            elif event["event"] in ("sched_waking", "sched_wakeup_new"):
                phase, _ = phases.setdefault(fields["tid"], (None, now))
                if phase == "cpu":
                    woken.add(fields["tid"])
                elif phase != "wait":
                    enter(fields["tid"], "wait", now)
        for tid in list(phases):
            enter(tid, None, end)
        return sums

    def first_wait(self, tid):
        """From a task's birth until it first has a CPU; 0 if it is older."""
        born, ran = (
            next((e["time_ns"] for e in self.events if e["fields"].get(name) == tid), 0)
            for name in ("child_tid", "next_tid")
        )
        return max(ran - born, 0) if born else 0

    def swapped(self):
        """The tids that changed hands in an execve."""
        execs = (e["fields"] for e in self.events if e["event"] == "sched_process_exec")
        return {
            tid
            for fields in execs
            if fields["tid"] != fields["old_tid"]
            for tid in (fields["tid"], fields["old_tid"])
        }

    def calls(self, name, tids):
        """How often those tasks made a call, and how often it failed."""
        calls = errors = 0
        for event in self.events:
            if event["context"]["tid"] not in tids:
                continue
            if event["event"] == "exit_syscall":
                entry, ret = event["entry"], event["fields"]["ret"]
                # No field has the name of an exit, so one with no entry is mkdir's.
                mine = entry["event"].endswith(f"sys_{name}") if entry else False
                denied = not entry and name == "mkdir" and ret == -1
                calls += denied
                errors += (mine or denied) and ret < 0
            else:
                calls += is_entry(event) and event["event"].endswith(f"sys_{name}")
        return calls, errors
