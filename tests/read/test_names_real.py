# SPDX-License-Identifier: GPL-2.0-only
"""Descriptors by name, and what calls point to, on a real kernel."""

import re

import pytest
from strace_names import STRACE, compare, descriptors_in

pytestmark = pytest.mark.usefixtures("work")

PROGRAMS = ("fd_calls", "fd_calls32")
WORK = "/tmp/names"
AMD64 = ("5.10", "6.1", "6.12", "newest", "rt", "debug")

SERVER = """
import socket, subprocess, sys
server = socket.create_server(("127.0.0.1", 0))
port = str(server.getsockname()[1])
client = subprocess.Popen([sys.executable, "-S", "client.py", port])
for _ in range(3):
    with server.accept()[0] as peer, open("client.py", "rb") as file:
        peer.recv(100)
        peer.sendfile(file)
client.wait()
"""
CLIENT = """
import socket, sys
for _ in range(3):
    with socket.create_connection(("127.0.0.1", int(sys.argv[1]))) as server:
        server.sendall(b"GET")
        while server.recv(100):
            pass
"""
MAKEFILE = "hello: hello.o\n\tgcc -o $@ $^\nhello.o: hello.c\n\tgcc -c $<\n"
WORKLOADS = {
    "pipeline": "cat /etc/passwd | sort >out 2>&1; cd /usr; ls bin/ls >>$OLDPWD/out",
    "make": "make",
    "python": "python3 -S server.py",
    "git": "git init -q; git add .; git -c user.name=A -c user.email=a@example.org "
    "commit -qm first; git log --stat",
    "fd_calls": "fd_calls files sockets",
    "fd_calls32": "fd_calls32 files sockets",
}
SLOW = ("make", "python", "git")


@pytest.fixture
def work(guest):
    guest.run(f"rm -rf {WORK}; mkdir -m 777 {WORK}")


def record(guest, options, command, user=None):
    """Runs it in WORK, with no contexts but those that record adds."""
    guest.run(
        f"""
        cd {WORK}; tracectl record -o trace --buffer-size 16M {options} -- {command}
        """,
        timeout=1500,
        user=user,
    )
    guest.run(f"mv {WORK}/trace .")


def calls(reader, folder, *options):
    """view's lines from the call's name on, less the times"""
    lines = reader.lines(folder, *options)
    found = (re.search(r"(?:sys_|exit_syscall ).*", line) for line in lines)
    return [re.sub(r" <[\d.]+ \w+>$", "", line[0]) for line in found if line]


def written(reader, folder):
    """The name of each write's descriptor, by its count"""
    return {
        event["fields"]["count"]: event.get("path")
        for event in reader.events(folder)
        if event["event"].endswith("sys_write")
    }


@pytest.mark.kernel(*AMD64)
@pytest.mark.parametrize(
    "name",
    [pytest.param(w, marks=pytest.mark.slow) if w in SLOW else w for w in WORKLOADS],
)
def test_names_equal_straces(guest, share, reader, name):
    files = {"server.py": SERVER, "client.py": CLIENT, "Makefile": MAKEFILE}
    files |= {"hello.c": "int main(void) { return 0; }\n", "run": WORKLOADS[name]}
    for file, text in files.items():
        (share / file).write_text(text)
    guest.run(f"cp * {WORK}; rm -rf /tmp/logs; mkdir /tmp/logs")
    record(guest, "-e syscalls", f"{STRACE} /tmp/logs/log sh -e run </dev/null")
    guest.run("mv /tmp/logs .")

    tally = compare(reader.events(share / "trace"), sorted(share.glob("logs/*")))
    print(f"{name}: {tally}")
    assert tally.wrong == []
    assert len(tally.unknown) <= sum(tally.equal.values()) / 100, tally.unknown
    assert min(tally.equal[kind] for kind in ("descriptor", "path", "command")) > 1
    assert tally.equal["address"] > 5 or name in ("pipeline", "make", "git")


@pytest.mark.smoke
@pytest.mark.parametrize("program", PROGRAMS)
def test_write_alone_names_its_files(guest, share, reader, program):
    record(guest, "-e syscalls:write", f"{program} files sockets strays")
    names = written(reader, share / "trace")
    assert re.fullmatch(r"pipe:\[\d+\]", names.pop(10))
    assert re.fullmatch(r"UNIX(-STREAM)?:\[\d+->\d+\]", names.pop(21))
    assert re.fullmatch(r'UNIX(-STREAM)?:\[\d+->\d+,"@fd_calls"\]', names.pop(22))
    assert names.pop(32, None) is None  # The kernel may lack io_uring.
    assert {n: p and p.removeprefix(f"{WORK}/") for n, p in names.items()} == {
        **dict.fromkeys((1, 2, 3), "plain"),
        4: "other",
        5: "by-thread",
        6: "folder/inner",
        7: "folder/renamed",
        8: "moved/renamed",
        9: "moved/renamed (deleted)",
        11: "anon_inode:[eventfd]",
        12: "/memfd:memory (deleted)",
        13: None,  # closed
        14: None,  # closed on exec
        15: "kept",
        23: "passed",
        31: None,  # One thread has a table of its own.
        33: "first",
        34: None,  # Another process shares the table.
    }


@pytest.mark.smoke
@pytest.mark.parametrize("program", PROGRAMS)
def test_pointees_are_whole_or_marked(guest, share, reader, program):
    record(guest, "-e syscalls", f"{program} pointees commands sockets")
    text = "\n".join(calls(reader, share / "trace"))
    for expected in (
        r"=127\.0\.0\.1:5354\b.* = 1\n",
        r"=AF_INET\.\.\..* = 1\n",
        r"=\(fault\).* = -14 EFAULT",
        r"(connect|CONNECT).*=127\.0\.0\.1:5354\b.* = 0\n",
        r"=0\.0015s",
        r"=\(invalid\)",
        r"ppoll.*=0\.000002s",
        r"FUTEX_WAIT_PRIVATE.*=3\.25s",
        r"FUTEX_WAKE_PRIVATE.*utime=0x8,",
        rf'filename="how"<{WORK}/how>, how={{flags=O_WRONLY\|O_CREAT, mode=0640, '
        rf"resolve=RESOLVE_BENEATH}}.* = \d+<{WORK}/how>",
        r"{flags=CLONE_CLEAR_SIGHAND, exit_signal=SIGCHLD,",
        r"\d+<TCPv6>.*=\[::1\]:\d+",
        r" = \d+<TCP:\[127\.0\.0\.1:\d+->127\.0\.0\.1:\d+\]>",
        r'="@fd_calls"',
        r"=\[\d+<UNIX[-A-Z]*:\[(\d+)->(\d+)\]>, \d+<UNIX[-A-Z]*:\[\2->\1\]>\]",
        r'argv=\["true", \(fault\)\].* = -14 EFAULT',
    ):
        assert re.search(expected, text), expected

    commands = reader.report(share / "trace")["hosts"][0]["commands"]
    assert [(c["path"], c["argv"], c["argv_whole"]) for c in commands[1:]] == [
        ("/bin/true", ["true", "", 'a "b"\n\\xff'], True),
        ("/bin/true", ["true", "late"], True),
        (f"{WORK}/script", ["true", "for script"], True),
        ("/bin/true", ["true", "x" * 7995, "..."], False),
        ("/bin/true", ["true"] * 512 + ["..."], False),
    ]
    recorded = b"".join(path.read_bytes() for path in share.glob("trace/default_*"))
    assert b"SECRET" not in recorded and b"secret" not in recorded


class Holder:
    """fd_calls hold, which opens its files before any session begins"""

    def __init__(self, guest, user=None):
        self.guest, self.rounds = guest, 0
        guest.run(f"mkfifo -m 666 {WORK}/input")
        script = f"cd {WORK}; echo $$ >pid; exec fd_calls hold <>input >output"
        guest.start(script, user=user)
        guest.wait_for(f"grep -q ready {WORK}/output")
        self.pid = int(guest.run(f"cat {WORK}/pid").stdout)

    def work(self, writes=0):
        self.rounds += 1
        self.guest.run(f"echo {writes} {self.rounds} >{WORK}/input")
        self.guest.wait_for(f"grep -q 'did {writes} {self.rounds}' {WORK}/output")

    def synced(self, reader, folder):
        events = reader.events(folder, "-e", "syscalls:fsync", "--pid", self.pid)
        return [e.get("path") for e in events if e["event"].endswith("sys_fsync")]


@pytest.mark.kernel(*AMD64)
@pytest.mark.parametrize("ending", ["snapshot", "stop; tracectl snapshot"])
def test_a_wrapped_snapshot_equals_strace(guest, share, reader, ending):
    guest.run(
        "tracectl create --mode flight --buffer-size 256K --context tid "
        "-e syscalls:fsync,syscalls:write,syscalls:faccessat; tracectl start"
    )
    holder = Holder(guest)
    holder.work(writes=20000)
    guest.run(f"tracectl {ending} -o $PWD/trace")
    strace = guest.start(f"exec strace -yy -e fsync -o log -p {holder.pid} 2>&1")
    strace.wait_for_output("attached")
    holder.work()
    strace.kill("INT")
    guest.wait_for("grep -c late log | grep -q 2")
    log = (share / "log").read_text()
    names = [name for _, name in descriptors_in(log)][:-1]

    events = reader.events(share / "trace", "--pid", holder.pid)
    assert 1000 < sum(e["event"] == "sys_write" for e in events) < 20000
    # The one that was replaced before the snapshot is no longer open.
    assert holder.synced(reader, share / "trace") == [*names[:-1], None, f"{WORK}/late"]
    assert f"{WORK}/relative" in [event.get("path") for event in events]


@pytest.mark.parametrize(
    ("mode", "pause"),
    [
        ("stream", ("stop", "start")),
        ("stream --rotate-every 1h", ("stop", "start")),
        ("stream", ("disable syscalls", "enable syscalls:fsync")),
        ("flight", ("stop", "start")),
        ("flight", ("disable syscalls", "enable syscalls:fsync")),
    ],
    ids=["stopped", "chunks", "disabled", "flight-stopped", "flight-disabled"],
)
def test_no_name_outlasts_a_pause(guest, share, reader, mode, pause):
    holder = Holder(guest)
    guest.run(
        f"tracectl create -o trace --mode {mode} --context tid --pid {holder.pid} "
        "-e syscalls:fsync; tracectl start"
    )
    holder.work()
    guest.run(f"tracectl {pause[0]}; mv {WORK}/early {WORK}/moved")
    holder.work()
    guest.run(f"tracectl {pause[1]}")
    holder.work()
    guest.run("tracectl snapshot" if mode == "flight" else "tracectl stop")
    names = holder.synced(reader, share / "trace")
    before, after = names[: len(names) // 2], names[len(names) // 2 :]
    # A snapshot does not tell how often its session has paused.
    assert before[3] == (None if mode == "flight" else f"{WORK}/early")
    assert after[3] == f"{WORK}/moved"


def test_names_come_back_after_a_loss(guest, share, reader):
    holder = Holder(guest)
    guest.run(
        f"tracectl create -o trace --buffer-size 64K --context tid --pid {holder.pid} "
        "-e syscalls:fsync,syscalls:write; tracectl start; pkill -STOP -x tracectld"
    )
    holder.work(writes=20000)
    # No event follows the loss, so the daemon has to look for it.
    guest.run(f"mv {WORK}/early {WORK}/moved; pkill -CONT -x tracectld")
    guest.wait_for("grep -qa moved trace/state_0")
    holder.work()
    guest.run("tracectl stop")
    assert reader.report(share / "trace")["lost_events"] > 0
    names = holder.synced(reader, share / "trace")
    assert f"{WORK}/moved" in names and f"{WORK}/early" not in names


def test_a_filtered_call_has_the_names_of_its_entry(guest, share, reader):
    events = "syscalls:close,syscalls:write"
    record(guest, f"-e {events} --filter 'ret >= 0 && fd >= 20'", "fd_calls files")
    lines = calls(reader, share / "trace")
    assert f"sys_close (fd=22<{WORK}/kept>) = 0" in lines
    assert written(reader, share / "trace") == {3: f"{WORK}/plain", 15: f"{WORK}/kept"}


def test_a_filter_waits_for_what_the_entry_could_not_read(guest, share, reader):
    record(
        guest, "-e syscalls:execve --filter 'cmdline ~ \"*for*\"'", "fd_calls commands"
    )
    commands = reader.report(share / "trace")["hosts"][0]["commands"]
    assert [command["argv"] for command in commands] == [["true", "for script"]]


def test_tracking_is_for_the_session_that_asks(guest, share, reader):
    guest.run(
        """
        tracectl create other -o other -e sched_process_exec
        tracectl trigger add -s other --on syscalls:swapoff --do stop
        tracectl start other
        """
    )
    record(guest, "-e syscalls", "fd_calls files")
    assert "running" in guest.run("tracectl status other --json").stdout
    guest.run("tracectl stop other")
    names = {event["event"] for event in reader.events(share / "other")}
    assert "sched_process_exec" in names
    assert not [name for name in names if name.startswith("tracemark:fd_")]


@pytest.mark.parametrize("options", ["-e syscalls:execve", "-e syscalls --no-fd-names"])
def test_descriptors_are_tracked_only_if_wanted(guest, share, reader, options):
    record(guest, options, "fd_calls files")
    names = {event["event"] for event in reader.events(share / "trace")}
    assert "exit_syscall" in names
    assert not [name for name in names if name.startswith("tracemark:fd_")]
    assert "<?>" not in reader.run("view", share / "trace").stdout


def test_a_member_gets_only_the_names_that_proc_gives(guest, share, reader):
    holder = Holder(guest)
    guest.run(
        f"""
        cd {WORK}; tracectl create -o trace --context tid -e syscalls:fsync
        tracectl start; touch mine; sync mine
        """,
        user="member1",
    )
    holder.work()
    guest.run("tracectl stop", user="member1")
    guest.run(f"mv {WORK}/trace .")
    assert set(holder.synced(reader, share / "trace")) == {None}
    recorded = b"".join(path.read_bytes() for path in share.glob("trace/*_[0-9]"))
    assert b"/early" not in recorded and b"/late" not in recorded
    assert f"{WORK}/mine" in [e.get("path") for e in reader.events(share / "trace")]


@pytest.mark.parametrize("hidepid", [0, 2])
def test_a_member_gets_only_the_commands_that_proc_gives(guest, share, reader, hidepid):
    guest.run(f"mount -o remount,hidepid={hidepid} /proc")
    try:
        told = guest.run(
            f"""
            cd {WORK}; tracectl create -o trace -e syscalls:execve --context tid
            tracectl start; /bin/true mine
            """,
            user="member1",
        )
        guest.run("/bin/true theirs")
        guest.run("tracectl stop", user="member1")
        guest.run(f"mv {WORK}/trace .")
    finally:
        guest.run("mount -o remount,hidepid=0 /proc")
    commands = reader.report(share / "trace")["hosts"][0]["commands"]
    lines = [command["command"] for command in commands]
    assert "/bin/true mine" in lines
    assert ("/bin/true theirs" in lines) == (not hidepid)
    assert ("/proc hides" in told.stdout + told.stderr) == bool(hidepid)


def test_report_counts_what_programs_did(guest, share, reader):
    guest.run(f"modprobe loop; truncate -s 1M {WORK}/disk")
    device = guest.run(f"losetup -f --show {WORK}/disk").stdout.strip()
    script = f"dd if=/dev/zero of={device} bs=4k count=5 oflag=direct; fd_calls sockets"
    try:
        events = "default,block_rq_issue,block_rq_complete"
        record(guest, f"--all-tasks -e {events}", f"sh -c '{script}'")
    finally:
        guest.run(f"losetup -d {device}")
    host = reader.report(share / "trace")["hosts"][0]

    files = {row["name"]: row for row in host["files"] if row["comm"] == "dd"}
    assert files[device]["written_bytes"] == files["/dev/zero"]["read_bytes"] == 20480
    peers = [row for row in host["peers"] if row["protocol"] == "TCP"]
    assert sorted((row["connections"], row["sent_bytes"]) for row in peers) == [
        (1, 21),
        (1, 22),
    ]
    assert "fd_calls sockets" in [row["command"] for row in host["commands"]]
    (disk,) = [row for row in host["disks"] if row["operation"] == "write"]
    assert (disk["name"], disk["bytes"]) == (device.removeprefix("/dev/"), 20480)
    assert disk["requests"] == disk["count"] == 5
    assert 0 < disk["total_ns"] < files[device]["total_ns"]
    text = reader.run("report", share / "trace").stdout
    assert all(f"\n{title}\n" in text for title in ("Files", "Block I/O latency"))
