# SPDX-License-Identifier: GPL-2.0-only
"""The README's bar chart, as SVG."""

from collections.abc import Iterator

from .lab import PEERS
from .results import Results
from .tables import TRACERS

TITLE = "Instructions added per recorded event (fewer is better)"
NOTE = "Debian's Linux 6.1, counted under QEMU. These are instructions, not time."
GROUPS = {
    "marker": "An int and a pointer",
    "sched_switch": "sched_switch",
    "getuid": "A system call's entry or exit",
    "setup/record": "The same, for one command and its children (record -- COMMAND)",
}
WIDTH, LEFT, LONGEST, PITCH = 720, 100, 550, 20
OURS, OTHERS = "#0969da", "#afb8c1"


def _text(x: float, y: int, text: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y}"{style}>{text}</text>'


def _bar(y: int, column: str, value: float, scale: float) -> Iterator[str]:
    ours = column not in PEERS
    weight = ' font-weight="bold"' if ours else ""
    yield _text(LEFT - 8, y, TRACERS[column], f' text-anchor="end"{weight}')
    yield (
        f'<rect x="{LEFT}" y="{y - 12}" width="{value * scale:.1f}" height="15" '
        f'fill="{OURS if ours else OTHERS}"/>'
    )
    yield _text(LEFT + value * scale + 6, y, f"{value:,.0f}", weight)


def chart(results: Results) -> str:
    groups = {
        title: {c: v for c in ("tracemark", *PEERS) if (v := results.get(row, c))}
        for row, title in GROUPS.items()
    }
    scale = LONGEST / max(max(bars.values(), default=1) for bars in groups.values())
    y = 28
    body = [_text(16, y, TITLE, ' font-size="16" font-weight="bold"')]
    for title, bars in groups.items():
        y += PITCH + 12
        body.append(_text(LEFT, y, title, ' font-weight="bold"'))
        for column, value in bars.items():
            y += PITCH
            body += _bar(y, column, value, scale)
    y += PITCH + 12
    body.append(_text(16, y, NOTE, ' font-size="12" fill="#57606a"'))
    head = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + 16}" '
        'role="img" font-family="sans-serif" font-size="13" fill="#1f2328">',
        f"<title>{TITLE}</title>",
        '<rect width="100%" height="100%" rx="6" fill="#fff"/>',
    ]
    return "\n".join([*head, *body, "</svg>\n"])
