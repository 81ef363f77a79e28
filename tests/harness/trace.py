# SPDX-License-Identifier: GPL-2.0-only
"""Reads a trace by running babeltrace2 and parsing what it prints."""

import codecs
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .host import run

LINE = re.compile(
    r"^\[(-?\d+)\.(\d{9})\] (?:tracemark:\S+ )?(\S+): "
    r"(?:stream\.packet\.context = \{ cpu_id = (\d+))?(.*)$",
    re.MULTILINE,
)
STRING = r'"(?:[^"\\]|\\.)*"'
ELEMENT = re.compile(rf"\[\d+\] = ({STRING}|[^ ,]+)")
FIELD = re.compile(
    rf"(\w+) = ({STRING}|\[ (?:\[\d+\] = (?:{STRING}|[^ ,]+),? )*\]|[^ ,{{]+)"
)
DISCARDED = re.compile(r"Tracer discarded (\d+) (event|packet)")


def _value(text: str) -> Any:
    if text[0] == "[":
        return [_value(element) for element in ELEMENT.findall(text)]
    if text[0] != '"':
        try:
            return int(text, 0)
        except ValueError:
            return text
    if "\\" not in text:
        return text[1:-1]
    # Python knows all of babeltrace2's escapes but two.
    body = re.sub(
        r"\\.", lambda m: {r"\e": r"\x1b", r"\?": "?"}.get(m[0], m[0]), text[1:-1]
    )
    raw = codecs.decode(body.encode(errors="surrogateescape"), "unicode_escape")
    return raw.encode("latin-1").decode(errors="surrogateescape")


def _fields(text: str) -> dict[str, Any]:
    return {name: _value(value) for name, value in FIELD.findall(text)}


class Event:
    """One event; `event["len"]` is a field, parsed when first asked for."""

    __slots__ = ("_parsed", "_text", "cpu", "name", "time_ns")

    def __init__(self, seconds: str, nanoseconds: str, name: str, cpu: str, text: str):
        self.time_ns = int(seconds + nanoseconds)
        self.name = name
        self.cpu = int(cpu) if cpu else None
        self._text = text
        self._parsed: dict[str, Any] | None = None

    @property
    def plain_name(self) -> str:
        """The name, which is then the same for a 32-bit program's system call."""
        return self.name.removeprefix("compat_")

    @property
    def fields(self) -> dict[str, Any]:
        if self._parsed is None:
            self._parsed = _fields(self._text.partition("event.fields = ")[2])
        return self._parsed

    @property
    def context(self) -> dict[str, Any]:
        return _fields(self._text.partition("event.fields = ")[0])

    def __getitem__(self, name: str) -> Any:
        return self.fields[name]

    def __repr__(self) -> str:
        return f"<{self.time_ns} cpu {self.cpu} {self.name} {self.fields}>"


@dataclass(frozen=True)
class Trace:
    events: list[Event]  # in time order
    discarded: int  # events that the trace reports as lost
    discarded_packets: int
    warnings: str  # all that babeltrace2 wrote to stderr

    def named(self, *names: str) -> list[Event]:
        return [event for event in self.events if event.name in names]

    def values(self, name: str, field: str) -> list[Any]:
        return [event[field] for event in self.named(name)]

    def __repr__(self) -> str:
        return f"<trace of {len(self.events)} events, {self.discarded} discarded>"


def read_trace(*folders: Path | str) -> Trace:
    """Reads the traces under `folders`; fails if babeltrace2 does."""
    options = ["--clock-seconds", "--no-delta", "--names=scope,context,payload"]
    # Asking for one optional field hides the others, such as the host name.
    options += ["--fields=loglevel", "--color=never"]
    done = subprocess.run(
        ["babeltrace2", *options, *map(str, folders)], capture_output=True
    )
    warnings = done.stderr.decode(errors="replace")
    if done.returncode:
        raise AssertionError(f"babeltrace2 cannot read {folders}:\n{warnings[-4000:]}")

    text = done.stdout.decode(errors="surrogateescape")
    events = [Event(*match.groups()) for match in LINE.finditer(text)]
    if len(events) != text.count("\n"):
        raise AssertionError(f"unknown output: {LINE.sub('', text).strip()[:400]}")
    lost = {"event": 0, "packet": 0}
    for count, unit in DISCARDED.findall(warnings):
        lost[unit] += int(count)
    return Trace(events, lost["event"], lost["packet"], warnings)


def read_corrected(tracectl: Path, folder: Path) -> Trace:
    """Reads a trace with the times that tracectl shows, which allow for drift."""
    with tempfile.TemporaryDirectory() as export:
        run(tracectl, "export", folder, "--format=tracecompass", "-o", export)
        return read_trace(export)
