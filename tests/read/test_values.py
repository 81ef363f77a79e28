# SPDX-License-Identifier: GPL-2.0-only
"""Signs, bases and names of values, in made-up traces and from a real kernel."""

import re
from urllib.parse import quote

import pytest
from synthetic import Trace

TEXT = 0xFFFFFFFF81000000
HEAD = """name: e
ID: 5
format:
\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;

\tfield:unsigned int a;\toffset:8;\tsize:4;\tsigned:0;
\tfield:unsigned int b;\toffset:12;\tsize:4;\tsigned:0;

print fmt: """
DEVICE = "((unsigned int) ((REC->a) >> 20)), ((REC->a) & ((1U << 20) - 1))"


@pytest.mark.parametrize(
    ("printed", "field", "value", "shown"),
    [
        (f'"dev %d,%d", {DEVICE}', "u32", 7 << 20 | 300, "a=7,300"),
        (f'"dev=0x%x:0x%x", {DEVICE}', "u32", 254 << 20 | 1, "a=0xfe:0x1"),
        ('"%d", REC->a', "u32", 2**32 - 5, "a=-5"),
        ('"%d", REC->a', "u8", 255, "a=255"),
        ('"mode 0%o", REC->a', "u16", 0o100644, "a=0100644"),
        ('"%c", REC->a', "u8", 65, "a=A"),
        ('"%s", REC->a < 0 ? "bad" : "good"', "i32", -1, "a=bad"),
        ('"%s%s", REC->a & 1 ? "r" : "-", REC->a & 2 ? "w" : "-"', "u8", 2, "a=-w"),
        ('"ofs=%lu", REC->a << 12', "u64", 2, "a=2 ofs=8192"),
        ('"age=%lu", jiffies - REC->a', "u64", 2, "a=2"),
        ('"n=%d", 6 / REC->a', "u32", 0, "a=0 n=0"),
        ('"%s", __print_flags(REC->a, "|", { 1 << WORD, "X" })', "u32", 1, "a=0x1"),
        ('"%s", __print_flags(1 << REC->a, "", { 4, "X" })', "u32", 2, "a=X"),
        ('"n=%d", REC->a & (1 | 2)', "u32", 5, "a=5 n=1"),
        ('"n=%d", REC->a * (2 + 1) - 2 - 1', "u32", 5, "a=5 n=12"),
        ('"%s", __print_flags(REC->a, "", { 3 & (1 | 4), "(X)" })', "u32", 1, "a=(X)"),
        ('"a=%u", (__u16)__fswab16(REC->a)', "u16", 0x3500, "a=53"),
        ('"%d %d", ({ int x, y; x; }), REC->a', "u32", 2**32 - 1, "a=-1"),
        pytest.param(f'"n=%d", {"(" * 10**5}REC->a', "u32", 1, "a=1", id="too deep"),
        ('"%pM", REC->a', "u8[]", [2, 0, 94, 16, 171, 205], "a=02:00:5e:10:ab:cd"),
        ('"%pI4", &REC->a', "u32", 0x0100007F, "a=127.0.0.1"),
        ('"%s", __print_hex(REC->a, 2)', "u8[]", [1, 171], "a=01 ab"),
        (
            '"%pUl", REC->a',
            "u8[]",
            list(range(16)),
            "a=03020100-0504-0706-0809-0a0b0c0d0e0f",
        ),
        ('"%s", REC->a', "x64", TEXT, 'a="Start context switch"'),
        ('"%s", REC->a', "x64", TEXT + 1, f"a={TEXT + 1:#x}"),
        ('"%s %d", REC->a ? "\x1b" : ', "u32", 1, "a=1"),
    ],
)
def test_the_kernels_format_decides(reader, trace, printed, field, value, shown):
    trace.events["e"] = ("some:e", f"a:{field}")
    trace.extra("formats/some/e", f"{HEAD}{printed}\n")
    trace.extra("printk_formats", f'{TEXT:#x} : "Start context switch"\n')
    trace.add(0, 0, "e", value)
    assert reader.lines(trace.write()) == [f"? e {shown}"]


@pytest.mark.parametrize(
    ("format_", "kind", "value", "shown"),
    [
        ("err %pe", "x32", 2**32 - 517, "err=-EPROBE_DEFER"),
        ("err %pe", "x64", 2**64 - 4000, "err=-4000"),
        ("\x1b[2J é err %d", "i32", 1, "\\x1b[2J é err=1"),
        ("not %d these %d fields", "i32", 1, "err=1"),
    ],
)
def test_a_markers_format_is_followed_safely(
    reader, trace, format_, kind, value, shown
):
    trace.events["drv:e"] = (f"drv:e?format={quote(format_)}", f"err:{kind}")
    trace.add(0, 0, "drv:e", value)
    assert reader.lines(trace.write()) == [f"? drv:e {shown}"]


def test_a_block_device_needs_no_format(reader, trace):
    trace.events["block_bio_queue"] = ("block:block_bio_queue", "dev:u32")
    trace.add(0, 0, "block_bio_queue", 7 << 20 | 300)
    assert reader.lines(trace.write()) == ["? block_bio_queue dev=7,300"]


@pytest.mark.parametrize(
    ("kind", "value", "shown"),
    [
        ("x64", 2**32 - 2, "-2 ENOENT"),
        ("x64", 2**64 - 12, "-12 ENOMEM"),
        ("x64", 0xFFFF888000001000, "0xffff888000001000"),
        ("u64", 2**32 - 2, "4294967294"),
        ("i64", -5000, "-5000"),
    ],
)
def test_a_functions_result_is_shown_by_its_type(reader, trace, kind, value, shown):
    trace.events["function_exit"] = ("function:f", f"ip:x64 retval:{kind} tid:i32")
    trace.add(0, 0, "function_exit", TEXT, value, 7)
    assert reader.lines(trace.write())[0].endswith(f"}} /* f = {shown} */")


def test_a_32_bit_kernels_address_is_no_negative_result(reader, trace):
    trace.events["exit_syscall"] = ("syscalls:sys_exit_mmap_pgoff", "ret:i32")
    trace.add(0, 0, "exit_syscall", 0xB7F00000 - 2**32)
    assert reader.lines(trace.write())[0].endswith("= 0xb7f00000")


def test_a_stack_omits_the_tracer_and_guesses_no_symbol(reader, tmp_path):
    trace = Trace(tmp_path, context="stack:x64[]")
    names = ["t probe\t[tracemark_probe_sched]", "T __traceiter_x", "T schedule"]
    names += ["t tm_stream_read\t[tracemark]", "- -", "T last"]
    trace.extra(
        "kallsyms", "".join(f"{TEXT + 16 * i:x} {n}\n" for i, n in enumerate(names))
    )
    trace.add(0, 0, "drv:tick", 1, context=[[TEXT + 16 * i + 1 for i in range(5)]])
    assert reader.lines(trace.write())[1:] == [
        "=> schedule+0x1",
        "=> tm_stream_read+0x1",
        f"=> {TEXT + 65:#x}",
    ]


@pytest.mark.smoke
def test_a_filter_finds_descriptors_and_ids_as_view_shows_them(guest, share, reader):
    guest.run(
        "cd $(mktemp -d); tracectl record -o $OLDPWD/trace"
        " -e syscalls:close,syscalls:readv,syscalls:dup,syscalls:fchownat"
        " --filter 'fd == -5 || fd == -100 || fildes < 0 || group == -1'"
        " -- common_calls; rm -r $PWD"
    )
    lines = reader.lines(share / "trace")
    assert [re.search(r"\w+=-\d+", line)[0] for line in lines] == [
        "group=-1",
        "fd=-5",
        "fildes=-1",
        "fd=-100",
    ]


def test_functions_have_their_results_with_their_types(guest, share, reader):
    if guest.run("test -e /sys/kernel/btf/vmlinux", check=False).status:
        pytest.skip("this kernel has no BTF, which tells a function's type")
    guest.run(
        "tracectl record -o trace -e function:filename_lookup,function:putname"
        " --filter 'retval < 0 || retval >= 0' -- test ! -e /missing"
    )
    exits = [line.partition("| ")[2] for line in reader.lines(share / "trace")]
    assert "} /* filename_lookup = -2 ENOENT */" in exits
    assert {line for line in exits if "putname" in line} == {"} /* putname */"}
    assert -2 in [e["fields"].get("retval") for e in reader.events(share / "trace")]
