# SPDX-License-Identifier: GPL-2.0-only
"""A running guest, as tests see it."""

import re
import shlex
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from . import build
from .agent import GuestError, Result
from .host import CACHE, HARNESS, TOP, cached, wait_until
from .machine import Machine, Options, state_name
from .platforms import Platform

TIMEOUT = 300
WARNING = re.compile(
    r"^.*(WARNING:|BUG:|kernel BUG|Oops|Kernel panic|Call Trace:|UBSAN:"
    r"|general protection fault|INFO: (task|rcu|trying)|detected stall"
    r"|unreferenced object|suspected memory leaks|NMI received for unknown"
    r"|Dazed and confused).*$",
    re.MULTILINE,
)


class Job:
    """A command that runs in the background, in its own process group."""

    def __init__(self, guest: "Guest", script: str) -> None:
        self._guest = guest
        self._script = script
        self._agent = guest.machine.agent
        self._key = self._agent.send(script)

    @property
    def pid(self) -> int:
        self._guest.pump(lambda: self._key in self._agent.pids, self._script)
        return self._agent.pids[self._key]

    @property
    def running(self) -> bool:
        self._agent.receive(0)
        return self._key not in self._agent.results

    def output(self) -> str:
        """Returns stdout and then stderr, as far as they are written."""
        files = f"/run/agent/{self._key}.out /run/agent/{self._key}.err"
        partial = self._guest.run(f"cat {files}", check=False).stdout
        if self.running:
            return partial
        result = self.wait(check=False)
        return result.stdout + result.stderr

    def wait_for_output(self, text: str, timeout: float = TIMEOUT) -> None:
        wait_until(lambda: not self.running or text in self.output(), text, timeout)
        if text not in (output := self.output()):
            raise GuestError(f"{self._script} ended without {text!r}:\n{output}")

    def kill(self, signal: str = "TERM") -> None:
        self._guest.run(f"kill -{signal} -- -{self.pid}", check=False)

    def wait(self, *, check: bool = True, timeout: float = TIMEOUT) -> Result:
        results = self._agent.results
        self._guest.pump(lambda: self._key in results, self._script, timeout)
        result = results[self._key]
        if check and result.status:
            raise GuestError(
                f"status {result.status} from: {self._script}\n"
                f"{result.stdout[-4000:]}{result.stderr[-4000:]}"
            )
        return result


class Guest:
    """A QEMU guest with our build installed.

    The host's /usr, the checkout and the cache are visible in it, read-only.
    `share` is writable. All of them have the same path as on the host.
    """

    def __init__(
        self, platform: Platform, folder: Path, share: Path, options: Options
    ) -> None:
        self.platform = platform
        self.options = options
        self.share = share
        self.directory = share  # where commands run
        self._folder = folder
        self._console = folder / "console.log"
        self._checked = 0  # how much of the console has been judged
        self._jobs: list[Job] = []
        folder.mkdir(parents=True, exist_ok=True)
        self._console.write_text("")
        self._power_on()

    def _exports(self) -> dict[str, Path]:
        return {
            "usr": build.system(self.platform.arch) / "usr",
            "top": TOP,
            "cache": CACHE,
            "share": self.share,
        }

    def _start(self, options: Options, state: Path | None = None) -> None:
        self.machine = Machine(
            self.platform.kernel, options, self._folder, self._exports(), state
        )

    def _save_boot(self, options: Options, folder: Path) -> None:
        self._start(options)
        try:
            self._await_agent(TIMEOUT * 2)
            self.check_kernel()
            self.machine.save(folder / "state")
        finally:
            self.machine.close()

    def _power_on(self) -> None:
        state = None
        if self.options.resumable:
            # Parallel CPUs can lose the end of an interrupt while a kernel boots.
            booting = replace(self.options, parallel=False)
            name = state_name(self.platform.kernel, booting, self._exports())
            save = partial(self._save_boot, booting)
            state = cached(CACHE / "boots" / name, save) / "state"
        self._start(self.options, state)
        try:
            self.wait_boot()
        except BaseException:
            self.close()
            raise

    def _await_agent(self, timeout: float) -> None:
        agent = self.machine.agent
        self.pump(lambda: agent.ready, "booting", timeout, may_panic=True)
        agent.ready = False

    def wait_boot(self, timeout: float = TIMEOUT * 2) -> None:
        """Waits for a kernel that the guest starts itself, as kdump does."""
        self._await_agent(timeout)
        self._jobs.clear()
        self._booted = len(self.console())
        self._mount()

    def _script(self, name: str, *arguments: object) -> Job:
        script = (HARNESS / name).read_text()
        return Job(self, f"set -- {shlex.join(map(str, arguments))}\n{script}")

    def _mount(self, *, set_clock: bool = True) -> None:
        now = int(time.time()) if set_clock else ""
        self._script("mount.sh", TOP, CACHE, self.share, self.platform.root, now).wait()

    def _boot_id(self) -> str:
        return Job(self, "cat /proc/sys/kernel/random/boot_id").wait().stdout

    def _is_paging(self) -> bool:
        command = {"command-line": "info registers"}
        registers = self.qmp("human-monitor-command", **command)
        return bool(re.search(r"CR0=[89a-f]", registers))

    def suspend(self, seconds: float) -> bool:
        """Sleeps in RAM. 9p does not survive that, so the daemon must end.

        Returns False if the firmware loses its way, and never enters the kernel.
        """
        boot_id = self._boot_id()
        self.stop_daemon()
        Job(self, "exec /busybox/umount -l /usr").wait()
        job = self._script("suspend.sh")
        wait_until(
            lambda: (
                self.qmp("query-status")["status"] == "suspended"
                or (not job.running and job.wait())
            ),
            "the guest to sleep",
        )
        time.sleep(seconds)
        self.qmp("system_wakeup")
        deadline = time.monotonic() + 30
        while job.running and not self._is_paging():
            if time.monotonic() > deadline:
                return False
            time.sleep(0.2)
        agent = self.machine.agent
        self.pump(lambda: agent.ready or not job.running, "resuming")
        if not agent.ready:
            job.wait()
        agent.ready = False
        if self._boot_id() != boot_id:
            raise GuestError(f"it booted instead of resuming:\n{self.console()}")
        self._mount(set_clock=False)
        return True

    def reboot(self, platform: Platform | None = None) -> None:
        """Resets the machine, dead or alive, perhaps into another kernel."""
        self.machine.close()
        self.platform = platform or self.platform
        self._power_on()

    def pump(
        self,
        done: Callable[[], bool],
        what: str,
        timeout: float = TIMEOUT,
        *,
        may_panic: bool = False,
    ) -> None:
        """Receives from the agent until `done()`, unless the guest dies."""
        deadline = time.monotonic() + timeout
        while not done():
            if self.machine.process.poll() is not None:
                cause = f"QEMU has ended ({self.machine.log.read_text()})"
            elif not may_panic and "end Kernel panic" in self.console()[self._booted :]:
                cause = "the kernel panicked"
            elif time.monotonic() > deadline:
                cause = f"no end after {timeout} s"
            else:
                self.machine.agent.receive(0.5)
                continue
            raise GuestError(f"{cause}: {what}\nconsole:\n{self.console()[-6000:]}")

    def start(self, script: str, *, user: str | None = None) -> Job:
        """Starts a `bash -e` script in `directory`."""
        if user:
            script = (
                f"exec setpriv --reuid={user} --regid={user} --init-groups "
                f"bash -ec {shlex.quote(script)}"
            )
        job = Job(self, f"cd {shlex.quote(str(self.directory))}; {script}")
        self._jobs.append(job)
        return job

    def run(
        self,
        script: str,
        *,
        check: bool = True,
        timeout: float = TIMEOUT,
        user: str | None = None,
    ) -> Result:
        """Runs a script; with `check`, any status but 0 is an error."""
        return self.start(script, user=user).wait(check=check, timeout=timeout)

    def wait_for(self, script: str, timeout: float = TIMEOUT) -> None:
        """Repeats a script until it succeeds."""
        wait_until(lambda: self.run(script, check=False).status == 0, script, timeout)

    def qmp(self, command: str, **arguments: Any) -> Any:
        return self.machine.qmp(command, **arguments)

    def console(self) -> str:
        """Returns all that the serial console has shown."""
        return self._console.read_text(errors="replace")

    def wait_console(self, pattern: str, timeout: float = TIMEOUT) -> None:
        """Waits for a regular expression among the console's new lines."""
        self.pump(
            lambda: bool(re.search(pattern, self.console()[self._checked :])),
            f"waiting for {pattern!r} on the console",
            timeout,
            may_panic=True,
        )

    def expect_warning(self, pattern: str, timeout: float = TIMEOUT) -> str:
        """Waits for the end of a report that the test has provoked.

        Returns the console's new lines, which no longer fail the test.
        """
        self.wait_console(rf"(?s)(?:{pattern}).*---\[ end ", timeout)
        return self.take_console()

    def take_console(self) -> str:
        """Returns the console's new lines, which no longer fail the test."""
        text = self.console()[self._checked :]
        self._checked += len(text)
        return text

    def check_kernel(self, excused: re.Pattern[str] | None = None) -> None:
        """Fails if the console's new lines hold a warning that is not excused."""
        text = excused.sub("", self.take_console()) if excused else self.take_console()
        if found := WARNING.search(text):
            raise GuestError(f"the kernel warned:\n{text[found.start() :][:12000]}")

    def leaks(self) -> str:
        """Unloads all that is ours, and returns kmemleak's new findings."""
        self.unload()
        # It reports what is five seconds old, and was the same at the last scan.
        return self.run(
            "cd /sys/kernel/debug; echo scan >kmemleak; sleep 5; echo scan >kmemleak;"
            "cat kmemleak; echo clear >kmemleak"
        ).stdout

    def _clean(self, depth: str) -> None:
        self._script("clean.sh", depth).wait()

    def stop_daemon(self) -> None:
        """Ends tracectld, which leaves its sessions in the kernel."""
        self._clean("daemon")

    def unload(self) -> None:
        """Destroys all sessions, ends the daemon and removes all our modules."""
        self._clean("all")

    def tidy(self) -> None:
        """Removes what a test left behind: jobs, sessions and test modules."""
        jobs, self._jobs = self._jobs, []
        for job in jobs:
            if job.running:
                job.kill("KILL")
        self._clean("test")

    def close(self) -> None:
        self.machine.close()
        (self._folder / "ram").unlink(missing_ok=True)
