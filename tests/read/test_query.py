# SPDX-License-Identifier: GPL-2.0-only
"""tracectl query, and export --format sqlite."""

import csv
import io
import json
import lzma
import re
import sqlite3
from pathlib import Path

import pytest
from synthetic import EPOCH_NS, HOSTILE, MS, as_text, busy_trace, hostile_trace

from harness.host import TOP
from tables import ask, export_to_full_disk, report_figures, sql_figures

HUGE = [0, 2**63 - 1, 2**63, 10**19, 0xFFFF888003A1C001, 2**64 - 1]
SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.fixture
def ticks(trace):
    for time, number in enumerate(reversed(HUGE)):
        trace.add(time, 0, "drv:tick", number)
    return trace.write()


@pytest.fixture(params=["trace", "database"])
def either(request, reader, tmp_path):
    """Gives a trace as it is, or the database that it exports to."""

    def convert(folder):
        if request.param == "trace":
            return folder
        reader.run("export", folder, "--format", "sqlite", "-o", tmp_path / "t.db")
        return tmp_path / "t.db"

    return convert


def test_a_call_a_stay_and_a_wakeup_are_one_row_each(reader, trace, either):
    cat, idle = ("cat", 7), ("swapper/0", 0)
    trace.switch(1 * MS, 0, idle, cat)
    trace.add(2 * MS, 0, "sys_openat", -100, "/etc/none")
    trace.switch(3 * MS, 0, cat, idle, state=2)
    trace.add(4 * MS, 0, "irq_handler_entry", 9, "disk")
    trace.add(5 * MS, 0, "sched_waking", *cat, 20, 0)
    trace.add(6 * MS, 0, "irq_handler_exit", 9, 1)
    trace.switch(7 * MS, 0, idle, cat)
    trace.add(8 * MS, 0, "exit_syscall", -2)
    trace.add(9 * MS, 0, "sys_read", 3, 2**64 - 1)
    place = either(trace.write())

    start = f"SELECT (time_ns - {EPOCH_NS}) / {MS}, tid, comm,"
    calls = ask(reader, place, f"{start} name, duration_ns, ret, error FROM syscalls")
    assert calls == [
        (2, 7, "cat", "openat", 6 * MS, -2, "ENOENT"),
        (9, 7, "cat", "read", None, None, None),
    ]
    assert [
        json.loads(a) for (a,) in ask(reader, place, "SELECT args FROM syscalls")
    ] == [
        {"dfd": -100, "filename": "/etc/none"},
        {"fd": 3, "buf": 2**64 - 1},
    ]
    stays = f"{start} duration_ns, end_state FROM slices WHERE tid"
    assert ask(reader, place, stays) == [
        (1, 7, "cat", 2 * MS, "D"),
        (7, 7, "cat", 2 * MS, None),
    ]
    wakeups = f"{start} latency_ns, waker_tid, waker_irq FROM wakeups"
    assert ask(reader, place, wakeups) == [(5, 7, "cat", 2 * MS, None, "disk")]
    waking = "SELECT tid, field_tid, field_comm FROM sched_waking"
    assert ask(reader, place, waking) == [(0, 7, "cat")]


@pytest.mark.parametrize(
    "options", [(), ("--last", "1s"), ("--pid", "101"), ("--cpu", "1", "--end", "2s")]
)
def test_the_figures_are_the_reports(reader, tmp_path, options):
    folder = busy_trace(tmp_path / "trace", 20)
    expected = report_figures(reader, folder, *options)
    assert len(expected) >= 7
    assert sql_figures(lambda sql: ask(reader, folder, sql, *options)) == expected


def test_a_program_that_the_kernel_starts_is_a_call_too(reader, trace):
    trace.events["exit_syscall"] = ("syscalls:sys_exit_execve", "ret:i64")
    trace.switch(1 * MS, 0, ("swapper/0", 0), ("modprobe", 7))
    trace.add(2 * MS, 0, "exit_syscall", 0)
    folder = trace.write()
    expected = report_figures(reader, folder)
    assert [n for key, n in expected.items() if key[0] == "calls"] == [1]
    assert sql_figures(lambda sql: ask(reader, folder, sql)) == expected


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT count(*) FROM drv_tick JOIN sched_waking USING (cpu) WHERE n < 3",
        "SELECT count(*) FROM sched_switch JOIN slices USING (time_ns, cpu)",
        "SELECT count(*) FROM sched_waking NATURAL JOIN (SELECT 100 AS field_tid)",
        "SELECT * FROM SYSCALLS ORDER BY time_ns, cpu LIMIT 3",
        "WITH a AS (SELECT * FROM slices) SELECT max(duration_ns) FROM a;",
        "SELECT sum(value) FROM syscalls, json_each(args) WHERE key = 'fd'",
        "SELECT count(*) FROM sqlite_master WHERE name = 'drv_tick' -- a comment",
        "SELECT tid FROM wakeups EXCEPT SELECT 100",
    ],
)
def test_loading_only_what_is_named_changes_no_answer(reader, tmp_path, statement):
    folder = busy_trace(tmp_path / "trace", 10)
    reader.run("export", folder, "--format", "sqlite", "-o", tmp_path / "all.db")
    expected = sqlite3.connect(tmp_path / "all.db").execute(statement).fetchall()
    assert any(expected[0])
    assert ask(reader, folder, statement) == expected


def test_unsigned_numbers_stay_exact(reader, ticks, either):
    place = either(ticks)
    ordered = ask(reader, place, "SELECT n, hex64(n) FROM drv_tick ORDER BY n")
    assert ordered == [(number, hex(number)) for number in HUGE]
    for number in HUGE:
        for typed in (str(number), hex(number)):
            found = ask(reader, place, f"SELECT n FROM drv_tick WHERE n >= {typed}")
            assert sorted(found) == [(n,) for n in HUGE if n >= number]
    untouched = f"SELECT '{2**63}', -{2**63}, 6 & 0xfffffffffffffffc, {2**63}.0 > 1"
    assert ask(reader, place, untouched) == [(str(2**63), -(2**63), 4, 1)]


def test_users_text_stays_text(reader, tmp_path, either):
    place = either(hostile_trace(tmp_path / "trace"))
    statement = "SELECT comm, text FROM tracemark_mark"
    assert ask(reader, place, statement) == [(as_text(n),) * 2 for n in HOSTILE]
    assert not re.search(r"[\x1b\x9b]", reader.run("query", place, statement).stdout)
    printed = reader.run("query", place, statement, "--csv").stdout
    assert list(csv.reader(io.StringIO(printed)))[1:] == [
        [as_text(name)] * 2 for name in HOSTILE
    ]


def test_a_spreadsheet_finds_no_formula(reader, trace):
    texts = ["=cmd|' /c calc'!A1", "+1", "-1", "@SUM(A1)", "\t=1", "  =1"]
    for time, text in enumerate([*texts, 'a=1,"b"']):
        trace.add(time, 0, "tracemark:mark", text)
    statement = "SELECT text AS '=title', -1, NULL FROM tracemark_mark"
    printed = reader.run("query", trace.write(), statement, "--csv").stdout
    titles, *rows, plain = csv.reader(io.StringIO(printed))
    assert titles[0] == "'=title"
    assert rows == [[f"'{text}", "-1", ""] for text in texts]
    assert plain[0] == 'a=1,"b"'


def test_columns_are_aligned(reader, ticks):
    statement = "SELECT 'a' AS word, 12345 AS n UNION SELECT 'longer', NULL"
    assert reader.run("query", ticks, statement).stdout.splitlines() == [
        "word        n",
        "a       12345",
        "longer  NULL",
    ]


def test_any_events_and_fields_get_names_of_their_own(reader, trace):
    trace.events |= {
        "a:b_c": ("a:b_c", "cpu:u8 field_cpu:u8 Order:text bytes:u8[] day:u8"),
        "a_b:c": ("a_b:c", "x:i32"),
        "a_b:c/other": ("a_b:c", "x:text y:u8"),
        "slices": ("own:slices", "x:u8"),
        "sqlite:x": ("sqlite:x", "x:u8"),
    }
    trace.add(1, 0, "a:b_c", 5, 6, "o", [1, 2], 7)
    trace.add(2, 0, "a_b:c", -1)
    trace.add(3, 0, "a_b:c/other", "12", 1)
    folder = trace.write()
    tables = json.loads(reader.run("query", folder, "--json").stdout)
    own = ["field_cpu", "field_field_cpu", "Order", "bytes", "field_day"]
    assert tables["a_b_c"][6:] == own
    assert {"slices_2", "event_sqlite_x"} <= set(tables)
    assert ask(reader, folder, "SELECT * FROM a_b_c")[0][6:] == (5, 6, "o", "[1,2]", 7)
    assert ask(reader, folder, "SELECT x, y FROM a_b_c_2") == [(-1, None), ("12", 1)]


def test_without_a_statement_it_lists_the_tables(reader, ticks, either):
    listing = reader.run("query", either(ticks)).stdout
    assert re.search(r"^  drv_tick +n$", listing, re.MULTILINE)
    assert re.search(r"^  wakeups +latency_ns waker_tid", listing, re.MULTILINE)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("SELECT * FROM syscall", "no such table: syscall; did you mean syscalls?"),
        ("SELECT s.duration FROM slices s", "s.duration; did you mean duration_ns?"),
        ("SELECT nmae FROM syscalls", "no such column: nmae; did you mean name?"),
        ("SELECT * FROM qqqqqqqq", "lists the tables"),
        ("SELCT 1", 'near "SELCT": syntax error'),
        ("SELECT 1; SELECT 2", "more than one statement"),
        ("", "the statement is empty"),
        ("DELETE FROM syscalls", "can only read"),
        ("CREATE TEMP TABLE t (x)", "can only read"),
        ("ATTACH '{}/new.db' AS new", "can only read"),
        ("VACUUM INTO '{}/new.db'", "can only read"),
        ("PRAGMA journal_mode = WAL", "can only read"),
        ("SELECT 1; ATTACH '{}/new.db' AS new", "more than one statement"),
        ("SELECT load_extension('{}/new.db')", "not authorized"),
        ("SELECT writefile('{}/new.db', 1)", "no such function"),
    ],
)
def test_a_wrong_statement_is_explained_and_changes_nothing(
    reader, ticks, tmp_path, either, statement, message
):
    def files():
        return {p: p.read_bytes() for p in tmp_path.rglob("*") if p.is_file()}

    place = either(ticks)
    before = files()
    done = reader.run("query", place, statement.format(tmp_path), status=None)
    assert done.returncode in (1, 2) and message in done.stderr
    assert files() == before


def test_the_statement_comes_as_people_give_it(reader, ticks):
    count = "select\u00a0count(*) as n\nfrom drv_tick;\n"
    for words in [(count, ticks), (ticks, "-"), (ticks / "metadata", count)]:
        assert reader.run("query", *words, input=count).stdout.split() == ["n", "6"]
    unquoted = reader.run("query", ticks, "select", "1", status=2)
    assert "put it in double quotes" in unquoted.stderr
    stream = reader.run("query", ticks / "default_0", count, status=1)
    assert "file is not a database; name a trace's folder" in stream.stderr


def test_a_loss_is_a_row_or_else_a_warning(reader, trace):
    trace.add(1, 0, "drv:tick", 1)
    trace.close(0, lose_events=5)
    trace.add(9, 0, "drv:tick", 2)
    folder = trace.write()
    assert "lost events" in reader.run("query", folder, "SELECT * FROM drv_tick").stderr
    assert ask(reader, folder, "SELECT cpu, events, packets FROM losses") == [(0, 5, 0)]


def test_a_full_disk_leaves_no_database(reader, tmp_path):
    folder = busy_trace(tmp_path / "trace", 20)
    errors, left = export_to_full_disk(reader, folder, "sqlite", tmp_path / "disk")
    assert "No space left" in errors and left == []


def test_a_database_of_version_1_still_answers(reader, tmp_path):
    place = tmp_path / "v1.db"
    place.write_bytes(lzma.decompress((SAMPLES / "tables-v1.db.xz").read_bytes()))
    assert ask(reader, place, "SELECT n FROM drv_tick ORDER BY n") == [
        (number,) for number in HUGE
    ]
    assert "say it with WHERE" in reader.run("query", place, "-p1", status=2).stderr


@pytest.mark.kernel("6.12")
def test_the_manuals_questions_have_answers_in_a_real_trace(guest, share, reader):
    work = "for i in 1 2 3; do cat /none /etc/passwd | sort >/dev/null & done; wait"
    guest.run(f"""
        tracectl create -o /tmp/asked --start
        taskset 1 bash -c '{work}' || true
        tracectl destroy; mv /tmp/asked trace
    """)
    folder = share / "trace"
    questions = re.findall(r"```sql\n(.*?)```", (TOP / "docs/sql.md").read_text(), re.S)
    assert len(questions) == 10
    for question in questions:
        assert ask(reader, folder, question), question
    figures = sql_figures(lambda sql: ask(reader, folder, sql))
    assert figures == report_figures(reader, folder)
    paths = "SELECT DISTINCT path FROM syscalls WHERE comm = 'cat' AND name = 'read'"
    assert ("/etc/passwd",) in ask(reader, folder, paths)
