# SPDX-License-Identifier: GPL-2.0-only
"""Acts out tasks that wait for one another, as a synthetic trace. Times are in ms."""

from collections import defaultdict

from synthetic import MS, STATE, WAKE

IDLE = ("swapper", 0)
NET_RX, BLOCK, TASKLET = 3, 4, 6
DISK = 254 << 20

CALLS = {
    "futex": "op:i32 val:u32",
    **dict.fromkeys(("read", "write", "fsync"), "fd:u32"),
    **dict.fromkeys(("nanosleep", "epoll_wait", "wait4"), "unused:u32"),
}
EVENTS = {
    "sched:sched_waking": f"{WAKE} in_irq:u8 in_iowait:u8 in_memstall:u8",
    "sched:sched_wakeup_new": WAKE,
    "sched:sched_migrate_task": "comm:text tid:i32 prio:i32 orig_cpu:u16 dest_cpu:u16",
    "irq:softirq_raise": "vec:u8",
    "block:block_rq_complete": "dev:u32 nr_sector:u32 rwbs:text",
    "vmscan:mm_vmscan_direct_reclaim_begin": "order:i32",
    "vmscan:mm_vmscan_direct_reclaim_end": "nr_reclaimed:u64",
    "statedump:lttng_statedump_block_device": "dev:u32 diskname:text",
}


class Stage:
    def __init__(self, trace):
        self.trace, self.write = trace, trace.write
        self.current = defaultdict(lambda: IDLE)
        self.calls = {}
        self.last = (0, 0)
        for name, spec in EVENTS.items():
            trace.events[name.partition(":")[2]] = (name, spec)
        for name in "srv:request_begin", "srv:request_end":
            trace.events[name] = (name, "id:u32")
        for call, spec in CALLS.items():
            trace.events[f"sys_{call}"] = (f"syscalls:sys_enter_{call}", spec)
            exit_name = f"syscalls:sys_exit_{call}"
            trace.events[f"exit_syscall/{call}"] = (exit_name, "ret:i64")

    def _time(self, ms, cpu):
        """Readers take one moment's events by CPU, so a nanosecond keeps the order."""
        ns, last_cpu = self.last
        self.last = (max(round(ms * MS), ns + (cpu < last_cpu)), cpu)
        return self.last[0]

    def add(self, ms, cpu, name, *values):
        self.trace.add(self._time(ms, cpu), cpu, name, *values)
        return self

    def run(self, ms, cpu, task, state="S"):
        """Switches to `task`, and leaves the CPU's last one in `state`."""
        number = {"R": 0, "S": 1, "D": 2, "X": 64}[state]
        if task != self.current[cpu]:
            time = self._time(ms, cpu)
            self.trace.switch(time, cpu, self.current[cpu], task, number)
        self.current[cpu] = task
        return self

    def wake(self, ms, cpu, task, irq=0, io=0, memory=0):
        return self.add(ms, cpu, "sched_waking", *task, 20, cpu, irq, io, memory)

    def enter(self, ms, cpu, call, *arguments):
        self.calls[self.current[cpu]] = call
        arguments = arguments or [0] * len(CALLS[call].split())
        return self.add(ms, cpu, f"sys_{call}", *arguments)

    def leave(self, ms, cpu, result=0):
        call = self.calls.pop(self.current[cpu])
        return self.add(ms, cpu, f"exit_syscall/{call}", result)


def convoy(stage):
    """srv waits 255 ms for flusher's mutex, of which 240 ms are the disk's."""
    srv, flusher, make = ("srv", 207), ("flusher", 208), ("make", 880)
    jbd2 = ("jbd2/vda1-8", 131)
    stage.run(0, 0, srv).run(0, 1, flusher)
    stage.enter(10, 0, "futex", 128, 2).run(10, 0, IDLE)
    stage.enter(11, 1, "fsync", 3).wake(11, 1, jbd2).run(11, 0, jbd2)
    stage.run(12, 0, IDLE, "D").run(12, 1, make, "D")
    stage.add(252, 0, "softirq_entry", BLOCK)
    stage.add(252, 0, "block_rq_complete", DISK, 8, "WS").wake(252, 0, jbd2, 1, 1)
    stage.add(252, 0, "softirq_exit", BLOCK).run(252, 0, jbd2)
    stage.wake(253, 0, flusher).run(254, 0, IDLE)
    stage.run(262, 1, flusher).leave(263, 1).wake(265, 1, srv)
    stage.run(265, 1, srv).leave(265, 1).run(266, 1, IDLE)
    stage.trace.add(266 * MS, STATE, "lttng_statedump_block_device", DISK, "vda")
    return stage.write()
