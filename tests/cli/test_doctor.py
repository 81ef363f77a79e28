# SPDX-License-Identifier: GPL-2.0-only
"""Each way in which a machine cannot trace gets its cause and its remedy."""

import re
import struct

import pytest

SECURE_BOOT = "SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
SECURITY = "/sys/kernel/security"
LOCKDOWN = f"mount -t securityfs none {SECURITY}; echo {{}} >{SECURITY}/lockdown"


def doctor(guest, script="", user=None):
    """Returns the status, and each check's verdict and finding."""
    result = guest.run(f"{script} tracectl doctor", check=False, user=user)
    rows = [line.split(None, 2) for line in result.stdout.splitlines()]
    assert len(rows) == 7, result
    return result.status, {row[1]: f"{row[0]}: {row[2]}" for row in rows}


def refusal(guest, script, command="tracectl create"):
    """Runs the script and then the command, with mounts of their own."""
    result = guest.run(
        f"unshare --mount bash -e <<'END'\n{script}\n{command}\nEND", check=False
    )
    assert result.status == 1, result
    return result.stderr


def altered(platform, share, old, new, times=(1,)):
    """Returns a script that installs the module with some bytes changed."""
    module = platform.module("tracemark").read_bytes()
    assert module.count(old) in times
    (share / "altered.ko").write_bytes(module.replace(old, new))
    return f"mount --bind altered.ko /lib/modules/{platform.release}/extra/tracemark.ko"


def kernel_marks(platform):
    """Returns each run of bytes by which the module is tied to its kernel."""
    versions = (platform.headers / "Module.symvers").read_text()
    symbols = r"^(\S+)\t(?:module_layout|genl_register_family)\t"
    checksums = [int(crc, 16) for crc in re.findall(symbols, versions, re.MULTILINE)]
    if any(checksums):
        assert len(checksums) == 2
        return [struct.pack("<I", crc) for crc in checksums]
    # Without CONFIG_MODVERSIONS, the kernel compares the release in vermagic.
    return [f"{platform.release} SMP".encode()]


@pytest.mark.smoke
def test_a_sound_machine_passes_and_an_outsider_learns_how_to_join(guest):
    status, checks = doctor(guest)
    assert status == 0
    assert all(finding.startswith("ok: ") for finding in checks.values()), checks

    status, checks = doctor(guest, user="outsider")
    assert status == 1
    assert "FAILED: " in checks["permission"] and "usermod" in checks["permission"]
    result = guest.run("tracectl create", check=False, user="outsider")
    assert result.status == 1 and "group 'tracing'" in result.stderr


def test_each_failure_to_load_is_explained(boot, platform, share):
    if platform.name == "debug":
        pytest.skip("this kernel checks neither symbol versions nor signatures")
    guest = boot()
    release = platform.release

    result = guest.run("tracectl create", check=False, user="member1")
    assert "not running, and only root can start it" in result.stderr
    _, checks = doctor(guest, "TRACEMARK_SOCKET=/tmp/own")
    assert "FAILED: not loaded, and TRACEMARK_SOCKET" in checks["module"]
    assert "CAP_SYS_MODULE" in refusal(
        guest, "", "setpriv --bounding-set -sys_module tracectl create"
    )

    empty = "mount -t tmpfs none /lib/modules"
    message = refusal(guest, empty)
    assert f"not installed for Linux {release}" in message
    assert f"install linux-headers-{release}" in message
    other = f"{empty}; install -D /dev/null /lib/modules/5.0/updates/dkms/tracemark.ko"
    assert "installed for Linux 5.0, but not for the running" in refusal(guest, other)
    unindexed = (
        f"{empty}; install -D /dev/null /lib/modules/{release}/extra/tracemark.ko"
    )
    assert "run 'depmod'" in refusal(guest, unindexed)

    for entry in kernel_marks(platform):
        # Newer kernels keep each version in two tables.
        changed = bytes([entry[0] ^ 1]) + entry[1:]
        script = altered(platform, share, entry, changed, times=(1, 2))
        message = refusal(guest, script)
        assert f"built for another kernel than the running {release}" in message
        assert "dkms autoinstall" in message

    option = "mount -t tmpfs none /run; mkdir /run/modprobe.d\n"
    option += "echo options tracemark console_events=x >/run/modprobe.d/a.conf"
    assert "invalid for parameter `console_events'" in refusal(guest, option)

    family = struct.Struct("16sI")
    script = altered(platform, share, *(family.pack(b"tracemark", n) for n in (1, 99)))
    assert "speaks ABI 99 and tracectld speaks 1; install" in refusal(guest, script)
    guest.run("rmmod tracemark")

    guest.run(LOCKDOWN.format("integrity"))
    assert "kernel lockdown allows only modules signed" in refusal(guest, "")
    message = refusal(
        guest,
        "mount -t tmpfs none /sys/firmware; mkdir -p /sys/firmware/efi/efivars\n"
        rf"printf '\6\0\0\0\1' >/sys/firmware/efi/efivars/{SECURE_BOOT}",
    )
    assert "Secure Boot allows only" in message and "mokutil --import" in message


def test_an_unstable_tsc_is_a_warning_and_lockdown_is_honoured(boot):
    guest = boot(reliable_tsc=False)
    status, checks = doctor(guest)
    assert status == 0
    assert "warning: the kernel finds the TSC unstable" in checks["clock"]
    assert "TSC" in refusal(guest, "", "tracectl create --clock tsc")
    status = guest.run("tracectl create >&2; tracectl status --json").json()
    assert status["sessions"][0]["clock"] == "monotonic"

    status, checks = doctor(guest, LOCKDOWN.format("confidentiality") + ";")
    assert status == 1
    assert "boot without lockdown=confidentiality" in checks["lockdown"]
    for command in ("tracectl create", "tracectl start"):
        assert "boot without lockdown=" in refusal(guest, "", command)
    guest.stop_daemon()
    assert "boot without lockdown=" in refusal(guest, "")
