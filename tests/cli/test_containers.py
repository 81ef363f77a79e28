# SPDX-License-Identifier: GPL-2.0-only
"""--cgroup, containers in filters, and how readers show them."""

import json
import re
import subprocess

import pytest

from harness import read_trace

ROOT = "/sys/fs/cgroup"
EVENT = "tm_test_markers:values"
# Each container has a cgroup and a pid namespace. The names share a prefix.
PRELUDE = f"""
modprobe tm_test_markers
box=box$$; mkdir -p {ROOT}/$box/{{web,web2}}
say() {{ echo "values $BASHPID 0 0 $1" >/proc/tm_test_markers; }}
export -f say
enter() {{ echo $BASHPID >{ROOT}/$1/cgroup.procs; }}
run() {{ (enter $box/$1; exec unshare --pid --fork bash -ec "$2"); }}
# Starts a container that says its word when it is told to.
resident() {{
    mkfifo /tmp/$box$1
    run $1 "exec 7<>/tmp/$box$1; touch $1.up; read -r <&7; say $2" &
    until [[ -e $1.up ]]; do sleep 0.05; done
}}
"""


def said(trace):
    return read_trace(trace).values(EVENT, "text")


def read(tracectl, *arguments):
    done = subprocess.run([tracectl, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def events_of(tracectl, trace, *options):
    lines = read(tracectl, "view", "--json", trace, "-e", EVENT, *options)
    return [json.loads(line) for line in lines.splitlines()]


@pytest.mark.smoke
def test_one_of_two_containers_is_seen(guest, share, tracectl):
    result = guest.run(
        f"""{PRELUDE}
        resident web resident; resident web2 neighbour
        tracectl create -o trace -e default --cgroup {ROOT}/$box/web/ --start
        say host; echo >/tmp/${{box}}web2; echo >/tmp/${{box}}web; wait
        run web2 'say neighbour; (say neighbour)'
        run web 'say later; (say child); :'
        mkdir {ROOT}/$box/web/inner; run web/inner 'say below'
        (say before; enter $box/web; say joined; enter $box/web2; say left; (say left))
        rmdir {ROOT}/$box/web/inner {ROOT}/$box/web; mkdir {ROOT}/$box/web
        run web 'say restarted'
        tracectl status; tracectl save; tracectl destroy
        """
    )
    expected = ["resident", "later", "child", "below", "joined", "restarted"]
    assert said(share / "trace") == expected
    assert re.search(r"follows the cgroup .*/web", result.stdout)
    assert re.search(r"^cgroup = .*/web", result.stdout, re.M)

    # Each has said the pid that it sees, which is the reader's too.
    events = events_of(tracectl, share / "trace")
    assert [e.get("vtid", e["tid"]) for e in events] == [
        e["fields"]["a"] for e in events
    ]
    assert [e.get("vtid") for e in events] == [1, 1, 2, 1, None, 1]
    assert re.search(r"bash-\d+\(2\) .*child", read(tracectl, "view", share / "trace"))

    (host,) = json.loads(read(tracectl, "report", "--json", share / "trace"))["hosts"]
    names = {task["comm"] for task in host["tasks"]}
    assert "bash" in names and names <= {"bash", "unshare"}
    assert {e["tid"] for e in events} <= {task["tid"] for task in host["tasks"]}


def test_a_task_that_only_passes_through_is_named(guest, share, tracectl):
    guest.run(
        f"""{PRELUDE}
        tracectl create -o trace -e {EVENT} --context tid --cgroup $box/web --start
        (enter $box/web; say joined; enter $box/web2); tracectl destroy
        """
    )
    assert [event["comm"] for event in events_of(tracectl, share / "trace")] == ["bash"]


def test_record_times_by_its_command_and_takes_several_cgroups(guest, share):
    guest.run(
        f"""{PRELUDE}
        mkdir {ROOT}/$box/db; export -f run enter; export box
        tracectl record -o trace -e {EVENT} --cgroup $box/web --cgroup /$box/db -- \
            bash -ec 'say command; for n in web web2 db; do run $n "say $n"; done'
        """
    )
    assert said(share / "trace") == ["web", "db"]


def test_top_counts_one_container(guest):
    table = guest.run(
        f"""{PRELUDE}
        export -f run enter; export box
        tracectl top {EVENT} --by text --cgroup $box/web --json -- \
            bash -ec 'say command; for n in web web2; do run $n "say $n"; done'
        """
    ).json()
    assert [(r["key"], r["count"]) for r in table["rows"]] == [({"text": "web"}, 1)]


def test_a_child_that_is_born_into_the_cgroup_is_followed(guest, share):
    guest.run(
        f"""{PRELUDE}
        tracectl record -o trace -e syscalls:fchdir --cgroup $box/web -- \
            whole_calls into {ROOT}/$box/web
        """
    )
    trace = read_trace(share / "trace")
    assert [e["fd"] for e in trace.named("sys_fchdir", "compat_sys_fchdir")] == [78]


def test_filters_know_cgroups_and_pid_namespaces(guest, share, platform, tracectl):
    generation = 1 << 32 if platform.name == "i386" else 0
    guest.run(
        f"""{PRELUDE}
        tracectl create -o trace -e {EVENT} --context tid,cgroup,pidns
        add() {{ tracectl channel add $1 -e {EVENT} --filter "$2"; echo "$2" >$1; }}
        add path "cgroup == {ROOT}/$box/web"
        add glob "cgroup ~ '/$box/web*' && cgroup != /$box/web"
        add id "cgroup == $(($(stat -c %i {ROOT}/$box/web2) + {generation}))"
        add host "pidns == $(readlink /proc/self/ns/pid)"
        tracectl start
        say host; run web 'say web'; run web2 'say web2'
        mkdir {ROOT}/$box/web/new; run web/new 'say new'; rmdir {ROOT}/$box/web/new
        tracectl destroy
        """
    )

    def alone(channel):
        folder = share / f"only-{channel}"
        folder.mkdir()
        for pattern in ("metadata", "state_*", f"{channel}_*"):
            for file in (share / "trace").glob(pattern):
                (folder / file.name).hardlink_to(file)
        return folder

    everything = alone("default")
    expected = {"path": ["web"], "glob": ["web2", "new"], "id": ["web2"]}
    for name, texts in (expected | {"host": ["host"]}).items():
        assert said(alone(name)) == texts
        kept = events_of(tracectl, everything, "--filter", (share / name).read_text())
        assert [event["fields"]["text"] for event in kept] == texts

    paths = [e["cgroup"].split("/", 2)[-1] for e in events_of(tracectl, everything)]
    assert paths[1:] == ["web", "web2", "web/new"]
    assert re.search(r"\{cgroup=/box\d+/web/new ", read(tracectl, "view", everything))


def test_a_snapshot_names_the_containers_of_its_earlier_events(guest, share, tracectl):
    guest.run(
        f"""{PRELUDE}
        resident web "early; touch said; read -r <&7"
        tracectl create -o flight --mode flight -e {EVENT},syscalls:read \
            --cgroup $box --context tid,comm,cgroup --start
        echo >/tmp/${{box}}web; until [[ -e said ]]; do sleep 0.05; done
        tracectl snapshot -o trace; echo >/tmp/${{box}}web; wait
        """
    )
    (event,) = events_of(tracectl, share / "trace")
    assert event["vtid"] == 1 and event["cgroup"].endswith("/web")
    report = read(tracectl, "report", share / "trace")
    assert re.search(rf"bash +{event['tid']} +1 .* /box\d+/web$", report, re.M)


def test_a_filter_on_a_cgroup_that_is_not_there_says_so(guest):
    script = "tracectl create -o trace -e sched_switch --filter 'cgroup == /absent'"
    assert "there is no cgroup /absent yet" in guest.run(script).stderr


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--cgroup /absent", "there is no cgroup /absent"),
        ("--cgroup $box/web/cgroup.procs", "there is no cgroup"),
        ("--cgroup ''", "no cgroup is named"),
        ("--cgroup $box --pid 1", "either processes or cgroups"),
        ("--cgroup $box --all-tasks", "either --all-tasks or --cgroup"),
        ("--cgroup $box/web/threads", "holds threads"),
    ],
)
def test_what_cannot_be_followed_is_refused(guest, share, options, words):
    result = guest.run(
        f"""{PRELUDE}
        mkdir {ROOT}/$box/web/threads
        echo threaded >{ROOT}/$box/web/threads/cgroup.type
        tracectl record -o trace -e {EVENT} {options} -- true
        """,
        check=False,
    )
    assert result.status and words in result.stderr
    assert not (share / "trace").exists()
