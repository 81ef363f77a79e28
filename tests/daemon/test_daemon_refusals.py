# SPDX-License-Identifier: GPL-2.0-only
"""Bad input names its cause and remedy, and leaves everything as it was."""

import copy
import json
import random
import re

import pytest
from numbered import DAEMON, LOAD, refusal, talk

from harness import TOP

SESSIONS = "tracectl status --json"
# The holders of the module, apart from the probes that a request may load
USERS = "cd /sys/module/tracemark; echo $(($(<refcnt) - $(ls holders | wc -l)))"


def test_refused_create_leaves_no_session_and_overwrites_nothing(guest, share):
    (share / "full").mkdir()
    (share / "full/metadata").write_text("precious")
    (share / "file").write_text("precious")
    (share / "empty").mkdir()
    guest.run("tracectl create taken -o flight --mode flight --buffer-size 8k")
    guest.wait_for(f"[[ $(ls /proc/{DAEMON}/task | wc -l) == 2 ]]")
    users = guest.run(USERS).stdout

    for command, cause, remedy in [
        ("create -o new -e sched_swich", "sched_swich", "sched_switch"),
        ("create -o empty -e sched_switch --filter 'nope > 1'", "nope", "list"),
        ("create taken -o new", "'taken' is taken", "choose another"),
        ("create -o full", "is not empty", "new or empty folder"),
        ("create -o file", "Not a directory", "choose a folder"),
        ("create -o flight", "another session writes", "another folder"),
        (f"create -o {TOP}/new", "Read-only", "you can write to"),
        ("create -o deep/er/new --buffer-size 8G", "8 GiB", "--buffer-size"),
        (f"create -o deep/er/{'x' * 300}", "name too long", "choose a folder"),
        ("snapshot taken -o full", "is not empty", "new or empty folder"),
        ("channel add big -s taken --buffer-size 8G", "8 GiB", "--buffer-size"),
        ("mark -s takem text", "no session named 'takem'", "taken"),
    ]:
        said = refusal(guest, f"tracectl {command}")
        assert cause in said[0] and remedy in said[1], (command, said)

    (session,) = guest.run(SESSIONS).json()["sessions"]
    assert [channel["name"] for channel in session["channels"]] == ["default"]
    guest.wait_for(f"[[ $({USERS}) == {users.strip()} ]]")
    left = sorted(str(path.relative_to(share)) for path in share.rglob("*"))
    assert left == ["empty", "file", "flight", "full", "full/metadata"]
    assert (share / "file").read_text() == "precious"
    assert (share / "full/metadata").read_text() == "precious"


def test_create_without_enough_descriptors_leaves_nothing_and_takes_nothing(guest):
    guest.run("""
        tracectl status; mkdir -p /tmp/scarce/full; cd /tmp/scarce
        echo precious >full/metadata
        for name in full new; do
            echo '{"version":1,"request":"create","buffer_size":8192,'\\
                '"output":"/tmp/scarce/'$name'"}'
        done >/tmp/scarce.requests
    """)
    guest.wait_for(f"[[ $(ls /proc/{DAEMON}/task | wc -l) == 1 ]]")
    lines = guest.run(f"""
        cd /tmp/scarce; daemon={DAEMON}; users=$({USERS})
        open=$(ls /proc/$daemon/fd | wc -l)
        limit=$(prlimit --pid $daemon --nofile --noheadings -o soft)
        trap "prlimit --pid $daemon --nofile=$((limit)):" EXIT
        for spare in {{1..30}}; do
            prlimit --pid $daemon --nofile=$((open + spare)):
            replies=$(control_talk </tmp/scarce.requests); echo "$replies"
            [[ $(<full/metadata) == precious ]]
            [[ $replies != *'"session":'* ]] || break
            [[ $(echo * */*) == "full full/metadata" ]]
            [[ $({USERS}) == $users ]]
        done
    """).stdout.splitlines()
    *refused, made = map(json.loads, lines)
    assert made["session"]["output"] == "/tmp/scarce/new" and len(refused) > 10
    for reply in refused:
        assert re.search("limit of open files|empty folder", reply["error"]["remedy"])


def test_daemon_with_no_descriptor_left_still_stops_and_destroys(guest):
    guest.run("tracectl create --mode flight --buffer-size 8k -e sched_switch --start")
    guest.wait_for(f"[[ $(ls /proc/{DAEMON}/task | wc -l) == 2 ]]")
    lines = guest.run(f"""
        daemon={DAEMON}; limit=$(prlimit --pid $daemon --nofile --noheadings -o soft)
        trap "prlimit --pid $daemon --nofile=$((limit)):" EXIT
        coproc control_talk
        ask() {{
            echo '{{"version":1,"request":"'$1'"}}' >&${{COPROC[1]}}
            head -n1 <&${{COPROC[0]}}
        }}
        ask status
        for ((free = 0; ; free++)); do [[ -e /proc/$daemon/fd/$free ]] || break; done
        prlimit --pid $daemon --nofile=$free:
        ask stop; ask destroy; ask status
    """).stdout.splitlines()
    before, stopped, destroyed, after = map(json.loads, lines)
    assert [session["state"] for session in before["sessions"]] == ["running"]
    assert "error" not in stopped | destroyed, lines
    assert after["sessions"] == []


def test_missing_module_and_other_abi_are_named(boot, share, platform):
    guest = boot()
    hidden = f"/lib/modules/{platform.release}/extra"
    guest.run(f"mount -t tmpfs none {hidden}")
    cause, remedy = refusal(guest, "tracectl create -o t")
    assert "tracemark.ko is not installed" in cause and "dkms" in remedy

    # Under systemd it is the daemon that finds out, and tells who waits for it.
    guest.start("control_talk tracectld").wait_for_output("listening")
    assert refusal(guest, "tracectl create -o t", "member1") == (cause, remedy)
    guest.run(f"umount {hidden}")

    family = b"tracemark".ljust(16, b"\0")
    module = platform.module("tracemark").read_bytes()
    assert module.count(family + b"\1\0\0\0") == 1
    other = module.replace(family + b"\1\0\0\0", family + b"\7\0\0\0")
    (share / "other.ko").write_bytes(other)
    cause, remedy = refusal(guest, "insmod other.ko; tracectl create -o t")
    assert "speaks ABI 7" in cause and "one release" in remedy
    guest.run("rmmod tracemark")
    assert not (share / "t").exists()


def test_malformed_requests_are_refused_on_a_connection_that_goes_on(guest, share):
    lines = [
        "nonsense",
        '{"version":2,"request":"hello"}',
        '{"version":1,"request":"dance"}',
        '{"version":1,"request":"create","output":"relative"}',
        '{"version":1,"request":"create","name":"../up"}',
        '{"version":1,"request":"disable","events":[]}',
        '{"version":1,"request":"hello"}',
        "x" * (256 << 10),
    ]
    (share / "lines").write_text("\n".join(lines))
    replies = guest.run("tracectl status >&2; control_talk <lines").stdout.splitlines()
    errors = [json.loads(reply).get("error") for reply in replies]
    assert [error and error["code"] for error in errors] == [
        74, 71, 95, 22, 22, 22, None, 90,
    ]  # fmt: skip
    assert all(error["cause"] and error["remedy"] for error in errors if error)


ODD = [None, True, 0, 1, 4097, 2**31, 2**63 - 1, -1, "", "a", "!", ",", [], [""], {}]


def _mutate(value, rng):
    """Replaces one value somewhere in a request."""
    keys = list(value) if isinstance(value, dict) else range(len(value))
    key = rng.choice([key for key in keys if key not in ("version", "request")] or [0])
    if key not in keys:
        return
    if isinstance(value[key], dict | list) and value[key] and rng.random() < 0.7:
        _mutate(value[key], rng)
    else:
        alike = [odd for odd in ODD if type(odd) is type(value[key])]
        value[key] = copy.copy(rng.choice(alike if rng.random() < 0.6 else ODD))


@pytest.mark.slow
def test_daemon_answers_every_mutated_request(guest):
    rounds = 12
    corpus = sorted((TOP / "tests/fuzz/corpus/control").iterdir())
    sound = [line for path in corpus for line in path.read_text().splitlines()]
    rng = random.Random(rounds)
    requests = []
    for number in range(rounds):
        for line in sound:
            request = json.loads(line.replace("fuzzed", f"fuzzed/{number}"))
            for _ in range(2 if number else 0):
                requests.append(copy.deepcopy(request))
                _mutate(requests[-1], rng)
            requests.append(request)
        requests += [{"request": "destroy"}] * 6

    pid = guest.run(f"{LOAD}; tracectl status >&2; echo {DAEMON}").stdout
    *replies, hello = talk(guest, *requests, {"request": "hello"}, user="member1")
    assert (len(replies), hello["pid"]) == (len(requests), int(pid))
    assert [reply.get("error") for reply in replies[: len(sound)]] == [None] * len(
        sound
    )
    errors = [reply["error"] for reply in replies if "error" in reply]
    assert errors and all(error["cause"] for error in errors)
