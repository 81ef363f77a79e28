# SPDX-License-Identifier: GPL-2.0-only
"""MARK as compilers build it, and what tracectl list --program finds in a file."""

import json
import os
import random
import re
import shutil
import subprocess

import pytest

from harness import TOP

STRICT = ["-Wall", "-Wextra", "-Wshadow", "-pedantic", "-Werror", f"-I{TOP}/include"]
SOURCE = r"""
#include <inttypes.h>
#include <tracemark/marker.h>
struct bits { unsigned three : 3; };
int main(int argc, char **argv)
{
	struct bits bits = { 2 };
	char buffer[] = "abc";
	uint64_t id = argc;
	short half = 1;

	MARK(none, "");
	MARK(ask, "id %" PRIu64 " \"path\" %s $ {a|b} \\ 100%%\n", id, argv[0]);
	MARK(odd, "buf %s bits %u half %hd pad %*d", buffer, bits.three, half, 4, argc);
	return 0;
}
"""
FIELDS = {
    "none": "",
    "ask": "u64 id, string path",
    "odd": "string buf, u32 bits, s16 half, s32 pad",
}


def build(folder, command, source=SOURCE, name="app"):
    argv = [*command.split(), *STRICT, "-o", folder / name, "-"]
    argv.insert(1, "-xc++" if "++" in argv[0] else "-xc")
    return subprocess.run(argv, input=source, capture_output=True, text=True)


@pytest.fixture
def run(tracectl):
    def run_list(*arguments, **options):
        argv = [tracectl, "list", *arguments]
        return subprocess.run(
            argv, capture_output=True, text=True, errors="replace", **options
        )

    return run_list


@pytest.fixture
def listed(run):
    """Maps the part of each name after the file to its fields."""

    def events(*arguments, **options):
        done = run("--json", *arguments, **options)
        assert done.returncode == 0, done.stderr
        return {
            re.sub("{.*}", "", event["name"]).split(":", 2)[2]: ", ".join(
                f"{field['type']} {field['name']}" for field in event["fields"]
            )
            for event in json.loads(done.stdout)["events"]
        }

    return events


@pytest.fixture
def server(build_dir, tmp_path):
    return shutil.copy(build_dir / "programs/marked_server", tmp_path / "srv")


@pytest.mark.parametrize(
    "command",
    [
        "gcc -std=c99 -O0",
        "gcc -O2 -m32 -s",
        "gcc -O2 -shared -fPIC -ffunction-sections -Wl,--gc-sections",
        "clang -O2 -s",
        "g++ -std=c++11 -O2 -flto",
        "clang++ -std=c++20 -O1",
    ],
)
def test_the_format_names_and_types_the_fields(listed, tmp_path, command):
    done = build(tmp_path, command)
    assert done.returncode == 0, done.stderr
    expected = {f"app:{name}": fields for name, fields in FIELDS.items()}
    assert listed(f"usdt:{tmp_path}/app") == expected
    if "-shared" not in command:
        subprocess.run(tmp_path / "app", check=True)


@pytest.mark.parametrize("spelling", ["shop", '"shop"'])
def test_the_provider_can_be_chosen(listed, tmp_path, spelling):
    build(tmp_path, f"gcc -DTRACEMARK_PROVIDER={spelling}")
    assert set(listed(f"usdt:{tmp_path}/app")) == {f"shop:{name}" for name in FIELDS}


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ('"n %s", 1', "-Werror=format"),
        ('"n %f", 1.5', "only integers, pointers and strings"),
        (f'"{"%d" * 13}"{", 1" * 13}', "at_most_12_arguments"),
    ],
)
def test_a_wrong_marker_does_not_compile(tmp_path, arguments, complaint):
    source = SOURCE.replace('MARK(none, "")', f"MARK(wrong, {arguments})")
    assert complaint in build(tmp_path, "gcc", source).stderr


def test_functions_are_typed_by_debug_information_wherever_it_is(listed, run, server):
    typed = "s32 id, string path, s16 small, s64 wide, u8 byte, s32 sixth, s32 seventh"
    assert listed("--program", server, "handle") == {"handle": typed}
    assert listed(f"uretprobe:{server}:verdict") == {"verdict": "string ret"}

    split = "objcopy --only-keep-debug srv srv.debug; strip srv"
    link = "objcopy --add-gnu-debuglink=srv.debug srv"
    subprocess.run(f"{split}; {link}", shell=True, cwd=server.parent, check=True)
    assert listed("--program", server, "handle") == {"handle": typed}

    # Another build's symbols would put probes inside instructions.
    build(server.parent, "gcc -g -Dmain=handle -shared -fPIC", name="srv.debug")
    assert "is stripped; install its debug" in run(f"uprobe:{server}:handle").stderr
    assert "srv:request_begin" in listed("--program", server)


def test_cpp_functions_go_by_their_plain_names(listed, tmp_path):
    source = "namespace shop { struct Cart { int add(long n); }; }\n"
    source += "int shop::Cart::add(long n) { return n; }"
    build(tmp_path, "g++ -g -shared -fPIC", source)
    for symbol in "shop::Cart::add", "_ZN4shop4Cart3addEl":
        assert listed(f"uprobe:{tmp_path}/app:{symbol}") == {symbol: "u64 this, s64 n"}


def test_types_can_be_given(listed, server):
    assert listed(f"usdt:{server}:request_end+job:x32+") == {
        "srv:request_end": "u32 job, s32 status"
    }
    fields = listed("uprobe:libc:getenv+name:str")
    assert fields == {"getenv": "string name"}


@pytest.mark.parametrize("name", ["libc", "c", "libc.so", "libc.so.6"])
def test_a_library_goes_by_its_name(run, name):
    names = run("--names", "--program", name, "getenv").stdout
    assert names.endswith("/libc.so.6:getenv\n")


def test_a_program_goes_by_path_or_command(listed, server, tmp_path):
    folder = tmp_path / "my dir, é:[1]"
    folder.mkdir()
    shutil.copy(server, folder)
    for name, options in (
        ("./srv", {"cwd": folder}),
        ("srv", {"cwd": folder}),
        ("srv", {"env": os.environ | {"PATH": str(tmp_path)}}),
        (f"{tmp_path}/s?v", {}),
    ):
        assert set(listed(f"usdt:{name}:step", **options)) == {"srv:step"}, name
    assert "srv:step" in listed("--program", folder / "srv")


@pytest.mark.parametrize(
    ("pattern", "complaint"),
    [
        ("uprobe:./srv:handel", "did you mean handle?"),
        ("usdt:./srv:request_start_x_y", "'tracectl list --program"),
        ("usdt:./srv:other:step", "did you mean srv:step?"),
        ("uprobe:./srv", "lacks a part"),
        ("uprobe:./srv:handle+8", "leave the offset out"),
        ("uprobe:./srv:handle+n:float", "'float' is no type"),
        ("uprobe:./srv:handle+path", "two of its arguments are called path"),
        ("usdt:./srv:step+a+b", "it has 1 arguments to record, not 2"),
        ("uretprobe:./srv:_start", "would break the program"),
        ("uprobe:libc:strlen", "a version for this CPU"),
        ("uprobe:no-such-program:main", "no command on PATH"),
        ("uprobe:./gone:main", "No such file"),
        ("uprobe:./fifo:main", "is not a file"),
        ("uprobe:./script:main", "is a script"),
        ("uprobe:./empty:main", "is no program"),
        ("uprobe:./cut:main", "is damaged"),
    ],
)
def test_what_cannot_be_probed_is_explained(run, server, pattern, complaint):
    folder = server.parent
    os.mkfifo(folder / "fifo")
    (folder / "script").write_text("#!/bin/sh\n")
    (folder / "empty").touch()
    (folder / "cut").write_bytes(server.read_bytes()[:9000])
    done = run(pattern, cwd=folder, timeout=60)
    assert done.returncode and complaint in done.stderr, done.stderr


def test_a_damaged_file_is_listed_or_refused(run, server):
    chance, whole = random.Random(1), server.read_bytes()
    notes = whole.index(b"stapsdt\0")
    for _ in range(60):
        damaged = bytearray(whole)
        for _ in range(chance.choice([1, 4, 30])):
            low, high = chance.choice(
                [(0, 900), (notes, notes + 2000), (notes, len(whole))]
            )
            damaged[chance.randrange(low, high)] = chance.randrange(256)
        server.write_bytes(damaged)
        done = run("--program", server, timeout=60)
        assert done.returncode in (0, 1), done.stderr
