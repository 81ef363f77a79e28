# SPDX-License-Identifier: GPL-2.0-only
"""Each session's folder in debugfs, which needs nothing but a shell."""

import re

import pytest

from harness import read_trace

TOP = "/sys/kernel/debug/tracemark"
STEP = re.compile(r'^(\d+\.\d{9}) cpu(\d) tm_test_crash:step seq=(\d+) how="steps"$')
SET_STEPS = "echo {} >/sys/module/tm_test_crash/parameters/steps"
STEPS = "taskset -c {} sh -c 'echo steps >/sys/kernel/debug/tm_test_crash'"


def steps(text):
    """Returns the CPU and number of each step, which must be in order of time."""
    lines = [line for line in text.splitlines() if not line.startswith("#")]
    found = [STEP.match(line) for line in lines]
    assert all(found), text
    times = [float(match[1]) for match in found]
    assert times == sorted(times)
    return [(int(match[2]), int(match[3])) for match in found]


@pytest.mark.smoke
def test_busybox_alone_reads_and_halts_the_boot_session(boot):
    guest = boot()
    guest.run("""
        mkdir -p /tmp/bare/sys; cp -a /busybox /tmp/bare
        cp $(modinfo -n tracemark tm_test_crash) /tmp/bare
        mount --rbind /sys /tmp/bare/sys
    """)

    def bare(script):
        command = "env -i PATH=/busybox chroot /tmp/bare sh -e"
        return guest.run(f"{command} <<'END'\n{script}\nEND").stdout

    bare(f"""
        insmod /tracemark.ko boot_events=tm_test_crash:step
        insmod /tm_test_crash.ko
        {SET_STEPS.format(300)}; {STEPS.format(1)}; {STEPS.format(0)}
    """)
    written = [(cpu, seq) for cpu in (1, 0) for seq in range(300)]
    text = bare(f"cat {TOP}/boot/events")
    assert text.startswith("# boot is running, and has lost 0 events\n")
    assert steps(text) == written

    switch = f"{TOP}/boot/recording"
    assert bare(f"cat {switch}; echo 0 >{switch}; cat {switch}") == "1\n0\n"
    text = bare(f"{STEPS.format(1)}; cat {TOP}/boot/events")
    assert text.startswith("# boot is halted")
    assert steps(text) == written

    text = bare(f"echo 1 >{switch}; {STEPS.format(1)}; cat {TOP}/boot/events")
    assert steps(text) == written + written[:300]
    assert guest.run("pgrep -x tracectld", check=False).status == 1


def test_a_wrapped_ring_reads_as_its_snapshot_in_pieces_of_any_size(guest, share):
    guest.run(f"""
        modprobe tm_test_crash
        tracectl create box -o box --mode flight -e tm_test_crash:step --start \\
            --buffer-size 16k --subbuf-size 4k
        {STEPS.format(1)}; {STEPS.format(0)}
        tracectl stop; tracectl snapshot -o snapshot
        cat {TOP}/box/events >whole
        dd if={TOP}/box/events of=/tmp/pieces bs=61; cmp /tmp/pieces whole
    """)
    recorded = read_trace(share / "snapshot").named("tm_test_crash:step")
    assert 1000 < len(recorded) < 5000
    assert steps((share / "whole").read_text()) == [(e.cpu, e["seq"]) for e in recorded]


def test_a_reader_is_told_of_what_is_overwritten_or_destroyed_under_it(guest):
    done = guest.run(f"""
        modprobe tm_test_crash
        tracectl create box -o box --mode flight -e tm_test_crash:step --start \\
            --buffer-size 16k --subbuf-size 4k >&2
        {STEPS.format(1)}
        exec 3<{TOP}/box/events 4<{TOP}/box/events 5<{TOP}/box/recording
        dd bs=10 count=1 <&3 >/dev/null; dd bs=10 count=1 <&4 >/dev/null
        {STEPS.format(1)}
        tail -1 <&3
        tracectl destroy >&2; ls {TOP}
        cat <&4 2>&1 >/dev/null || cat <&5 2>&1 || true
    """)
    assert done.stdout.splitlines() == [
        "# cpu1 overwrote events before they were read; write 0 to recording first",
        "cat: -: No such device",
        "cat: -: No such device",
    ]


def test_the_switch_refuses_nonsense_and_a_stopped_session(guest):
    guest.run("tracectl create box -o box --mode flight -e irq")
    switch = f"{TOP}/box/recording"
    assert "Invalid argument" in guest.run(f"echo 7 >{switch}", check=False).stderr
    assert "busy" in guest.run(f"echo 1 >{switch}", check=False).stderr
    guest.run(f"tracectl start; echo off >{switch}")
    (session,) = guest.run("tracectl status --json").json()["sessions"]
    assert session["state"] == "halted"


def test_only_root_reads_it_and_not_under_lockdown(boot):
    guest = boot()
    guest.run("tracectl create box -o /tmp/box --mode flight -e irq --start")
    guest.run("chmod 755 /sys/kernel/debug")
    names = [f"{TOP}/box/{name}" for name in ("events", "tables", "recording")]
    for name in names:
        guest.run(f"head -1 {name}")
        assert "denied" in guest.run(f"cat {name}", check=False, user="member1").stderr
        weak = f"setpriv --bounding-set -sys_admin cat {name}"
        assert "not permitted" in guest.run(weak, check=False).stderr
    guest.run("""
        mount -t securityfs none /sys/kernel/security
        echo confidentiality >/sys/kernel/security/lockdown
    """)
    for name in names:
        assert "not permitted" in guest.run(f"cat {name}", check=False).stderr
