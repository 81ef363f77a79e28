# SPDX-License-Identifier: GPL-2.0-only
"""A seeded trace that is large enough to be sought in, and quick to make."""

import random

from synthetic import EVENTS, STATE, US, Trace

BLOB = {"drv:blob": ("drv:blob", "n:u32 text:text")}
DUMP = {"lttng_statedump_start": ("statedump:start", "n:u8")}
CPUS = 3


class Task:
    def __init__(self, tid, pid, name):
        self.tid, self.pid, self.name = tid, pid, name
        self.in_call = self.asleep = self.running = False

    @property
    def id(self):
        return self.name, self.tid


def _step(trace, draw, now, cpu, current, tasks):
    """One thing that the CPU's task does; returns who runs afterwards."""
    task, action = current[cpu], draw.random()
    context = (task.tid,) if trace.context else ()
    other = draw.choice(tasks)

    def add(name, *values):
        if name in trace.events:
            trace.add(now, cpu, name, *values, context=context)

    if action < 0.15 and not other.running and not other.asleep:
        task.asleep = task.in_call and draw.random() < 0.7
        add("sched_switch", *task.id, 20, int(task.asleep), *other.id, 20)
        task.running, other.running = False, True
        return other
    if action < 0.25 and other.asleep and (other.tid % 4 or draw.random() < 0.01):
        other.asleep = False
        add("sched_waking", *other.id, 20, cpu)
    elif task.in_call:
        task.in_call = False
        add("exit_syscall", 0)
    elif action < 0.5:
        task.in_call = True
        add("sys_read", 3, 0)
    elif action < 0.503 and task.tid == task.pid:
        task.name = f"exec{now % 9973}"
        add("sched_process_exec", f"/bin/{task.name}", task.tid)
    elif action < 0.505 and not other.running:
        other.pid, other.name = other.tid, task.name
        other.in_call = other.asleep = False
        add("sched_process_fork", task.pid, other.name, other.tid, other.pid)
    else:
        add("drv:blob", now // US, f"{draw.getrandbits(64):x}" * 250)
    return task


def workload(folder, seed, switches=True, steps=12_000, **options):
    """Tasks that sleep, call, exec and leave their ids to others: 1 MB a 1,000 steps.

    The last CPU is a hundred times quieter than the rest, and some events are lost.
    """
    draw = random.Random(seed)
    trace = Trace(folder, context="" if switches else "tid:i32", **options)
    trace.events, trace.mode = EVENTS | BLOB | DUMP, "stream"
    if not switches:
        del trace.events["sched_switch"], trace.events["sched_waking"]
    tasks = [Task(100 + n, 100 + n // 3 * 3, f"task{n}") for n in range(24)]
    trace.add(0, STATE, "lttng_statedump_start", 0)
    for task in tasks:
        trace.add(
            0, STATE, "lttng_statedump_process_state", task.tid, task.pid, task.name
        )
    current = tasks[:CPUS]
    for task in current:
        task.running = True
    for step in range(1, steps):
        (cpu,) = draw.choices(range(CPUS), [100, 100, 1])
        current[cpu] = _step(trace, draw, step * 100 * US, cpu, current, tasks)
        if len(trace.streams[cpu].records) >= 40:
            trace.close(cpu, lose_events=5 * (draw.random() < 0.02))
    return trace.write()
