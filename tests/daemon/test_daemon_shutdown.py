# SPDX-License-Identifier: GPL-2.0-only
"""A machine that stops finishes its traces; a daemon that restarts does not."""

import pytest
from numbered import DAEMON, LOAD, SEQ, assert_whole, chunks, emit, status


def run_daemon(guest, share, state):
    """Starts a daemon to which systemd reports that state, and two sessions."""
    systemctl = share / "bin/systemctl"
    systemctl.parent.mkdir()
    systemctl.write_text(f'#!/bin/sh\n[ "$1" = is-system-running ] && echo {state}\n')
    systemctl.chmod(0o755)
    guest.stop_daemon()
    daemon = guest.start(f"PATH={share}/bin:$PATH exec tracectld")
    guest.wait_for(f"[ {DAEMON} = {daemon.pid} ]")
    guest.run(
        f"{LOAD}; tracectl create plain -o plain -e {SEQ}; tracectl start;"
        f"tracectl create chunked -o chunked -e {SEQ} --rotate-size 1G; tracectl start;"
        f"tracectl create flight --mode flight -e {SEQ} -o flight; tracectl start;"
        + emit("all 100")
    )
    return daemon


@pytest.mark.parametrize(
    ("state", "signal"), [("stopping", "TERM"), ("offline", "PWR")]
)
def test_shutdown_finishes_every_stream(guest, share, state, signal):
    daemon = run_daemon(guest, share, state)
    daemon.kill(signal)
    daemon.wait()

    assert_whole(100, share / "plain")
    assert_whole(100, *chunks(share / "chunked"))
    assert status(guest, "flight")["state"] == "running"


def test_restart_leaves_sessions_running_and_their_events_stored(guest, share):
    daemon = run_daemon(guest, share, "running")
    daemon.kill("TERM")
    daemon.wait()
    assert_whole(100, share / "plain")

    guest.run(f"{emit('all 100')}; tracectl stop plain; tracectl stop chunked")
    assert_whole(200, share / "plain")
    (chunk,) = chunks(share / "chunked")
    assert_whole(200, chunk)


@pytest.mark.slow
@pytest.mark.kernel("6.1", "6.12")
def test_systemd_restarts_the_unit_and_then_powers_off(boot, share):
    guest = boot()
    (share / "life").write_text(
        f"cd {share}; tracectl create -o chunked -e {SEQ} --rotate-size 1G;"
        f"tracectl start; {emit('all 100')}; systemctl restart tracectld.service;"
        f"tracectl status; {emit('all 100')}; systemctl --no-block poweroff"
    )
    # The real systemd and our real units, in a namespace and with nothing else
    guest.run(
        f"""
        {LOAD}; mkdir -p /run/systemd/system; cd /run/systemd/system
        cp /usr/lib/systemd/system/{{tracectld.*,systemd-poweroff.service}} .
        cp /usr/lib/systemd/system/{{poweroff,shutdown,umount,final}}.target .
        for name in sysinit basic; do printf '[Unit]\\n' >$name.target; done
        printf '%s\\n' [Unit] Wants=tracectld.service After=tracectld.service \\
            [Service] 'ExecStart=/usr/bin/bash -e {share}/life' \\
            StandardOutput=file:{share}/log >life.service
        export SYSTEMD_UNIT_PATH=$PWD SYSTEMD_GENERATOR_PATH=/none
        container=test unshare -pf --mount-proc \\
            /usr/lib/systemd/systemd --system --unit=life.service || true
        """,
        timeout=120,
    )
    (chunk,) = chunks(share / "chunked")
    assert_whole(200, chunk)
