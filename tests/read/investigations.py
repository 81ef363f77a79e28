# SPDX-License-Identifier: GPL-2.0-only
"""Runs the commands of docs/investigations.md, and compares what they print."""

import os
import re
import subprocess

from harness.host import TOP

PAGE = (TOP / "docs/investigations.md").read_text()


def _commands(section):
    """Each command of its console blocks, with the lines under it."""
    text = "".join(re.findall(r"```console\n(.*?)```", section, re.S))
    parts = [part.splitlines() for part in re.split(r"(?m)^\$ ", text)[1:]]
    return [(lines[0], lines[1:]) for lines in parts]


SECTIONS = {
    section.partition("\n")[0]: _commands(section)
    for section in PAGE.split("\n## ")[1:]
}


def _shape(line):
    """A line less its figures and its place in the tree, and its lesser causes."""
    line = re.sub(r"^(of the [^,]*),.*|, in \S+ stretches", r"\1", line)
    line = re.sub(r"(an? )?\d[\d.,]*( (ns|us|ms|s|KiB)\b)?", "N", line)
    return " ".join(line.strip(" │├└").split())


def _missing(expected, output):
    shapes = {_shape(line) for line in output.splitlines()}
    return [line for line in expected if _shape(line) not in shapes | {"", "..."}]


def await_explanation(guest, pattern):
    """Sleeps in the guest, since asking more often would take the explainer's CPU."""
    guest.run(
        f"until tracectl status | grep -qE '^  why +{pattern}'; do sleep 0.5; done",
        timeout=900,
    )


def check_in_guest(title, guest):
    for command, expected in SECTIONS[title]:
        # The reader gives the daemon a moment.
        if command.startswith("tracectl status"):
            await_explanation(guest, r"\w")
        output = guest.run(f"cd /tmp; export LC_ALL=C; {command}").stdout
        print(f"$ {command}\n{output}", end="")
        assert _missing(expected, output) == []


def check_on_host(title, tracectl, folder):
    """The caller has done what virsh would."""
    environment = os.environ | {"PATH": f"{tracectl.parent}:{os.environ['PATH']}"}
    for command, expected in SECTIONS[title]:
        if not command.startswith("virsh"):
            output = subprocess.check_output(
                command, shell=True, cwd=folder, env=environment, text=True
            )
            print(f"$ {command}\n{output}", end="")
            assert _missing(expected, output) == []
