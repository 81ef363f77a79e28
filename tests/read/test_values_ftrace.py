# SPDX-License-Identifier: GPL-2.0-only
"""What view prints of kernel events, held against ftrace's text of the same run.

The guest records once, with both tracers. On the host, ftrace's binary pages tell
which of its lines belongs to which of ours; its format cuts that line into values;
and each of those must be on our line, in the field of that name if there is one.
"""

import ipaddress
import re
import subprocess
from collections import defaultdict

import pytest

from probes import ftrace_pages

# These fire all the time, and are recorded only while one small command runs.
BUSY = """
    sched irq irq_vectors timer power workqueue rcu kmem mmap_lock pagemap tlb
    exceptions filemap signal task
"""
QUIET = """
    block ext4 jbd2 writeback filelock iomap percpu module cgroup oom sock tcp udp
    net skb napi neigh fib fib6
"""

RECORD = """
ftrace=/sys/kernel/tracing/instances/values
modprobe -a loop ext4
truncate -s 8M /tmp/values.img
mkfs.ext4 -q -E lazy_itable_init=0,lazy_journal_init=0 /tmp/values.img
mkdir -p /tmp/values.mnt
ip link set lo up
[ ! -d $ftrace ] || rmdir $ftrace
mkdir $ftrace
echo 0 >$ftrace/tracing_on
echo 4096 >$ftrace/buffer_size_kb
echo 0 >$ftrace/options/context-info
begin() {{
    local present=
    : >$ftrace/set_event
    for system; do
        [ -d $ftrace/events/$system ] || continue
        echo 1 >$ftrace/events/$system/enable; present+=,$system
        cat $ftrace/events/$system/*/format >>/tmp/values/formats
    done
    tracectl create -o /tmp/values/trace/$1 --buffer-size 8M -e ${{present#,}} --start
    echo 1 >$ftrace/tracing_on
}}
end() {{ echo 0 >$ftrace/tracing_on; tracectl destroy; }}
mkdir /tmp/values

begin {busy}
sh -c 'kill -STOP $$' &
until [[ $(</proc/$!/stat) = *') T '* ]]; do :; done; kill -KILL $!; wait
sleep 0.01
end

begin {quiet}
mount -o loop /tmp/values.img /tmp/values.mnt
(
    cd /tmp/values.mnt
    mkdir -m 750 folder; echo text >folder/file; flock folder/file sync folder/file
    dd if=/dev/zero of=direct bs=4k count=2 oflag=direct status=none
    fallocate -l 64k sparse; fallocate -p -l 8k sparse; sync -f .; rm folder/file
)
umount /tmp/values.mnt
for host in 127.0.0.1 ::1; do
    (echo hello >/dev/udp/$host/9; : </dev/tcp/$host/9) 2>/dev/null || true
done
mkdir /sys/fs/cgroup/values && rmdir /sys/fs/cgroup/values
(echo -5 >/proc/self/oom_score_adj)
end

cd /tmp/values
for cpu in 0 1; do
    cat $ftrace/per_cpu/cpu$cpu/trace >text$cpu
    dd if=$ftrace/per_cpu/cpu$cpu/trace_pipe_raw iflag=nonblock bs=4k obs=1M \
        of=cpu$cpu 2>/dev/null || true
done
rmdir $ftrace
tar cf "$OLDPWD/values.tar" .; rm -r /tmp/values /tmp/values.img /tmp/values.mnt
"""

# Where view differs on purpose, as (event, the text before the value) patterns.
# docs/values.md lists them for users.
EXCEPTIONS = [
    # A priority is 100 less, as Trace Compass expects.
    ("sched_.*", r"prio=$"),
    # An age needs jiffies, which is not recorded.
    ("writeback_.*", r"age=$"),
    # The kernel turns jiffies into milliseconds by a function of its own.
    ("jbd2_.*_stats", r"(wait|delay|running|locked|flushing|logging|chp_time) $"),
    # ftrace prints two to the power of the field buddy, which we show as it is.
    ("ext4_mballoc_alloc", r"broken ?$"),
    # These events leave the field unset for IPv4, so each tracer has other junk.
    ("neigh_create", r"primary_key6 $"),
    ("fib_table_lookup", r"^(/| gw )$"),
]

CONVERSION = re.compile(r"%%|%[-+ #0-9.*]*[hlLzZt]*(p[a-zA-Z0-9]*|[a-zA-Z])")
OUR_FIELD = re.compile(r'(\w+)=("(?:[^"\\]|\\.)*"|.*?)(?= \w+=|$)')


class Format:
    """Cuts ftrace's line into (the text before, the conversion, the value)."""

    def __init__(self, text):
        self.pieces, pattern, at = [], "", 0
        text = text.rstrip("\n")
        for match in CONVERSION.finditer(text):
            before, at = text[at : match.start()], match.end()
            pattern += re.escape(before)
            if not match[1]:
                pattern += "%"
            elif match[1] == "s" and self.pieces and not before:
                continue  # letters for flags, which make one value
            else:
                pattern += r" *(-?\d+) *" if match[1] in "diu" else "(.*?)"
                self.pieces.append((before, match[1]))
        self.pattern = re.compile(pattern + re.escape(text[at:]) + r"\s*", re.DOTALL)

    def cut(self, line):
        values = self.pattern.fullmatch(line).groups()
        return [(*p, v.strip()) for p, v in zip(self.pieces, values, strict=True)]


def spellings(conversion, value):
    """How view may spell a value of ftrace's."""
    if conversion in ("x", "X", "px"):
        return {hex(int(value, 16))}
    if conversion in "diu":
        return {str(int(value))}
    if conversion == "o":
        return {f"0{int(value, 8):o}" if int(value, 8) else "0"}
    if conversion.startswith("pI6"):
        return {value, str(ipaddress.ip_address(value))}
    if conversion in ("ps", "pS", "pf", "pF"):
        return {re.sub(r"(\+0x0)?/.*| \[.*", "", value)}
    if conversion == "s" and value in ("", "none"):
        return {value, "0", "0x0"}  # no flag is set
    if re.fullmatch(r"0x[0-9a-f]+", value):
        return {value, str(int(value, 16))}  # a value that has no name
    return {value, value.replace(" | ", "|")}


def parts(text):
    """A value of ours, and the numbers that it is made of, such as a device's."""
    if text.startswith('"'):
        return {re.sub(r'\\(["\\])', r"\1", text[1:-1]).strip()}
    found = {text, *re.split(r"[,:\[\]]|(?<=\d)-", text)}
    if re.fullmatch(r"[0-9a-f]+(:[0-9a-f]+)+", text):
        found |= {hex(int(part, 16)) for part in text.split(":")}
    return found | {text.partition("+0x")[0]}


def our_fields(name, line):
    if name != "sched_switch":
        return dict(OUR_FIELD.findall(line))
    match = re.fullmatch(
        r"(.*?)(?:-(\d+))? \[.*\] (\S+) ==> (.*?)(?:-(\d+))? \[.*", line
    )
    keys = ("prev_comm", "prev_pid", "prev_state", "next_comm", "next_pid")
    return dict(zip(keys, match.groups("0"), strict=True))


def disagreements(name, values, line, raw):
    fields = our_fields(name, line)
    for before, conversion, value in values:
        if any(re.fullmatch(e, name) and re.search(b, before) for e, b in EXCEPTIONS):
            continue
        # ftrace hashes a pointer; test_probe_fields.py compares the real one.
        if conversion == "p":
            continue
        label = re.search(r"(\w+)=(0x)?$", before)
        ours = [fields[label[1]]] if label and label[1] in fields else fields.values()
        if spellings(conversion, value) & set().union(*map(parts, ours)):
            continue
        if not value and all(v.startswith("0x") for v in ours):
            continue  # none of the flags that ftrace looks at is set
        # Where ftrace has a bare number, view may know its name or symbol.
        number = value if conversion in "diu" else None
        if conversion == "x":
            number = str(int(value, 16))
        named = [k for k, v in fields.items() if re.match(r"[A-Za-z_]", v)]
        if number not in [str(raw.get(key)) for key in named]:
            yield f"{before.strip()}{value}"


def key_of(name, fields):
    """What tells one event from others of its name, in either tracer's fields."""
    ignored = r"(prev_|next_|old|new)?prio|prev_(task_)?state|refcnt"
    if name == "sched_waking":
        ignored += r"|in_(irq|iowait|memstall)"
    if name == "sched_process_fork":
        ignored = r"parent_.*|child_tid"
    return name, frozenset(
        (key.replace("tid", "pid"), value)
        for key, value in fields.items()
        if isinstance(value, (int, str)) and not re.fullmatch(ignored, key)
    )


def ftrace_lines(folder, word_size):
    """Yields each event's name, its recorded fields and the values in its text."""
    text = (folder / "formats").read_text()
    layouts = ftrace_pages.parse_formats(text)
    found = re.findall(
        r'^name: (\w+)$.*?^print fmt: "((?:[^"\\]|\\.)*)"', text, re.M | re.S
    )
    formats = {name: Format(body.replace('\\"', '"')) for name, body in found}
    for cpu in (0, 1):
        pages = (folder / f"cpu{cpu}").read_bytes()
        text = (folder / f"text{cpu}").read_text(errors="backslashreplace")
        lines = re.findall(r"^(\w+): (.*)", text, re.MULTILINE)
        records = ftrace_pages.decode(pages, layouts, word_size)
        for (name, fields), (printed, line) in zip(records, lines, strict=True):
            assert name == printed
            yield name, fields, formats[name].cut(line)


def our_lines(reader, folder):
    events = [e for e in reader.events(folder) if "statedump" not in e["event"]]
    shown = reader.run("view", folder).stdout.splitlines()
    lines = defaultdict(dict)
    for event, line in zip(events, shown, strict=True):
        name = event["event"]
        text = line.partition(f" {name} ")[2].strip()
        lines[key_of(name, event["fields"])][text] = event["fields"]
    return lines


@pytest.mark.kernel("6.1", "6.12")
def test_values_agree_with_ftraces_text(guest, share, platform, reader):
    busy, quiet = (" ".join(systems.split()) for systems in (BUSY, QUIET))
    guest.run(RECORD.format(busy=busy, quiet=quiet), timeout=1200)
    subprocess.run(["tar", "xf", "values.tar"], cwd=share, check=True)
    ours = our_lines(reader, share / "trace")
    compared, wrong, states = defaultdict(int), {}, set()
    for name, fields, values in ftrace_lines(
        share, 4 if platform.name == "i386" else 8
    ):
        faults = [
            (list(disagreements(name, values, line, raw)), line)
            for line, raw in ours.get(key_of(name, fields), {}).items()
        ]
        if not faults:
            continue
        compared[name] += 1
        if all(fault for fault, _ in faults):
            wrong[name] = min(faults)
        if name == "sched_switch":
            states.add(values[3][2])
    print(
        f"{sum(compared.values())} lines of {len(compared)} events: {sorted(compared)}"
    )
    assert not wrong, "\n".join(f"{name}: {fault}" for name, fault in wrong.items())
    assert len(compared) >= 100
    assert states >= {"S", "D", "T", "I", "Z"}
