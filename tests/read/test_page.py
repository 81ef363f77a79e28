# SPDX-License-Identifier: GPL-2.0-only
"""The page of tracectl report --html, used in Chromium."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from stage import Stage, convoy
from synthetic import MS, US, Trace, busy_trace, hostile_trace

from harness import wait_until

IDLE, A, B = ("swapper/0", 0), ("a", 7), ("b", 8)
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
# Where the first two rows of the timeline are, in its canvas
GUTTER, ROW_Y, CALLS_Y = 150, 54, 65


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "chromium is missing; run scripts/setup"
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        running = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        yield running
        running.close()


@pytest.fixture
def show(browser, reader, tmp_path):
    """Opens a trace's report, which must fetch nothing and raise no error."""
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    page.set_default_timeout(120_000)
    path = tmp_path / "report.html"
    trouble = []
    page.on("pageerror", trouble.append)
    page.on("console", lambda line: line.type == "error" and trouble.append(line))
    page.on("request", lambda r: r.url == path.as_uri() or trouble.append(r.url))

    def open_report(folder):
        reader.run("report", folder, "--html", path)
        page.goto(path.as_uri())
        return page

    yield open_report
    page.close()
    assert not trouble


@pytest.fixture
def two_tasks(trace):
    """a runs for 40 ms and wakes b, which runs from 60 ms to 100 ms."""
    trace.switch(0, 0, IDLE, A)
    trace.add(1 * MS, 0, "sys_openat", 0, "/")
    trace.add(2 * MS, 0, "exit_syscall", 3)
    trace.add(30 * MS, 0, "sys_read", 3, 0)
    trace.add(38 * MS, 0, "exit_syscall", 0)
    trace.add(39 * MS, 0, "sched_waking", *B, 20, 0)
    trace.switch(40 * MS, 0, A, IDLE)
    trace.switch(60 * MS, 0, IDLE, B)
    trace.switch(100 * MS, 0, B, IDLE)
    return trace.write()


def spot(page, share, y=ROW_Y):
    width = page.locator("#timeline").bounding_box()["width"]
    return {"x": GUTTER + share * (width - GUTTER), "y": y}


def tooltip(page, share, y=ROW_Y):
    page.locator("#timeline").hover(position=spot(page, share, y))
    shown = page.locator("#tooltip")
    return shown.text_content() if shown.is_visible() else None


def colour(page, share):
    """The pixel at that share of the first row, once the page is drawn."""
    return page.evaluate(
        """async ({x, y}) => {
            await new Promise(requestAnimationFrame);
            const pen = document.getElementById("timeline").getContext("2d");
            return pen.getImageData(x, y, 1, 1).data.join();
        }""",
        spot(page, share),
    )


def test_timeline_draws_tasks_and_zooms(show, two_tasks):
    page = show(two_tasks)
    canvas, shown = page.locator("#timeline"), page.locator("#range")
    a, idle, b = (colour(page, share) for share in (0.23, 0.53, 0.83))
    assert len({a, idle, b}) == 3
    canvas.hover(position=spot(page, 0.8))
    expect(page.locator("#tooltip")).to_have_text("b (tid 8)\n40 ms at 0.060000 s")

    page.keyboard.down("Control")
    page.mouse.wheel(0, -50)
    page.keyboard.up("Control")
    expect(shown).to_contain_text("60.7 ms from 0.031")
    assert colour(page, 0.23) == idle

    page.click("#zoom-all")
    page.click("#zoom-in")
    expect(shown).to_have_text("50 ms from 0.0250 s")
    canvas.drag_to(
        canvas, source_position=spot(page, 0.9), target_position=spot(page, 0.1)
    )
    expect(shown).to_have_text("50 ms from 0.0500 s")
    assert colour(page, 0.53) == b


def test_tables_lead_to_histograms_and_the_timeline(show, two_tasks):
    page = show(two_tasks)
    expect(page.locator("#tasks tbody tr")).to_have_count(2)
    bar = page.locator("#syscalls .histogram > div")
    expect(bar).to_have_attribute("title", "1 from 4.19 ms to 8.39 ms")
    page.click("#syscalls td:text-is('openat')")
    expect(bar).to_have_attribute("title", "1 from 524 µs to 1.05 ms")
    page.click("#syscalls th:text-is('Name')")
    expect(page.locator("#syscalls td:first-child")).to_have_text(["openat", "read"])

    page.click("#slowest")
    expect(page.locator("#range")).to_have_text("3 ms from 0.00000 s")
    expect(page.locator("#caption")).to_have_text(
        "The slowest openat took 1 ms, in a 7."
    )


def test_spans_have_a_table_and_rows_of_their_own(show, trace):
    trace.events["drv:io_begin"] = ("drv:io_begin", "tag:u32")
    trace.events["drv:io_end"] = ("drv:io_end", "tag:u32")
    trace.switch(0, 0, IDLE, A)
    trace.add(10 * MS, 0, "drv:io_begin", 1)
    trace.add(20 * MS, 0, "drv:io_begin", 2)
    trace.add(30 * MS, 0, "drv:io_end", 1)
    trace.add(90 * MS, 0, "drv:io_end", 2)
    trace.switch(100 * MS, 0, A, IDLE)
    page = show(trace.write())
    assert tooltip(page, 0.25, 38) == "drv:io (tid 7)\n20 ms at 0.010000 s"
    assert tooltip(page, 0.25, 56) == "drv:io (tid 7)\n70 ms at 0.020000 s"
    expect(page.locator("#spans td:first-child")).to_have_text(["drv:io"])
    page.click("#slowest-span")
    expect(page.locator("#caption")).to_have_text(
        "The slowest drv:io (tag=2) took 70 ms, and began in a 7."
    )


def test_a_wakeup_is_shown_with_the_tasks_that_explain_it(show, trace):
    trace.switch(0, 0, IDLE, A)
    trace.add(40 * MS, 0, "sched_waking", *B, 20, 0)
    trace.switch(60 * MS, 0, A, B)
    trace.switch(100 * MS, 0, B, IDLE)
    page = show(trace.write())
    before = colour(page, 0.23)
    page.click("#wakeups td:text-is('20 ms')")
    expect(page.locator("#range")).to_have_text("60 ms from 0.0200 s")
    expect(page.locator("#caption")).to_have_text(
        "b 8 waited 20 ms for CPU 0, which ran a 7."
    )
    assert colour(page, 0.23) == before
    page.click("#tasks td:text-is('b')")
    assert colour(page, 0.23) != before, "a is dimmed only while b is followed"
    expect(page.locator("#wakeups .chosen")).to_have_count(0)


def test_the_highlighted_row_is_the_followed_task(show, two_tasks):
    page = show(two_tasks)
    canvas, chosen = page.locator("#timeline"), page.locator("#tasks .chosen td.text")
    page.click("#tasks td:text-is('a')")
    expect(chosen).to_have_text(["a"])
    page.fill("#tasks input", "a")
    canvas.click(position=spot(page, 0.8))
    expect(chosen).to_have_text(["b"])
    page.click("#tasks td:text-is('b')")
    expect(chosen).to_have_count(0)
    page.click("#wakeups td:text-is('21 ms')")
    expect(chosen).to_have_text(["b"])
    canvas.press("Escape")
    expect(page.locator("#tasks .chosen, #wakeups .chosen")).to_have_count(0)
    expect(page.locator("#following")).to_be_hidden()


def test_a_call_that_slept_has_its_whole_duration(show, trace):
    trace.switch(0, 0, IDLE, A)
    trace.add(10 * MS, 0, "sys_read", 3, 0)
    trace.switch(20 * MS, 0, A, B)
    trace.add(30 * MS, 0, "sys_openat", 0, "/fifo")
    trace.switch(50 * MS, 0, B, IDLE)
    trace.switch(70 * MS, 0, IDLE, A)
    trace.add(90 * MS, 0, "exit_syscall", 0)
    trace.switch(100 * MS, 0, A, ("tracectld", 9))
    trace.switch(100 * MS + 1, 0, ("tracectld", 9), IDLE)
    page = show(trace.write())
    read = "read (tid 7)\n80 ms at 0.010000 s"
    assert tooltip(page, 0.15, CALLS_Y) == f"{read}\n10 ms of it here, at 0.010000 s"
    assert tooltip(page, 0.8, CALLS_Y) == f"{read}\n20 ms of it here, at 0.070000 s"
    assert tooltip(page, 0.6, CALLS_Y) is None
    assert tooltip(page, 0.4, CALLS_Y).startswith(
        "openat (tid 8)\nat least 70 ms at 0.030000 s\nit never returned"
    )
    expect(page.locator("#syscalls")).to_contain_text("1 call that never returned")
    expect(page.locator("#syscalls")).to_contain_text("tracectld were not recorded")
    expect(page.locator("#tasks tr:has-text('tracectld') td").last).to_have_text(
        "\u2013"
    )
    page.click("#syscalls td:text-is('openat')")
    expect(page.locator("#syscalls .histogram")).to_contain_text("None has both")

    page.click("#tasks td:text-is('a')")
    foot = page.locator("#timeline").bounding_box()["height"] - 10
    assert tooltip(page, 0.6, foot) == read


@pytest.fixture
def crowd(tmp_path):
    """Two hosts. On big, task-N runs on CPU N % 64 for N + 1 us, with a marker."""
    trace = Trace(tmp_path / "fleet" / "big", host="big")
    for n in range(1000):
        now, cpu, task = n // 64 * 2 * MS, n % 64, (f"task-{n}", 1000 + n)
        trace.switch(now, cpu, IDLE, task)
        trace.add(now + 10, cpu, "drv:tick", n)
        trace.switch(now + (n + 1) * US, cpu, task, IDLE)
    trace.write()
    trace = Trace(tmp_path / "fleet" / "small", host="small", session=2)
    trace.switch(0, 0, IDLE, A)
    trace.switch(10 * MS, 0, A, IDLE)
    trace.close(0, lose_events=5)
    trace.switch(20 * MS, 0, IDLE, B)
    trace.switch(30 * MS, 0, B, IDLE)
    trace.write()
    return tmp_path / "fleet"


def test_a_thousand_tasks_are_searched_and_sorted_by_mouse(show, crowd):
    page = show(crowd)
    names, box = page.locator("#tasks td.text"), page.locator("#tasks .rows")
    expect(names).to_have_count(300)
    page.click("#tasks button:text-is('Show all')")
    expect(names).to_have_count(1000)
    assert box.evaluate("box => box.scrollTop") > 0
    for first in ("task-0", "task-999", "task-0"):
        page.click("#tasks th:text-is('Task')")
        expect(names.first).to_have_text(first)
        assert box.evaluate("box => box.scrollTop") == 0
    page.fill("#tasks input", "TASK-99")
    expect(names).to_have_text(["task-99", *(f"task-99{n}" for n in range(10))])
    page.fill("#tasks input", "1005")
    expect(names).to_have_text(["task-5"])
    page.fill("#tasks input", "nobody")
    expect(box).to_contain_text("Nothing matches")


def test_tables_work_by_keyboard(show, crowd):
    page = show(crowd)
    names, caption = page.locator("#tasks td.text"), page.locator("#caption")

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    press("/", *"k-500", "Enter")
    expect(caption).to_have_text("Following task-500 1500.")
    press(*["Backspace"] * 5, "Tab", "Tab", "Tab", "Enter", "Space")
    expect(page.locator("#tasks th[aria-sort=ascending]")).to_have_text("On CPU")
    expect(names.first).to_have_text("task-0")
    press("/", "ArrowDown", "ArrowDown", "PageDown", "Space")
    expect(caption).to_have_text("Following task-11 1011.")
    press("End", "ArrowUp", "Enter")
    expect(page.locator("#tasks .chosen td.text")).to_have_text(["task-998"])
    expect(page.locator("#tasks .chosen")).to_be_in_viewport()
    page.locator("#hosts button:text-is('small')").press("Enter")
    expect(names).to_have_text(["a", "b"])
    expect(page.locator("#losses td")).to_have_text(["default_0", "5", "0"])


def test_sixty_four_cpus_scroll_to_markers_losses_and_another_host(show, crowd):
    page = show(crowd)
    canvas = page.locator("#timeline")
    height = canvas.bounding_box()["height"]
    assert height < 600
    assert tooltip(page, 30.3 / 31) == "task-960 (tid 1960)\n961 µs at 0.030000 s"
    assert tooltip(page, 2 / 31, CALLS_Y) == "drv:tick (tid 1064)\nat 0.002000 s"
    # A CPU's two rows take 50 pixels, and an arrow moves by 80.
    for _ in range(5):
        canvas.press("ArrowDown")
    assert tooltip(page, 30.3 / 31).startswith("task-968 ")

    page.mouse.wheel(0, 10_000)
    # The page's policy forbids the eval() with which wait_for_function() polls.
    at_end = "lanes.scrollTop + lanes.clientHeight >= lanes.scrollHeight"
    wait_until(lambda: page.evaluate(at_end), "the last lane")
    assert tooltip(page, 0.5, height - 10).startswith("events lost from default_0\n")
    canvas.click(position=spot(page, 0.8, height - 30))
    expect(page.locator("#hosts [aria-pressed=true]")).to_have_text("small")
    expect(page.locator("#tasks .chosen td.text")).to_have_text(["b"])


def test_hostile_names_stay_text(show, tmp_path):
    page = show(hostile_trace(tmp_path / "trace"))
    names = ['"q\\" \'', "</script><b>", r"\x1b[31m\x9b\x0a", r"bad\xff\xc3", "<!--"]
    for card in ("tasks", "wakeups", "interrupts"):
        cells = page.locator(f"#{card} td:first-child").all_text_contents()
        assert sorted(cells) == sorted(names)
    expect(page.locator("#subject")).to_contain_text("<i>host</i>")
    page.locator("#timeline").hover(position=spot(page, 0.3))
    expect(page.locator("#tooltip")).to_contain_text("</script><b> (tid 2)")


def test_hosts_have_tabs_and_losses_stand_out(show, tmp_path):
    for host in ("alpha", "beta"):
        trace = Trace(tmp_path / "fleet" / host, host=host)
        trace.switch(0, 0, IDLE, (f"on-{host}", 7))
        trace.close(0, lose_events=600)
        trace.switch(MS, 0, (f"on-{host}", 7), IDLE)
        trace.write()
    page = show(tmp_path / "fleet")
    expect(page.locator(".alarm dd")).to_have_text("1,200")
    page.click("#hosts button:text-is('beta')")
    expect(page.locator("#tasks td:first-child")).to_have_text("on-beta")


def test_a_long_trace_makes_a_small_page(show, tmp_path):
    page = show(busy_trace(tmp_path / "trace", 500))
    expect(page.locator("#totals")).to_contain_text("500,000")
    expect(page.locator("#resolution")).to_contain_text("are merged")
    assert (tmp_path / "report.html").stat().st_size < 6 << 20
    said = tooltip(page, 0.005, CALLS_Y)
    assert re.match(r"\d+ calls or parts of calls, merged\n.* in all, within ", said)


def test_an_empty_trace_says_so(show, trace):
    expect(show(trace.write()).locator("#subject")).to_contain_text("no events")


def test_a_slow_call_has_its_chain_drawn_and_told(show, trace):
    page = show(convoy(Stage(trace)))
    canvas = page.locator("#timeline")
    page.click("#syscalls td:text-is('futex')")
    page.click("#slowest")
    expect(page.locator("#chain li li li li")).to_have_text(
        "woken by the completion of a 4 KiB write to vda"
    )
    expect(page.locator("#chain p")).to_contain_text("of the 255 ms: 240 ms disk (vda)")
    foot = canvas.bounding_box()["height"] - 12
    lines = [tooltip(page, 0.5, foot - 17 * row).split("\n")[0] for row in (3, 2, 1, 0)]
    assert lines == [
        "srv-207 waited 255 ms in futex, from 0.010 s",
        "woken by flusher-208, which waited 241 ms in fsync",
        "woken by jbd2/vda1-8-131, which waited 240 ms for I/O",
        "woken by the completion of a 4 KiB write to vda",
    ]
    assert tooltip(page, 0.97, foot) is None, "the disk was done by then"

    page.click("#wakeups td:text-is('9 ms')")
    expect(page.locator("#chain li li")).to_have_text(
        "behind make-880, which had CPU 1 for 9 ms"
    )
    canvas.press("Escape")
    expect(page.locator("#chain")).to_be_empty()
