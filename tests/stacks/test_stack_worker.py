# SPDX-License-Identifier: GPL-2.0-only
"""Stacks on a kernel that does not export task_work_add(), as kernel.org's do not."""

import pytest
from stack_tools import RECORD, WITH_POINTERS, compile_for, folded, having

from harness import build
from harness.host import BUILD, run


@pytest.mark.slow
@pytest.mark.kernel("6.12", "debug")
def test_a_worker_learns_the_mappings_instead(boot, share, platform, tracectl):
    folder = BUILD / f"worker-{platform.name}"
    build.kbuild(platform.kernel, folder, "CFLAGS_maps_watch.o=-UTM_HAS_task_work_add")
    core = folder / "modules/kmod/tracemark.ko"
    assert "task_work_add" not in run("nm", "--undefined-only", core)

    compile_for(platform, share / "work", WITH_POINTERS)
    guest = boot()
    guest.run(
        f"""insmod {core}; cp work /tmp/work
        {RECORD} --stacks --sample 999 -o trace -- sh -c '
            for i in $(seq 50); do /bin/true & done; wait
            /tmp/work spin 300; rm /tmp/work'"""
    )
    guest.unload()

    stacks = folded(tracectl, share / "trace", "cpu")
    own = [s for s in stacks if s[0] == "work" and not s[-1].endswith("_[k]")]
    named = having(own, "main", "spin")
    assert sum(map(stacks.get, named)) >= 0.9 * sum(map(stacks.get, own)) > 0
