# SPDX-License-Identifier: GPL-2.0-only
"""A guest's first root file system: busybox, the agent and a small /etc."""

import lzma
import shutil
from functools import cache
from pathlib import Path

from .host import CACHE, HARNESS, cached, digest, link, run
from .kernels import Kernel
from .packages import unpack

MODULES = ("virtio_pci", "virtio_console", "9pnet_virtio", "9p", "overlay")
FOLDERS = "busybox dev etc mnt modules proc root run sys tmp usr var/lib var/log"
FILES = {
    "etc/passwd": "root:x:0:0::/root:/bin/bash\n"
    "member1:x:1001:1001::/tmp:/bin/bash\n"
    "member2:x:1002:1002::/tmp:/bin/bash\n"
    "outsider:x:1003:1003::/tmp:/bin/bash\n"
    "nobody:x:65534:65534::/:/bin/false\n",
    "etc/group": "root:x:0:\ntracing:x:900:member1,member2\n"
    "member1:x:1001:\nmember2:x:1002:\noutsider:x:1003:\nnogroup:x:65534:\n",
    "etc/hosts": "127.0.0.1 localhost guest\n::1 localhost\n",
}
LINKS = {
    "bin": "usr/bin",
    "sbin": "usr/sbin",
    "lib": "usr/lib",
    "lib64": "usr/lib64",
    "etc/alternatives/awk": "/usr/bin/mawk",
    "etc/alternatives/which": "/usr/bin/which.debianutils",
    "etc/mtab": "/proc/self/mounts",
    "var/run": "/run",
    "var/tmp": "/tmp",
}


def build_agent(path: Path, arch: str) -> None:
    width = "-m32" if arch == "i386" else "-m64"
    run("gcc", width, "-O2", "-static", "-s", HARNESS / "agent.c", "-o", path)


def _add_programs(root: Path, arch: str) -> None:
    package = cached(
        CACHE / "busybox" / arch,
        lambda folder: unpack(folder, arch, ["busybox-static"], release="bookworm"),
    )
    busybox = shutil.copy(package / "bin" / "busybox", root / "busybox")
    for applet in set(run(busybox, "--list").split()) - {"busybox"}:
        link(root / "busybox" / applet, "busybox")
    build_agent(root / "agent", arch)
    shutil.copy(HARNESS / "init.sh", root / "init")
    (root / "init").chmod(0o755)


def _add_modules(root: Path, kernel: Kernel) -> None:
    """Numbers the modules in the order in which they must load."""
    plan = run(
        "modprobe",
        f"--dirname={kernel.folder}",
        f"--set-version={kernel.release}",
        "--show-depends",
        "--all",
        *MODULES,
    )
    paths = [line.split()[1] for line in plan.splitlines() if line.startswith("insmod")]
    for number, path in enumerate(dict.fromkeys(paths)):
        data = Path(path).read_bytes()
        if path.endswith(".xz"):
            data = lzma.decompress(data)
        (root / "modules" / f"{number:02}.ko").write_bytes(data)


@cache
def initramfs(kernel: Kernel) -> Path:
    """Returns the archive for `kernel`, which holds nothing of our build."""

    def fill(folder: Path) -> None:
        root = folder / "root"
        for name in FOLDERS.split():
            (root / name).mkdir(parents=True)
        for name, text in FILES.items():
            (root / name).write_text(text)
        for name, target in LINKS.items():
            link(root / name, target)
        _add_programs(root, kernel.arch)
        _add_modules(root, kernel)
        run("chmod", "-R", "a+rX", root)
        run("sh", "-c", "find . | cpio -o -H newc -R 0:0 >../initramfs", cwd=root)
        shutil.rmtree(root)

    inputs = [
        (HARNESS / name).read_text() for name in ("agent.c", "init.sh", "initramfs.py")
    ]
    folder = CACHE / "initramfs" / digest(kernel.identity, inputs)
    return cached(folder, fill) / "initramfs"
