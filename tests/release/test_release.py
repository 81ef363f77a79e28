# SPDX-License-Identifier: GPL-2.0-only
"""What was built against release 1.0 works with this build.

tests/samples/release-1.0 keeps that release's public headers, its symbol map and
its example driver. They are never changed.
"""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import TOP, build, read_trace

RELEASE = TOP / "tests/samples/release-1.0"


def output(*argv, **options):
    return subprocess.check_output(argv, text=True, **options)


def test_the_library_has_only_gained_symbols(build_dir):
    released = re.findall(r"^\t(\w+);", (RELEASE / "libtracectl.map").read_text(), re.M)
    library = build_dir / "libtracectl.so.1"
    symbols = output("nm", "-D", "--defined-only", library)
    assert len(released) == 27
    assert sorted(re.findall(r"(\w+)@@?TRACECTL_1\.0$", symbols, re.M)) == released
    assert "[libtracectl.so.1]" in output("readelf", "-d", library)


def facts(text):
    """C expressions for a header's numbers, and for where its members lie."""
    text = re.sub(r"/\*.*?\*/", "", text, flags=re.S)
    yield from re.findall(r"^\t(TM_\w+)(?: = .*)?,", text, re.M)
    yield from re.findall(
        r"^#define ((?:TM_IOC|TM_CONTEXT|TM_RULE|TM_SESSION|TRACECTL)_\w+) (?!.*\")\S",
        text,
        re.M,
    )
    for name, body in re.findall(r"^(struct \w+) \{(.*?)^\}", text, re.M | re.S):
        for member, array in re.findall(r"(\w+)(\[\])?(?:\[\w+\])?;", body):
            if member.startswith("reserved"):
                continue  # room for what is added
            yield f"offsetof({name}, {member})"
            if not array:
                yield f"sizeof((({name} *)0)->{member})"


def test_no_released_number_or_member_has_moved(tmp_path):
    names = ["tracemark/abi.h", "tracemark/format.h", "tracemark/tracectl.h"]
    texts = [(RELEASE / "include" / name).read_text() for name in names]
    # The set of all contexts may grow.
    checked = [f for text in texts for f in facts(text) if f != "TM_CONTEXT_ALL"]
    lines = [f"#include <{name}>" for name in ["stdio.h", "stddef.h", *names]]
    lines.append("int main(void) {")
    lines += [f'printf("{fact} %lld\\n", (long long)({fact}));' for fact in checked]
    (tmp_path / "facts.c").write_text("\n".join([*lines, "}"]))

    def values(top):
        output("cc", f"-I{top}/include", "facts.c", "-o", "facts", cwd=tmp_path)
        return output(tmp_path / "facts").splitlines()

    assert len(checked) > 300
    assert values(TOP) == values(RELEASE)


def build_client(top, share, build_dir):
    source = Path(__file__).with_name("client.c")
    options = ["-Wall", "-Wextra", "-Werror", f"-I{top}/include", f"-L{build_dir}"]
    output("cc", *options, source, "-ltracectl", "-o", share / "client")


@pytest.mark.kernel("6.1", "6.12", "newest", "5.10")
def test_a_released_client_records_a_released_driver(guest, share, platform, build_dir):
    build_client(RELEASE, share, build_dir)
    shutil.copy(RELEASE / "mydrv.c", share)
    (share / "Kbuild").write_text(
        f"obj-m := mydrv.o\nccflags-y := -I{RELEASE}/include\n"
    )
    make = [*platform.kernel.make, f"M={share}", "CONFIG_DEBUG_INFO_BTF_MODULES="]
    output(*make, "modules", env=build.ENVIRONMENT)

    done = guest.run("insmod mydrv.ko; trap 'rmmod mydrv' EXIT; ./client $PWD/trace")
    before, flushed, described = map(json.loads, done.stdout.splitlines())
    assert before is None
    assert flushed["path"] == f"{share}/trace"
    assert flushed["session"]["state"] == "running"
    assert described["description"]["keep"] == 3

    # The client copied this while the session ran, just after the flush.
    trace = read_trace(share / "trace-flushed")
    assert trace.values("mydrv:submit", "len") == [1, 3], "2 came from the unfollowed"
    assert trace.values("mydrv:submit", "by") == ["client", "client"]
