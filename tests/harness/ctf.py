# SPDX-License-Identifier: GPL-2.0-only
"""Checks a trace's files and every packet header, with none of our C code.

Run it as a program to check the traces named on the command line.
"""

import re
import struct
import sys
from dataclasses import dataclass, fields
from pathlib import Path

MAGIC = 0xC1FC1FC1
FORMAT_VERSION = 1
STATE_STREAM = 255
CODES = {"8": "s", "32": "I", "64": "Q"}
NUMBERS = ("tracer_major", "tracer_minor", "tracer_patchlevel")
TEXTS = ("hostname", "kernel_release", "session_name", "session_uuid")
# After a block, or after a line on the clock's drift or on a program's file
METADATA_END = r"\n(\};|typealias .*;)\s*\Z"


@dataclass(frozen=True)
class Packet:
    """A packet's header, and its place in the file."""

    offset: int
    records: int  # bytes after the header
    magic: int
    session_uuid: bytes
    stream_id: int
    stream_instance_id: int
    wall_begin: int
    format_version: int
    cpu_id: int
    timestamp_begin: int
    timestamp_end: int
    content_size: int
    packet_size: int
    packet_seq_num: int
    events_discarded: int


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise AssertionError(problem)


class Metadata:
    """What the checks need of a trace's metadata."""

    def __init__(self, path: Path) -> None:
        self._text = path.read_text()
        self._path = path
        _require(self._text.startswith("/* CTF 1.8 */"), f"{path}: no signature")
        _require(re.search(METADATA_END, self._text), f"{path}: cut short")
        self.env = self._attributes("env")
        self.clock = self._attributes("clock")
        streams = re.findall(r"^stream \{\s*id = (\d+);", self._text, re.MULTILINE)
        self.streams = set(map(int, streams))
        _require(len(streams) == len(self.streams), f"{path}: a stream id repeats")

        members = re.findall(
            r"uint(\d+)\w* (\w+)(?:\[(\d+)\])?;",
            self._block(r"\tpacket\.header := struct").replace(
                "integer { size = 64; align = 256; signed = false; }",
                "uint8_t session_uuid[16]; uint32_t format_version;"
                "uint64_t wall_begin; uint64_t",
            )
            + self._block("struct packet_context"),
        )
        self.names = [name for _, name, _ in members]
        self.header = struct.Struct(
            "<" + "".join(count + CODES[bits] for bits, _, count in members)
        )
        self._check()

    def _block(self, opening: str) -> str:
        pattern = rf"^{opening} \{{$(.*?)^\t?\}};"
        found = re.findall(pattern, self._text, re.MULTILINE | re.DOTALL)
        _require(len(found) == 1, f"{self._path}: {len(found)} blocks {opening}")
        return str(found[0])

    def _attributes(self, block: str) -> dict[str, str]:
        return dict(re.findall(r"(\w+) = (.*);", self._block(block)))

    def _check(self) -> None:
        wanted = {field.name for field in fields(Packet)} - {"offset", "records"}
        env = self.env
        for problem, sound in {
            f"packets have {self.names}": set(self.names) == wanted,
            "wrong domain": env.get("domain") == '"kernel"',
            "wrong tracer_name": env.get("tracer_name") == '"tracemark"',
            "wrong version": env.get("trace_format_version") == str(FORMAT_VERSION),
            f"needs {NUMBERS}": all(env.get(key, "").isdigit() for key in NUMBERS),
            f"needs {TEXTS}": all(env.get(key, "").startswith('"') for key in TEXTS),
            "the clock is not absolute": self.clock.get("absolute") == "TRUE",
        }.items():
            _require(sound, f"{self._path}: {problem}")

    @property
    def uuid(self) -> bytes:
        return bytes.fromhex(self.env["session_uuid"].strip('"').replace("-", ""))


def _problems(packet: Packet, metadata: Metadata, cpu: int) -> dict[str, bool]:
    return {
        "wrong magic": packet.magic != MAGIC,
        "another session's": packet.session_uuid != metadata.uuid,
        "wrong format version": packet.format_version != FORMAT_VERSION,
        "unknown stream class": packet.stream_id not in metadata.streams,
        "another CPU's": (packet.cpu_id, packet.stream_instance_id) != (cpu, cpu),
        "padded": packet.content_size != packet.packet_size,
        "impossible size": packet.packet_size % 8 != 0 or packet.records < 0,
        "ends before it begins": packet.timestamp_end < packet.timestamp_begin,
        "no wall time": packet.wall_begin == 0,
    }


def _sequence_problems(packet: Packet, before: Packet, gaps: bool) -> dict[str, bool]:
    step = packet.packet_seq_num - before.packet_seq_num
    return {
        "another channel's": packet.stream_id != before.stream_id,
        "its number does not rise": step < 1,
        "packets are missing before it": step > 1 and not gaps,
        "overlaps the one before": packet.timestamp_begin < before.timestamp_end,
        "its loss count falls": packet.events_discarded < before.events_discarded,
    }


def _check_stream(path: Path, metadata: Metadata, gaps: bool) -> list[Packet]:
    cpu = path.name.rpartition("_")[2]
    _require(cpu.isdigit(), f"{path} is not named CHANNEL_CPU")
    packets: list[Packet] = []
    header, offset, size = metadata.header, 0, path.stat().st_size
    with path.open("rb") as file:
        while offset < size:
            _require(offset + header.size <= size, f"{path}: cut short at {offset}")
            file.seek(offset)
            raw = header.unpack(file.read(header.size))
            values = dict(zip(metadata.names, raw, strict=True))
            length = values["packet_size"] // 8
            packet = Packet(offset=offset, records=length - header.size, **values)

            problems = _problems(packet, metadata, int(cpu))
            problems["cut short"] = offset + length > size
            is_state = packet.stream_id == STATE_STREAM
            problems["in the wrong file"] = is_state != (path.name == "state_0")
            if packets:
                problems |= _sequence_problems(packet, packets[-1], gaps)
            else:
                # Readers would not know how many of them to report.
                problems["the first counts losses"] = packet.events_discarded != 0
            if found := [problem for problem, true in problems.items() if true]:
                raise AssertionError(f"{path}: {found}: {packet} after {packets[-1:]}")
            packets.append(packet)
            offset += length
    return packets


def check_trace(folder: Path | str, *, gaps: bool = False) -> dict[str, list[Packet]]:
    """Fails unless the trace is sound; returns each stream file's packets.

    With `gaps`, packets may be missing from the middle of a stream.
    """
    folder = Path(folder)
    metadata = Metadata(folder / "metadata")
    streams = {
        path.name: _check_stream(path, metadata, gaps)
        for path in sorted(folder.iterdir())
        if path.is_file() and path.name != "metadata"
    }
    rings = [(some[0].stream_id, some[0].cpu_id) for some in streams.values() if some]
    _require(len(rings) == len(set(rings)), f"{folder}: a ring has two files")
    return streams


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        count = sum(map(len, check_trace(argument).values()))
        print(f"{argument}: {count} sound packets")
