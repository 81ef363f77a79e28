# SPDX-License-Identifier: GPL-2.0-only
"""The real DKMS installs, skips and removes the modules as dkms.conf says."""

import shutil
import subprocess

import pytest

from harness import TOP, build, packages
from harness.host import CACHE, cached, run

LIST = """
kernel_source_dir=$1
source "$0"
for i in "${!BUILT_MODULE_NAME[@]}"; do
    echo "${BUILT_MODULE_LOCATION[i]}/${BUILT_MODULE_NAME[i]}.ko"
done
"""


def built_modules(platform):
    tree = build.modules(platform.kernel)
    return {*tree.glob("kmod/*.ko"), *tree.glob("probes/**/*.ko")}


def test_dkms_conf_names_every_module_that_is_built(platform):
    named = run("bash", "-c", LIST, TOP / "dkms.conf", platform.headers).split()
    tree = build.modules(platform.kernel)
    assert {tree / name for name in named} == built_modules(platform)


@pytest.fixture
def dkms(platform, tmp_path):
    """Runs DKMS in private folders, on a source whose build is already done."""
    program = cached(
        CACHE / "dkms",
        lambda folder: packages.unpack(folder, "amd64", ["dkms"], release="bookworm"),
    )
    source = tmp_path / "src" / "tracemark-1"
    for name in ("include", "kmod", "probes"):
        shutil.copytree(TOP / name, source / name)
    shutil.copy(TOP / "Kbuild", source)
    for module in built_modules(platform):
        shutil.copy(module, source / module.parent.name)
    conf = (TOP / "dkms.conf").read_text().replace("#MODULE_VERSION#", "1")
    (source / "dkms.conf").write_text(f"{conf}MAKE=': make'\nCLEAN=true\nSTRIP=no\n")
    shutil.copytree(platform.headers, tmp_path / "headers", symlinks=True)
    (tmp_path / "headers/scripts").unlink()  # so that it signs nothing
    (tmp_path / "tree").mkdir()

    def run_dkms(verb, release=platform.release, arch="x86_64"):
        (tmp_path / "modules" / release).mkdir(parents=True, exist_ok=True)
        argv = [
            *("unshare", "--map-root-user", program / "usr/sbin/dkms"),
            *(verb, "tracemark/1", "--no-depmod", "-k", release, "-a", arch),
            *("--sourcetree", tmp_path / "src", "--dkmstree", tmp_path / "tree"),
            *("--installtree", tmp_path / "modules"),
            *("--kernelsourcedir", tmp_path / "headers"),
        ]
        return subprocess.run(argv, capture_output=True, text=True)

    return run_dkms


@pytest.mark.kernel("6.1")
def test_dkms_removes_every_module_after_the_headers_went(dkms, platform, tmp_path):
    def installed():
        return {path.name for path in (tmp_path / "modules").rglob("*.ko")}

    result = dkms("install")
    assert installed() == {path.name for path in built_modules(platform)}, result
    shutil.rmtree(tmp_path / "headers")
    # Nor may it matter what the environment asks for now.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TRACEMARK_SYSTEMS", "timer")
        result = dkms("remove")
    assert (result.returncode, installed()) == (0, set()), result


@pytest.mark.kernel("6.1")
def test_dkms_skips_what_is_not_supported(dkms, tmp_path):
    skipped = 77
    for release in ("4.19.0-27-amd64", "5.4.0-200-generic", "5.9.16"):
        assert dkms("build", release).returncode == skipped
    assert dkms("build", arch="aarch64").returncode == skipped
    assert dkms("build", "5.10.0-32-amd64").returncode == 0
    (tmp_path / "headers/.config").write_text("CONFIG_NET=y\n")
    assert dkms("build", "10.0.1").returncode == skipped
