# SPDX-License-Identifier: GPL-2.0-only
"""The QEMU that runs every guest; see "The emulator" in docs/testing.md."""

from . import releases
from .host import run


def command() -> list[str]:
    """Returns the words that start it, with the libraries of its own release."""
    usr = releases.system("trixie", "amd64", "qemu-system-x86") / "usr"
    libraries = usr / "lib" / "x86_64-linux-gnu"
    return [
        *("env", f"QEMU_MODULE_DIR={libraries}/qemu"),
        *(f"{libraries}/ld-linux-x86-64.so.2", "--library-path", str(libraries)),
        f"{usr}/bin/qemu-system-x86_64",
        *("-L", f"{usr}/share/qemu", "-L", f"{usr}/share/seabios"),
    ]


def version() -> str:
    """Returns the version of its Debian package."""
    return run(*command(), "--version").partition("(Debian ")[2].partition(")")[0]
