# SPDX-License-Identifier: GPL-2.0-only
"""uprobe:, uretprobe: and usdt: events, in our own programs and in Debian's."""

import json
import subprocess

import pytest

from harness import TOP, packages, read_trace
from harness.host import CACHE, cached, run

AMD64 = pytest.mark.kernel("6.1", "6.12", "newest", "5.10", "rt", "debug")
BUFFER = "--buffer-size 8M"
HANDLE = {
    "path": "/index",
    "small": -7,
    "wide": -(1 << 40),
    "byte": 200,
    "sixth": 6,
    "seventh": -70,
}


@pytest.fixture
def srv(guest):
    """A copy of marked_server, in a folder that no other test has used."""
    folder = guest.run("mktemp -d").stdout.strip()
    guest.run(f"chmod 755 {folder}; cp $(which marked_server) {folder}/srv")
    return f"{folder}/srv"


def record(guest, share, events, command, options="", name="trace"):
    guest.run(f"tracectl record -o {name} -e '{events}' {options} -- {command}")
    trace = read_trace(share / name)
    assert trace.discarded == 0
    return trace


def fields(trace, name):
    return [event.fields for event in trace.named(name)]


@pytest.mark.smoke
@pytest.mark.parametrize("program", ["marked_server", "marked_server32"])
def test_markers_and_functions_give_their_arguments(guest, share, tracectl, program):
    events = f"usdt:{program},uprobe:{program}:handle,uretprobe:{program}:handle"
    events += f",uretprobe:{program}:verdic?"
    trace = record(guest, share, events, f"{program} 3")

    def marks(name):
        return fields(trace, f"{program}:{name}")

    paths = {1: "/odd", 2: "/even", 3: "/odd"}
    assert marks("request_begin") == [{"id": n, "path": paths[n]} for n in paths]
    assert marks("request_end") == [{"id": n, "status": -n} for n in paths]
    assert marks("step") == [{"number": 1}, {"number": 2}] * 3
    assert marks("bare") == [{}]
    assert marks("numbers") == [
        {
            "small": -1,
            "byte": 255,
            "hex": 0xBEEF,
            "wide": -5_000_000_000,
            "letter": "b",
            "at": 0x1000,
        }
    ]
    assert marks("strings") == [
        {
            "null": "(null)",
            "wild": "(efault)",
            "cold": "\x7fELF",
            "edge": "end",
            "text": "x" * 1023,
        }
    ]
    assert marks("dozen") == [{f"arg{n}": n + 1 for n in range(12)}]
    assert fields(trace, "uprobe_handle") == [{"id": n} | HANDLE for n in paths]
    rest = -(1 << 40) + 2 - 7 + 200 + 6 - 70 + ord("/")
    assert trace.values("uretprobe_handle", "ret") == [rest + n for n in paths]
    assert trace.values("uretprobe_verdict", "ret") == ["quick", "quick", "slow"]

    view = subprocess.check_output([tracectl, "view", share / "trace"], text=True)
    assert "queue=1 is full" in view
    report = subprocess.check_output([tracectl, "report", "--json", share / "trace"])
    (span,) = json.loads(report)["hosts"][0]["spans"]
    assert (span["name"], span["count"]) == (f"{program}:request", 3)
    assert span["max_ns"] >= 200e6


def test_a_running_process_evaluates_arguments_only_while_traced(guest, share, srv):
    guest.run(f"mkfifo {srv}.in")
    job = guest.start(f"exec {srv} lines <>{srv}.in")

    def serve(number):
        guest.run(f"echo >{srv}.in")
        job.wait_for_output(f"served {number} ")
        return int(job.output().split()[-1])

    assert serve(101) == 0
    guest.run("tracectl create -o trace")
    guest.run(f"cd $(dirname {srv}); tracectl enable 'usdt:./srv:request_*'")
    assert serve(102) == 0
    guest.run("tracectl start")
    assert serve(103) == 1
    # The file has gone, and the process still runs it.
    guest.run(f"rm {srv}")
    assert serve(104) == 2
    guest.run("tracectl stop")
    number, evaluated = 105, 2
    while (now := serve(number)) != evaluated:
        number, evaluated = number + 1, now
        assert number < 200, "the semaphore stays raised"
    assert read_trace(share / "trace").values("srv:request_end", "id") == [103, 104]


@pytest.mark.kernel("newest")
def test_the_newest_kernel_runs_a_marker_without_a_trap(guest, share, srv):
    guest.run(f"mkfifo {srv}.in; tracectl create -o trace -e usdt:{srv}:step --start")
    job = guest.start(f"exec {srv} lines <>{srv}.in")
    guest.run(f"printf '\\n\\n' >{srv}.in")
    job.wait_for_output("served 102 ")
    assert "uprobes-trampoline" in guest.run("cat /proc/[0-9]*/maps || true").stdout
    guest.run("tracectl stop")
    assert read_trace(share / "trace").values("srv:step", "number") == [1, 2, 1, 2]


def test_a_program_fires_a_snapshot_through_a_filter(guest, share, srv):
    guest.run(
        f"""
        tracectl create --mode flight -o out -e 'usdt:{srv}:request_begin' \\
            --filter 'path == "/even"'
        tracectl trigger add --on usdt:{srv}:request_end --filter 'status < -3' \\
            --do snapshot
        tracectl start
        {srv} 4
        """
    )
    guest.wait_for("ls out/*/metadata")
    guest.run("tracectl destroy")
    (dump,) = [path.parent for path in share.glob("out/*/metadata")]
    assert read_trace(dump).values("srv:request_begin", "id") == [2, 4]


def test_two_sessions_type_one_probe_each_in_its_own_way(guest, share, srv):
    guest.run(
        f"""
        tracectl create typed -o typed -e usdt:{srv}:request_end+job+code:u8 --start
        tracectl create plain -o plain -e 'usdt:{srv}:request_e*' --start
        {srv} 1
        tracectl disable -s typed usdt:srv:request_end
        {srv} 1
        tracectl destroy typed; tracectl destroy plain
        """
    )
    typed, plain = (read_trace(share / name) for name in ("typed", "plain"))
    assert fields(typed, "srv:request_end") == [{"job": 1, "code": 255}]
    assert fields(plain, "srv:request_end") == [{"id": 1, "status": -1}] * 2


def test_a_new_build_is_probed_where_its_own_code_is(guest, share, srv):
    events = f"usdt:{srv}:step,uprobe:{srv}:verdict"
    for name, change in (
        ("first", "true"),
        ("overwritten", f"cp $(which marked_server32) {srv}"),
        ("replaced", f"rm {srv}; cp $(which marked_server) {srv}"),
    ):
        guest.run(change)
        trace = record(guest, share, events, f"{srv} 2", name=name)
        assert trace.values("srv:step", "number") == [1, 2, 1, 2], name
        assert trace.values("uprobe_verdict", "id") == [1, 2], name


def test_a_file_that_is_overwritten_under_a_session_is_left_alone(guest, share, srv):
    guest.run(
        f"""
        tracectl create -o trace -e 'usdt:{srv},uprobe:{srv}:handle' --start
        cp $(which ls) {srv}
        {srv} -l / >/dev/null
        cp $(which marked_server32) {srv}
        """
    )
    assert guest.run(f"{srv} 1").stdout == "evaluated 0\n"
    assert guest.run("tracectl status --json").json()["sessions"][0]["missed_events"]
    refusal = guest.run(f"tracectl enable usdt:{srv}:step", check=False)
    assert "written to while a session probed it" in refusal.stderr
    guest.run(f"tracectl stop; tracectl start; {srv} 1; tracectl stop")
    assert read_trace(share / "trace").values("uprobe_handle", "id") == [1]


@pytest.mark.kernel("6.12", "newest")  # The debug kernel cannot throttle a disk.
def test_a_disk_that_hangs_holds_up_only_its_own_session(boot, share):
    guest = boot()
    limit = "echo 7:0 rbps={} >/sys/fs/cgroup/box/io.max"
    guest.run(
        f"""
        modprobe -a loop ext4; mkfs.ext4 -q -b 4096 /tmp/disk 16M
        mount -m -o loop /tmp/disk /srv; cp $(which marked_server) /srv/srv; sync
        tracectl create held -o held -e usdt:/srv/srv:step,uprobe:/srv/srv:verdict
        cd /sys/fs/cgroup; echo +io >cgroup.subtree_control; mkdir box
        pgrep -x tracectld >box/cgroup.procs; {limit.format(2)}
        dd if=/srv/srv iflag=nocache count=0
        """
    )
    start = guest.start("tracectl start held")
    guest.wait_for("grep -q folio_wait /proc/$(pgrep -x tracectld)/task/*/stack")
    guest.run(
        "tracectl status; modprobe tm_test_markers;"
        "tracectl record -o other -e usdt:marked_server:step -- marked_server 1",
        timeout=120,
    )
    assert start.running
    guest.run(limit.format("max"))
    start.wait()
    guest.run("/srv/srv 1; tracectl stop held")
    assert read_trace(share / "other").values("marked_server:step", "number") == [1, 2]
    assert read_trace(share / "held").values("srv:step", "number") == [1, 2]


def test_refusals_name_their_cause(guest, srv):
    def refusal(events, user=None):
        command = f"tracectl record -o {srv}.{user} -e '{events}' -- true"
        done = guest.run(command, check=False, user=user)
        assert done.status
        return done.stderr

    guest.run(f"chmod 777 $(dirname {srv})")
    assert "only root may trace" in refusal(f"usdt:{srv}", "member1")
    assert "did you mean handle?" in refusal(f"uprobe:{srv}:handel")
    assert "use a narrower pattern" in refusal("uprobe:libc:*")
    guest.run(f"tracectl create -o {srv}.trace -e usdt:{srv}:step; rm {srv}")
    assert "No such file" in guest.run("tracectl start").stderr


@pytest.mark.kernel("6.12")
def test_lockdown_forbids_them(boot):
    guest = boot()
    guest.run(
        """
        tracectl create -o trace -e usdt:marked_server:step
        mount -t securityfs none /sys/kernel/security || true
        echo confidentiality >/sys/kernel/security/lockdown
        """
    )
    assert (
        "lockdown"
        in guest.run("tracectl enable usdt:marked_server:bare", check=False).stderr
    )


@AMD64
def test_a_temporary_of_cpp_lives_until_it_is_read(guest, share):
    source = """
        #include <string>
        #include <tracemark/marker.h>
        template <class T> void put(T n) {
            MARK(put, "n %d text %s", n, std::string(40, 'a' + n).c_str());
        }
        int main(int argc, char **) { put(argc); put(short(2)); }
    """
    command = ["g++", "-xc++", "-O2", f"-I{TOP}/include", "-o", share / "app", "-"]
    subprocess.run(command, input=source, text=True, check=True)
    guest.run("cp app /tmp/cpp_app")
    trace = record(guest, share, "usdt:/tmp/cpp_app", "/tmp/cpp_app")
    assert trace.values("cpp_app:put", "text") == ["b" * 40, "c" * 40]


@AMD64
def test_a_librarys_function_takes_the_types_given(guest, share):
    events = "uprobe:libc:chdir+path:str,uretprobe:libc:chdir+s32"
    trace = record(guest, share, events, "bash -c 'cd /proc; cd /root/../none; :'")
    assert trace.values("uprobe_chdir", "path")[0] == "/proc"
    results = trace.values("uretprobe_chdir", "ret")
    assert (results[0], results[-1]) == (0, -1)


def record_python(guest, share, *probes):
    (share / "work.py").write_text(
        "import gc\ndef outer():\n    return gc.collect(1)\nouter()\nimport colorsys\n"
    )
    events = ",".join(f"usdt:/usr/bin/python3:{probe}" for probe in probes)
    return record(guest, share, events, "/usr/bin/python3 -S -B work.py", BUFFER)


@AMD64
def test_debians_python_tells_its_imports_and_collections(guest, share):
    trace = record_python(guest, share, "python:gc-start", "import*done")
    events = [(event.name, event.fields) for event in trace.events]
    imported = "python:import__find__load__done"
    first = events.index((imported, {"module": "gc", "found": 1}))
    last = events.index((imported, {"module": "colorsys", "found": 1}))
    assert ("python:gc__start", {"generation": 1}) in events[first:last]


@AMD64
def test_debians_python_tells_its_functions_and_lines(guest, share):
    version = "/usr/bin/python3 -Sc 'import sys; print(sys.version_info[1])'"
    if int(guest.run(version).stdout) > 11:
        pytest.skip("after 3.11, Debian's Python has no probes of functions and lines")
    # It passes its probe at a function's entry only while it tells of lines.
    trace = record_python(guest, share, "function__entry", "line")
    place = {"filename": f"{share}/work.py", "function": "outer", "line": 2}
    events = [(event.name, event.fields) for event in trace.events]
    entry = events.index(("python:function__entry", place))
    assert events[entry + 1] == ("python:line", place | {"line": 3})


def unpack_postgresql(folder):
    """Installing it would start a server. An empty database is made here too."""
    (server,) = packages.dependencies("amd64", "postgresql", r"postgresql-\d", "")
    libraries = packages.dependencies("amd64", server, "lib(?:pq|icu|ldap|xml)", "")
    packages.unpack(folder, "amd64", [server, *libraries])
    (initdb,) = folder.glob("usr/lib/postgresql/*/bin/initdb")
    run(
        *("unshare", "--map-user=1000", "env"),
        f"LD_LIBRARY_PATH={folder}/usr/lib/x86_64-linux-gnu",
        *(initdb, "-NU", "owner", "--no-locale", "--wal-segsize=1", folder / "data"),
    )
    run("tar", "-C", folder, "-cf", folder / "data.tar", "data", "--remove-files")
    run("chmod", "-R", "a+rX", folder)


@AMD64
@pytest.mark.slow
def test_debians_postgresql_tells_its_queries_and_checkpoints(guest, share):
    root = cached(CACHE / f"postgresql-{packages.HOST_RELEASE}", unpack_postgresql)
    folder = f"{root}/usr/lib/postgresql/*/bin"
    probes = ("query__start", "transaction__*", "checkpoint__done", "sort__*")
    events = ",".join(f"usdt:{folder}/postgres:postgresql:{name}" for name in probes)
    queries = ["select x from generate_series(1, 9) x order by -x", "checkpoint"]
    (share / "queries").write_text("".join(f"{query}\n" for query in queries))
    guest.run(f"tar -C /tmp -xf {root}/data.tar", user="member1")
    guest.run(f"tracectl create -o trace -e '{events}' --start")
    guest.run(
        f"LD_LIBRARY_PATH={root}/usr/lib/x86_64-linux-gnu "
        f"{folder}/postgres --single -B 77 -S 123 -D /tmp/data postgres <queries",
        user="member1",
    )
    guest.run("tracectl stop; rm -r /tmp/data")
    trace = read_trace(share / "trace")
    texts = trace.values("postgresql:query__start", "query")
    assert [text.strip() for text in texts] == queries
    begun = trace.values("postgresql:transaction__start", "local_xid")
    assert begun == trace.values("postgresql:transaction__commit", "local_xid")
    assert begun == list(range(begun[0], begun[0] + 3))
    (sort,) = fields(trace, "postgresql:sort__start")
    assert (sort["keys"], sort["work_mem_kb"]) == (1, 123)
    # Its note names a variable, and not a register.
    assert set(trace.values("postgresql:checkpoint__done", "buffers")) == {77}


@AMD64
@pytest.mark.slow
def test_bpftrace_reads_our_marker(guest, srv):
    probe = f"usdt:{srv}:tracemark:request_begin"
    program = f'{probe} {{ printf("%d %s\\n", arg0, str(arg1)); }}'
    done = guest.run(
        f"BPFTRACE_KERNEL_SOURCE= bpftrace -q -e '{program}' -c '{srv} 3'", timeout=900
    )
    # It cannot read the first path, whose page the program has yet to touch.
    assert {"2 /even", "3 /odd", "evaluated 3"} <= set(done.stdout.splitlines())
