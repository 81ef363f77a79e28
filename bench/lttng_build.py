# SPDX-License-Identifier: GPL-2.0-only
"""Debian's LTTng, for guests only.

The packages are unpacked and never installed, since installing them would
start a daemon on the host and build modules for its kernel.
"""

import os
import re
import shutil
from pathlib import Path

from harness import TOP, Guest, packages
from harness.host import CACHE, cached, digest, run
from harness.kernels import Kernel

# Debian 12's LTTng modules are older than this kernel.
MODULES_RELEASE = {"6.12": "trixie"}
PROBE_SOURCES = [
    *sorted((TOP / "bench" / "lttng").iterdir()),
    TOP / "bench" / "modules" / "tm_bench_events.h",
]


def tools() -> Path:
    """Returns a root that holds LTTng's programs and libraries."""

    def fill(folder: Path) -> None:
        libraries = packages.dependencies("amd64", "lttng-tools", "liblttng-", "")
        packages.unpack(folder, "amd64", ["lttng-tools", *libraries])

    return cached(CACHE / "lttng" / "tools", fill)


def install_tools(guest: Guest) -> None:
    """Puts LTTng's programs and libraries on a guest's paths."""
    usr = tools() / "usr"
    guest.run(f"""
        cd {usr}
        [ -x /usr/bin/lttng-relayd ] || cp -r --parents bin lib share/xml /usr
    """)


def relay_command(output: str, address: str = "127.0.0.1") -> str:
    """Returns a script that runs a relay on one address of a guest."""
    return (
        f"exec lttng-relayd --output {output} --control-port tcp://{address}:5342 "
        f"--data-port tcp://{address}:5343 --live-port tcp://{address}:5344"
    )


def _tracer(kernel: Kernel) -> Path:
    """Builds LTTng's modules, and returns their tree."""

    def fill(folder: Path) -> None:
        release = MODULES_RELEASE.get(kernel.name, "")
        packages.unpack(folder, "amd64", ["lttng-modules-dkms"], release=release)
        (tree,) = (folder / "usr" / "src").iterdir()
        tree = tree.rename(folder / "tree")
        # The other probes take long to build, and not all of them do build.
        kbuild = tree / "src" / "probes" / "Kbuild"
        needless = r"obj-\S+(?= \+= +(lttng-probe-(?!sched|irq|statedump)|\$\(shell))"
        kbuild.write_text(re.sub(needless, "unused", kbuild.read_text()))
        jobs = f"-j{len(os.sched_getaffinity(0))}"
        quick = ("KCFLAGS=-g0", "CONFIG_DEBUG_INFO_BTF_MODULES=")
        run(
            *kernel.toolchain,
            "make",
            jobs,
            f"KERNELDIR={kernel.headers}",
            *quick,
            cwd=tree,
        )

    return cached(CACHE / "lttng" / kernel.release, fill) / "tree"


def version(kernel: Kernel) -> str:
    """Returns the version of LTTng's modules."""
    return run("modinfo", "-F", "version", modules(kernel) / "lttng-tracer.ko").strip()


def modules(kernel: Kernel) -> Path:
    """Returns a folder for modprobe, with LTTng and its probe for tm_bench."""
    tree = _tracer(kernel)
    path = Path("lib", "modules", kernel.release)

    def fill(folder: Path) -> None:
        for source in PROBE_SOURCES:
            shutil.copy(source, folder)
        (folder / "Kbuild").write_text(
            f"TOP_LTTNG_MODULES_DIR := {tree}\n"
            f"include {tree}/src/Kbuild.common\n"
            f"ccflags-y += -I{tree}/include -I{folder}\n"
            "obj-m := lttng-probe-tm-bench.o\n"
        )
        symbols = f"KBUILD_EXTRA_SYMBOLS={tree}/src/Module.symvers"
        run(*kernel.make, f"M={folder}", symbols)
        (folder / path).mkdir(parents=True)
        built = [*folder.glob("*.ko"), *tree.rglob("*.ko")]
        # Without the lists of built-in modules, libkmod loads nothing.
        for file in [*built, *kernel.modules.glob("modules.builtin*")]:
            shutil.copy(file, folder / path)
        run("depmod", "-b", folder, kernel.release)

    name = digest(kernel.release, [source.read_text() for source in PROBE_SOURCES])
    return cached(CACHE / "lttng" / f"modules-{name}", fill) / path
