# SPDX-License-Identifier: GPL-2.0-only
"""Options, markers and fixtures of the test suite; see docs/testing.md."""

import itertools
import re
import shutil
import socket
import tempfile
from pathlib import Path

import pytest

from harness import PLATFORMS, Guest, GuestError, Options, build
from harness.host import CommandError

# The folders whose tests are about user space more than about the kernel
TOOLS = ("cli", "daemon", "read")


def pytest_addoption(parser):
    parser.addoption(
        "-K",
        "--kernel",
        action="append",
        choices=list(PLATFORMS),
        help="platform for guest tests, repeatable (default: 6.1)",
    )
    parser.addoption("--slow", action="store_true", help="run slow tests too")


def pytest_generate_tests(metafunc):
    if "platform" in metafunc.fixturenames:
        names = metafunc.config.getoption("kernel") or ["6.1"]
        metafunc.parametrize("platform", names, indirect=True, scope="session")


def _runs_on(item, name):
    only = item.get_closest_marker("kernel")
    return not only or name in only.args


def _wanted(item):
    if item.get_closest_marker("slow") and not item.config.getoption("slow"):
        return False
    if "platform" not in item.fixturenames:
        return True
    return _runs_on(item, item.callspec.params["platform"])


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if "platform" in item.fixturenames:
            item.add_marker("guest")
        if item.path.parent.name in TOOLS and _runs_on(item, "6.12"):
            item.add_marker("tools")
    config.hook.pytest_deselected(items=[i for i in items if not _wanted(i)])
    items[:] = filter(_wanted, items)


@pytest.fixture(scope="session", autouse=True)
def own_socket(tmp_path_factory):
    """Keeps the host's tracectl from the host's daemon, and from loading modules."""
    with pytest.MonkeyPatch.context() as patch:
        path = tmp_path_factory.mktemp("socket") / "no-daemon"
        patch.setenv("TRACEMARK_SOCKET", str(path))
        yield path


def _built(step):
    """Runs a step of the build, without which no test has a meaning."""
    try:
        return step()
    except CommandError as error:
        pytest.exit(str(error), returncode=1)


@pytest.fixture(scope="session")
def build_dir():
    """The build folder of the host's tools, brought up to date."""
    return _built(build.tools)


@pytest.fixture(scope="session")
def tracectl(build_dir):
    """The path of tracectl, for verbs that run on the host."""
    return build_dir / "tracectl"


@pytest.fixture(scope="session")
def platform(request):
    """The kernel and user space under test, with our build up to date."""
    chosen = PLATFORMS[request.param]
    _built(lambda: chosen.root)
    return chosen


@pytest.fixture(scope="session")
def workspace(request):
    """Holds the guests' logs and the shared folders; kept after a failure."""
    folder = Path(tempfile.mkdtemp(prefix="tracemark-"))
    (folder / "share").mkdir()
    yield folder
    if request.session.testsfailed:
        print(f"\ntraces and console logs are kept in {folder}")
    else:
        shutil.rmtree(folder)


@pytest.fixture
def share(request, workspace):
    """An empty folder with one path on the host and in this test's guests."""
    name = re.sub(r"[^\w.]+", "-", request.node.name)[:40]
    folder = Path(tempfile.mkdtemp(prefix=name, dir=workspace / "share"))
    folder.chmod(0o777)
    return folder


class SharedGuest:
    """Keeps one guest running, and replaces it after a test has broken it."""

    def __init__(self, platform, workspace):
        self._arguments = (platform, workspace)
        self._boots = itertools.count()
        self._guest = None

    def get(self):
        if not self._guest:
            platform, workspace = self._arguments
            folder = workspace / f"{platform.name}-{next(self._boots)}"
            self._guest = Guest(platform, folder, workspace / "share", Options())
        return self._guest

    def close(self):
        if self._guest:
            self._guest.close()
        self._guest = None


@pytest.fixture(scope="session")
def shared_guest(platform, workspace):
    shared = SharedGuest(platform, workspace)
    yield shared
    try:
        if platform.name == "debug":
            assert shared.get().leaks() == ""
    finally:
        shared.close()


@pytest.fixture
def guest(shared_guest, share):
    """The platform's shared guest, whose commands run in `share`."""
    running = shared_guest.get()
    running.directory = share
    yield running
    try:
        try:
            # After an oops, tidying could only hang.
            running.check_kernel()
            running.tidy()
        finally:
            running.check_kernel()
    except (GuestError, OSError):
        shared_guest.close()
        raise


@pytest.fixture
def boot(platform, workspace, share):
    """Boots private guests: `boot(cpus=4)` takes the fields of Options."""
    guests = []

    def boot_guest(platform=platform, **options):
        folder = workspace / f"{share.name}-{len(guests)}"
        guests.append(Guest(platform, folder, share, Options(**options)))
        return guests[-1]

    yield boot_guest
    for running in guests:
        running.close()
    for running in guests:
        running.check_kernel()


@pytest.fixture
def linked_guests(boot):
    """Guests host1 at 10.0.0.1 and host2 at 10.0.0.2, joined by one cable."""
    ends = socket.socketpair()
    guests = [boot(cpus=1, link=end) for end in ends]
    for number, running in enumerate(guests, 1):
        running.run(
            f"hostname host{number}; modprobe virtio_net;"
            f"ip link set eth0 address 02:00:00:00:00:0{number} up;"
            f"ip address add 10.0.0.{number}/24 dev eth0"
        )
    yield guests
    for end in ends:
        end.close()
