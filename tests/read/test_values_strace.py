# SPDX-License-Identifier: GPL-2.0-only
"""What view prints of system calls, held against strace's text of the same run."""

import re

import pytest

COMMONEST = """
    read write openat close newfstatat statx lseek mmap mprotect munmap mremap brk
    madvise rt_sigaction rt_sigprocmask ioctl pread64 pwrite64 readv writev access
    faccessat2 pipe2 dup dup2 dup3 fcntl flock fsync ftruncate getdents64 getcwd chdir
    rename mkdir unlink unlinkat readlink chmod chown umask statfs socket connect
    accept4 sendto recvfrom sendmsg recvmsg bind listen setsockopt getsockopt shutdown
    poll epoll_wait epoll_ctl clone wait4 kill tgkill exit_group futex getpid gettid
    geteuid setresuid prlimit64 prctl arch_prctl getrandom uname clock_gettime
    clock_nanosleep sched_yield set_tid_address
"""

RECORD = """
cd "$(mktemp -d)"
tracectl record -o trace -e syscalls --no-fd-names -- \
    strace -qq -e signal=none -o strace sh -c 'echo $$ >pid; exec common_calls'
cp -r trace strace pid "$OLDPWD"; rm -r "$PWD"
"""

ENTRY_POINTS = {"uname": "newuname", "fstat": "newfstat", "stat": "newstat"}
TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|/\*.*?\*/|.')
POINTEE = re.compile(r'[\[{"]|[\d.]+s$|[\d.]+:\d+$|AF_')
ADDRESS = re.compile(r"0x[0-9a-f]+")


def split(text):
    """At the commas that are in no brackets, less strace's comments."""
    pieces, depth = [""], 0
    for token in TOKEN.findall(text):
        depth += (token in "([{") - (token in ")]}")
        if token == "," and not depth:
            pieces.append("")
        elif not token.startswith("/*"):
            pieces[-1] += token
    return [piece.strip() for piece in pieces if piece]


def meaning(text):
    """The same for two spellings of one value in one base, and for no others."""
    if re.fullmatch(r'NULL|0x0|0+|"\(null\)"', text):
        return "0"
    return frozenset(re.sub(r"^0+", "0", part) for part in text.split("|"))


def agree(ours, theirs):
    # strace reads all that arguments point to. test_names_real.py compares the
    # pointees that are recorded.
    if re.match(r'~?[\[{"]', theirs) and not (ours[0] == theirs[0] == '"'):
        return bool(ADDRESS.fullmatch(ours) or POINTEE.match(ours))
    return meaning(ours) == meaning(theirs)


def strace_calls(text):
    for name, arguments, result in re.findall(r"^(\w+)\((.*)\) += (.*)", text, re.M):
        values = split(arguments)
        if name == "clone":  # strace has an order of its own, and names
            named = dict(value.split("=") for value in values)
            values = [named["flags"], named["child_stack"], None, named["child_tidptr"]]
        elif name == "futex" and len(values) == 5:  # it leaves out uaddr2
            values.insert(4, None)
        result = re.sub(r"^-1 (E\w+).*|^(\S+).*", r"\1\2", result)
        # It knows from the command that these results are flags.
        if name == "fcntl" and values[1] in ("F_GETFL", "F_GETFD"):
            result = str(int(result, 0))
        yield name, values, result


def our_calls(lines):
    for line in lines[1:]:  # the first is the child's return from clone
        call = re.search(r" sys_(\w+) \((.*?)\)(?: = (?:-\d+ )?(\S+) <.*>)?$", line)
        yield call[1], [v.partition("=")[2] for v in split(call[2])], call[3] or "?"


def from_last_exec(calls):
    calls = list(calls)
    return calls[max(i for i, call in enumerate(calls) if call[0] == "execve") + 1 :]


@pytest.mark.kernel("5.10", "6.1", "6.12", "newest", "rt", "debug")
def test_values_agree_with_straces_text(guest, share, reader):
    guest.run(RECORD, timeout=1200)
    pid = (share / "pid").read_text().strip()
    ours = from_last_exec(our_calls(reader.lines(share / "trace", "--pid", pid)))
    theirs = from_last_exec(strace_calls((share / "strace").read_text()))
    assert [call[0] for call in ours] == [ENTRY_POINTS.get(c[0], c[0]) for c in theirs]

    wrong = []
    for (name, values, result), (_, expected, outcome) in zip(
        ours, theirs, strict=True
    ):
        # strace leaves out the last arguments where the kernel ignores them.
        assert len(values) >= len(expected), (name, values, expected)
        pairs = [*zip(values, expected, strict=False), (result, outcome)]
        wrong += [(name, a, b) for a, b in pairs if b is not None and not agree(a, b)]
    names = {call[0] for call in theirs}
    print(f"{len(ours)} calls of {len(names)} kinds")
    assert wrong == []
    assert set(COMMONEST.split()) - names == set()
