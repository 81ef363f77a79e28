# SPDX-License-Identifier: GPL-2.0-only
"""Wrong usage, the manuals and completion, none of which needs a daemon."""

import os
import re
import shlex
import subprocess

import pytest

from harness import TOP

MANUALS = TOP / "docs/man"


def output(*argv, **options):
    return subprocess.check_output(argv, text=True, **options)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("recrod", "did you mean record?"),
        ("create --bufer-size 1M", "did you mean --buffer-size?"),
        ("create --buffer-size 8X", "--buffer-size: "),
        ("create --buffer-size 0", "must be more than 0"),
        ("record --duration 5", "needs a unit"),
        ("create --mode ring", "use stream or flight"),
        ("create -o a --url net://b", "give one"),
        ("create --pid one", "--pid: "),
        ("create --pid " + "1," * 257, "from 1 to 256 process ids"),
        ("create " + "n" * 64, "up to 63 letters"),
        ("create ../a", "not a valid name"),
        ("enable", "an argument is missing"),
        ("enable a 'len > 5'", "give a filter by itself"),
        ("enable " + "a," * 257, "more than 256 event patterns"),
        ("enable " + "a" * 225, "longer than 224"),
        ("enable a --filter 'len = 5'", "needs one of =="),
        ("enable a --filter " + "a" * 4097, "longer than 4096 bytes"),
        ("create -e a --filter a==1 -e b --filter b==1", "--filter is given twice"),
        ("enable tracepoint:sched:sched_switch", "more than two parts"),
        ("script", "use 'tracectl view'"),
        ("record -F ls", "-F: unknown option; leave it out"),
        ("create --set-url=net://a", "use --url"),
        ("stop a b", "unexpected argument 'b'"),
        ("channel remove a", "use add"),
        ("trigger add --on warn", "add --do"),
        ("trigger add --latency wakeup --do stop", "--over TIME or --max"),
    ],
    ids=lambda text: text[:30],
)
def test_wrong_usage_is_named_and_exits_with_2(tracectl, line, message):
    argv = [tracectl, *shlex.split(line)]
    done = subprocess.run(argv, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize(
    ("line", "left_over"),
    [
        ("create --buffer-size 8 MB a b", "b"),
        ("create --rotate-every=1.5 s a b", "b"),
        ("create -e sched, irq, block --context tid, comm a b", "b"),
        ("create --buffer-size 8192 a b2", "b2"),
        ("create --event sched, irq a b", "b"),
        ("create --pid 12 34 56 a b", "b"),
        ("create --keep 8 M b", "b"),
        ("create -o a, a b", "b"),
    ],
)
def test_a_value_that_the_shell_has_split_is_one_value(tracectl, line, left_over):
    done = subprocess.run([tracectl, *line.split()], capture_output=True, text=True)
    assert f"unexpected argument '{left_over}'" in done.stderr


def test_events_that_pass_for_the_command_get_advice(tracectl):
    argv = [tracectl, "record", "-e", "sched", "no_such_word", "--", "true"]
    done = subprocess.run(argv, capture_output=True, text=True)
    assert done.returncode == 127
    assert "put commas between" in done.stderr


def refusal(tracectl, *arguments):
    """What a line that is accepted says before it finds no daemon."""
    done = subprocess.run([tracectl, *arguments], capture_output=True, text=True)
    *notes, last = done.stderr.splitlines()
    assert done.returncode == 1, done.stderr
    assert f"not running at {os.environ['TRACEMARK_SOCKET']};" in last
    return notes


@pytest.mark.parametrize(
    "line",
    [
        "record -o d -e a --mode flight --all-tasks --duration 500us -- true",
        "create n -o d -e a -e b --mode stream --buffer-size 8MiB --subbuf-size 512k",
        "create --clock tsc --pid 1 --pid 1 --context tid,pid,comm --reserved",
        "create --url net://a:1:2 --live --rotate-size 1g --rotate-every 1h --keep 2",
        "enable a '!b' kprobe:c function:d* -s n --channel c --filter 'len > 1500'",
        "disable a,b -s n",
        "channel add c -s n --buffer-size '8 MB'",
        *(f"{verb} n" for verb in ("start", "stop", "rotate", "destroy")),
        "snapshot n -o d --last 1.5s",
        "trigger add -s n --on a --filter b==1 --do start --after 20ms --count 2",
        "trigger add --latency a,b,key --max --do snapshot",
        "trigger add --latency syscall --over 2m --do stop",
        "trigger list",
        "trigger remove",
        "mark text",
        "",
        "status n --json",
        "list a --json",
        "save n -o f",
        "create -e 'a,\u00a0b' --buffer-size 8\u00a0MB --filter 'a<1 ||\u00a0b>1'",
    ],
)
def test_released_spellings_are_accepted(tracectl, line):
    assert refusal(tracectl, *shlex.split(line)) == []


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ('comm == "ssh*"', 'write comm ~ "ssh*"'),
        ("comm == systemd-journald", 'write "systemd-journal"'),
    ],
)
def test_a_filter_that_cannot_be_meant_gets_advice(tracectl, text, advice):
    (note,) = refusal(tracectl, "enable", "a", "--filter", text)
    assert note.endswith(advice)


def manual(name):
    done = subprocess.run(
        ["groff", "-man", "-ww", "-Tascii", "-P-cbou", MANUALS / name],
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def long_options(text):
    return set(re.findall(r"--[a-z][a-z-]*", text))


def test_the_manuals_have_the_verbs_and_options_that_exist(tracectl, build_dir):
    page = manual("tracectl.1")
    verbs = re.findall(r"^  (\w+) ", output(tracectl, "help"), re.MULTILINE)
    assert sorted(re.findall(r"^   ([a-z]+)", page, re.MULTILINE)) == sorted(verbs)
    helps = "".join(output(tracectl, verb, "--help") for verb in verbs)
    assert long_options(page) == long_options(helps) | {"--version"}

    daemon = output(build_dir / "tracectld", "--help")
    assert long_options(manual("tracectld.8")) == long_options(daemon)


def test_the_manual_has_every_key_of_session_files():
    rows = (TOP / "spec/setting_rows.h").read_text()
    keys = re.findall(r'^SETTING\(\w+, "([\w-]+)"', rows, re.MULTILINE)
    assert len(keys) > 20
    assert not set(keys) - set(re.findall(r"[\w-]+", manual("tracemark-session.5")))


def test_the_library_exports_exactly_what_is_documented(build_dir):
    header = (TOP / "include/tracemark/tracectl.h").read_text()
    documented = set(re.findall(r"^ \* (\w+)\(\) - ", header, re.MULTILINE))
    symbols = output("nm", "-D", "--defined-only", build_dir / "libtracectl.so.1")
    assert set(re.findall(r" [A-Z] (\w+)@@TRACECTL_", symbols)) == documented
    assert set(re.findall(r"(tracectl_\w+)\(\)", manual("libtracectl.3"))) == documented


@pytest.mark.parametrize(
    ("line", "replaced", "expected"),
    [
        ("sna", "sna", ["snapshot"]),
        ("create --rotate-", "--rotate-", ["--rotate-size", "--rotate-every"]),
        ("create --mode ", "", ["stream", "flight"]),
        ("create --clock=m", "m", ["monotonic"]),
        ("create --context tid,st", "tid,st", ["tid,stack"]),
        ("trigger r", "r", ["remove"]),
        ("enable -c ", "", []),
        ("record -- ls --al", "--al", []),
    ],
)
def test_bash_completes(tracectl, line, replaced, expected):
    assert complete(tracectl, line, replaced) == expected


def test_completion_runs_no_files_name(tracectl, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a$(date>ran)").touch(0o755)
    assert complete(tracectl, "record -- ./a", "./a") == [r"./a\$\(date\>ran\)"]
    assert not (tmp_path / "ran").exists()


def complete(tracectl, line, replaced):
    script = 'source "$0"; _tracectl "$1" "$2"; echo "${COMPREPLY[@]}"'
    line = f"tracectl {line}"
    environment = os.environ | {"COMP_LINE": line, "COMP_POINT": str(len(line))}
    argv = ["bash", "-c", script, TOP / "cli/completion.bash", tracectl, replaced]
    return output(*argv, env=environment).split()
