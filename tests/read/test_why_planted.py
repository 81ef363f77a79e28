# SPDX-License-Identifier: GPL-2.0-only
"""tracectl why, on stalls that are planted in a real kernel."""

import json
import re

import investigations
import planted
import pytest
from synthetic import MS

from harness.host import TOP


@pytest.fixture(scope="module")
def counting(platform, workspace):
    yield from planted.counting_guest(platform, workspace, "why", planted.SETTLE)


def why(reader, *arguments):
    return json.loads(reader.run("why", "--json", *arguments).stdout)


def steps(answer):
    """The tasks' names along the chain, and the state of a step that is no task."""
    return [step["comm"] or step["state"] for step in answer["chain"]]


def blamed(answer):
    """The greatest cause, its greatest culprit's name, and their ns."""
    cause = answer["causes"][0]
    culprit = (cause["culprits"] or [cause])[0]
    name = culprit.get("comm") or culprit.get("source")
    return cause["cause"], name, culprit["duration_ns"]


def on_the_disk(answer):
    """Without the requests' events, a wait for one may be known only as I/O."""
    causes = answer["causes"]
    return sum(c["duration_ns"] for c in causes if c["cause"] in ("io", "disk"))


def explain(guest, reader, stall, folder=None, options="--all-tasks"):
    """The answer for the victim, whose own clock must agree with it."""
    if (stall, guest.platform.name) == ("throttle", "debug"):
        pytest.skip("here an execve alone uses up the quota, which is a longer stall")
    folder = planted.record(guest, stall, folder or stall, options)
    tid, lost_ns = planted.victim(folder)
    answer = why(reader, folder, "--tid", tid)
    print(reader.run("why", folder, "--tid", tid).stdout)
    assert lost_ns > 70 * MS
    assert answer["duration_ns"] == pytest.approx(lost_ns, rel=0.05)
    assert sum(c["duration_ns"] for c in answer["causes"]) == answer["duration_ns"]
    return answer, lost_ns, folder


CAUSES = {
    "pipeline": (["sink", "filter", "source"], "running", "source"),
    "server": (["client", "server", "timer"], "timer", "server"),
    "hog": (["victim", "hog"], "cpu", "hog"),
    "throttle": (["victim", "throttled"], "throttled", "victim"),
    "softirq": (["victim", "interrupted"], "interrupts", "TASKLET"),
    "inversion": (["audio", "logger", "mixer"], "cpu", "mixer"),
}


@pytest.mark.parametrize(
    "stall",
    [
        pytest.param(name, marks=[pytest.mark.smoke] * (name == "server"))
        for name in CAUSES
    ],
)
def test_names_the_planted_cause_from_the_default_events(
    counting, reader, platform, stall
):
    if (stall, platform.name) == ("softirq", "rt"):
        pytest.skip("PREEMPT_RT lets the victim preempt a softirq")
    answer, lost_ns, folder = explain(counting, reader, stall)
    chain, *cause = CAUSES[stall]
    *found, ns = blamed(answer)
    assert (steps(answer), found) == (chain, cause)
    assert ns >= 0.9 * lost_ns
    assert ("priority_inversion" in answer["chain"][-1]) == (stall == "inversion")
    # Nothing tells a pipe's reader that is starved from one that is idle.
    if stall != "pipeline":
        assert blamed(why(reader, folder))[:2] == tuple(cause)


def test_follows_a_mutex_through_fsync_to_the_disk(counting, reader, platform):
    # The debug kernel takes milliseconds of its own at each step.
    share = 0.7 if platform.name == "debug" else 0.9
    answer, lost_ns, folder = explain(counting, reader, "journal")
    srv, flusher, jbd2, _ = answer["chain"]
    assert [srv["syscall"], flusher["syscall"]] == ["futex", "fsync"]
    assert flusher["path"] == "/var/db/journal"
    assert (flusher["comm"], jbd2["comm"], jbd2["io"]) == (
        "flusher",
        "jbd2/sda-8",
        True,
    )
    # This disk's driver ends its requests in a timer, which may be any driver's.
    assert on_the_disk(answer) >= share * lost_ns
    assert "block_rq_complete" in answer["notes"][0]
    assert why(reader, folder)["comm"] in ("srv", "flusher")

    options = "--all-tasks -e default,block_rq_complete"
    answer, lost_ns, _ = explain(counting, reader, "journal", "requests", options)
    assert blamed(answer)[:2] == ("disk", "sda")
    assert blamed(answer)[2] >= share * lost_ns
    assert answer["chain"][-1]["request"].endswith("KiB write")
    assert answer["notes"] == []


def test_steps_have_their_places_in_the_program(counting, reader):
    options = "--all-tasks --stacks=dwarf"
    answer, _, folder = explain(counting, reader, "journal", "stacks", options)
    srv, flusher, jbd2 = ([f["name"] for f in s["stack"]] for s in answer["chain"][:3])
    assert "wait_for_mutex" in srv
    assert "flush_journal" in flusher
    assert "kjournald2" in jbd2
    lines = reader.run("why", folder, "--tid", "srv").stdout.splitlines()
    assert re.search(r"  flush_journal  stall\.c:\d+$", lines[1])


def test_a_sleep_in_no_call_is_a_page_fault(counting, reader):
    answer, lost_ns, _ = explain(counting, reader, "fault")
    assert answer["chain"][0]["page_fault"]
    assert on_the_disk(answer) >= 0.9 * lost_ns


def test_sees_throttling_when_following_only_the_command(counting, reader):
    answer, lost_ns, _ = explain(
        counting, reader, "throttle", "followed", "--context cgroup"
    )
    assert answer["chain"][1]["source"] == "/box"
    assert blamed(answer)[0] == "throttled"
    assert blamed(answer)[2] >= 0.9 * lost_ns


@pytest.mark.parametrize(
    ("stall", "options", "remedy"),
    [
        ("journal", "", "--all-tasks"),
        ("pipeline", "--all-tasks -e 'default,!sched_waking'", "add sched_waking"),
        ("server", "--all-tasks -e syscalls", "add sched_switch"),
    ],
)
def test_without_the_key_events_it_does_not_know(
    counting, reader, stall, options, remedy
):
    answer, _, _ = explain(counting, reader, stall, f"blind-{stall}", options)
    assert answer["chain"][-1]["state"] == blamed(answer)[0] == "unknown"
    assert remedy in " ".join(answer["notes"])


@pytest.mark.parametrize(
    ("stall", "trigger", "cause"),
    [
        ("hog", "wakeup --filter 'comm == \"victim\"' --max", "cpu"),
        (
            "server",
            "syscall --filter 'comm == \"client\" && count == 1' --over 100ms",
            "timer",
        ),
    ],
)
def test_a_latency_dump_carries_its_explanation(
    counting, reader, stall, trigger, cause
):
    folder = counting.directory / f"dumps-{stall}"
    counting.run("tracectl list irq")
    counting.run(
        f"""tracectl create dumps --mode flight --buffer-size 1M -o /tmp/{stall}/dumps
        tracectl trigger add --latency {trigger} --do snapshot
        tracectl start""",
        user="member1",
    )
    try:
        tid, lost_ns = map(int, counting.run(f"stall {stall}").stdout.split())
        investigations.await_explanation(
            counting, rf"\w+-{tid} waited [0-9]{{3}}.* ms "
        )
        status = counting.run("tracectl status dumps").stdout
        owners = counting.run(f"stat -c %U /tmp/{stall}/dumps/*/extra/why.txt").stdout
        counting.run(f"cp -r /tmp/{stall}/dumps {folder}")
    finally:
        counting.run("tracectl destroy dumps")

    answer = why(reader, folder)
    assert (answer["trigger"], answer["tid"], blamed(answer)[0]) == (1, tid, cause)
    assert answer["duration_ns"] == pytest.approx(lost_ns, rel=0.05)
    (saved,) = (path.read_text() for path in folder.glob("*/extra/why.txt"))
    assert saved == reader.run("why", folder).stdout
    assert f"\n  why     {saved.splitlines()[0]}\n" in status
    assert owners == "member1\n"


def test_a_snapshot_after_a_stopping_trigger_names_the_pair(counting, reader):
    tid = counting.run(
        """tracectl create halted --mode flight --buffer-size 1M --clock monotonic
        tracectl trigger add --latency sys_enter_read,sys_exit_read --over 100ms \\
            --filter 'comm == "sink"' --do stop
        tracectl start; stall pipeline
        tracectl snapshot -o halted >/dev/null; tracectl destroy"""
    ).stdout.split("\n")[-3:]
    answer = why(reader, counting.directory / "halted")
    assert (answer["trigger"], steps(answer)) == (1, ["sink", "filter", "source"])
    assert any(line.startswith(f"{answer['tid']} ") for line in tid)


def test_a_hung_guests_memory_shows_who_holds_the_cpu(boot, share, reader):
    guest = boot(memory=256)
    hung_ns = planted.hang(guest, share / "guest.core")
    investigations.check_on_host("A machine hangs", reader.path, share)
    (share / "guest.core").unlink()

    answer = why(reader, share / "hung")
    assert (answer["comm"], answer["chain"][0]["syscall"]) == ("sh", "write")
    assert answer["unfinished"]
    assert blamed(answer)[:2] == ("running", "sh")
    assert blamed(answer)[2] >= 0.9 * hung_ns
    hung = answer["ending"]["cpus"][1]
    assert (hung["tid"], hung["last_event_ns"]) == (answer["tid"], answer["begin_ns"])


# The manual shows this kernel's output.
@pytest.mark.kernel("6.1")
@pytest.mark.parametrize("title", list(investigations.SECTIONS)[:-1])
def test_the_manuals_investigations_go_as_it_says(counting, title):
    counting.run(planted.SLOW_DISK.format(ms=80) + planted.QUOTA)
    investigations.check_in_guest(title, counting)


def test_the_readme_shows_a_part_of_those_investigations():
    (example,) = re.findall(
        r"```console\n(.*?)```", (TOP / "README.md").read_text(), re.S
    )
    assert len(investigations.SECTIONS) == 5
    assert "└ woken by" in example
    assert set(example.splitlines()) <= set(investigations.PAGE.splitlines())
