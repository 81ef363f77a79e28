# SPDX-License-Identifier: GPL-2.0-only
"""The tools and the scripts on systems other than the host's."""

import re
import subprocess

import pytest

from harness import TOP, releases
from harness.host import run


@pytest.mark.slow
@pytest.mark.parametrize("release", ["trixie", "forky"])
def test_the_tools_compile_with_newer_libraries(release, tmp_path):
    control = (TOP / "debian/control").read_text()
    libraries = " ".join(re.findall(r"^ (\S+-dev),$", control, re.MULTILINE))
    enter = releases.prefix(release, f"cmake gcc libc6-dev make pkgconf {libraries}")
    options = ("-DCMAKE_C_COMPILER=gcc", "-DTRACEMARK_MODULES=OFF")
    run(*enter, "cmake", f"-S{TOP}", f"-B{tmp_path}", "-DTRACEMARK_WERROR=ON", *options)
    run(*enter, "cmake", "--build", tmp_path, "-j2")
    assert run(*enter, tmp_path / "tracectl", "--version").startswith("tracectl ")


def test_the_scripts_say_what_they_need_on_another_distribution(tmp_path):
    (tmp_path / "os-release").write_text("ID=fedora\n")
    script = 'mount --bind "$0" /etc/os-release; exec scripts/demo'
    unshare = ["unshare", "--map-root-user", "--mount"]
    result = subprocess.run(
        [*unshare, "sh", "-ec", script, tmp_path / "os-release"],
        cwd=TOP,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    for words in ("need Debian 12 or 13", "babeltrace2", "docs/install.md"):
        assert words in result.stderr
