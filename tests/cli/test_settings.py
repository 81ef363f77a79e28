# SPDX-License-Identifier: GPL-2.0-only
"""Random settings get one verdict, however they are given.

Starting tracectl in an emulated guest is slow. So it runs on the host, against a
socket that only collects its requests, and the guest's daemon answers those.
"""

import errno
import json
import random
import re
import socketserver
import subprocess
import threading
from dataclasses import dataclass

import pytest

from harness import TOP

# By type: what people type, and what the protocol carries. The last are wrong.
VALUES = {
    "FLAG": [("yes", True)],
    "SIZE": [
        ("8k", 8192),
        ("4k", 4096),
        ("65000", 65000),
        ("64 KiB", 65536),
        ("32M", 32 << 20),
        ("17G", 17 << 30),
        ("-1", -1),
    ],
    "TIME": [("20ms", 20 * 10**6), ("1h", 3600 * 10**9), ("5ms", 5 * 10**6)],
    "COUNT": [("1", 1), ("4294967295", 2**32 - 1), ("4294967296", 2**32)],
    "NAME": ["box", "a.b-c", "_" * 63, ".x", "-x", "a/b", "n" * 64],
    "PATH": ["/tmp/settings", "/tmp/settings #1", "/" + "p/" * 1999 + "p"],
    "URL": ["net://127.0.0.1", "net://127.0.0.1:7:8", "net://a:7:7", "tcp://a"],
    "FILTER": ["pid > 1", 'comm ~ "a;#*" && cpu == 0', "pid >"],
    "PATTERNS": ["warn", "sysrq", "sched_waking", "a:b:c"],
    "LATENCY": ["wakeup", "sched_waking,sched_switch,cpu", "sched_waking", "a,b,c,d"],
    "EVENTS": [
        (", ".join(words), words)
        for words in (["sched_waking"], ["sched_wak*", "!sched_waking"], ["a:b:c"])
    ],
    "CONTEXTS": [
        (", ".join(words), words)
        for words in (
            ["tid"],
            ["procname", "cs"],
            ["bogus"],
            ["faults", "cs", "migrations", "minor-faults", "major-faults"],
        )
    ],
    "CGROUPS": [("/", ["/"]), ("/sys/fs/cgroup/", ["/sys/fs/cgroup/"]), ("", [""])],
    "PIDS": [("1", [1]), ("-1", [-1])],
}
# Settings that are sound, but this guest has no relay and no reserved memory.
LACKS = {"/url": {errno.ECONNREFUSED, errno.ENETUNREACH}}


@dataclass(frozen=True)
class Setting:
    option: str
    key: str
    scopes: str
    values: tuple


def read_table():
    """The settings that are options, so that a new row is tested too."""
    rows = (TOP / "spec/setting_rows.h").read_text().split("\nSETTING(")[1:]
    for row in rows:
        member, option, kind, scopes = re.split(r",\s*|\)", row)[:4]
        if ".help" not in row and member != "name":
            continue
        key = re.search(r'\.key = "(\w+)"', row)
        values = VALUES.get(kind) or [*re.findall(r'\] = "(\w+)"', row), "bogus"]
        pairs = tuple(v if isinstance(v, tuple) else (v, v) for v in values)
        yield Setting(option.strip('"'), key[1] if key else member, scopes, pairs)


def choose(rng, scope, likely):
    """Returns (setting, text, value) for some settings, with few wrong values."""
    settings = [setting for setting in read_table() if scope in setting.scopes]
    # As the table grows, a case would otherwise hardly ever be free of conflicts.
    usual = min(0.15, 2.5 / len(settings))
    return [
        (setting, *rng.choice(setting.values[: 2 if rng.random() < 0.8 else None]))
        for setting in settings
        if rng.random() < likely.get(setting.option, usual)
    ]


def make_case(rng):
    """Returns sections: a heading, a channel's name, and the chosen settings."""
    sections = [("session", None, choose(rng, "SESSION", {"mode": 0.6}))]
    while rng.random() < 0.25:
        name = rng.choice(["a", "a", "b", "state"])
        sections.append(("channel", name, choose(rng, "CHANNEL", {"events": 0.5})))
    while rng.random() < 0.3:
        usual = rng.choice([["on"], ["latency", "over"], ["latency", "max"]])
        likely = dict.fromkeys([*usual, "do"], 0.95)
        sections.append(("trigger", None, choose(rng, "TRIGGER", likely)))
    return sections


def as_commands(case):
    for heading, name, chosen in case:
        words = {"session": ["create"], "channel": ["channel", "add", name]}
        argv = words.get(heading, ["trigger", "add"])
        for setting, text, value in chosen:
            if setting.option != "name":
                argv.append(
                    f"--{setting.option}" + ("" if value is True else f"={text}")
                )
        yield [*argv, "--", *(text for s, text, _ in chosen if s.option == "name")]


def as_file(case):
    lines = []
    for heading, name, chosen in case:
        lines.append(f"[{heading} {name or ''}]")
        lines += [f"{setting.option} = '{text}'" for setting, text, _ in chosen]
    return "\n".join(lines)


def as_request(case):
    request = {"version": 1, "request": "create"}
    for heading, name, chosen in case:
        keys = {setting.key: value for setting, _, value in chosen}
        if heading == "session":
            request |= keys
        else:
            keys |= {"name": name} if name else {}
            request.setdefault(f"{heading}s", []).append(keys)
    return request


class Collector(socketserver.StreamRequestHandler):
    def handle(self):
        for line in self.rfile:
            self.server.requests.append(json.loads(line))
            self.wfile.write(json.dumps(self.server.reply).encode() + b"\n")


@pytest.fixture
def run(tracectl, tmp_path, monkeypatch):
    """Runs tracectl; returns its output and its requests, or None if it fails."""
    path = str(tmp_path / "collector")
    monkeypatch.setenv("TRACEMARK_SOCKET", path)

    def run_tracectl(*argv, text="", reply=None):
        server.requests, server.reply = [], reply or {}
        done = subprocess.run(
            [tracectl, *argv], input=text, capture_output=True, text=True
        )
        assert done.returncode in (0, 1, 2), done
        return None if done.returncode else (done.stdout, server.requests)

    with socketserver.UnixStreamServer(path, Collector) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield run_tracectl
        server.shutdown()


def requests_of(*results):
    return None if None in results else [r for _, sent in results for r in sent]


def plain(value, key=""):
    """Events as words, and an output as the mere fact that there is one."""
    if key == "events":
        return re.findall(r"[^, ]+", " ".join(value))
    if isinstance(value, dict):
        return {name: plain(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return key == "output" or value


def try_all(guest, attempts):
    """Gives "refused", "lacking" or the description for each list of requests."""
    end = [{"version": 1, "request": verb} for verb in ("describe", "destroy")]
    lines = []
    for requests in filter(None, attempts):
        for request in requests + end:
            own = {"output": f"{request.get('output')}/{len(lines)}"}
            lines.append(json.dumps(request | (own if "output" in request else {})))
    (guest.directory / "requests").write_text("\n".join(lines) + "\n")
    script = "tracectl status >&2; rm -rf /tmp/settings*; control_talk <requests"
    replies = map(json.loads, guest.run(script, timeout=3000).stdout.splitlines())

    for requests in attempts:
        if not requests:
            yield "refused"
            continue
        *answers, described, _ = (next(replies) for _ in requests + end)
        error = next((reply["error"] for reply in answers if "error" in reply), None)
        if not error:
            yield described["description"]
        elif error["code"] in LACKS.get(error.get("setting"), ()):
            yield "lacking"
        else:
            yield "lacking" if "no memory is reserved" in error["cause"] else "refused"


@pytest.mark.parametrize(
    ("seed", "count"), [(1, 60), pytest.param(2, 600, marks=pytest.mark.slow)]
)
def test_every_way_in_agrees_and_a_saved_session_loads_the_same(
    guest, run, seed, count
):
    rng = random.Random(seed)
    cases = [make_case(rng) for _ in range(count)]
    attempts = []
    for case in cases:
        attempts.append([as_request(case)])
        attempts.append(requests_of(run("load", "-", text=as_file(case))))
        attempts.append(requests_of(*(run(*argv) for argv in as_commands(case))))
    verdicts = list(try_all(guest, attempts))

    made = []
    for number, case in enumerate(cases):
        protocol, file, command = verdicts[3 * number : 3 * number + 3]
        text = as_file(case)
        assert plain(file) == plain(protocol), text
        assert bool(run("load", "--check", "-", text=text)) == (file != "refused"), text
        # Commands give a session in parts, so a lack can hide a later mistake.
        if "lacking" in (command, protocol) and len(case) > 1:
            continue
        assert plain(command) == plain(protocol), text
        if isinstance(command, dict):
            made.append(command)
    assert count // 6 < len(made) < count * 5 // 6

    saved = [run("save", reply={"description": one})[0] for one in made]
    loaded = try_all(guest, [requests_of(run("load", "-", text=t)) for t in saved])
    for text, before, after in zip(saved, made, loaded, strict=True):
        assert plain(after) == plain(before), text
