# SPDX-License-Identifier: GPL-2.0-only
"""The kernels that guests boot, kept in the user's cache."""

import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from . import packages, releases
from .host import CACHE, HARNESS, TOP, cached, digest, link, locked, run

# No guest has this hardware, and depmod is several times faster without it.
UNUSED_MODULES = (
    "sound drivers/comedi drivers/gpu drivers/hid drivers/hwmon drivers/iio "
    "drivers/infiniband drivers/input drivers/isdn drivers/media "
    "drivers/net/ethernet drivers/net/wireless drivers/platform "
    "drivers/staging drivers/usb"
)
TOOLCHAIN = (
    "binutils ccache diffutils findutils gcc grep libc6-dev libdw1 libelf1 make "
    "mawk openssl sed"
)


@dataclass(frozen=True)
class Kernel:
    """One of Debian's kernels, fetched when first used."""

    name: str
    flavour: str  # as in the meta-package linux-image-FLAVOUR
    arch: str = "amd64"
    debian: str = "bookworm"  # the release that has it
    board: ClassVar[str] = "pc"  # QEMU's machine type
    extra_memory: ClassVar[int] = 0  # MiB, beyond what a test asks for

    @cached_property
    def folder(self) -> Path:
        return cached(CACHE / "kernels" / self.name, self._fetch)

    @property
    def image(self) -> Path:
        return self.folder / "vmlinuz"

    @property
    def headers(self) -> Path:
        return (self.folder / "headers").resolve()

    @cached_property
    def modules(self) -> Path:
        return next((self.folder / "lib" / "modules").iterdir())

    @property
    def release(self) -> str:
        return self.modules.name

    @property
    def identity(self) -> str:
        """Changes whenever the image does."""
        return digest(self.release, self.image.stat().st_mtime_ns)

    @property
    def toolchain(self) -> list[str]:
        """The words that run a command with the compiler that built this kernel."""
        return releases.prefix(self.debian.removesuffix("-backports"), TOOLCHAIN)

    @property
    def make(self) -> list[str]:
        """The words that run kbuild, with that compiler."""
        return [*self.toolchain, "make", "-C", str(self.headers)]

    def _fetch(self, folder: Path) -> None:
        def needs(package: str, pattern: str) -> list[str]:
            return packages.dependencies(self.arch, package, pattern, self.debian)

        (image,) = needs(f"linux-image-{self.flavour}", "linux-image-")
        headers = image.replace("image", "headers")
        parts = needs(image, "linux-(?:base|binary|modules)-")
        parts += needs(headers, "linux-headers-")
        (folder / "usr" / "lib").mkdir(parents=True)
        link(folder / "lib", "usr/lib")
        packages.unpack(
            folder, self.arch, [image, headers, *parts], release=self.debian
        )
        kbuild = needs(headers, "linux-kbuild-")
        packages.unpack(folder, "amd64", kbuild, release=self.debian)

        release = image.removeprefix("linux-image-")
        link(folder / "vmlinuz", next(folder.rglob("vmlinuz*")).relative_to(folder))
        link(folder / "headers", f"usr/src/{headers}")
        makefile = folder / "headers" / "Makefile"
        makefile.write_text(
            makefile.read_text().replace("/usr/src/", f"{folder}/usr/src/")
        )
        for unused in UNUSED_MODULES.split():
            path = folder / "lib" / "modules" / release / "kernel" / unused
            shutil.rmtree(path, ignore_errors=True)
        run("depmod", "-b", folder, release)


def source_archive() -> Path:
    """Returns Debian's source of Linux 6.12."""
    folder = cached(
        CACHE / "source",
        lambda folder: packages.unpack(
            folder, "amd64", ["linux-source-6.12"], release="bookworm"
        ),
    )
    return folder / "usr" / "src" / "linux-source-6.12.tar.xz"


class DebugKernel(Kernel):
    """The kernel that scripts/build-debug-kernel builds."""

    # The other board computes interrupt routes in ACPI code, which takes minutes.
    board = "q35"
    extra_memory = 128

    @cached_property
    def folder(self) -> Path:
        folder = CACHE / "kernels" / self.name
        wanted = (HARNESS / "debug.config").read_text()
        built = folder / "built.config"
        with locked(folder):
            if not built.exists() or built.read_text() != wanted:
                run(TOP / "scripts" / "build-debug-kernel", source_archive(), folder)
                built.write_text(wanted)
        return folder
