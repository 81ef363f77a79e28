# SPDX-License-Identifier: GPL-2.0-only
"""The ring's unit test must fail for each deliberately broken ring."""

import subprocess

import pytest
from variants import VARIANTS, copy_broken

from harness import TOP


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_unit_test_catches_a_ring_that(variant, tmp_path):
    copy_broken(variant, tmp_path)
    folders = [tmp_path, TOP / "tests/unit/shim", TOP / "include"]
    build = ["gcc", "-O1", "-D_GNU_SOURCE", *(f"-I{folder}" for folder in folders)]
    program = tmp_path / "test_ring"
    source = TOP / "tests/unit/test_ring.c"
    subprocess.run([*build, source, "-lcmocka", "-o", program], check=True)

    at_once = {"CMOCKA_TEST_ABORT": "1"}
    done = subprocess.run(
        [program],
        env=at_once,
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode
    assert "not so:" in done.stderr
