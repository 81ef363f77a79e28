# SPDX-License-Identifier: GPL-2.0-only
"""The QEMU that runs a guest; see "Parallel CPUs" in docs/testing.md."""

from pathlib import Path

from . import packages
from .host import CACHE, cached

INSTALLED = ["qemu-system-x86_64"]


def _fetch(folder: Path) -> None:
    packages.unpack(
        folder, "amd64", ["qemu-system-x86"], recursive=True, release="trixie"
    )


def newer() -> list[str]:
    """Returns the command for Debian 13's QEMU, which brings its own libraries."""
    usr = cached(CACHE / "qemu", _fetch) / "usr"
    libraries = usr / "lib" / "x86_64-linux-gnu"
    return [
        *(f"{libraries}/ld-linux-x86-64.so.2", "--library-path", str(libraries)),
        f"{usr}/bin/qemu-system-x86_64",
        *("-L", f"{usr}/share/qemu", "-L", f"{usr}/share/seabios"),
    ]
