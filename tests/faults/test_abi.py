# SPDX-License-Identifier: GPL-2.0-only
"""The module against clients of its own; the checks are in tests/programs/abi_*.c."""

import pytest

DYNAMIC_PROBES = "tracemark-probe-{bridge,function,irq,kprobe}"


@pytest.fixture
def bare(guest):
    """A guest with the tracer, and no daemon to adopt the programs' sessions."""
    guest.stop_daemon()
    guest.run("modprobe -a tracemark tm_test_markers")
    return guest


def assert_passes(guest, program):
    assert "[  PASSED  ]" in guest.run(program, timeout=900).stderr


@pytest.mark.smoke
def test_read_mmap_and_splice_give_every_record(bare):
    assert_passes(bare, "abi_streams")


@pytest.mark.smoke
def test_devices_withstand_every_file_operation(bare):
    bare.run("modprobe tracemark-probe-function")
    assert_passes(bare, "abi_files")


def test_probes_in_programs_are_checked_and_their_module_unloads(bare):
    bare.run("modprobe tracemark-probe-uprobe")
    assert_passes(bare, "abi_uprobes")
    bare.run("rmmod tracemark-probe-uprobe")


def test_everything_needs_cap_sys_admin(bare):
    bare.run("modprobe tracemark-probe-function")
    assert_passes(bare, "abi_permission")


def test_rmmod_is_refused_or_safe_whatever_is_still_open(guest):
    guest.unload()
    guest.run("modprobe tm_test_markers")
    assert_passes(guest, "abi_unload")


@pytest.mark.parametrize(
    ("seed", "steps"),
    [
        (1, 3000),
        pytest.param(2, 20000, marks=pytest.mark.slow),
        pytest.param(3, 20000, marks=pytest.mark.slow),
    ],
)
def test_random_requests_filters_and_ioctls_do_no_harm(guest, seed, steps):
    guest.unload()
    guest.run(f"modprobe -a tm_test_markers {DYNAMIC_PROBES}")
    tallies = guest.run(f"abi_random {seed} {steps}", timeout=3600).json()
    for kind, counts in tallies.items():
        for number, (accepted, refused) in enumerate(counts, 1):
            assert accepted and refused, f"number {number} of the {kind} is untested"
    guest.unload()
