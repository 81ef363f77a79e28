# SPDX-License-Identifier: GPL-2.0-only
"""A probe whose type is not its tracepoint's traps under kCFI, so it must not build."""

import re
import shutil
import subprocess

import pytest

from harness.host import TOP


@pytest.mark.kernel("6.12")
def test_profiler_does_not_build_with_a_shortened_probe(platform, tmp_path):
    shutil.copytree(TOP / "include", tmp_path / "include")
    shutil.copytree(TOP / "probes/dynamic", tmp_path, dirs_exist_ok=True)
    rules = (TOP / "Kbuild").read_text().replace("kmod/ probes/", "profile_count.o")
    (tmp_path / "Kbuild").write_text(f"{rules}ccflags-y += -DTM_HOOKS_kretprobe\n")
    source = tmp_path / "profile_count.c"
    shortened, count = re.subn(
        r"void on_exec\([^)]*\)",
        "void on_exec(void *data, struct task_struct *task)",
        source.read_text(),
    )
    assert count == 1
    source.write_text(shortened)

    command = [*platform.kernel.make, f"M={tmp_path}", "profile_count.o"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stderr.count("error:") == 1, done.stderr
    assert "PROBE(sched_process_exec, on_exec)" in done.stderr
