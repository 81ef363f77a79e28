# SPDX-License-Identifier: GPL-2.0-only
"""The pairs of a kernel and a user space that the tests run on."""

from dataclasses import dataclass
from pathlib import Path

from . import build
from .kernels import DebugKernel, Kernel
from .packages import HOST_RELEASE


@dataclass(frozen=True)
class Platform:
    name: str
    kernel: Kernel
    arch: str = "amd64"  # of the programs

    @property
    def release(self) -> str:
        return self.kernel.release

    @property
    def headers(self) -> Path:
        return self.kernel.headers

    @property
    def root(self) -> Path:
        """Our build, installed as the guest sees it."""
        return build.install(self.kernel, self.arch)

    def module(self, name: str) -> Path:
        """Returns the file of one of our modules."""
        return self.root / f"usr/lib/modules/{self.release}/extra/{name}.ko"


_STABLE = Kernel("6.12", "6.12-amd64")

PLATFORMS = {
    platform.name: platform
    for platform in (
        Platform("6.1", Kernel("6.1", "amd64")),
        Platform("6.12", _STABLE),
        Platform("5.10", Kernel("5.10", "amd64", debian="bullseye")),
        Platform("newest", Kernel("newest", "amd64", debian="trixie-backports")),
        Platform("rt", Kernel("rt", "6.12-rt-amd64")),
        Platform("i386", Kernel("i386", "686-pae", "i386"), "i386"),
        Platform("compat", _STABLE, "i386"),
        Platform("debug", DebugKernel("debug", "", debian=HOST_RELEASE)),
    )
}
