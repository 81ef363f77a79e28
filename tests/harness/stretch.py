# SPDX-License-Identifier: GPL-2.0-only
"""Makes a long trace of a real one, by repeating its packets at later times."""

import re
import shutil
import struct
from collections.abc import Iterator
from pathlib import Path

# Of a packet's header: its two times, its two sizes and its number
CONTEXT = struct.Struct("<5Q")
CONTEXT_AT = 48
HEADER_SIZE = 96


def packets(data: bytes) -> Iterator[bytearray]:
    """The packets of a plain stream file."""
    at = 0
    while at < len(data):
        size = CONTEXT.unpack_from(data, at + CONTEXT_AT)[2] // 8
        yield bytearray(data[at : at + size])
        at += size


def _high_halves(packet: bytearray) -> list[int]:
    """Where the packet holds the upper 32 bits of a time."""
    begin, end = CONTEXT.unpack_from(packet, CONTEXT_AT)[:2]
    highs = (struct.pack("<I", high) for high in range(begin >> 32, (end >> 32) + 1))
    extended = rb"\xff\xff..\0\0....(?=%b)" % b"|".join(map(re.escape, highs))
    records = re.compile(extended, re.S).finditer(packet, HEADER_SIZE)
    return [CONTEXT_AT + 4, CONTEXT_AT + 12, *(found.end() for found in records)]


def _add(packet: bytearray, at: int, code: str, amount: int) -> None:
    struct.pack_into(code, packet, at, struct.unpack_from(code, packet, at)[0] + amount)


def stretch(source: Path, folder: Path, times: int, rounds_a_second: float) -> Path:
    """Repeats the trace, and sets its clock's rate to play it that often."""
    shutil.copytree(source, folder)
    streams = {p: list(packets(p.read_bytes())) for p in folder.glob("default_*")}
    edges = [
        CONTEXT.unpack_from(packet, CONTEXT_AT)[:2]
        for stream in streams.values()
        for packet in stream
    ]
    period = (max(end for _, end in edges) >> 32) - (min(edges)[0] >> 32) + 1
    for path, stream in streams.items():
        places = [_high_halves(packet) for packet in stream]
        with path.open("wb") as file:
            for _ in range(times):
                file.writelines(stream)
                for packet, halves in zip(stream, places, strict=True):
                    _add(packet, CONTEXT_AT + 32, "<Q", len(stream))
                    for at in halves:
                        _add(packet, at, "<I", period)
    text = (folder / "metadata").read_text()
    text = re.sub(r"typealias uint8_t := tracemark_\w+;\n\n", "", text)
    hertz = int((period << 32) * rounds_a_second)
    (folder / "metadata").write_text(re.sub(r"freq = \d+", f"freq = {hertz}", text))
    return folder
