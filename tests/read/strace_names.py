# SPDX-License-Identifier: GPL-2.0-only
"""Holds the names that view gives against those of strace -yy, for the same run."""

import codecs
import os
import re
from collections import defaultdict
from dataclasses import dataclass, field

# Its files are named after the tids, so that no call is split over two lines.
STRACE = "strace -ff -yy -qq -s 2048 -e signal=none -o"

STRING = r'"(?:[^"\\]|\\.)*"'
# Names have brackets, arrows and quotes; a device has its number too.
NAME = r"<((?:[^<>\[]|\[(?:[^\[\]]|\[[^\]]*\])*\])*)(?:<\w+ \d+:\d+>)?>(\(deleted\))?"
TOKEN = re.compile(rf"{STRING}|(\d+|AT_FDCWD){NAME}|[{{}}]")
ADDRESS = re.compile(
    r'sin_port=htons\((\d+)\), sin_addr=inet_addr\("(.*?)"\)'
    r'|sin6_port=htons\((\d+)\).*?inet_pton\(AF_INET6, "(.*?)"'
    r'|sun_path=(@?)"(.*?)"'
)
PATH_CALLS = """
    access chdir chmod execve faccessat faccessat2 link linkat mkdir mkdirat newfstatat
    open openat readlink readlinkat rename renameat renameat2 rmdir stat statfs statx
    unlink unlinkat utimensat
"""
# The descriptors in these are within an array, of which only the address is recorded.
ARRAYS = ("poll", "ppoll", "select", "pselect6")


def unquote(text):
    return codecs.escape_decode(text.encode())[0].decode(errors="backslashreplace")


@dataclass
class Tally:
    equal: dict = field(default_factory=lambda: defaultdict(int))
    unknown: list = field(default_factory=list)
    wrong: list = field(default_factory=list)

    def check(self, kind, ours, theirs, line):
        if ours is None:
            self.unknown.append((theirs, line[:200]))
        elif ours == theirs or (kind == "descriptor" and same_socket(ours, theirs)):
            self.equal[kind] += 1
        else:
            self.wrong.append((ours, theirs, line[:200]))

    def __str__(self):
        return f"equal {dict(self.equal)}, {len(self.unknown)} unknown"


def same_socket(ours, theirs):
    """Where the two differ in spelling, or one of them has more to say."""
    theirs = theirs.replace(',@"', ',"@')
    # One with no address is TCP:[INODE] to strace, and so is one that has closed.
    bare = re.fullmatch(r"((?:TCP|UDP)(?:v6)?|NETLINK):\[(?:\d+|[A-Z_]+:\d+)\]", theirs)
    if bare:
        return ours.partition(":")[0] == bare[1]
    # It keeps the first that it learns of a local socket, and loses a peer that ends.
    if re.fullmatch(r'UNIX[-A-Z]*:\[\d+(,".*")?\]', theirs):
        unbound = re.sub(r',".*"', "", ours)
        return theirs in (ours, unbound, re.sub(r"->\d+", "", ours))
    return ours == theirs


def descriptors_in(text):
    """Yields (number, name) for those that are in no structure."""
    # A newer strace has an eventfd's state in place of its name.
    text = re.sub(r"<\{eventfd-[^}]*\}>", "<anon_inode:[eventfd]>", text)
    depth = 0
    for token in TOKEN.finditer(text):
        depth += (token[0] == "{") - (token[0] == "}")
        if token[1] and not depth:
            yield token[1], unquote(token[2]) + (" (deleted)" if token[3] else "")


def address_in(text):
    found = ADDRESS.search(re.sub(r"msg_iov=.*", "", text))
    if not found:
        return None
    port, host, port6, host6, at, path = found.groups()
    return f"{host}:{port}" if port else f"[{host6}]:{port6}" if port6 else at + path


def check_path(tally, call, arguments, folder, line):
    first = re.match(rf"(?:(\d+|AT_FDCWD){NAME}, )?({STRING})", arguments)
    if not first or first[4] == '""':
        return
    path = os.path.join(first[2] or folder or "", unquote(first[4][1:-1]))
    if path.startswith("/"):
        ours = call.get("path")
        tally.check(
            "path", ours and os.path.normpath(ours), os.path.normpath(path), line
        )


def check_call(tally, call, line, folder):
    name, arguments, result = re.fullmatch(r"(\w+)\((.*)\) += (.*)", line).groups()
    for number, theirs in descriptors_in("" if name in ARRAYS else arguments):
        if number != "AT_FDCWD":
            # What socketcall has is no field of its own.
            ours = call["descriptors"].get(number, call.get("path"))
            tally.check("descriptor", ours, theirs, line)
    for _, theirs in descriptors_in("" if name in ARRAYS else result):
        tally.check("descriptor", call.get("opened"), theirs, line)
    if address := address_in(arguments):
        tally.check("address", call.get("address"), address, line)
    if name in PATH_CALLS.split():
        check_path(tally, call, arguments, folder, line)
    if name == "execve":
        listed = re.search(rf", \[((?:{STRING}(?:, )?)*)\]", arguments)[1]
        argv = [unquote(word[1:-1]) for word in re.findall(STRING, listed)]
        tally.check("command", call["argv"] if call["argv_whole"] else None, argv, line)


def calls_by_tid(events):
    """Each call as one dict, with what its exit adds to its entry."""
    calls = defaultdict(list)
    for event in events:
        if "sys_" in event["event"]:
            calls[event.get("tid")].append({"descriptors": {}} | event)
        elif "duration_ns" in event and "syscall" in event:
            # A thread's execve is the only call to return under another tid.
            call = calls[event["tid"]][-1]
            names = call["descriptors"] | event.get("descriptors", {})
            call |= event | {"descriptors": names, "event": call["event"]}
    return calls


def compare(events, logs):
    """`logs` are strace's files. Its first child makes calls before it is traced."""
    calls, tally = calls_by_tid(events), Tally()
    for log in logs:
        lines = log.read_text().splitlines()
        ours = calls[int(log.suffix[1:])][-len(lines) :] if lines else []
        assert len(ours) == len(lines), (log, lines[:3], ours[:3])
        folder = None
        for call, line in zip(ours, lines, strict=True):
            if seen := re.search(rf"AT_FDCWD{NAME}", line):
                folder = seen[1]
            check_call(tally, call, line, folder)
            if re.match(r"f?chdir", line):
                folder = None
    return tally
