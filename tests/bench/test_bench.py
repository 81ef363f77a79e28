# SPDX-License-Identifier: GPL-2.0-only
"""The short benchmark, which guards our instruction counts, and its docs."""

from dataclasses import replace

import pytest

from bench import counts, drain, events, report, samples, setups
from bench.lab import Lab
from bench.results import Results
from bench.tables import BYTES, LATER_KERNEL, LIMITS, SHARES, best_peer
from bench.tracers import Tracemark

TOLERANCE = 1.05
# The cost of an event does not depend on how many there are.
COUNT = 5000
ADVICE = "if that is wanted, run scripts/bench --ours --save"


@pytest.fixture(scope="module")
def lab(platform, workspace):
    lab = Lab(platform, workspace / f"bench-{platform.name}", counting=True)
    yield lab
    lab.close()


def shorten(case):
    return replace(case, load=replace(case.load, count=COUNT, runs=4))


def check_cost(platform, row, cost):
    # A row with no figure for the later kernel is held to that of 6.1.
    record = Results.committed(platform.name).get(row)
    earlier = Results.committed("6.1").get(row)
    assert cost <= (record * TOLERANCE if record else earlier * LATER_KERNEL), ADVICE
    if row in LIMITS:
        assert cost <= LIMITS[row] * (1 if platform.name == "6.1" else LATER_KERNEL)


@pytest.mark.kernel("6.1", "6.12")
@pytest.mark.parametrize("name", setups.SETUPS)
def test_a_setup_costs_no_more_than_is_on_record(lab, platform, name):
    case, setup = setups.ROWS[f"setup/{name}"]
    figures = setup.measure(shorten(case), "tracemark", lab)
    check_cost(platform, f"setup/{name}", figures[""])


@pytest.mark.kernel("6.1", "6.12")
@pytest.mark.parametrize("row", events.CASES)
def test_an_event_costs_no_more_than_is_on_record(lab, platform, row):
    figures = events.measure(shorten(events.CASES[row]), Tracemark(), "tracemark", lab)
    check_cost(platform, row, figures[""])

    if row in SHARES:
        peers = (best_peer(Results.committed(n), row) for n in (platform.name, "6.1"))
        limit = next(filter(None, peers)) / SHARES[row]
        assert figures[""] <= limit
    if row in BYTES:
        assert round(figures[".bytes"]) <= BYTES[row]


@pytest.mark.kernel("6.1")
@pytest.mark.parametrize("row", counts.ROWS)
def test_a_hit_on_a_table_costs_no_more_than_is_on_record(lab, platform, row):
    cost = events.measure(shorten(counts.ROWS[row]), counts.Table(), "tracemark", lab)[
        ""
    ]
    check_cost(platform, row, cost)
    assert cost <= best_peer(Results.committed("6.1"), row) / 3


@pytest.mark.kernel("6.1")
def test_following_a_cgroup_costs_no_more_than_following_a_command(lab):
    cgroup, command = (
        setup.measure(shorten(case), "tracemark", lab)[""]
        for case, setup in (setups.ROWS["setup/cgroup"], setups.ROWS["setup/record"])
    )
    # Counts differ by a stray interrupt.
    assert cgroup <= command + 0.5


@pytest.mark.kernel("6.1")
def test_connect_with_the_peers_detail_costs_a_third_of_theirs(lab):
    case, setup = setups.ROWS["setup/connect/unnamed"]
    cost = setup.measure(shorten(case), "tracemark", lab)[""]
    assert cost <= best_peer(Results.committed("6.1"), "connect") / SHARES["connect"]


@pytest.mark.kernel("6.1")
def test_draining_costs_no_more_than_is_on_record(lab):
    cost = drain.cost(drain.PIPELINES["drain/file"]["tracemark"], lab)[""]
    assert cost <= Results.committed("6.1").get("drain/file") * TOLERANCE, ADVICE


@pytest.mark.kernel("6.1")
def test_a_sample_costs_no_more_than_is_on_record(lab):
    cost = samples.measure("fp", "tracemark", lab)[""]
    record = Results.committed("6.1")
    assert cost <= record.get("sample/fp") * TOLERANCE, ADVICE
    assert cost < record.get("sample/fp", "perf")


def test_the_docs_show_the_committed_figures():
    for path, text in report.files().items():
        assert path.read_text() == text, "run scripts/bench --docs"
