# SPDX-License-Identifier: GPL-2.0-only
"""Fixtures for the tests of view, report and export."""

import pytest
from synthetic import Reader, Trace
from trace_processor import TraceProcessor


@pytest.fixture
def reader(tracectl):
    return Reader(tracectl)


@pytest.fixture
def trace(tmp_path):
    return Trace(tmp_path / "trace")


@pytest.fixture(scope="session")
def trace_processor():
    engine = TraceProcessor()
    yield engine
    engine.close()


@pytest.fixture
def perfetto(reader, trace_processor, tmp_path):
    """Exports a trace, with any options, and gives Perfetto's function for SQL."""

    def load(folder, *options):
        reader.run("export", folder, "-o", tmp_path / "out.pftrace", *options)
        return trace_processor.load(tmp_path / "out.pftrace").query

    return load
