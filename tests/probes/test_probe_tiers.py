# SPDX-License-Identifier: GPL-2.0-only
"""An event's tier depends on the kernel and the build. No reader should notice."""

from collections import Counter

SYSTEMS = ["kmem", "net", "raw_syscalls", "rseq", "tcp", "workqueue", "x86_fpu"]
EVENTS = [f"{system}:*" for system in SYSTEMS] + ["sched:sched_stat_runtime"]


def listed(guest):
    """Returns each event's fields by name, and how many events each tier serves."""
    reply = guest.run(f"set -f; tracectl list --json {' '.join(EVENTS)}").json()
    events = reply["events"]
    fields = {e["name"]: {f["name"]: f for f in e["fields"]} for e in events}
    return fields, Counter(e["source"] for e in events)


def test_busy_events_have_the_bridges_fields(guest):
    own, tiers = listed(guest)
    assert tiers["generated"] >= 20 and tiers["bridge"] >= 1

    folder = "/lib/modules/$(uname -r)/extra"
    files = " ".join(f"tracemark-probe-{name}.ko" for name in [*SYSTEMS, "sched"])
    guest.unload()
    guest.run(f"mkdir /tmp/hidden; cd {folder}; mv {files} /tmp/hidden")
    try:
        bridged, tiers = listed(guest)
    finally:
        guest.run(f"mv /tmp/hidden/* {folder}; rmdir /tmp/hidden")
        guest.unload()
    assert set(tiers) == {"bridge"}
    assert own == bridged
