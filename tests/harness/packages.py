# SPDX-License-Identifier: GPL-2.0-only
"""Unpacks Debian packages into a folder, without installing them.

Apt runs on package lists of our own, so this needs no root and the host never
learns of a foreign architecture.
"""

import platform
import re
import tempfile
from functools import cache
from pathlib import Path

from .host import CACHE, CommandError, locked, run

HOST_RELEASE = platform.freedesktop_os_release().get("VERSION_CODENAME", "")
# Where a release's packages come from, if it is not the suite of that name alone
SUITES = {
    "bookworm": ("bookworm", "bookworm-updates", "bookworm-security"),
    "trixie-backports": ("trixie", "trixie-backports"),
}


def _mirror(suite: str) -> str:
    """Returns the address at which the host's apt would look for `suite`."""
    label = "Debian-Security" if suite.endswith("-security") else "Debian"
    query = ["indextargets", "--format", "$(REPO_URI)", f"Label: {label}"]
    if mirrors := run("apt-get", *_apt_options("amd64", ""), *query).split():
        return mirrors[0]
    raise CommandError(f"apt has no source labelled {label}; add one for {suite}")


@cache
def _apt_options(arch: str, release: str) -> list[str]:
    """Updates the lists for `arch` and returns the options that select them.

    With no release, they are those of the host's own sources.
    """
    state = CACHE / "apt" / f"{release}{arch}"
    (state / "lists" / "partial").mkdir(parents=True, exist_ok=True)
    options = [
        f"-oAPT::Architecture={arch}",
        f"-oAPT::Architectures={arch}",
        "-oAPT::Sandbox::User=root",
        "-oDebug::NoLocking=1",
        f"-oDir::State={state}",
        "-oDir::State::status=/dev/null",
        f"-oDir::Cache={state}",
        "-oDir::Cache::pkgcache=pkgcache.bin",
    ]
    with locked(state):
        if release:
            suites = SUITES.get(release, (release,))
            lines = [f"deb {_mirror(suite)} {suite} main\n" for suite in suites]
            (state / "sources.list").write_text("".join(lines))
            options += [
                f"-oDir::Etc::sourcelist={state}/sources.list",
                "-oDir::Etc::sourceparts=-",
            ]
        run("apt-get", *options, "update")
    if release.endswith("-backports"):
        options.append(f"-oAPT::Default-Release={release}")
    return options


def dependencies(arch: str, package: str, pattern: str, release: str) -> list[str]:
    """Returns the direct dependencies of `package` that start with `pattern`."""
    text = run("apt-cache", *_apt_options(arch, release), "depends", package)
    return re.findall(rf"Depends: ({pattern}\S*)", text)


def unpack(
    folder: Path,
    arch: str,
    packages: list[str],
    *,
    recursive: bool = False,
    release: str = "",
) -> None:
    """Unpacks `packages`, and with `recursive` all that they depend on.

    They come from the host's release of Debian, unless another is named.
    """
    with tempfile.TemporaryDirectory(dir=CACHE) as downloads:
        verb = ["download"]
        if recursive:
            verb = [
                f"-oDir::Cache::archives={downloads}",
                "--download-only",
                "--no-install-recommends",
                "--yes",
                "install",
            ]
        run("apt-get", *_apt_options(arch, release), *verb, *packages, cwd=downloads)
        for archive in Path(downloads).glob("*.deb"):
            run(
                "bash",
                "-c",
                'set -o pipefail; dpkg-deb --fsys-tarfile "$0" | '
                'tar -x --keep-directory-symlink -C "$1"',
                archive,
                folder,
            )
