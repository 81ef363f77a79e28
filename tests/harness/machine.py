# SPDX-License-Identifier: GPL-2.0-only
"""One QEMU process: its command line, its monitor and its saved state."""

import json
import os
import re
import socket
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from . import emulator
from .agent import Agent, GuestError
from .host import digest, wait_until
from .initramfs import initramfs
from .kernels import Kernel

# The console shows warnings and worse. The watchdogs are patient, because a
# busy host can keep an emulated CPU waiting for a long time. QEMU translates a
# program again at each new address, which norandmaps saves.
CMDLINE = (
    "console=ttyS0 loglevel=5 mitigations=off cryptomgr.notests no_timer_check "
    "norandmaps "
    "sysrq_always_enabled watchdog_thresh=60 rcupdate.rcu_cpu_stall_timeout=120"
)
# With ERMS the kernel copies byte by byte, and Linux 6.1 does not boot with FSRM
# alone. A 32-bit kernel warns of several CPUs of the default family and model.
CPU = "max,erms=off,fsrm=off,family=15,model=107"


@dataclass(frozen=True)
class Options:
    """What a test may choose about its guest."""

    cpus: int = 2
    memory: int = 1024  # MiB
    cmdline: str = ""  # added to the kernel's command line
    # Emulated CPUs otherwise take turns. That costs a third on a busy host,
    # where one would spin while it waits for another.
    parallel: bool = os.environ.get("TRACEMARK_PARALLEL") == "1"
    reliable_tsc: bool = True
    icount: bool = False  # a nanosecond in the guest is one instruction
    keep_ram: bool = False  # RAM survives Guest.reboot()
    cold: bool = False  # really boot, instead of resuming a saved boot
    qemu: tuple[str, ...] = ()  # added to QEMU's command line
    interactive: bool = False  # the caller reads and writes Machine.serial
    link: socket.socket | None = None  # the cable of a network card

    @property
    def resumable(self) -> bool:
        return not (self.cold or self.keep_ram or self.qemu)


@cache
def _has_kvm() -> bool:
    """In a nested machine, /dev/kvm may open although its guests hang."""
    flags = re.search(r"\b(vmx|svm)\b", Path("/proc/cpuinfo").read_text())
    return bool(flags) and os.access("/dev/kvm", os.R_OK | os.W_OK)


def _hardware(kernel: Kernel, options: Options) -> list[str]:
    """Returns the arguments that a saved state depends on."""
    if options.icount:
        cpu = f"-accel tcg,thread=single -icount shift=0,sleep=off -cpu {CPU}"
    elif _has_kvm():
        cpu = "-accel kvm -cpu host"
    else:
        threads = "multi" if options.parallel else "single"
        cpu = f"-accel tcg,thread={threads} -cpu {CPU},la57=off"
    tsc = "tsc=reliable" if options.reliable_tsc else "tsc=unstable"
    return [
        *f"-machine {kernel.board} -nodefaults -display none {cpu}".split(),
        *f"-smp {options.cpus} -m {options.memory + kernel.extra_memory}".split(),
        *("-kernel", str(kernel.image), "-initrd", str(initramfs(kernel))),
        *("-append", f"{CMDLINE} {tsc} {options.cmdline}"),
        *("-device", "virtio-serial-pci,max_ports=2"),
        *("-device", "virtserialport,chardev=agent"),
        *(("-device", "virtio-net-pci,netdev=link,romfile=") if options.link else ()),
        *options.qemu,
    ]


def state_name(kernel: Kernel, options: Options, exports: dict[str, Path]) -> str:
    """Names the saved boot that such a machine can resume."""
    return digest(emulator.version(), _hardware(kernel, options), list(exports))


class Machine:
    def __init__(
        self,
        kernel: Kernel,
        options: Options,
        folder: Path,
        exports: dict[str, Path],
        state: Path | None = None,
    ) -> None:
        """Starts QEMU, which can write to no export but `share`."""
        agent, agent_end = socket.socketpair()
        monitor, monitor_end = socket.socketpair()
        self.serial, serial_end = socket.socketpair()
        inherited = [agent_end.fileno(), monitor_end.fileno(), serial_end.fileno()]
        console = f"socket,fd={serial_end.fileno()}" if options.interactive else "null"
        argv = [
            *("setpriv", "--pdeathsig", "KILL", *emulator.command()),
            *_hardware(kernel, options),
            *("-chardev", f"socket,id=agent,fd={agent_end.fileno()}"),
            *("-chardev", f"socket,id=monitor,fd={monitor_end.fileno()}"),
            *("-chardev", f"{console},id=console,logfile=console.log,logappend=on"),
            *("-mon", "monitor,mode=control", "-serial", "chardev:console"),
        ]
        for tag, path in exports.items():
            access = "" if tag == "share" else ",readonly=on"
            argv += [
                "-virtfs",
                f"local,path={path},mount_tag={tag},security_model=none,"
                f"multidevs=remap{access}",
            ]
        if options.keep_ram:
            size = options.memory + kernel.extra_memory
            argv += [
                "-object",
                f"memory-backend-file,id=ram,size={size}M,mem-path=./ram,share=on",
                *("-machine", "memory-backend=ram"),
            ]
        if options.link:
            inherited.append(options.link.fileno())
            argv += ["-netdev", f"socket,id=link,fd={options.link.fileno()}"]
        if state:
            argv += ["-incoming", f"exec:cat '{state}'"]

        self.log = folder / "qemu.log"
        with agent_end, monitor_end, serial_end, self.log.open("a") as log:
            self.process = subprocess.Popen(
                argv,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=inherited,
                start_new_session=True,
            )
        self.agent = Agent(agent)
        with monitor:
            monitor.settimeout(600)
            self._monitor = monitor.makefile("rw")
        self.qmp("qmp_capabilities")
        if state:
            wait_until(
                lambda: self.qmp("query-status")["status"] != "inmigrate",
                "the guest to resume",
            )
            self.qmp("cont")
            self.agent.ready = True

    def qmp(self, command: str, **arguments: Any) -> Any:
        """Runs a command of the QEMU Machine Protocol and returns its value."""
        try:
            request = {"execute": command, "arguments": arguments}
            print(json.dumps(request), file=self._monitor, flush=True)
            for line in self._monitor:
                reply = json.loads(line)
                if "error" in reply:
                    raise GuestError(f"{command}: {reply['error']['desc']}")
                if "return" in reply:
                    return reply["return"]
        except ConnectionError:
            pass
        raise GuestError(f"QEMU has ended: {self.log.read_text()}")

    def save(self, state: Path) -> None:
        """Saves the machine, which QEMU allows only until an export is mounted."""

        def finished() -> bool:
            progress = self.qmp("query-migrate")
            if progress["status"] == "failed":
                raise GuestError(f"cannot save the guest: {progress}")
            return bool(progress["status"] == "completed")

        # Of a machine that runs meanwhile, QEMU can save a stale page.
        self.qmp("stop")
        self.qmp("migrate-set-parameters", **{"max-bandwidth": 1 << 40})
        self.qmp("migrate", uri=f"exec:cat >'{state}'")
        wait_until(finished, "the guest to be saved")

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        self.agent.close()
        self.serial.close()
