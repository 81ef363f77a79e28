# SPDX-License-Identifier: GPL-2.0-only
"""--pid and the children that a process has before it is followed."""

import pytest

from harness import read_trace

# Each generation waits for "go", and then writes a marker with its number.
FAMILY = """
modprobe tm_test_markers
live() {
    if (($1 < 3)); then live $(($1 + 1)) & else touch born; fi
    until [[ -e go ]]; do sleep 0.1; done
    echo "values $1 0 0 x" >/proc/tm_test_markers; wait
}
live 1 & parent=$!
until [[ -e born ]]; do sleep 0.1; done
"""


@pytest.mark.parametrize(("option", "expected"), [("", [1]), ("--children", [1, 2, 3])])
def test_children_are_included_or_said_to_be_left_out(guest, share, option, expected):
    result = guest.run(
        f"""{FAMILY}
        tracectl create -o trace -e tm_test_markers:values -p $parent {option} --start
        touch go; wait; echo "values 9 0 0 x" >/proc/tm_test_markers; tracectl stop
        """
    )
    recorded = read_trace(share / "trace").values("tm_test_markers:values", "a")
    assert sorted(recorded) == expected
    assert ("add --children" in result.stderr) == (not option)
