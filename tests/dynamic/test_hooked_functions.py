# SPDX-License-Identifier: GPL-2.0-only
"""The events kprobe:SYMBOL, kretprobe:SYMBOL and function:GLOB."""

import pytest

from harness import read_trace

RUN = "/sys/module/tm_test_calls/parameters/run"


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def record(guest, share, events, script):
    """Returns the trace, and the session's status after it."""
    guest.run("modprobe tm_test_calls")
    guest.run(f"tracectl create -o trace -e '{events}'; tracectl start")
    guest.run(f"{script}\ntracectl stop")
    [status] = guest.run("tracectl status --json").json()["sessions"]
    return read_trace(share / "trace"), status


def test_kprobe_arguments_are_named_and_typed_from_btf(guest, share):
    symbols = guest.run("grep -woE '(do|filename)_mkdirat' /proc/kallsyms").stdout
    mkdirat = symbols.split()[0]  # as this kernel calls it
    events = f"kprobe:{mkdirat},kretprobe:{mkdirat},kprobe:do_sys_openat2"
    script = "mkdir -m 750 made; ! mkdir made; cat /dev/null"
    if guest.run("test -e /sys/kernel/btf/vmlinux", check=False).status:
        pytest.skip("this kernel has no BTF")
    trace, _ = record(guest, share, events, script)

    first, _ = trace.named(f"kprobe_{mkdirat}")
    path = "pathname" if guest.platform.name == "5.10" else "name"
    assert list(first.fields) == ["dfd", path, "mode"]
    assert (first["dfd"], first["mode"]) == (-100, "0750")
    assert trace.values(f"kretprobe_{mkdirat}", "ret") == [0, -17]
    assert "/dev/null" in trace.values("kprobe_do_sys_openat2", "filename")


@pytest.mark.slow
def test_kprobe_without_btf_records_words_and_returns_with_its_module(guest, share):
    events = "kprobe:tm_test_calls:known_arguments,kretprobe:known_recursive"
    work = f"echo arguments 2 >{RUN}; echo compute 1 >{RUN}"
    script = f"{work}; rmmod tm_test_calls; modprobe tm_test_calls; {work}"
    trace, status = record(guest, share, events, script)

    entries = trace.named("kprobe_tm_test_calls_known_arguments")
    assert [list(e.fields.values())[1:3] for e in entries] == [
        [65535, number] for number in (0, 1, 0, 1)
    ]
    assert trace.values("kretprobe_known_recursive", "ret") == [1, 2, 3, 4, 5] * 2
    assert status["missed_events"] == 0


@pytest.mark.smoke
def test_function_events_nest_once_however_patterns_overlap(guest, share):
    events = "function:known_*,function:known_leaf,!function:known_long_leaf"
    script = f"echo compute 1 >{RUN}; grep known_ /proc/kallsyms >symbols; echo $$ >pid"
    trace, _ = record(guest, share, events, f"{script}; rmmod tm_test_calls")

    rows = [line.split() for line in (share / "symbols").read_text().splitlines()]
    names = {int(row[0], 16): row[2].removeprefix("known_") for row in rows}
    calls = trace.named("function_entry", "function_exit")
    signs = {"function_entry": "+", "function_exit": "-"}
    assert [signs[event.name] + names[event["ip"]] for event in calls] == (
        ["+caller", "+leaf", "-leaf", "-caller"]
        + ["+recursive"] * 5
        + ["-recursive"] * 5
    )
    assert {event["tid"] for event in calls} == {int((share / "pid").read_text())}
    assert 0 < calls[1]["parent_ip"] - calls[0]["ip"] < 100
    assert [event["retval"] for event in calls[-5:]] == [1, 2, 3, 4, 5]


@pytest.mark.kernel("newest")
def test_calls_too_deep_for_the_function_graph_are_counted_as_missed(guest, share):
    trace, status = record(
        guest, share, "function:known_recursive", f"echo dive 100 >{RUN}"
    )
    entries = len(trace.named("function_entry"))
    assert 40 < entries == len(trace.named("function_exit")) < 70
    assert status["missed_events"] == 100 - entries


@pytest.mark.parametrize("source", [slow("kprobe"), "function"])
def test_hook_on_what_the_tracer_calls_is_counted_as_missed(guest, share, source):
    # With this context, each hit calls stack_trace_save() from its hook.
    events = f"{source}:known_leaf,{source}:stack_trace_save"
    guest.run("modprobe tm_test_calls")
    guest.run(f"tracectl create -o trace --context stack -e {events}")
    guest.run(f"tracectl start; echo compute 20 >{RUN}; tracectl stop")

    [status] = guest.run("tracectl status --json").json()["sessions"]
    names = ["kprobe_known_leaf", "function_entry"]
    assert len(read_trace(share / "trace").named(*names)) >= 20
    assert status["missed_events"] >= 20


@pytest.mark.parametrize(
    ("event", "message"),
    [
        slow("kprobe:vfs_raed", "did you mean vfs_read"),
        slow("kprobe:vfs_*", "use function:vfs_*"),
        slow("kprobe:vfs_read+4", "leave the offset out"),
        slow("kprobe:tm_emit", "cannot be probed"),
        slow("kretprobe:asm_exc_int3", "cannot be probed"),
        slow("kprobe:name_show", "functions are named 'name_show'"),
        ("function:no_such_*", "no kernel function matches 'no_such_*'"),
        ("function:tm_emit", "cannot be traced"),
        ("function:*", "at most 1024"),
    ],
)
def test_bad_function_is_named_and_leaves_no_session(guest, event, message):
    result = guest.run(f"tracectl create -o trace -e '{event}'", check=False)
    assert message in result.stderr
    assert event.partition(":")[2] in result.stderr
    assert result.status == 1
    assert guest.run("tracectl status --json").json()["sessions"] == []


@pytest.mark.kernel("debug")
def test_what_the_return_trampoline_calls_is_not_hooked(guest):
    for event in "function:rcu_read_lock_any_held", "kretprobe:rcu_read_lock_held":
        result = guest.run(f"tracectl create -o no -e {event} --start", check=False)
        assert "try its caller" in result.stderr
    globs = "*rcu*,*rethook*,known_leaf"
    guest.run("modprobe tm_test_calls")
    command = f"sh -c 'echo compute 20 >{RUN}'"
    result = guest.run(f"tracectl profile --json -f '{globs}' -- {command}").json()
    calls = {function["name"]: function["calls"] for function in result["functions"]}
    assert calls["known_leaf"] == 20
    assert len(calls) > 10


@pytest.mark.slow
def test_lockdown_forbids_hooks(boot):
    guest = boot()
    guest.run("modprobe -a tracemark-probe-{kprobe,function}; tracectl status")
    guest.run("tracectl create -o trace")
    guest.run("mount -t securityfs none /sys/kernel/security || true")
    guest.run("echo confidentiality >/sys/kernel/security/lockdown")

    for command in (
        "enable kprobe:vfs_read",
        "enable function:vfs_read",
        "profile -f vfs_read true",
    ):
        result = guest.run(f"tracectl {command}", check=False)
        assert "lockdown" in result.stderr
        assert result.status == 1


@pytest.mark.slow
@pytest.mark.parametrize("source", ["kretprobe", "function"])
def test_calls_beyond_those_that_can_wait_to_return_are_counted(guest, share, source):
    trace, status = record(
        guest, share, f"{source}:known_waiter", f"echo crowd 1100 >{RUN}"
    )
    returns = len(trace.named("kretprobe_known_waiter", "function_exit"))
    assert 1024 <= returns < 1100
    assert returns + status["missed_events"] == 1100
    assert len(trace.named("function_entry")) == (
        returns if source == "function" else 0
    )


@pytest.mark.slow
def test_a_thousand_busy_functions_can_be_traced_and_profiled_at_once(guest, share):
    if guest.platform.name == "debug":
        pytest.skip("emulated, with these hooks, its timer ticks outlast their period")
    globs = "*spin_*lock*,*schedule*,*irq_work*,*kprobe_*er*,*re*hook*,do_*,"
    globs += "*preempt*,rcu_*,ktime_get*,*hrtimer*,*nmi*"
    events = ",".join(f"function:{glob}" for glob in globs.split(","))
    guest.run(
        f"tracectl create -o /tmp/wide --mode flight --buffer-size 256k -e '{events}'"
    )
    times = guest.run("time tracectl start").stderr
    result = guest.run(
        f"tracectl profile --json --all-tasks -f '{globs}' -- ls /"
    ).json()
    [status] = guest.run("tracectl status --json").json()["sessions"]
    times += guest.run("time tracectl stop").stderr
    guest.run("tracectl snapshot -o trace")

    print(times, status["channels"], status["missed_events"], result["missed_calls"])
    assert status["channels"][0]["events"] > 1000
    assert status["channels"][0]["failed_events"] == []
    assert len(result["functions"]) > 50
    assert len(set(read_trace(share / "trace").values("function_entry", "ip"))) > 20
