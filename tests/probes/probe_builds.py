# SPDX-License-Identifier: GPL-2.0-only
"""Builds altered copies of the probes."""

import shutil

from harness import TOP, build
from harness.host import run


def copy_probes(folder):
    for name in ("include", "probes"):
        shutil.copytree(TOP / name, folder / name)
    (folder / "Kbuild").write_text(
        (TOP / "Kbuild").read_text().replace("kmod/ probes/", "probes/")
    )


def make(platform, folder, *arguments):
    return run(
        *platform.kernel.make,
        "-j2",
        f"M={folder}",
        f"KBUILD_EXTRA_SYMBOLS={build.modules(platform.kernel)}/Module.symvers",
        "KCFLAGS=-Werror -g0",
        "CONFIG_DEBUG_INFO_BTF_MODULES=",
        *arguments,
    )
