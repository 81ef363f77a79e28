# SPDX-License-Identifier: GPL-2.0-only
"""A kept trace with stacks of format 1 reads whole, in every form.

It is of tests/stacks/tiny.c, with toil() renamed to TOIL by objcopy, recorded by
"record -e sched_switch,sched_waking --stacks --sample 499". Only that program's file
is left under extra/code, and the state dump is removed.
"""

import json
import tarfile
from collections import Counter

import pytest
from playwright.sync_api import expect
from test_page import browser, show  # noqa: F401

from harness import TOP

TOIL = "</script><b>toil;"
SELF = 124  # its samples
ASLEEP_US = 59970


@pytest.fixture
def kept(tmp_path):
    with tarfile.open(TOP / "tests/samples/stacks-v1.tar.xz") as archive:
        archive.extractall(tmp_path)
    return tmp_path / "trace"


def host_of(reader, folder):
    return json.loads(reader.run("report", folder, "--json").stdout)["hosts"][0]


def toil_samples(reader, folder):
    (toil,) = [f for f in host_of(reader, folder)["functions"] if f["name"] == TOIL]
    return toil


def test_the_sample_has_its_functions_and_lines(reader, kept):
    toil = toil_samples(reader, kept)
    assert (toil["self_samples"], toil["path"]) == (SELF, "/tmp/tiny")
    cpu = reader.run("report", kept, "--folded", "cpu").stdout.splitlines()
    assert f"tiny;main;</script><b>toil: {SELF}" in cpu

    off_cpu = reader.run("report", kept, "--folded", "off-cpu").stdout.splitlines()
    (line,) = [line for line in off_cpu if line.startswith("tiny;main")]
    assert line.startswith("tiny;main (tiny.c:29);rest (tiny.c:17);call (tiny.c:7);")
    assert line.endswith(f";do_nanosleep_[k];schedule_[k];__schedule_[k] {ASLEEP_US}")


def test_perfetto_has_each_sample_with_its_stack(reader, perfetto, kept):
    query = perfetto(kept)
    rows = query("""
        select frame.name, caller.name, mapping.name, thread.name, cpu_mode
        from perf_sample join thread using (utid)
        join stack_profile_callsite site on callsite_id = site.id
        join stack_profile_frame frame on site.frame_id = frame.id
        join stack_profile_mapping mapping on frame.mapping = mapping.id
        left join stack_profile_callsite above on site.parent_id = above.id
        left join stack_profile_frame caller on above.frame_id = caller.id
    """)
    assert len(rows) == host_of(reader, kept)["samples"]
    assert Counter(rows)[TOIL, "main", "/tmp/tiny", "tiny", "user"] == SELF
    assert query("select 1 from args where string_value like 'rest %tiny.c:17'")


def test_the_page_has_both_flame_graphs(show, reader, kept):  # noqa: F811
    page = show(kept)
    graph = page.locator("#cpu-flame")
    toil = graph.get_by_role("button", name=TOIL)
    whole = graph.get_by_role("button", name="all", exact=True)
    share = (
        toil_samples(reader, kept)["total_samples"] / host_of(reader, kept)["samples"]
    )

    def width():
        return toil.bounding_box()["width"] / whole.bounding_box()["width"]

    assert width() == pytest.approx(share, abs=0.005)
    graph.get_by_role("searchbox").fill("TOIL")
    expect(graph.locator("output")).to_contain_text(f"{100 * share:.1f}%")
    toil.click()
    assert width() == 1
    whole.click()
    assert width() < 1
    expect(page.locator("#off-cpu-flame")).to_contain_text("rest (tiny.c:17)")
    expect(page.locator("#functions")).to_contain_text(TOIL)
    expect(page.locator("#blocking")).to_contain_text("tiny.c:7")
