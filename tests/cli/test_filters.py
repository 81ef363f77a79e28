# SPDX-License-Identifier: GPL-2.0-only
"""The kernel's filters against a plain evaluator; --pid; contexts."""

import ctypes
import operator
import random
from fnmatch import fnmatchcase

import pytest

from harness import read_trace

MARKERS = "/proc/tm_test_markers"
ORDERS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "&": lambda a, b: bool(a & b % 2**64),
}
MATCHES = {"==": operator.eq, "!=": operator.ne, "~": fnmatchcase}
EDGES = [0, 1, 2, 127, 128, 255, 256, 1500, 2**15, 2**31, 2**32, 2**63, 2**64]
NUMBERS = sorted({s * n - d for n in EDGES for s in (1, -1) for d in (0, 1)})
TEXTS = ["", "eth0", "eth1", "eth10", "Eth0", "lo", "a b", "12", "*", "x" * 255]
GLOBS = [
    "*",
    "eth*",
    "ssh*",
    "*0",
    "*th*",
    "eth?",
    "eth[01]",
    "[!e]*",
    "[a-l]*",
    "s*h",
    "?",
]
WRITERS = [
    {"comm": "sshd", "uid": 0, "cpu": 0},
    {"comm": "ssh", "uid": 1000, "cpu": 1},
    {"comm": "eth0", "uid": 2**31, "cpu": 0},
    {"comm": "12", "uid": 1, "cpu": 1},
]
# The one event "twelve", which has every width and sign, and none of a, b and c
WIDTHS = {"s8": -128, "u8": 255, "s16": -(2**15), "u16": 2**16 - 1}
WIDTHS |= {"s32": -(2**31), "u32": 2**32 - 1, "s64": -(2**63), "u64": 2**64 - 1}


def holds(node, event):
    """The reference: what a filter's tree says of an event."""
    kind, *parts = node
    if kind == "&&":
        return all(holds(part, event) for part in parts)
    if kind == "||":
        return any(holds(part, event) for part in parts)
    if kind == "!":
        return not holds(parts[0], event)
    field, value = parts
    table = MATCHES if isinstance(value, str) else ORDERS
    return field in event and table[kind](event[field], value)


def make_tree(rng, events, leaves):
    if rng.random() < 0.2:
        return ("!", make_tree(rng, events, leaves))
    if leaves > 1:
        left = rng.randint(1, leaves - 1)
        parts = [make_tree(rng, events, count) for count in (left, leaves - left)]
        return (rng.choice(["&&", "||"]), *parts)
    field, near = rng.choice(list(rng.choice(events[-8:] + events).items()))
    if isinstance(near, str):
        kind = rng.choice(list(MATCHES))
        return (kind, field, rng.choice(GLOBS if kind == "~" else [near, *TEXTS]))
    value = rng.choice([near, near, near - 1, near + 1, rng.choice(NUMBERS)])
    return (rng.choice(list(ORDERS)), field, min(max(value, -(2**63)), 2**64 - 1))


def spell(rng, node, binding=0):
    """Writes a tree with few parentheses, and any spacing, quotes and base."""
    kind, *parts = node
    space = rng.choice(["", " ", "  "])
    level = {"||": 1, "&&": 2}.get(kind, 3)
    if kind == "!":
        text = "!" + spell(rng, parts[0], 3)
    elif level < 3:
        text = f"{space}{kind}{space}".join(spell(rng, p, level) for p in parts)
    else:
        field, value = parts
        forms = ['"{}"', "'{}'"] if isinstance(value, str) else ["{}", "{:#x}"]
        text = space.join([field, kind, rng.choice(forms).format(value)])
    return f"({text})" if level < binding or rng.random() < 0.1 else text


def make_rows(rng):
    def pick(low, high):
        return rng.choice([n for n in NUMBERS if low <= n < high])

    numbers = {(pick(-(2**31), 2**31), pick(0, 2**64), pick(0, 256)) for _ in range(25)}
    return [
        {"a": a, "b": b, "c": c, "text": rng.choice(TEXTS)}
        for a, b, c in sorted(numbers)
    ]


def write_workload(rng, share):
    """Returns a script, and the events that it causes with all that filters see."""
    events, script = [], []
    for number, writer in enumerate(WRITERS):
        rows = make_rows(rng)
        lines = ["values {a} {b} {c} {text}\n".format(**row) for row in rows]
        (share / f"rows{number}").write_text("".join(lines) + "types\n")
        events += [row | writer for row in [*rows, WIDTHS]]
        uid = ctypes.c_int32(writer["uid"]).value  # all that 32-bit setpriv takes
        script.append(
            "ln -sf /usr/bin/cat /tmp/{comm}; taskset -c {cpu} "
            "setpriv --reuid={} /tmp/{comm}".format(uid, **writer)
            + f" <rows{number} >{MARKERS}"
        )
    return "\n".join(script), sorted(events, key=lambda event: "s8" in event)


def identity(fields, cpu):
    # Not the text: babeltrace2 2.0.4 prints an earlier one in place of "".
    return (cpu, *(str(fields.get(name)) for name in "abc"))


def read_channel(trace, name):
    alone = trace.with_name(f"{trace.name}-{name}")
    alone.mkdir()
    for file in [trace / "metadata", *trace.glob(f"{name}_*")]:
        (alone / file.name).symlink_to(file)
    return sorted(identity(e.fields, e.cpu) for e in read_trace(alone).events)


def make_conjunction(rng, events, leaves):
    """These are the filters that the kernel compiles, wholly or in part."""
    return ("&&", *(make_tree(rng, events, 1) for _ in range(leaves)))


SIZES = [1, 1, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5, 6, 8, 12, 20]
# An event's route depends on its number of channels, and on their filters' shape.
ROUTES = {
    "many": (make_tree, SIZES),
    "compiled": (make_conjunction, [1] * 8 + [2, 2, 2, 2, 3, 3, 5, 6]),
    "alone": (make_conjunction, [2]),
    "pair": (make_conjunction, [1, 1]),
}
QUICK = [("many", 1), ("many", 2), ("compiled", 3), ("alone", 4), ("pair", 5)]
SLOW = [(route, seed) for route in ROUTES for seed in range(6, 18)]


@pytest.mark.parametrize(
    ("route", "seed"),
    QUICK + [pytest.param(*case, marks=pytest.mark.slow) for case in SLOW],
)
def test_the_kernel_agrees_with_a_plain_evaluator(guest, share, route, seed):
    rng = random.Random(seed)
    script, events = write_workload(rng, share)
    make, sizes = ROUTES[route]
    # Only channels that test nothing but the task make a pair.
    known = [{"comm": w["comm"]} for w in WRITERS] if route == "pair" else events
    filters = {}
    # A filter that takes everything or nothing would hide most mistakes.
    while len(filters) < len(sizes):
        tree = make(rng, known, sizes[len(filters)])
        taken = sorted(identity(e, e["cpu"]) for e in events if holds(tree, e))
        if 0 < len(taken) < len(events) and (route != "pair" or "~" not in str(tree)):
            filters[f"c{len(filters)}" if filters else "default"] = (
                spell(rng, tree),
                taken,
            )
    (share / "session.ini").write_text(
        "".join(
            f"[channel {name}]\nbuffer-size = 128k\nfilter = {text}\n"
            "events = tm_test_markers:values, tm_test_markers:twelve\n"
            for name, (text, _) in filters.items()
        )
    )
    guest.run(
        "modprobe tm_test_markers; tracectl load session.ini -o trace; tracectl start\n"
        f"{script}\ntracectl destroy"
    )
    for name, (text, taken) in filters.items():
        assert read_channel(share / "trace", name) == taken, text


def test_filters_work_on_kernel_events_as_ftrace_spells_them(guest, share, platform):
    shell = guest.run(
        """
        tracectl create -o trace -e sched_switch --filter "prev_pid == $$"
        tracectl enable syscalls:sys_enter_openat \
            --filter "filename.ustring ~ '/tmp/wanted*' && common_pid == $$"
        tracectl enable signal:signal_generate --filter 'sig == 28'
        tracectl start
        : >/tmp/wanted1 >/tmp/other; (: >/tmp/wanted2); kill -WINCH $$; kill -URG $$
        tracectl destroy; echo $$
        """
    ).stdout.split()[-1]
    trace = read_trace(share / "trace")
    assert set(trace.values("sched_switch", "prev_tid")) == {int(shell)}
    openat = "compat_sys_openat" if platform.name == "compat" else "sys_openat"
    assert trace.values(openat, "filename") == ["/tmp/wanted1"]
    assert trace.values("signal_generate", "sig") == [28]


@pytest.mark.smoke
def test_pid_follows_children_and_nobody_else(guest, share):
    guest.run(
        f"""
        modprobe tm_test_markers
        say() {{ echo "values 0 0 0 $1" >{MARKERS}; }}
        mkfifo /tmp/go$$
        (read -r </tmp/go$$; say itself; (say child; (say grandchild); :); :) &
        tracectl create -o trace -e tm_test_markers:values --pid $! --start
        say parent; (say sibling); echo >/tmp/go$$; wait; say parent
        tracectl destroy
        """
    )
    texts = read_trace(share / "trace").values("tm_test_markers:values", "text")
    assert texts == ["itself", "child", "grandchild"]


def test_every_context_has_the_value_that_the_system_shows(guest, share, platform):
    (share / "speak").write_text(
        "read -r outer _ </proc/self/stat; echo -n speaker >/proc/self/comm\n"
        f"echo values 0 0 0 hello >{MARKERS}\n"
        "echo $outer $(stat -Lc %i /proc/self/ns/pid /sys/fs/cgroup/speakers)\n"
    )
    facts = guest.run(
        """
        modprobe tm_test_markers; mkdir -p /sys/fs/cgroup/speakers
        tracectl create -o trace --start --context tid,pid,comm,uid \
            --context 'cgroup pidns irq_state stack' -e tm_test_markers:values >&2
        tracectl channel add irq --context irq_state \
            -e softirq_entry,hrtimer_expire_entry >&2
        (
            echo $BASHPID >/sys/fs/cgroup/speakers/cgroup.procs
            unshare --pid --fork setpriv --reuid=1234 --regid=1234 --clear-groups \
                bash -e speak
        )
        cat /sys/module/tm_test_markers/sections/.text; tracectl destroy >&2
        """
    ).stdout
    pid, pidns, cgroup, code = (int(word, 0) for word in facts.split())
    if platform.name == "i386":
        cgroup += 1 << 32  # the first generation
    trace = read_trace(share / "trace")
    (event,) = trace.named("tm_test_markers:values")
    context = event.context
    stack = context["stack"]
    expected = {"tid": pid, "pid": pid, "comm": "speaker", "uid": 1234}
    expected |= {"cgroup": cgroup, "pidns": pidns, "irq_state": 0}
    assert {name: context[name] for name in expected} == expected
    assert 0 <= stack[0] - code < 2**14 and 4 <= len(stack) <= 32

    def states(name):
        return {event.context["irq_state"] for event in trace.named(name)}

    disabled, softirq, hardirq = 1, 2, 4
    assert states("softirq_entry") == {softirq}
    assert disabled | hardirq in states("hrtimer_expire_entry")
