# SPDX-License-Identifier: GPL-2.0-only
"""Runs the programs of another Debian release, with no root and no container.

A kernel's modules need the compiler that built the kernel, and a formatter's
verdict changes with its version. So each such program is tied to one release,
whichever the host runs.
"""

import os
from pathlib import Path

from . import packages
from .host import CACHE, cached, digest, link

# Debian has everything of a program under /usr, so the rest stays the host's.
ENTER = 'mount --bind "$0/usr" /usr && exec "$@"'


def system(release: str, arch: str, names: str) -> Path:
    """Returns a root that holds the named packages and all that they need."""

    def fill(folder: Path) -> None:
        for name in ("bin", "lib", "lib64", "sbin"):
            (folder / "usr" / name).mkdir(parents=True)
            link(folder / name, f"usr/{name}")
        packages.unpack(folder, arch, names.split(), recursive=True, release=release)
        link(folder / "usr" / "bin" / "awk", "mawk")
        # The linker would follow absolute links out to the host.
        for path in (folder / "usr" / "lib").rglob("*.so*"):
            if path.is_symlink() and path.readlink().is_absolute():
                target = f"{folder}{path.readlink()}"
                link(path, os.path.relpath(os.path.realpath(target), path.parent))

    return cached(CACHE / "systems" / f"{release}-{arch}-{digest(names)}", fill)


def prefix(release: str, names: str) -> list[str]:
    """Returns the words to put before a command from these packages of `release`."""
    if release == packages.HOST_RELEASE:
        return []
    root = system(release, "amd64", f"bash coreutils dash {names}")
    return [
        *("unshare", "--map-root-user", "--mount", "sh", "-c", ENTER, str(root)),
        *("env", "PATH=/usr/bin:/usr/sbin", "LC_ALL=C"),
    ]
