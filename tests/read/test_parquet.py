# SPDX-License-Identifier: GPL-2.0-only
"""export --format parquet, as DuckDB and Spark read it."""

import fcntl
import json
import os
import shutil
import sys
from pathlib import Path

import duckdb
import pytest
from synthetic import HOSTILE, MS, Reader, Trace, as_text, hostile_trace

from bench import lttng_build
from harness import build
from harness.host import CACHE, cached, run
from tables import FIGURES, export_to_full_disk, report_figures, sql_figures

TABLES = ("syscalls", "slices", "wakeups", "sched_switch")
SPARK = "pyspark==4.3.0"
SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.fixture(scope="module")
def exporter():
    if not (folder := build.parquet()):
        pytest.skip("DuckDB's C library comes from conda-forge; install micromamba")
    return Reader(folder / "tracectl")


def export(exporter, folder, out, *options, **how):
    return exporter.run(
        "export", folder, "--format", "parquet", "-o", out, *options, **how
    )


def engine(out):
    """Returns a function that gives a statement's rows."""
    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    for table in out.glob("[!_]*"):
        files = str(table / "*/*/*.parquet")
        rows = db.read_parquet(files, hive_partitioning=True, union_by_name=True)
        rows.create_view(table.name)
    return lambda statement: db.execute(statement).fetchall()


def files(out):
    return {path: path.stat().st_mtime_ns for path in out.rglob("*.parquet")}


class Host:
    """Two tasks take turns on one CPU, in calls that span the chunks."""

    def __init__(self, relay, name):
        self.relay, self.trace = relay / name, Trace(relay, host=name)
        self.trace.mode = "stream"
        self.turn = self.chunks = 0
        self.rotate()

    def rotate(self):
        self.chunks += 1
        self.trace.folder = self.relay / f"chunk-{self.chunks}"
        if self.turn:
            stream = self.trace.streams[0]
            self.trace.resume(0, stream.end, stream.sequence)

    def run(self, turns):
        for self.turn in range(self.turn + 1, self.turn + turns + 1):  # noqa: B020
            tasks = [("ping", 100), ("pong", 101)]
            task, other = tasks[self.turn % 2], tasks[1 - self.turn % 2]
            now = self.turn * 4 * MS
            self.trace.add(now, 0, "exit_syscall", 1)
            self.trace.add(now + 1, 0, "sched_waking", *other, 20, 0)
            self.trace.add(now + 2 + self.turn, 0, "sys_read", 3, 2**64 - 1)
            self.trace.switch(now + 3 * MS, 0, task, other)
        self.trace.write()


def test_a_second_run_adds_only_what_is_new(exporter, tmp_path):
    relay, out = tmp_path / "relay", tmp_path / "out"
    web, db = Host(relay, "web"), Host(relay, "db")

    def update():
        """Returns the files that were written."""
        before = files(out)
        export(exporter, relay, out)
        assert sql_figures(engine(out)) == report_figures(exporter, relay)
        return {path for path, _ in files(out).items() - before.items()}

    db.run(10)
    web.run(10)
    web.rotate()
    web.run(10)
    first = update()
    assert out / "syscalls/host=web/day=2030-03-17" in {p.parent for p in first}
    assert update() == set()

    web.run(5)
    grown = update()
    assert {path.parent.parent.name for path in grown} == {"host=web"}
    assert len({path.name.split("-")[0] for path in grown}) == 1

    web.rotate()
    web.run(5)
    Host(relay, "late").run(5)
    assert not update() & (first - grown)

    # The rows outlive their traces.
    web.run(5)
    expected = report_figures(exporter, relay)
    shutil.rmtree(relay / "db")
    shutil.rmtree(relay / "web/chunk-1")
    export(exporter, relay, out)
    assert sql_figures(engine(out)) == expected


def test_values_and_names_survive(exporter, tmp_path):
    hostile_trace(tmp_path / "in/a")
    trace = Trace(tmp_path / "in/b", host="../x y=%41", skew_ns=22400 * 10**9 - 5)
    trace.add(1, 0, "drv:tick", 2**64 - 1)
    trace.add(9, 0, "drv:tick", 2**63)
    trace.write()
    out = tmp_path / "it's [a] *"
    export(exporter, tmp_path / "in", out)
    ask = engine(out.rename(tmp_path / "out"))
    marks = ask("SELECT host, text FROM tracemark_mark ORDER BY time_ns")
    assert marks == [("<i>host</i>", as_text(name)) for name in HOSTILE]
    assert ask("SELECT host, day::TEXT, n, tid FROM drv_tick ORDER BY day") == [
        ("../x y=%41", "2030-03-17", 2**64 - 1, None),
        ("../x y=%41", "2030-03-18", 2**63, None),
    ]


def test_a_failed_export_changes_nothing_and_is_redone(exporter, tmp_path):
    relay, out = tmp_path / "relay", tmp_path / "out"
    web = Host(relay, "web")
    web.run(10)
    export(exporter, relay, out)
    before = files(out)
    web.trace.add(44 * MS - 1, 0, "drv:tick", 1)
    web.run(3000)
    errors, left = export_to_full_disk(exporter, relay, "parquet", tmp_path / "disk")
    assert "No space left" in errors and left == []

    # The smallest table is written last.
    (out / "drv_tick").touch()
    assert "Not a directory" in export(exporter, relay, out, status=1).stderr
    assert files(out) == before and not list(out.rglob(".*.part"))
    (out / "drv_tick").unlink()

    # What a killed export leaves
    for path in before:
        shutil.copy(path, path.with_name(f".{path.stem}9.part"))
    export(exporter, relay, out)
    assert sql_figures(engine(out)) == report_figures(exporter, relay)


def test_what_would_mix_up_a_folder_is_refused(exporter, tmp_path):
    def refusal(out, *options):
        return export(exporter, relay, out, *options, status=1).stderr

    relay, out = tmp_path / "relay", tmp_path / "out"
    Host(relay, "web").run(10)
    assert "has other files" in refusal(relay)
    export(exporter, relay, out, "-e", "sched")
    assert "exported with -e 'sched'; give the same options" in refusal(out)
    with open(out / "_ledger/web.json.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "another export" in refusal(out, "-e", "sched")
    (out / "_ledger/web.json").write_text("{")
    assert "is damaged" in refusal(out, "-e", "sched")
    export(exporter, relay, tmp_path / "last", "--last", "9ms")
    assert "cannot be added to" in refusal(tmp_path / "last", "--last", "9ms")


def test_a_ledger_of_version_1_is_understood(exporter, tmp_path):
    Host(tmp_path / "relay", "web").run(10)
    (tmp_path / "out/_ledger").mkdir(parents=True)
    shutil.copy(SAMPLES / "ledger-v1.json", tmp_path / "out/_ledger/web.json")
    assert "up to date" in export(exporter, tmp_path / "relay", tmp_path / "out").stdout


def test_without_the_library_it_says_what_to_install(tracectl, tmp_path):
    alone = Reader(shutil.copy(tracectl, tmp_path))
    if list(Path("/usr/lib").glob("*/tracemark/tracectl-parquet.so")):
        pytest.skip("this machine has an installed Tracemark that writes Parquet")
    done = export(alone, hostile_trace(tmp_path / "in"), tmp_path / "out", status=1)
    assert "libduckdb-devel" in done.stderr and not (tmp_path / "out").exists()


@pytest.fixture
def fleet(guest, share, exporter):
    """What a real relay has from one guest, under three names in turn."""
    lttng_build.install_tools(guest)
    guest.run("rm -rf /tmp/fleet; mkdir /tmp/fleet")
    guest.start(lttng_build.relay_command("/tmp/fleet", "127.0.0.1"))
    guest.wait_for("[ $(ss -Hltn | grep -c ':534[234] ') = 3 ]")
    for host in ("web1", "web2", "db"):
        guest.run(f"""
            trap 'echo guest >/proc/sys/kernel/hostname' EXIT
            echo {host} >/proc/sys/kernel/hostname
            tracectl create --url net://127.0.0.1 --rotate-size 1G --start
            ls /usr/lib | sort >/dev/null; tracectl rotate; ls /usr/bin >/dev/null
            tracectl destroy; cp -rT /tmp/fleet relay
        """)
        assert " of 1 host " in export(exporter, share / "relay", share / "out").stdout
    figures = report_figures(exporter, share / "relay")
    assert {host for _, host, _ in figures} == {"web1", "web2", "db"}
    return share / "out", figures


@pytest.mark.kernel("6.12")
def test_duckdb_has_the_reports_figures_of_three_hosts(fleet):
    out, figures = fleet
    assert sql_figures(engine(out)) == figures


IN_SPARK = """
import json, sys
from pyspark.sql import SparkSession

out, tables, statements = json.load(sys.stdin)
spark = (
    SparkSession.builder.master("local-cluster[2,1,1024]")
    .config("spark.driver.bindAddress", "127.0.0.1")
    .config("spark.driver.host", "127.0.0.1")
    .config("spark.ui.enabled", "false")
    .config("spark.sql.shuffle.partitions", "2")
    .config("spark.scheduler.minRegisteredResourcesRatio", "1")
    .getOrCreate()
)
for table in tables:
    rows = spark.read.option("mergeSchema", "true").parquet(f"{out}/{table}")
    rows.createTempView(table)
answers = {text: spark.sql(text).collect() for text in statements}
with_driver = spark.sparkContext._jsc.sc().getExecutorMemoryStatus().size()
print(json.dumps([with_driver - 1, answers]))
"""


@pytest.mark.slow
@pytest.mark.kernel("6.12")
def test_spark_has_them_too_with_two_executors(fleet, tmp_path):
    if not shutil.which("java"):
        pytest.skip("Spark needs Java; install default-jre-headless")
    out, figures = fleet
    spark = cached(
        CACHE / SPARK,
        lambda to: run(sys.executable, "-m", "pip", "install", "--target", to, SPARK),
    )
    environment = os.environ | {
        "PYTHONPATH": str(spark),
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_HOME": str(spark / "pyspark"),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
        "SPARK_SCALA_VERSION": "2.13",
    }
    task = json.dumps([str(out), TABLES, list(FIGURES.values())])
    printed = run(
        sys.executable, "-c", IN_SPARK, input=task, env=environment, cwd=tmp_path
    )
    executors, answers = json.loads(printed.splitlines()[-1])
    assert executors == 2
    assert sql_figures(answers.get) == figures
