# SPDX-License-Identifier: GPL-2.0-only
"""Deliberately broken rings: each is an edit of one file of kmod/."""

import shutil

from harness import TOP

VARIANTS = {
    "reserves without comparing": (
        "} while (!tm_ring_advance(ring, &old, end));\n\n\tclaim",
        "} while (0);\n\tWRITE_ONCE(ring->head, end);\n\tclaim",
    ),
    "reserves by the clock without comparing": (
        "\tslot->time = now;\n",
        "\tslot->time = now;\n\tWRITE_ONCE(ring->head, start);\n",
        "ring.h",
    ),
    "takes a time that another has passed": ("now < latest ||", "", "ring.h"),
    "takes a time of another epoch": (
        "now >> 32 != ring->origin_high",
        "false",
        "ring.h",
    ),
    "shares a time across epochs": (
        "ring->origin_high == held->ring->origin_high",
        "true",
        "ring.h",
    ),
    "looks at the second of a pair after the clock": (
        "ring, start, &slot,",
        "ring, tm_ring_position(ring), &slot,",
        "store.c",
    ),
    "tells the time from a view that it has let go": (
        "take_time(timer, counter);",
        "take_time(timer, tm_ring_counter(&slot));",
        "store.c",
    ),
    "leaves the monotonic path open": ("\tWRITE_ONCE(ring->timed_limit, 0);\n", ""),
    "keeps its time when it retries": (
        "\t\tnow = time_for_try(ring, tries++);\n",
        "\t\tif (!tries++)\n\t\t\tnow = read_time(ring);\n",
    ),
    "rereads a clock that fires events": ("if (tries && ", "if (false && "),
    "does not count losses": ("drop:\n\ttm_ring_lose(ring);", "drop:"),
    "lets a nested writer publish": (
        "claim->outermost = READ_ONCE(ring->done) == old;",
        "claim->outermost = true;",
    ),
    "laps an unfinished record": (
        "READ_ONCE(ring->done))) >= size)",
        "READ_ONCE(ring->done))) >= 2 * size)",
    ),
    "clears the header that it opens": (
        "\theader->magic = TM_PACKET_MAGIC;",
        "\t*header = (struct tm_packet_header){ .magic = TM_PACKET_MAGIC };",
    ),
}


def copy_broken(name, folder):
    """Puts kmod/ into the folder, with one fault."""
    right, wrong, file, *_ = *VARIANTS[name], "ring.c"
    shutil.copytree(TOP / "kmod", folder / "kmod", dirs_exist_ok=True)
    path = folder / "kmod" / file
    assert right in path.read_text(), f"the variant that {name} no longer applies"
    path.write_text(path.read_text().replace(right, wrong, 1))
    # Or make would keep what it built from an earlier variant.
    for source in path.parent.iterdir():
        if source.suffix in (".c", ".h"):
            source.touch()
