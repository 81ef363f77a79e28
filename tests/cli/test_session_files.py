# SPDX-License-Identifier: GPL-2.0-only
"""Session files as people and their editors write them."""

import re
import subprocess

import pytest

from harness import TOP

SAMPLE = (TOP / "tests/samples/session-v1.ini").read_text()


@pytest.fixture
def check(tracectl, tmp_path):
    def run(content):
        data = content.encode() if isinstance(content, str) else content
        (tmp_path / "a.ini").write_bytes(data)
        argv = [tracectl, "load", "--check", "a.ini"]
        return subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True)

    return run


def lines(pattern, replacement):
    return re.sub(pattern, replacement, SAMPLE, flags=re.MULTILINE)


FORMS = {
    "as it is": SAMPLE,
    "CRLF and a byte-order mark": "\ufeff" + SAMPLE.replace("\n", "\r\n"),
    "CR": SAMPLE.replace("\n", "\r"),
    "no last line end": SAMPLE.rstrip(),
    "indented": lines("^", " \t"),
    "tight": lines(r"^(\S+) = ", r"\1="),
    "colons": lines(r"^(\S+) = ", r"\1: "),
    "comments": lines("$", "  # it's so\n; and = so"),
    "capitals": lines(r"^(\S+ =|\[\w+|mode = .*|do = .*)", lambda m: m[0].upper()),
    "underscores": lines(r"^(\w+)-", r"\1_"),
    "quoted": lines("^(name|mode|events|buffer-size) = (.*)", r'\1 = "\2"'),
    "no-break spaces": lines("([,=]) (?!0)", "\\1\u00a0"),
    "continued": SAMPLE.replace(", ", ",\n  ").replace(" &&", "\n  &&"),
    "repeated lists": SAMPLE.replace("tid, ", "tid\ncontexts = "),
    "other units": SAMPLE.replace("8M", "8 MiB").replace("100ms", "0.1 s"),
    "no heading": SAMPLE.replace("[session]\n", "").replace("= yes", "= True"),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_sample_reads_the_same_in_any_form(check, form):
    done = check(FORMS[form])
    assert done.stdout.splitlines()[1:] == SAMPLE.splitlines()[1:], done.stderr


def test_quotes_keep_what_would_be_a_comment(check, tmp_path):
    done = check('output = "a #1"\nevents = x\nfilter = s == " ; # \u00a0"  ; why\n')
    assert f'output = "{tmp_path}/a #1"\n' in done.stdout
    assert 'filter = s == " ; # \u00a0"\n' in done.stdout


def test_a_path_from_standard_input_begins_at_the_working_folder(tracectl, tmp_path):
    argv = [tracectl, "load", "--check", "-"]
    shown = subprocess.check_output(argv, input="output = a", cwd=tmp_path, text=True)
    assert shown.endswith(f"version = 1\noutput = {tmp_path}/a\n")


MISTAKES = [
    ("\r\n# a\r\nbuffer-sise = 8M", "3: 'buffer-sise' is not a known key; did you"),
    ("[sesion]", "1: [sesion] is not a known section; did you mean session?"),
    ("[session]\nmode flight", "2: 'mode flight' is neither KEY = VALUE"),
    ("mode = flight\nmode = stream", "2: 'mode' is set twice"),
    ("mode = fly", "1: mode: 'fly' is unknown; use stream or flight"),
    ("\nrotate-every = 5", "2: rotate-every: "),
    ("events = a\nfilter = len >", "2: filter: the filter ends where it needs"),
    ("[channel a]\nmode = flight", "2: 'mode' has no meaning under [channel]"),
    ("\n[trigger]\non = warn\n[trigger]", "2: the trigger does nothing"),
    ("[events b]\nevents = a", "1: there is no [channel b] above"),
    ("output = ~/trace", "1: output: no shell expands"),
    ("output = \u201c/a b\u201d", "1: output: the curly quotes"),
    ("context = tid\ncontext = bogus, pid", "2: 'bogus' is not a context"),
    ("keep = 1\nlive = yes", "2: --live is for viewers at a relay"),
    ("output = /a\nurl = net://b", "1: both -o and --url"),
    ("url = tcp://b", "1: url: the relay's URL"),
    ("name = .x", "1: name: '.x' is not a valid name"),
    ("mode = flight\nrotate-size = 1M", "2: a flight session"),
    ("mode = stream\nreserved = yes", "2: reserved memory is for flight"),
    ("[trigger]\non = warn\ndo = snapshot", "3: the session streams"),
    ("[channel a]\n[channel state]", "2: the channel name 'state' is taken"),
    ("[channel a]\nbuffer-size = 1G\nsubbuf-size = 4k", "3: a buffer holds at most"),
    ("[trigger]\non = warn\ndo = stop\n" * 17, "51: a session has at most 16"),
    ("version = 2", "1: the file has version 2"),
    ("name = " + "n" * 64, "1: name: "),
    ("", "1: the file describes no session"),
    ("mode = flight".encode("utf-16"), "1: the file is UTF-16"),
    ("\033[2J = 1", "1: '\\x1b[2J' is not a known key"),
]


@pytest.mark.parametrize(("content", "message"), MISTAKES)
def test_a_mistake_is_reported_with_its_line(check, content, message):
    done = check(content)
    assert done.returncode == 1
    assert done.stderr.startswith(f"tracectl: a.ini:{message}")


@pytest.mark.parametrize("text", ["reserved = yes", "keep = 0\nbuffer-size = 0"])
def test_reserved_needs_no_mode_and_zero_is_the_default(check, text):
    assert check(f"[session]\n{text}").returncode == 0


def test_the_size_limit_is_exact(check):
    assert check("[session]".ljust(64 << 10)).returncode == 0
    assert "larger than 64 KiB" in check("[session]".ljust((64 << 10) + 1)).stderr
