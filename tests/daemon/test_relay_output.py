# SPDX-License-Identifier: GPL-2.0-only
"""Streaming to Debian's lttng-relayd, which each test starts inside its guest."""

import json
import re

import pytest
from numbered import (
    KILL,
    LOAD,
    SEQ,
    assert_accounted,
    assert_whole,
    await_status,
    emit,
    numbers,
    refusal,
    status,
)

from bench import lttng_build
from harness import read_trace
from harness.host import run

# The relay is a 64-bit program.
pytestmark = pytest.mark.kernel("6.1", "6.12", "newest", "5.10", "rt", "debug")

URL = "net://127.0.0.1"
STORE = "/tmp/relay"
RECORD_BYTES = 18


class Relay:
    def __init__(self, guest, address="127.0.0.1"):
        self.guest, self.address = guest, address
        lttng_build.install_tools(guest)
        guest.run(f"rm -rf {STORE}; mkdir {STORE}")
        self.start()

    def start(self):
        self.job = self.guest.start(lttng_build.relay_command(STORE, self.address))
        self.guest.wait_for("[ $(ss -Hltn | grep -c ':534[234] ') = 3 ]")

    def kill(self):
        self.job.kill("KILL")
        self.job.wait(check=False)

    def fetch(self):
        """Copies all that it has stored to the host, and returns the traces."""
        self.copy = self.guest.directory / "relay"
        self.guest.run(f"cp -rT {STORE} {self.copy}")
        traces = [path.parent for path in self.copy.rglob("metadata")]

        def age(path):
            """Within one second the number decides; a trace is a first chunk."""
            return path.name.rsplit("-", 1)[0].replace("-trace-", "-chunk-")

        return sorted(traces, key=age)


@pytest.fixture
def relay(guest):
    guest.run(LOAD)
    yield Relay(guest)
    guest.run(f"tracectl destroy --all; {UNTHROTTLE}; rm -r {STORE}", check=False)


def throttle(rate):
    """Slows the data connection alone, so that packets wait in the socket."""
    return f"""
        tc qdisc add dev lo root handle 1: prio
        tc qdisc add dev lo parent 1:3 tbf rate {rate} burst 80k limit 16m
        tc filter add dev lo parent 1: u32 match ip dport 5343 0xffff flowid 1:3
    """


UNTHROTTLE = "tc qdisc del dev lo root"


def await_stored(size, cpus=(0, 1)):
    """A script that waits until the relay has that many bytes of each CPU."""
    return "\n".join(
        f"until (( $(stat -c %s+ {STORE}/*/*/*/default_{cpu}) 0 >= {size} )); "
        "do sleep 0.05; done"
        for cpu in cpus
    )


@pytest.mark.parametrize(
    "rate", ["24mbit", pytest.param(None, marks=pytest.mark.slow, id="unthrottled")]
)
def test_a_million_markers_arrive_whole_while_the_rings_wrap(guest, relay, rate):
    # Each batch is written while the one before it is still being sent.
    batch = 20000
    guest.run(f"""
        {throttle(rate) if rate else ""}
        tracectl create net --url {URL} -e {SEQ} --buffer-size 1M --subbuf-size 128k
        tracectl start
        for ((sent = 0; sent < 500000; sent += {batch})); do
            {emit(f"all {batch}")}
            {await_stored(f"sent * {RECORD_BYTES}")}
        done
        tracectl stop
    """)
    if rate:
        assert re.search(r"overlimits [1-9]", guest.run("tc -s qdisc").stdout)
    (trace,) = relay.fetch()
    assert trace.parent == relay.copy / "guest" / "net"
    assert_whole(500000, trace)


def test_a_live_viewer_sees_events_as_they_happen(guest, relay):
    def show(cpu, text):
        guest.run(f'taskset -c {cpu} sh -c "{emit(f"values 1 2 3 {text}")}"')
        viewer.wait_for_output(f'text = "{text}"')

    guest.run(f"tracectl create live --url {URL} --live -e tm_test_markers:values")
    guest.run("tracectl start")
    viewer = guest.start(
        f"exec stdbuf -oL babeltrace2 -i lttng-live {URL}/host/guest/live"
    )
    # A viewer gets only what follows its arrival.
    hello = guest.start(f"while sleep 0.5; do {emit('values 0 0 0 hello')}; done")
    viewer.wait_for_output("hello", timeout=60)
    hello.kill()
    show(0, "first")
    show(1, "second")

    guest.run("tracectl enable tm_test_markers:begin; " + emit("pair 77 0"))
    viewer.wait_for_output("key = 77")
    assert viewer.running, viewer.output()
    assert status(guest, "live")["state"] == "running"


def test_report_covers_two_hosts_at_one_relay(linked_guests, tracectl):
    relay = Relay(linked_guests[0], "10.0.0.1")
    for count, host in zip((3000, 5000), linked_guests, strict=True):
        host.run(f"""
            {LOAD}; tracectl create same --url net://10.0.0.1 -e {SEQ} --start
            {emit(f"seq {count}")}
        """)
    for host in linked_guests:
        host.run("tracectl stop")
    relay.fetch()

    report = json.loads(run(tracectl, "report", relay.copy, "--json"))
    assert {
        (host["name"], row["count"])
        for host in report["hosts"]
        for row in host["event_counts"]
        if row["name"] == SEQ
    } == {("host1", 3000), ("host2", 5000)}


def test_a_relay_killed_inside_a_packet_loses_only_what_is_counted(
    guest, relay, share, tracectl
):
    guest.run(f"""
        tracectl create local -o local -e {SEQ} --start
        tracectl create net --url {URL} -e {SEQ} --buffer-size 1M --subbuf-size 512k
        tracectl start
        {throttle("8kbit")}
        taskset -c 0 sh -c "{emit("seq 30000")}"
        {await_stored(30000, cpus=[0])}
    """)
    relay.kill()
    guest.run(f"""
        {UNTHROTTLE}
        taskset -c 0 sh -c "{emit("seq 70000")}"
        {await_status("net", "output_error")}
        tracectl stop local
    """)
    during = status(guest, "net")
    assert "the relay at 127.0.0.1 port 5342" in during["output_error"]["cause"]
    assert during["lost_events"] > 0
    assert assert_accounted(100000, share / "local") == 0

    relay.start()
    guest.run(f"""
        {await_status("net", "output_error", present=False)}
        taskset -c 0 sh -c "{emit("seq 1000")}"
        tracectl stop net
    """)
    traces = relay.fetch()
    assert len(traces) > 1

    report = json.loads(run(tracectl, "report", relay.copy, "--json"))
    counts = {row["name"]: row["count"] for row in report["hosts"][0]["event_counts"]}
    assert report["lost_events"] == during["lost_events"]
    assert counts[SEQ] + report["lost_events"] == 101000

    assert "of an unfinished packet" in run(tracectl, "repair", relay.copy)
    assert assert_accounted(101000, *traces) == during["lost_events"]


def test_chunks_and_a_new_daemon_each_start_a_trace(guest, relay):
    guest.run(f"""
        tracectl create net --url {URL} -e {SEQ} --start
        {emit("all 1000")}; tracectl rotate
        {emit("all 1000")}; {KILL}
        {emit("all 1000")}; tracectl stop
    """)
    assert_whole(3000, *relay.fetch())
    # Given an index, Trace Compass would take our header for 68 bytes.
    assert guest.run(f"find {STORE} -name '*.idx'").stdout == ""


def test_snapshots_and_dumps_go_to_the_relay(guest, relay):
    guest.run(f"""
        tracectl create box --mode flight --url {URL} -e {SEQ} --start
        {emit("all 1000")}; tracectl snapshot
    """)
    relay.kill()
    cause, _ = refusal(guest, "tracectl snapshot")
    assert "cannot be reached" in cause
    guest.run(f"{emit('all 1000')}; {emit('snapshot')}")
    guest.run(await_status("box", "output_error"))
    assert status(guest, "box")["skipped_dumps"] == 1
    relay.start()
    guest.run(f"{emit('snapshot')}; {await_status('box', 'last_dump')}")

    snapshot, dump = relay.fetch()
    assert "-snapshot-" in snapshot.name and "-call-" in dump.name
    assert_whole(1000, snapshot)
    assert_whole(2000, dump)


def test_what_cannot_be_sent_is_counted_at_the_end(guest, relay):
    guest.run(f"tracectl create net --url {URL} -e {SEQ} --start")
    relay.kill()
    guest.run(emit("all 1000"))
    cause, _ = refusal(guest, "tracectl stop")
    assert "still in memory" in cause
    result = guest.run("tracectl destroy", check=False)
    assert "2,000 events could not be written" in result.stdout + result.stderr
    assert numbers(*relay.fetch()) == ({}, 0)


def test_a_wrong_address_is_explained_and_leaves_no_session(guest, relay):
    # So that no name server is asked
    guest.run("echo 'hosts: files' >>/etc/nsswitch.conf")
    for url, wanted in {
        "net://nowhere": "cannot find the relay's host nowhere",
        "net://127.0.0.1:7": "port 7 cannot be reached (Connection refused)",
        "net://127.0.0.1:5342:7": "cannot be reached on data port 7",
        "net://127.0.0.1:5344": "the relay at 127.0.0.1 port 5344 ",
        "127.0.0.1": "does not start with net://",
    }.items():
        cause, _ = refusal(guest, f"tracectl create --url {url}")
        assert wanted in cause
    assert guest.run("tracectl status --json").json()["sessions"] == []


def test_a_silent_relay_delays_no_session_file(guest, relay, share):
    (share / "a.ini").write_text(f"[session]\nurl = {URL}\nevents = {SEQ}\n")
    (share / "b.ini").write_text(f"[session]\noutput = {share}/b\nevents = {SEQ}\n")
    relay.job.kill("STOP")
    log = guest.run(f"""
        {KILL}; tracectld --daemonize --sessions . --log /tmp/silent.log
        cat /tmp/silent.log; {emit("all 1000")}; tracectl stop b >&2
    """).stdout
    assert log == "", "it has waited for the relay"
    assert_whole(1000, *share.glob("b/*"))
    relay.job.kill("CONT")
    guest.run("tracectl stop a")
    assert_whole(1000, *relay.fetch())


@pytest.mark.slow
def test_a_stalled_relay_holds_up_no_other_session(guest, relay, share):
    guest.run(f"tracectl create net --url {URL} -e {SEQ} --subbuf-size 64k --start")
    relay.job.kill("STOP")
    guest.run(f"""
        {emit("all 10000")}
        tracectl create local -o local -e {SEQ} --start
        {emit("all 10000")}; tracectl stop local
        {await_status("net", "has not responded")}
    """)
    assert assert_accounted(20000, share / "local") == 0
    relay.job.kill("CONT")
    guest.run(f"{await_status('net', 'output_error', present=False)}")
    guest.run("tracectl stop net")
    relay.fetch()
    # The packet that was on its way may be stored twice, and is shown once.
    shown = guest.run(f"tracectl view {STORE} --json -e {SEQ} | wc -l").stdout
    assert int(shown) == 40000


@pytest.mark.slow
def test_an_oops_waits_for_the_relay(boot):
    guest = boot()
    relay = Relay(guest)
    guest.run(f"""
        {LOAD}; modprobe tm_test_crash
        tracectl create box --mode flight --url {URL} -e {SEQ} --start
        {emit("all 1000")}
    """)
    relay.kill()
    guest.run("echo null >/sys/kernel/debug/tm_test_crash", check=False)
    guest.expect_warning("NULL pointer dereference")
    guest.run(await_status("box", "output_error"))
    assert status(guest, "box")["state"] == "frozen"
    relay.start()
    guest.run(await_status("box", "last_dump"))
    (dump,) = relay.fetch()
    assert "-oops-" in dump.name
    assert len(read_trace(dump).named(SEQ)) == 2000
