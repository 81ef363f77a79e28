# SPDX-License-Identifier: GPL-2.0-only
"""Incremental builds of the tools and the modules, under build/check."""

import os
import shutil
from functools import cache
from pathlib import Path

from . import packages, releases
from .host import BUILD, CACHE, TOP, cached, digest, link, locked, run
from .kernels import Kernel

# With paths relative to the checkout, all checkouts share ccache's results.
CCACHE = ["ccache"] if shutil.which("ccache") else []
ENVIRONMENT = os.environ | {
    "CCACHE_BASEDIR": str(TOP),
    "CCACHE_DEPEND": "1",  # a miss then runs no extra preprocessor
    "CCACHE_NOHASHDIR": "1",
    "CCACHE_SLOPPINESS": "include_file_ctime,include_file_mtime",
    "CMAKE_BUILD_PARALLEL_LEVEL": str(len(os.sched_getaffinity(0))),
}

MODULE_SOURCES = (
    "Kbuild include kmod probes examples/driver tests/modules bench/modules "
    "scripts/build-modules tests/harness/build.py"
)
I386_PACKAGES = (
    "bash bsdutils coreutils dash diffutils findutils grep gzip kmod mawk mount "
    "procps sed tar util-linux e2fsprogs iproute2 strace kexec-tools makedumpfile "
    "babeltrace2 libbabeltrace2-dev libbpf-dev libc6-dev libcmocka-dev "
    "libelf-dev libglib2.0-dev libjson-c-dev libkdumpfile-dev libkmod-dev "
    "libmnl-dev libpopt-dev libtraceevent-dev libtracefs-dev liburcu-dev "
    "libdw-dev libiberty-dev libsqlite3-dev libzstd-dev"
)


@cache
def system(arch: str) -> Path:
    """Returns the root of a Debian system with the programs of `arch`."""
    if arch == "amd64":
        return Path("/")
    return releases.system(packages.HOST_RELEASE, arch, I386_PACKAGES)


def _cmake(name: str, options: list[str], *targets: str) -> Path:
    folder = BUILD / name
    with locked(folder):
        if not (folder / "build.ninja").exists():
            run(
                "cmake",
                f"-S{TOP}",
                f"-B{folder}",
                "-GNinja",
                f"-DCMAKE_C_COMPILER_LAUNCHER={''.join(CCACHE)}",
                "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
                "-DCMAKE_INSTALL_PREFIX=/usr",
                "-DTRACEMARK_MODULES=OFF",
                "-DTRACEMARK_WERROR=ON",
                *options,
            )
        run("cmake", "--build", folder, "--", "--quiet", *targets, env=ENVIRONMENT)
    return folder


@cache
def tools(arch: str = "amd64") -> Path:
    """Builds user space, tests included, and returns the build folder."""
    options = ["-DTRACEMARK_TESTS=ON"]
    if arch == "i386":
        options += [
            f"-DCMAKE_TOOLCHAIN_FILE={TOP}/cmake/i386.cmake",
            f"-DCMAKE_SYSROOT={system(arch)}",
        ]
    return _cmake(arch, options)


@cache
def fuzzers() -> Path:
    """Builds the fuzzers and returns their folder."""
    options = [
        "-DTRACEMARK_FUZZ=ON",
        "-DCMAKE_C_COMPILER=clang",
        "-DCMAKE_C_FLAGS_RELWITHDEBINFO=-O1 -gline-tables-only",
    ]
    return _cmake("fuzz", options, "fuzzers") / "fuzz"


@cache
def thread_checked_daemon() -> Path:
    """Builds tracectld with ThreadSanitizer and returns its path."""
    options = ["-DCMAKE_C_FLAGS_RELWITHDEBINFO=-O1 -g1 -fsanitize=thread"]
    return _cmake("threads", options, "tracectld") / "tracectld"


@cache
def parquet() -> Path | None:
    """Returns a folder whose tracectl writes Parquet; None without micromamba."""
    if not shutil.which("micromamba"):
        return None
    create = ["micromamba", "create", "--yes", "--channel", "conda-forge"]
    duckdb = cached(
        CACHE / "duckdb",
        lambda folder: run(*create, "--prefix", folder / "env", "libduckdb-devel"),
    )
    options = [
        f"-DDUCKDB_INCLUDE_DIR={duckdb}/env/include",
        f"-DDUCKDB_LIBRARY={duckdb}/env/lib/libduckdb.so",
    ]
    folder = _cmake("parquet", options, "tracectl-parquet")
    with locked(folder):
        (folder / "tracectl").unlink(missing_ok=True)
        os.link(tools() / "tracectl", folder / "tracectl")
    return folder


def kbuild(kernel: Kernel, folder: Path, *arguments: str) -> str:
    """Builds all modules in `folder` and returns the build's output."""
    # Kbuild runs in the headers' folder. Seen from this copy of it, the
    # sources have the same relative paths in every checkout.
    headers = folder / "headers"
    with locked(folder):
        for entry in kernel.headers.iterdir():
            link(headers / entry.name, entry)
        return run(
            *kernel.toolchain,
            TOP / "scripts" / "build-modules",
            headers,
            folder / "modules",
            "TRACEMARK_TESTS=y",
            f"CC={' '.join([*CCACHE, 'gcc'])}",
            "KCFLAGS=-Werror -g1",
            "CONFIG_DEBUG_INFO_BTF_MODULES=",
            *arguments,
            env=ENVIRONMENT,
        )


def _versions(paths: str) -> list[tuple[str, int]]:
    """Returns each file in or under `paths`, with the time of its last change."""
    tops = [TOP / path for path in paths.split()]
    files = [file for top in tops for file in (top, *top.rglob("*")) if file.is_file()]
    return sorted((str(file), file.stat().st_mtime_ns) for file in files)


@cache
def modules(kernel: Kernel) -> Path:
    """Builds the modules, those for tests too, and returns their tree."""
    folder = BUILD / kernel.release
    # Kbuild takes seconds to find that there is nothing to do.
    stamp = folder / "sources"
    sources = digest(kernel.identity, _versions(MODULE_SOURCES))
    if not (stamp.exists() and stamp.read_text() == sources):
        stamp.unlink(missing_ok=True)
        kbuild(kernel, folder)
        stamp.write_text(sources)
    return folder / "modules"


def _install_modules(kernel: Kernel, root: Path) -> None:
    folder = root / "usr" / "lib" / "modules" / kernel.release
    ours = sorted(modules(kernel).rglob("*.ko"))
    # Another process may have a guest that runs on this folder.
    stamp = root / "installed"
    versions = digest(kernel.identity, [(m, m.stat().st_mtime_ns) for m in ours])
    if stamp.exists() and stamp.read_text() == versions:
        return
    stamp.unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "extra").mkdir(parents=True)
    for module in ours:
        os.link(module, folder / "extra" / module.name)
    for name in ("kernel", "modules.builtin", "modules.builtin.modinfo"):
        link(folder / name, kernel.modules / name)
    link(folder / "modules.order", kernel.modules / "modules.order")
    link(folder / "build", kernel.headers)

    def index(saved: Path) -> None:
        run("depmod", "-b", root / "usr", kernel.release)
        for path in folder.glob("modules.*"):
            if not path.is_symlink():
                shutil.move(path, saved)

    # Depmod reads every stock module, so it runs only if its result may differ.
    facts = [
        run("modinfo", "-F", field, *ours)
        for field in ("name", "depends", "softdep", "alias")
    ]
    saved = cached(CACHE / "depmod" / digest(kernel.identity, facts), index)
    shutil.copytree(saved, folder, dirs_exist_ok=True)
    stamp.write_text(versions)


@cache
def install(kernel: Kernel, arch: str) -> Path:
    """Returns a root with the tools of `arch` and the modules for `kernel`."""
    root = BUILD / "roots" / f"{kernel.name}-{arch}"
    environment = os.environ | {"DESTDIR": str(root)}
    with locked(root):
        for component in ([], ["--component", "tests"]):
            run("cmake", "--install", tools(arch), *component, env=environment)
        _install_modules(kernel, root)
    return root
