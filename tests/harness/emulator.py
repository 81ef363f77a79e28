# SPDX-License-Identifier: GPL-2.0-only
"""The QEMU that runs a guest; see "Parallel CPUs" in docs/testing.md."""

from . import packages, releases

INSTALLED = ["qemu-system-x86_64"]


def of(release: str) -> list[str]:
    """Returns the command for a release's QEMU, which brings its own libraries."""
    if release == packages.HOST_RELEASE:
        return INSTALLED
    usr = releases.system(release, "amd64", "qemu-system-x86") / "usr"
    libraries = usr / "lib" / "x86_64-linux-gnu"
    return [
        *("env", f"QEMU_MODULE_DIR={libraries}/qemu"),
        *(f"{libraries}/ld-linux-x86-64.so.2", "--library-path", str(libraries)),
        f"{usr}/bin/qemu-system-x86_64",
        *("-L", f"{usr}/share/qemu", "-L", f"{usr}/share/seabios"),
    ]
