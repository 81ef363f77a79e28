# SPDX-License-Identifier: GPL-2.0-only
"""What the compiler makes of a marker, and what it refuses."""

import itertools
import re
import subprocess

import pytest

FUNCTION = """
long {name}(long *counter, int queue, void *skb);
long {name}(long *counter, int queue, void *skb) {{ {body}; return ++*counter; }}
"""
CALL = "void work(long *, int, void *); work(counter, queue, skb);"
MARKER = 'MARK(rx, "queue %d skb %p", queue, skb);'
NOP = re.compile(r"nop|xchg +%ax,%ax|(ds )?lea +(%ds:)?0x0\(%esi.*,%esi")
FRAME = re.compile(r"(sub|lea) +\S+,%esp$")
# What the debug kernel would add to every function
UNDO_DEBUG = """
KASAN_SANITIZE := n
UBSAN_SANITIZE := n
ccflags-remove-$(CONFIG_KASAN) += -fno-omit-frame-pointer
"""


def compile_functions(platform, folder, **bodies):
    text = "".join(FUNCTION.format(name=n, body=body) for n, body in bodies.items())
    (folder / "site.c").write_text("#include <tracemark/marker.h>\n" + text)
    flags = f"ccflags-y += -I{platform.root}/usr/include"
    (folder / "Kbuild").write_text(f"obj-m := site.o\n{flags}\n{UNDO_DEBUG}")
    return subprocess.run(
        [
            *platform.kernel.make,
            f"M={folder}",
            "site.o",
        ],
        capture_output=True,
        text=True,
    )


def likely_path(folder, function):
    """Returns the size and text of each instruction up to the first return."""
    objdump = ["objdump", "-dr", "--insn-width=16", folder / "site.o"]
    listing = subprocess.check_output(objdump, text=True).split(f"<{function}>:")[1]
    listing = re.split(r"\tret|__x86_return_thunk", listing)[0]
    rows = re.findall(r"^ +\w+:\t([0-9a-f ]+)\t(.*)$", listing, re.MULTILINE)
    return [(len(code.split()), text) for code, text in rows]


def added(folder, marked, bare):
    """Returns what a marker adds to the likely path, whatever the registers."""
    instructions = likely_path(folder, marked)
    for _, text in likely_path(folder, bare):
        same = [i for i in instructions if i[1].split()[0] == text.split()[0]]
        instructions.remove(same[-1])
    return instructions


@pytest.mark.smoke
def test_a_disabled_marker_is_one_short_nop(platform, tmp_path):
    done = compile_functions(
        platform,
        tmp_path,
        caller=CALL + CALL,
        marked_caller=CALL + MARKER + CALL,
        leaf="",
        marked_leaf=MARKER,
    )
    assert done.returncode == 0, done.stderr
    extra = added(tmp_path, "marked_caller", "caller")
    if platform.name == "i386":
        # It has too few registers, so a value may move to the stack.
        extra = [(size, text) for size, text in extra if not FRAME.match(text)]
    ((size, text),) = extra
    assert NOP.match(text)
    assert size <= 5

    # A function that called nothing may now save a register, but tests nothing.
    others = [text for _, text in added(tmp_path, "marked_leaf", "leaf")]
    others = list(itertools.filterfalse(FRAME.match, others))
    assert len(list(filter(NOP.match, others))) == 1
    saves = re.compile(r"(push|pop|mov) +%\w+(,%\w+)?$")
    assert all(NOP.match(text) or saves.match(text) for text in others), others


def test_the_compiler_refuses_a_format_that_does_not_fit(platform, tmp_path):
    done = compile_functions(
        platform,
        tmp_path,
        wrong_type='MARK(a, "name %s", queue)',
        too_few='MARK(b, "%d %d", queue)',
        unused='MARK_GENERIC(c, "%d", queue, queue)',
        thirteen=f'MARK(d, "{"%d " * 13}"{", queue" * 13})',
    )
    errors = "\n".join(re.findall(r"error: .*", done.stderr))
    assert done.returncode
    assert re.search(r"format .%s. expects argument of type", errors)
    assert re.search(r"format .%d. expects a matching", errors)
    assert "too many arguments for format" in errors
    assert "a marker takes at most 12 arguments" in errors
