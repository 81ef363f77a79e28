# SPDX-License-Identifier: GPL-2.0-only
"""Runs every linter on the given files, or on the whole project."""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from . import build, releases
from .host import CACHE, TOP, CommandError, cached, run
from .kernels import source_archive
from .platforms import PLATFORMS

BATCH = 20  # files for one run of a linter that is slow to start
KERNEL_CODE = (
    "kmod/",
    "probes/",
    "examples/driver/",
    "tests/modules/",
    "bench/modules/",
    "bench/lttng/",
    "bench/sites/",
    "tests/samples/release-1.0/mydrv.c",
)
# Rules about the kernel's own types, helpers and headers. GLib's cleanups need
# typedefs, and an argv is no constant table.
KERNEL_ONLY_RULES = (
    "ARRAY_SIZE,CAMELCASE,CONST_STRUCT,ENOSYS,INCLUDE_LINUX,NAKED_SSCANF,"
    "NEW_TYPEDEFS,PREFER_DEFINED_ATTRIBUTE_MACRO,PREFER_FALLTHROUGH,"
    "PREFER_KERNEL_TYPES,SSCANF_TO_KSTRTO,STATIC_CONST_CHAR_ARRAY,STRCPY,STRNCPY,"
    "VOLATILE"
)
# checkpatch reads C++ templates as comparisons, and this one's macros list statements.
CPP_HEADER = "include/tracemark/program_marker.h"
CPP_RULES = (
    "CONSTANT_COMPARISON,SINGLE_STATEMENT_DO_WHILE_MACRO,SPACING,TRAILING_SEMICOLON"
)
# What kbuild passes to sparse, beside the compiler's arguments.
SPARSE = (
    "sparse -D__linux__ -D__STDC__ -D__x86_64__ --arch=x86 -m64 -Wbitwise "
    "-Wno-return-void -Wno-unknown-attribute"
)


@dataclass(frozen=True)
class Check:
    argv: list[str]
    folder: Path = TOP
    findings: str = ""  # a pattern, for a linter whose status says too little

    def complaint(self) -> str:
        done = subprocess.run(
            self.argv, cwd=self.folder, capture_output=True, text=True, errors="replace"
        )
        output = done.stdout + done.stderr
        if not done.returncode:
            found = re.findall(self.findings, output) if self.findings else []
            output = "\n".join(found)
        elif not output:
            output = f"status {done.returncode}"
        else:
            output = output.rstrip()
        failed = done.returncode or output
        return f"== {Path(self.argv[0]).name}\n{output}" if failed else ""


def checkpatch() -> Path:
    def extract(folder: Path) -> None:
        names = ("checkpatch.pl", "spelling.txt", "const_structs.checkpatch")
        members = [f"linux-source-6.12/scripts/{name}" for name in names]
        run(
            "tar", "-xf", source_archive(), "--strip-components=2", *members, cwd=folder
        )

    return cached(CACHE / "checkpatch", extract) / "checkpatch.pl"


def style_checks(files: list[str], fix: bool) -> Iterator[Check]:
    if not files:
        return
    clang_format = [*releases.prefix("bookworm", "clang-format"), "clang-format"]
    if fix:
        run(*clang_format, "-i", *files)
    kernel = [file for file in files if file.startswith(KERNEL_CODE)]
    user = [file for file in files if not file.startswith(KERNEL_CODE)]
    for group, options in (
        (kernel, []),
        (
            [file for file in user if file != CPP_HEADER],
            ["--ignore", KERNEL_ONLY_RULES],
        ),
        (
            [file for file in user if file == CPP_HEADER],
            ["--ignore", f"{KERNEL_ONLY_RULES},{CPP_RULES}"],
        ),
    ):
        for first in range(0, len(group), BATCH):
            batch = group[first : first + BATCH]
            yield Check([*clang_format, "--dry-run", "--Werror", *batch])
            yield Check([str(checkpatch()), *options, "--file", *batch])


def tidy_checks(files: list[str]) -> Iterator[Check]:
    sources = [file for file in files if file.endswith(".c")]
    if not (sources := [file for file in sources if not file.startswith(KERNEL_CODE)]):
        return
    listing = (build.tools() / "compile_commands.json").read_text()
    built = {command["file"] for command in json.loads(listing)}
    for file in sources:
        # Clang-tidy would guess the flags of a file that CMake does not build.
        flags = ["--", "-D_GNU_SOURCE", "-I.", "-Iinclude", "-Itests/unit/shim"]
        if str(TOP / file) in built:
            flags = ["-p", str(build.tools())]
        elif file.startswith("tests/fuzz/"):
            flags = ["-p", str(build.fuzzers().parent)]
        elif file.startswith("parquet/"):
            if not (folder := build.parquet()):
                print(f"clang-tidy skips {file}: it takes micromamba to get duckdb.h")
                continue
            flags = ["-p", str(folder)]
        yield Check(["clang-tidy", "--quiet", file, *flags])


def sparse_checks(files: list[str]) -> Iterator[Check]:
    for file in files:
        if not (file.startswith(KERNEL_CODE) and file.endswith(".c")):
            continue
        tree = build.modules(PLATFORMS["6.1"].kernel)
        source = tree / file
        saved = source.with_name(f".{source.stem}.o.cmd")
        # Kbuild leaves out the benchmark's own builds, and probes that do not compile.
        if not saved.exists():
            continue
        command = saved.read_text().partition("gcc ")[2].partition(" -c -o ")[0]
        flags = [flag for flag in shlex.split(command) if not flag.startswith("-Wp,")]
        yield Check(
            [*SPARSE.split(), *flags, str(source)],
            folder=tree.parent / "headers",
            findings=rf"{re.escape(str(tree))}/\S+ (?:warning|error): .*",
        )


def python_checks(files: list[str], fix: bool) -> Iterator[Check]:
    if not files:
        return
    if fix:
        run("ruff", "check", "--fix-only", *files)
        run("ruff", "format", *files)
    yield Check(["ruff", "check", "--output-format=concise", *files])
    yield Check(["ruff", "format", "--check", *files])
    typed = [
        file
        for file in files
        if file.startswith("tests/harness/")
        or not (file.startswith("tests/") or Path(file).name.startswith("test_"))
    ]
    if typed:
        yield Check(["mypy", "--scripts-are-modules", *typed])


def language(file: str) -> str:
    with open(file, errors="replace") as text:
        first = text.readline()
    if first.startswith("#!"):
        return "py" if "python" in first else "sh" if "sh" in first else ""
    return {".c": "c", ".h": "c", ".py": "py", ".sh": "sh", ".bash": "sh"}.get(
        Path(file).suffix, ""
    )


def checks(paths: list[Path], fix: bool) -> Iterator[Check]:
    listing = run("git", "ls-files", "-z", "-co", "--exclude-standard", "--", *paths)
    files: dict[str, list[str]] = {"c": [], "py": [], "sh": [], "": []}
    for file in filter(os.path.isfile, listing.split("\0")):
        files[language(file)].append(file)

    yield from python_checks(files["py"], fix)
    if files["sh"]:
        yield Check(["shellcheck", "--external-sources", "--format=gcc", *files["sh"]])
    yield from style_checks(files["c"], fix)
    yield from tidy_checks(files["c"])
    yield from sparse_checks(files["c"])


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/lint", description=__doc__)
    parser.add_argument("--fix", action="store_true", help="reformat the files first")
    parser.add_argument("paths", nargs="*", type=Path, help="files or folders")
    arguments = parser.parse_args()
    paths = [path.resolve() for path in arguments.paths]
    if missing := [str(path) for path in paths if not path.exists()]:
        parser.error(f"no such file: {', '.join(missing)}")

    os.chdir(TOP)
    try:
        todo = list(checks(paths, arguments.fix))
    except CommandError as error:
        sys.exit(str(error))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        complaints = list(filter(None, pool.map(Check.complaint, todo)))
    summary = f"lint: {len(complaints)} of {len(todo)} checks failed"
    print(*complaints, summary, sep="\n")
    return bool(complaints)


if __name__ == "__main__":
    sys.exit(main())
