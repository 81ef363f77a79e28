# SPDX-License-Identifier: GPL-2.0-only
"""The handlers of oopses and panics, when what they find is not fresh or sound."""

from harness import wait_until

FAIL = "echo {} >/sys/kernel/debug/tm_test_crash"
FLIGHT = "tracectl create -o dumps --mode flight --buffer-size 32k --subbuf-size 4k"


def test_a_dump_has_the_oops_that_caused_it(boot, share):
    guest = boot()
    guest.run(f"modprobe tm_test_crash; {FLIGHT} -e tm_test_crash:step")
    guest.run(FAIL.format("null"), check=False)
    guest.expect_warning("kernel NULL pointer dereference")
    guest.run("tracectl start")
    guest.run(FAIL.format("bug"), check=False)
    guest.expect_warning("kernel BUG at")

    def messages():
        return list(share.glob("dumps/[!.]*/extra/kmsg"))

    wait_until(messages, "the dump")
    assert "kernel BUG at" in messages()[0].read_text()


def test_a_panic_ends_although_the_buffers_are_damaged(boot, platform):
    guest = boot()
    guest.run(
        "modprobe tracemark boot_events=tm_test_scribble:event boot_buffer_size=64k"
    )
    guest.start("modprobe tm_test_scribble")
    guest.wait_console(r"end Kernel panic .*too damaged to print")
    fault = "null-ptr-deref" if platform.name == "debug" else "NULL pointer dereference"
    assert guest.take_console().count(fault) == 1
