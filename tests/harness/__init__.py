# SPDX-License-Identifier: GPL-2.0-only
"""Builds Tracemark, runs it in QEMU guests and reads its traces.

See docs/testing.md.
"""

from .agent import GuestError, Result
from .guest import Guest, Job
from .host import TOP, wait_until
from .machine import Options
from .platforms import PLATFORMS, Platform
from .trace import Event, Trace, read_corrected, read_trace

__all__ = [
    "PLATFORMS",
    "TOP",
    "Event",
    "Guest",
    "GuestError",
    "Job",
    "Options",
    "Platform",
    "Result",
    "Trace",
    "read_corrected",
    "read_trace",
    "wait_until",
]
