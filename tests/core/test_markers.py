# SPDX-License-Identifier: GPL-2.0-only
"""Markers in a running kernel: their values, their modules and their probes."""

import re
import subprocess

import pytest

from harness import read_trace

PREFIX = "tm_test_markers:"
RECORD = "tracectl create -o trace -e 'tm_test_markers:*'; tracectl start;"
SEQ_FORMAT = "cpu %u n %u check %u"
PARAMETERS = "/sys/module/tm_test_own_probe/parameters"

TYPES = [
    ("init", {}),
    ("bare", {}),
    (
        "twelve",
        {
            "s8": -(2**7),
            "u8": 2**8 - 1,
            "s16": -(2**15),
            "u16": 2**16 - 1,
            "s32": -(2**31),
            "u32": 2**32 - 1,
            "s64": -(2**63),
            "u64": 2**64 - 1,
            "hex": 0xDEADBEEF,
            "octal": "0755",
            "letter": "A",
            "pointer": 0x12345678,
        },
    ),
    ("odd", {"small": 5, "negative": -3, "flag": 1, "narrowed": -1}),
    ("unnamed", {"arg0": -1, "arg1": 16}),
    ("generic", {"value": 42}),
    ("lazy", {"value": 1}),
    ("inlined", {"copy": 1}),
    ("inlined", {"copy": 2}),
    ("strings", {"plain": "text", "empty": "", "null": "(null)", "wild": "(efault)"}),
    ("cut", {"fixed": "ab", "given": "abc", "lengthy": "x" * 1023, "after": 7}),
    ("edge", {"text": "0123456789"}),
    ("edge", {"text": "(efault)"}),
    ("edge", {"text": "(efault)"}),
    ("exit", {}),
]


def markers(folder):
    return [
        (event.name.removeprefix(PREFIX), event.fields)
        for event in read_trace(folder).events
        if event.name.startswith(PREFIX)
    ]


@pytest.mark.smoke
def test_every_type_is_recorded_from_init_to_exit(guest, share):
    guest.run(
        f"{RECORD} modprobe tm_test_markers; echo types >/proc/tm_test_markers;"
        "rmmod tm_test_markers; tracectl stop"
    )
    # Linux 5.10 patches no code in __init functions: see docs/install.md.
    unpatched = [("init", {})] if guest.platform.name == "5.10" else []
    assert unpatched + markers(share / "trace") == TYPES


def test_a_module_needs_no_tracer_and_is_found_by_a_later_one(guest, share):
    guest.unload()
    idle = guest.run(
        "modprobe tm_test_markers; rmmod tm_test_markers; modprobe tm_test_markers;"
        "echo types >/proc/tm_test_markers; test ! -e /sys/module/tracemark;"
        "cat /proc/tm_test_markers"
    )
    assert idle.stdout == "0 0\n", "an argument was evaluated while its marker was off"

    stopped = guest.run(
        f"{RECORD} echo types >/proc/tm_test_markers; tracectl stop;"
        "echo types >/proc/tm_test_markers; cat /proc/tm_test_markers"
    )
    assert markers(share / "trace") == TYPES[1:-1]
    assert stopped.stdout.endswith("0 1\n")


@pytest.mark.smoke
def test_extensions_record_what_printk_shows(guest, share):
    log = guest.run(
        f"dmesg -C; {RECORD} modprobe tm_test_markers;"
        "echo pointees >/proc/tm_test_markers; tracectl stop; dmesg -t"
    ).stdout
    recorded = dict(markers(share / "trace"))
    printed = dict(re.findall(r"^printk (\w+) (.*)", log, re.MULTILINE))
    assert len(printed) == 6, log
    # We record a number, and so does printk without CONFIG_SYMBOLIC_ERRNAME.
    assert recorded["peer"]["err"] in (2**32 - 110, 2**64 - 110)
    recorded["peer"]["err"] = -110
    printed["peer"] = printed["peer"].replace("-ETIMEDOUT", "-110")
    for name, text in printed.items():
        fields = " ".join(f"{key} {value}" for key, value in recorded[name].items())
        # dmesg doubles no backslash, but spells one as an escape.
        assert fields == text.replace("\\x5c", "\\")
    assert recorded["numbers"] == {
        "physical": 0x12345000,
        "dma": 0xFEE00000,
        "valid": 16,
    }
    assert recorded["raw_nul"] == {"text": "a", "after": 7}
    assert list(recorded["bad"].values()) == [
        "(null)",
        *["(efault)"] * 3,
        "(null)",
        "(efault)",
        2**64 - 1,
        "",
    ]
    assert "unserved records only the address in node: it cannot follow %pOF" in log


def test_view_shows_pointees_and_plain_text(guest, share, tracectl):
    guest.run(
        f"modprobe tm_test_markers; {RECORD}"
        "echo pointees >/proc/tm_test_markers; tracectl stop"
    )
    shown = subprocess.check_output([tracectl, "view", share / "trace"], text=True)
    lines = dict(re.findall(rf"{PREFIX}(\w+) +(.*)", shown))
    assert lines["peer"] == (
        "ip=192.0.2.77 mac=02:00:5e:10:ab:cd head=10 ab cd err=-ETIMEDOUT"
    )
    assert lines["names"] == 'a="tm_test_markers" b="/tm_test_markers" c="/"'
    assert lines["numbers"] == "physical=0x12345000 dma=0xfee00000 valid=0x10"
    assert lines["unserved"] == "node=0x10 (%pOF not followed)"
    assert lines["plain"] == "the device was reset"
    assert lines["mixed"] == 'queue=3 is 100% full, dev="eth0" stalled, took=5ms'


def test_a_filter_tests_a_pointee(guest, share):
    guest.run(
        "modprobe tm_test_markers; tracectl create -o trace -e 'tm_test_markers:*'"
        """ --filter 'ip == "192.0.2.77" || dma > 0x1000'; tracectl start;"""
        "echo pointees >/proc/tm_test_markers; tracectl stop"
    )
    assert [name for name, _ in markers(share / "trace")] == ["peer", "numbers"]


def probe(guest, expected_format):
    given = f"format='\"{expected_format}\"'" if expected_format else ""
    script = f"modprobe tm_test_own_probe marker={PREFIX}seq {given}"
    return guest.run(script, check=False)


def hits_after_five(guest):
    script = f"echo seq 5 >/proc/tm_test_markers; cat {PARAMETERS}/{{hits,last}}"
    return guest.run(f"taskset 1 bash -c '{script}'").stdout.split()


def test_own_probe_runs_beside_a_session(guest, share):
    guest.run(f"modprobe tm_test_markers; {RECORD}")
    assert probe(guest, SEQ_FORMAT).status == 0
    assert hits_after_five(guest) == ["5", "4"]
    guest.run("rmmod tm_test_own_probe; echo seq 2 >/proc/tm_test_markers")
    guest.run("tracectl stop")
    assert len(markers(share / "trace")) == 7


def test_own_probe_with_no_format_waits_for_its_marker(guest):
    assert probe(guest, None).status == 0
    guest.run("modprobe tm_test_markers")
    assert hits_after_five(guest) == ["5", "4"]


def test_own_probe_with_another_format_is_refused(guest):
    guest.run("modprobe tm_test_markers")
    assert "Invalid argument" in probe(guest, "cpu %s").stderr

    guest.run("rmmod tm_test_markers")
    assert probe(guest, "cpu %s").status == 0
    guest.run("modprobe tm_test_markers")
    assert hits_after_five(guest) == ["0", "0"]
    assert "whose format is not the one" in guest.run("dmesg | tail").stdout
