# SPDX-License-Identifier: GPL-2.0-only
"""Writers in every context on four CPUs, while everything else comes and goes."""

import itertools
import os
import shutil
import subprocess
import time
from collections import Counter

import pytest
from variants import copy_broken

from harness import TOP
from torture import CPUS, Round

SEED = int(os.environ.get("TRACEMARK_SEED", "1"))
SETTINGS = list(itertools.product(["stream", "flight"], ["tsc", "monotonic"]))


def rounds(guest, settings):
    for seed, (mode, clock) in enumerate(settings, SEED):
        print(f"seed {seed}, {mode}, {clock}")
        yield Round(guest, seed, mode, clock)


@pytest.mark.smoke
def test_no_record_is_torn_repeated_or_lost_unseen(boot):
    for one in rounds(boot(cpus=CPUS), SETTINGS):
        print(one.run(count=1, bursts=2))


@pytest.mark.slow
@pytest.mark.kernel("6.12")
def test_half_an_hour_of_torture(boot):
    figures = Counter()
    end = time.monotonic() + 30 * 60
    guest = boot(cpus=CPUS, parallel=True)
    for one in rounds(guest, itertools.cycle(SETTINGS)):
        figures += one.run(count=4, bursts=8)
        if time.monotonic() > end:
            break
    print(figures)
    assert figures["rounds"] >= len(SETTINGS)


@pytest.fixture(scope="module")
def module_source(platform, tmp_path_factory):
    folder = tmp_path_factory.mktemp("module")
    for name in ("kmod", "include"):
        shutil.copytree(TOP / name, folder / name)
    rules = (TOP / "Kbuild").read_text()
    (folder / "Kbuild").write_text(rules.replace("kmod/ probes/", "kmod/"))
    return folder


@pytest.mark.slow
@pytest.mark.kernel("6.12")
@pytest.mark.parametrize(
    "variant",
    ["reserves by the clock without comparing", "does not count losses"],
)
def test_torture_catches_a_ring_that(variant, boot, platform, share, module_source):
    copy_broken(variant, module_source)
    make = [*platform.kernel.make, f"M={module_source}", "-j2"]
    subprocess.run([*make, "CONFIG_DEBUG_INFO_BTF_MODULES="], check=True)
    shutil.copy(module_source / "kmod" / "tracemark.ko", share)
    guest = boot(cpus=CPUS)
    guest.run("insmod tracemark.ko")

    def torture():
        for one in rounds(guest, [("stream", "monotonic")] * 12):
            one.run(count=1, bursts=8)

    faults = "torn|damaged|not counted|out of order|before it begins|overlaps"
    with pytest.raises(AssertionError, match=faults):
        torture()
