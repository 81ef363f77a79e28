# SPDX-License-Identifier: GPL-2.0-only
"""Dependencies run one way: between folders, and between files."""

import json
import re
import shlex
import subprocess

import pytest

from harness import TOP, build

LAYERS = ["spec", "host", "libctl", "trace", "analysis", "program", "daemon", "cli"]


def linked(objects):
    """Maps each name to those whose symbols its object file uses."""
    owners, needs = {}, {}
    for name, path in objects.items():
        lines = subprocess.check_output(["nm", "-gP", path], text=True).splitlines()
        symbols = [line.split()[:2] for line in lines]
        owners |= {symbol: name for symbol, kind in symbols if kind != "U"}
        needs[name] = [symbol for symbol, kind in symbols if kind == "U"]
    return {name: {owners[s] for s in needs[name] if s in owners} for name in objects}


def circles(uses):
    """Returns each set of files that all reach one another."""
    reach = {name: set(used) for name, used in uses.items()}
    for via in uses:
        for reached in reach.values():
            if via in reached:
                reached |= reach[via]
    groups = {
        tuple(sorted(other for other in reach[name] if name in reach.get(other, ())))
        for name in uses
    }
    return sorted(group for group in groups if len(group) > 1)


def test_a_circle_is_found():
    uses = {"a": {"a", "b"}, "b": {"c"}, "c": {"a", "d"}, "d": {"d"}}
    assert circles(uses) == [("a", "b", "c")]


def test_no_files_of_user_space_form_a_circle(build_dir):
    """Sources use those whose functions they call, and headers those they include."""
    objects, uses = {}, {}
    for layer in LAYERS:
        folder = build_dir / f"CMakeFiles/{layer}_objects.dir"
        for source in (TOP / layer).rglob("*.c"):
            objects[str(source)] = folder / f"{source.relative_to(TOP)}.o"
        for header in (TOP / layer).rglob("*.h"):
            names = re.findall(r'^#include "(.*)"', header.read_text(), re.MULTILINE)
            tops = (header.parent, TOP / layer)
            uses[str(header)] = {str(top / name) for name in names for top in tops}
    uses |= linked(objects)
    assert len(uses) > 100
    assert circles(uses) == []


@pytest.mark.kernel("6.1")
def test_the_modules_only_circles_are_those_that_the_manual_explains(platform):
    tree = build.modules(platform.kernel) / "kmod"
    uses = linked({c.name: tree / f"{c.stem}.o" for c in (TOP / "kmod").glob("*.c")})
    page = (TOP / "docs/architecture.md").read_text()
    table = page.partition("| Circle |")[2].partition("\n\n")[0]
    rows = [row.split("|")[1] for row in table.splitlines()[2:]]
    explained = [tuple(sorted(re.findall(r"`(.*?)`", row))) for row in rows]
    assert len(uses) > 30
    assert circles(uses) == sorted(explained)


def compiles(build_dir, layer, header):
    commands = json.loads((build_dir / "compile_commands.json").read_text())
    command = next(c for c in commands if c["file"].startswith(f"{TOP}/{layer}/"))
    argv = shlex.split(command["command"].partition(" -o ")[0])
    argv += ["-fsyntax-only", "-xc", "-"]
    source = f'#include "{header}"\n'.encode()
    return not subprocess.run(argv, input=source, capture_output=True).returncode


@pytest.mark.parametrize(
    ("layer", "allowed", "forbidden"),
    [
        ("spec", "error.h", "machine.h"),
        ("host", "error.h", "ctf/log.h"),
        ("libctl", "machine.h", "ctf/log.h"),
        ("trace", "error.h", "model.h"),
        ("analysis", "ctf/log.h", "client.h"),
        ("daemon", "ctf/log.h", "client.h"),
        ("cli", "client.h", "session/table.h"),
    ],
)
def test_a_header_against_the_layers_is_not_found(build_dir, layer, allowed, forbidden):
    assert any((TOP / other / forbidden).exists() for other in LAYERS)
    assert compiles(build_dir, layer, allowed)
    assert not compiles(build_dir, layer, forbidden)


@pytest.mark.parametrize("function", ["tm_call", "poptGetContext"])
def test_a_call_against_the_layers_does_not_link(build_dir, tmp_path, function):
    """As if trace/ had declared a function of libctl/, or of a package, by hand."""
    (tmp_path / "a.c").write_text(
        f"int {function}(); int a() {{ return {function}(); }}"
    )
    steps = subprocess.check_output(
        ["ninja", "-t", "commands", "-s", "libtrace_alone.so"], cwd=build_dir, text=True
    )
    link = steps.strip().replace(
        "-o libtrace_alone.so", f"-o {tmp_path}/a.so {tmp_path}/a.c"
    )
    done = subprocess.run(
        link, shell=True, cwd=build_dir, capture_output=True, text=True
    )
    assert f"undefined reference to `{function}'" in done.stderr


def test_the_library_needs_no_glib_which_would_abort_its_caller(build_dir):
    argv = ["readelf", "-d", build_dir / "libtracectl.so.1"]
    needed = re.findall(
        r"NEEDED.*\[(.*?)\.so", subprocess.check_output(argv, text=True)
    )
    assert "libc" in needed and "libglib-2.0" not in needed
