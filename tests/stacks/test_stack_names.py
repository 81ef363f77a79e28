# SPDX-License-Identifier: GPL-2.0-only
"""The stacks at which tasks block have the right names, whatever became of the code."""

import json
import random
import re
import shutil
import subprocess

import pytest
from stack_tools import (
    MISSING,
    RECORD,
    WITH_POINTERS,
    WITHOUT_POINTERS,
    at,
    compile_for,
    events,
    figures,
    folded,
    functions,
    having,
    read,
)

from harness import read_trace
from harness.host import run

METHODS = pytest.mark.parametrize(
    ("option", "flag"),
    [
        pytest.param("--stacks", WITH_POINTERS, marks=pytest.mark.smoke, id="fp"),
        pytest.param("--stacks dwarf", WITHOUT_POINTERS, id="dwarf"),
    ],
)
PLUGIN = 'void NAME(void (*back)(void)) { back(); asm volatile(""); }'
CLASS = """
    #include <unistd.h>
    namespace store {
    template <class T> struct Cache {
        __attribute__((noinline)) int evict(T) { return usleep(20000) + 1; }
    };
    }
    int main() { return store::Cache<int>().evict(1) - 1; }
"""
SECRET = 0x5EC2E75EC2E7ABCD


def assert_has_the_planted_lines(stacks):
    serve = at("main", "serve")
    request = (serve, at("serve", "request"))
    flush = (serve, at("serve", "flush"), at("flush_journal", "commit"))
    for frames, call in (
        ((*request, at("handle_request", "lock")), "futex"),
        ((*request, at("handle_request", "condition")), "futex"),
        ((*flush, at("commit", "fsync")), "fsync"),
    ):
        found = having(stacks, *frames)
        assert any(call in f and f.endswith("_[k]") for s in found for f in s), frames
        assert not having(found, MISSING)


@METHODS
def test_waits_name_their_lines_wherever_the_code_came_from(
    guest, share, platform, tracectl, tmp_path, option, flag
):
    compile_for(platform, share / "work", flag)
    for name in "ab":
        options = ("-shared", "-fPIC", f"-DNAME=plugin_{name}", flag)
        compile_for(platform, share / f"{name}.so", *options, text=PLUGIN)
    guest.run(
        f"{RECORD} {option} -o trace ./work serve wander; rm work ?.so /tmp/perf-*.map"
    )
    trace = shutil.move(share / "trace", tmp_path / "moved")
    stacks = folded(tracectl, trace, "off-cpu")
    assert_has_the_planted_lines(stacks)

    names = functions(stacks)
    assert having(names, "wander", "load_plugins", "plugin_a", "nap")
    assert having(names, "wander", "load_plugins", "plugin_b", "nap")
    assert having(names, "main", "wander", "in_child", "nap")
    assert having(names, r"JS:<b>a:b</b> \x1b[1m", "nap")
    assert having(names, "on_signal", "nap")
    assert having(names, "work", MISSING, *["descend"] * 100)
    assert having(names, "work", MISSING, "corrupted", "nap")
    if "dwarf" in option:
        assert having(having(names, "on_signal"), "main", "wander", "in_handler")

    host = figures(tracectl, trace)
    places = {f"{row['name']} ({row.get('source')})" for row in host["blocking"]}
    assert {at("handle_request", "lock"), at("commit", "fsync")} <= places
    assert any("127 frame pointers" in note for note in host["notes"])
    data = b"".join(path.read_bytes() for path in trace.glob("default_*"))
    assert SECRET.to_bytes(8, "little")[:4] not in data
    assert read_trace(trace).discarded == 0


@pytest.mark.kernel("6.1", "6.12", "newest", "debug")
def test_programs_of_every_kind_are_named(guest, share, platform, tracectl):
    compile_for(platform, share / "cxx", "-fno-exceptions", text=CLASS)
    compile_for(platform, share / "narrow", "-m32", "-static", WITH_POINTERS)
    compile_for(platform, share / "boxed", "-static", "-Dnap=nap_in_box")
    compile_for(platform, share / "old", "-no-pie", "-Wl,--build-id=none")
    compile_for(platform, share / "new", "-no-pie", "-Wl,--build-id=none", "-Dnap=doze")
    compile_for(platform, share / "split", "-Dnap=nap_apart")
    run("objcopy", "--only-keep-debug", share / "split", share / "split.dbg")
    run("strip", share / "split", "-o", share / "bare")
    run("objcopy", "-R", ".note.gnu.build-id", share / "bare")
    run("objcopy", "-S", f"--add-gnu-debuglink={share}/split.dbg", share / "split")
    (share / "script").write_text("""
        ./cxx; ./narrow serve; ./split nap; ./bare nap
        cp old /tmp/app; /tmp/app nap; rm /tmp/app; cp new /tmp/app; /tmp/app nap
        unshare -mpf sh -c 'mount -t tmpfs x /mnt; cp boxed /mnt
            chroot /mnt /boxed nap'
        rm /tmp/app
    """)
    guest.run(f"{RECORD} --stacks=dwarf -o trace sh -e script")
    for name in ("cxx", "narrow", "split", "split.dbg", "bare", "boxed"):
        (share / name).unlink()

    stacks = folded(tracectl, share / "trace", "off-cpu")
    names = functions(stacks)
    assert_has_the_planted_lines([stack for stack in stacks if stack[0] == "narrow"])
    assert having(names, "main", "store::Cache<int>::evict")
    assert having(names, "main", "nap_in_box")
    assert having(having(names, "app"), "main", "nap")
    assert having(having(names, "app"), "main", "doze")
    assert any(f.startswith("nap_apart (workload.c:") for s in stacks for f in s)
    (bare,) = having(having(names, "bare"), "usleep")
    assert bare[bare.index("usleep") - 1].startswith("bare+0x")
    assert MISSING not in bare


@pytest.mark.kernel("6.1")
def test_a_missing_or_damaged_file_gives_addresses(guest, share, platform, tracectl):
    compile_for(platform, share / "work", WITH_POINTERS)
    compile_for(platform, share / "other", WITH_POINTERS, "-Dnap=wrong")
    guest.run(f"{RECORD} --stacks -o trace ./work nap")
    trace = share / "trace"
    saved = list((trace / "extra/code").iterdir())
    # 9p shows no build id at first, so there may be an earlier copy.
    copies = [path for path in saved if b"flush_journal" in path.read_bytes()]
    own = max(copies, key=lambda path: int(path.stem))
    whole = own.read_bytes()
    for path in saved:
        path.unlink()

    def frames():
        return {
            f for stack in functions(folded(tracectl, trace, "off-cpu")) for f in stack
        }

    assert "nap" in frames(), "the file at its path serves"
    shutil.copy(share / "other", share / "work")
    shutil.copy(share / "other", own)
    assert not {"nap", "wrong"} & frames()
    assert any(frame.startswith("work+0x") for frame in frames())
    assert any(f"{share}/work" in note for note in figures(tracectl, trace)["notes"])

    rng = random.Random(1)
    for _ in range(15):
        damaged = bytearray(
            whole[: rng.choice([None, None, rng.randrange(len(whole))])]
        )
        for _ in range(200):
            damaged[rng.randrange(len(damaged))] = rng.randrange(256)
        own.write_bytes(damaged)
        read(tracectl, "view", trace, "-e", "stack:block", "--last", "0.01ms")


def test_ustack_is_a_context_of_any_event(guest, share, platform, tracectl):
    compile_for(platform, share / "work", WITH_POINTERS)
    guest.run(
        "tracectl record -e syscalls:fsync --context ustack -o trace ./work serve"
    )
    calls = events(tracectl, share / "trace", "-e", "syscalls:fsync")
    assert len(calls) == 40
    for call in calls:
        own = [f["name"] for f in call["frames"] if f["object"] == f"{share}/work"]
        assert own[:4] == ["commit", "flush_journal", "serve", "main"]
    text = read(tracectl, "view", share / "trace").stdout
    assert text.count("=> " + at("commit", "fsync").replace("(", "")[:-1]) == 20
    assert not re.search(r"ustack\w*=", text)


def test_a_wrapped_ring_names_a_process_that_was_there_before(
    guest, share, platform, tracectl
):
    compile_for(platform, share / "work", WITH_POINTERS)
    guest.run(
        "mkdir /tmp/disk; mount -t tmpfs x /tmp/disk; cp work /tmp/disk; mkfifo /tmp/go"
    )
    job = guest.start("exec /tmp/disk/work await <>/tmp/go")
    job.wait_for_output("ready")
    guest.run("""
        rm /tmp/disk/work
        tracectl create --mode flight --buffer-size 128k --stacks -o flight \
            -e sched_switch,syscalls:read
        tracectl trigger add --on sched_process_exit --filter 'comm == "work"' --do stop
        tracectl start
        for cpu in 0 1; do
            taskset -c $cpu dd if=/dev/zero of=/dev/null bs=1 count=4000 status=none
        done
        echo >/tmp/go
    """)
    job.wait()
    guest.run("tracectl stop; tracectl snapshot; tracectl snapshot -o /tmp/disk/copy")
    # Nothing holds the file once its symbols are saved.
    guest.run("cp -r /tmp/disk/copy .; umount /tmp/disk; rm -r /tmp/disk /tmp/go")
    guest.run("tracectl destroy")
    (snapshot,) = (share / "flight").iterdir()
    summary = json.loads((snapshot / "extra/snapshot.json").read_text())
    assert not any(stream["from_start"] for stream in summary["streams"])
    for trace in (snapshot, share / "copy"):
        names = functions(folded(tracectl, trace, "off-cpu"))
        assert having(names, "main", "await_input", "nap")


@pytest.mark.kernel("6.1", "6.12", "newest")
def test_a_recovered_trace_names_the_line_that_crashed(boot, share, platform, tracectl):
    compile_for(platform, share / "work", WITH_POINTERS)
    guest = boot(memory=256)
    guest.run("""
        tracectl create --mode flight --stacks --context ustack -o flight \
            --buffer-size 1M -e sched_switch,syscalls:write
        tracectl start; cp work /tmp/gone; /tmp/gone nap
    """)
    guest.wait_for("grep -qs flush_journal flight/.symbols-*/*.elf")
    guest.wait_for("ls flight/.symbols-*/kallsyms")
    # Once more, since all that waiting can lap the rings
    guest.start("/tmp/gone nap; exec ./work crash")
    guest.expect_warning("sysrq triggered crash")
    guest.qmp("dump-guest-memory", paging=False, protocol=f"file:{share}/core")
    subprocess.run([tracectl, "recover", "core", "-o", "trace"], cwd=share, check=True)
    (share / "core").unlink()
    shutil.rmtree(share / "flight")

    names = functions(folded(tracectl, share / "trace", "off-cpu"))
    assert having(having(having(names, "gone"), "main", "nap"), "do_nanosleep_[k]")
    last = events(tracectl, share / "trace", "-e", "syscalls:write")
    frames = [e["frames"] for e in last if e.get("comm") == "work"][-1]
    lines = [f"{frame['name']} (workload.c:{frame.get('line')})" for frame in frames]
    assert at("crash_kernel", "crash") in lines


@pytest.mark.kernel("6.1", "6.12", "debug")
def test_a_member_gets_only_the_symbols_that_they_may_read(
    guest, share, platform, tracectl
):
    for name in ("open", "own", "unreadable", "hidden"):
        compile_for(platform, share / name, WITH_POINTERS, f"-Dnap=nap_{name}")
    guest.run("""
        mkdir -p /tmp/rights/closed; cp open unreadable /tmp/rights
        cp hidden /tmp/rights/closed; chmod 700 /tmp/rights/{closed,unreadable}
        chown member1 /tmp/rights
    """)
    guest.run(
        "cp own /tmp/rights; tracectl create --stacks -e sched_switch -o /tmp/rights/t;"
        "tracectl start; /tmp/rights/own nap; rm /tmp/rights/own",
        user="member1",
    )
    guest.run("cd /tmp/rights; ./open nap; ./unreadable nap; closed/hidden nap")
    guest.run("tracectl destroy", user="member1")
    assert not guest.run("find /tmp/rights/t ! -user member1").stdout
    guest.run("cp -r /tmp/rights/t trace; rm -r /tmp/rights")

    names = functions(folded(tracectl, share / "trace", "off-cpu"))
    naps = {frame for stack in names for frame in stack if frame.startswith("nap_")}
    assert naps == {"nap_open", "nap_own"}
    assert having(names, "hidden")
    assert having(names, "unreadable")


def test_stacks_can_be_taken_in_any_context_while_processes_churn(
    guest, share, tracectl
):
    """Reading a user stack can fault, and these events fire in that too."""
    guest.run("""
        tracectl create first --mode flight --buffer-size 256k -o /tmp/first \
            --stacks=dwarf --sample 499 --context stack,ustack \
            -e 'exceptions:*,tlb:*,sched_switch,sched_process_*,irq:softirq_*'
        tracectl create second -o trace --stacks -e sched_switch
        tracectl start first; tracectl start second
        for i in 1 2 3; do sleep 0.01 & done; wait
        (sleep 0.1; true) & tracectl destroy first; wait
        sleep 0.01; tracectl destroy second
    """)
    guest.unload()
    names = functions(folded(tracectl, share / "trace", "off-cpu"))
    assert having(having(names, "sleep"), "clock_nanosleep")


@pytest.mark.kernel("6.1")
def test_a_program_cannot_choose_what_the_daemon_copies(
    guest, share, platform, tracectl
):
    """Its perf map is a link to root's file, and it is mostly a hole."""
    compile_for(platform, share / "work", WITH_POINTERS, "-Dnap=nap_in_hole")
    (share / "script").write_text("""
        /tmp/hole compile; map=$(ls /tmp/perf-*.map)
        echo '0 1 password' >/tmp/secret; ln -sf /tmp/secret $map
    """)
    guest.run(f"""
        cp work /tmp/hole; truncate -s 3G /tmp/hole; rm -f /tmp/perf-*.map
        {RECORD} --stacks -o trace sh -e script
        rm /tmp/hole /tmp/secret /tmp/perf-*.map
    """)
    saved = b"".join(path.read_bytes() for path in share.glob("trace/extra/code/*.map"))
    assert list(share.glob("trace/extra/code/*.map"))
    assert b"password" not in saved
    assert any("/tmp/hole" in n for n in figures(tracectl, share / "trace")["notes"])
