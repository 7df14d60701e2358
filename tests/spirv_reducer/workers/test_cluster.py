"""Triage on a real Dask cluster on this machine, whose workers run in another folder."""

import os
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from spirv_reducer.hunting import programs
from tests.support.checks import eventually, is_running, lines_of, write_script
from tests.support.commands import files_in, finish, shrink, shrink_running, summary_of
from tests.support.triage import (
    CRASHES_ON_XOR,
    RUN,
    fates,
    members,
    messages,
    write_compiler,
    write_words,
)

pytestmark = [pytest.mark.needs("distributed"), pytest.mark.usefixtures("scratch")]


def local_cluster(home, **options):
    from distributed import LocalCluster

    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home)
        return LocalCluster(
            **{"n_workers": 2, "threads_per_worker": 1, **options},
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            local_directory=home,
        )


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    home = tmp_path_factory.mktemp("workers")
    with local_cluster(home) as started:
        started.home = home
        yield started


def words(cluster, *more):
    return "triage", "in", "-o", "out", "--scheduler", cluster.scheduler_address, *more


def write_gated_compiler(gate):
    """It waits on a candidate without the fault for as long as the file `gate` is there."""
    gate.touch()
    wait = f'echo "$$ $PWD" >> {gate}.log; while [ -e {gate} ]; do sleep 0.05; done'
    write_compiler(f'if [ -e {gate} ] && ! grep -qE "oops|boom" "$1"; then {wait}; fi')
    return Path(f"{gate}.log")


def test_gives_what_local_cores_give_without_reading_our_disk(cluster, tmp_path):
    places = tmp_path / "places"
    write_compiler(f'echo "$PWD $0" >> {places}')
    for name, word in {"a": "oops", "b": "boom", "c/d": "oops", "fine": "fine"}.items():
        write_words(f"in/{name}", word)
    write_words("in/truncated").write_bytes(b"\n\x7f\x01")

    assert shrink(*words(cluster, *RUN)).status == 1
    seen = lines_of(places)
    assert all(line.startswith(str(cluster.home)) for line in seen)
    assert not list(cluster.home.rglob("shrink-*"))
    for text in (Path("out/triage.json"), Path("out/cases/a/report.md")):
        assert str(cluster.home) not in text.read_text()

    assert "(4 done before)" in shrink(*words(cluster, *RUN)).out
    assert lines_of(places) == seen

    assert shrink("triage", "in", "-o", "local", *RUN).status == 1
    assert (fates(), members()) == (fates("local"), members("local"))
    assert messages()["truncated"] == messages("local")["truncated"]
    ours, theirs = files_in("local/cases/c/d"), files_in("out/cases/c/d")
    assert (ours.keys(), ours["seq.pb"]) == (theirs.keys(), theirs["seq.pb"])


def test_a_cases_own_check_travels_with_the_files_beside_it(cluster):
    write_words("in/a", "oops")
    Path("in/a/word").write_text("oops")
    write_script(Path("in/a/check.sh"), 'test -e original.spv && grep -qf word "$1"')
    assert shrink(*words(cluster, "--no-validate")).status == 0
    assert fates() == {"a": "reduced"}
    summary = summary_of("out/cases/a")
    subprocess.run(summary["check_command"], shell=True, cwd=summary["directory"], check=True)


def test_ctrl_c_brings_back_what_the_workers_have(cluster, tmp_path):
    log = write_gated_compiler(tmp_path / "gate")
    for name in "abcde":
        write_words(f"in/{name}", "oops")
    with shrink_running(*words(cluster, *RUN)) as process:
        eventually(lambda: len(lines_of(log)) == 2)
        process.send_signal(signal.SIGINT)
        ran = finish(process)
    assert (ran.status, "Traceback" in ran.err) == (5, False)
    assert sorted(fates().values()) == 2 * ["stopped"] + 3 * ["waiting"]
    assert not any(is_running(line.split()[0]) for line in lines_of(log))

    stopped = next(name for name, fate in fates().items() if fate == "stopped")
    (tmp_path / "gate").unlink()
    assert shrink(*words(cluster, *RUN)).status == 0
    assert summary_of(f"out/cases/{stopped}")["earlier_checks"] > 0


def test_the_case_of_a_killed_worker_is_done_by_another(cluster, tmp_path):
    log = write_gated_compiler(tmp_path / "gate")
    for name, word in {"a": "oops", "b": "boom", "c": "oops"}.items():
        write_words(f"in/{name}", word)
    with shrink_running(*words(cluster, *RUN)) as process:
        eventually(lambda: len(lines_of(log)) == 2)
        checks = [line.split()[0] for line in lines_of(log)]
        os.kill(cluster.workers[0].pid, signal.SIGKILL)
        eventually(lambda: not all(map(is_running, checks)))
        (tmp_path / "gate").unlink()
        ran = finish(process)
    assert ran.status == 0, ran.err
    assert members() == [["a", "c"], ["b"]]


def test_a_check_that_the_workers_lack_is_refused_at_once(cluster):
    write_words("in/a", "oops")
    ran = shrink(*words(cluster, "--interesting", "nope.sh"))
    assert (ran.status, "on a worker: cannot run the check nope.sh" in ran.err) == (2, True)


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr("spirv_reducer.workers.cluster._SECONDS_TO_CONNECT", 0.2)
    write_words("in/a", "oops")
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        ran = shrink("triage", "in", "-o", "out", "--scheduler", address, *RUN)
    assert (ran.status, f"cannot reach a Dask scheduler at {address}" in ran.err) == (2, True)


def test_a_lost_scheduler_ends_the_run_without_a_traceback(tmp_path):
    log = write_gated_compiler(tmp_path / "gate")
    write_words("in/a", "oops")
    with local_cluster(tmp_path) as doomed, shrink_running(*words(doomed, *RUN)) as process:
        eventually(lambda: lines_of(log))
        doomed.sync(doomed.scheduler.close)
        ran = finish(process)
        (tmp_path / "gate").unlink()
    assert (ran.status, "Traceback" in ran.err) == (1, False)
    assert "lost the Dask scheduler" in ran.err
    assert fates() == {"a": "waiting"}


def test_a_case_that_kills_its_workers_does_not_take_its_neighbour_along(tmp_path):
    import dask

    write_compiler(f'grep -q boom "$1" && kill -KILL $(cat {tmp_path}/worker); sleep 0.1')
    for name, word in {"a": "oops", "b": "boom"}.items():
        write_words(f"in/{name}", word)
    note_pid = f"import os; open('{tmp_path}/worker', 'w').write(str(os.getpid()))"
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        local_cluster(
            tmp_path, n_workers=1, threads_per_worker=2, preload=[note_pid + "\n"]
        ) as one,
    ):
        assert shrink(*words(one, *RUN)).status == 1
    assert fates() == {"a": "reduced", "b": "broken"}


def test_a_hunt_runs_on_the_workers(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(programs, "_SIZES", (100,))
    monkeypatch.setattr(programs, "_RARE_SIZES", ())
    places = tmp_path / "places"
    write_script(Path("tool.sh"), f'echo "$PWD" >> {places}\ncp "$1" "$2"\n{CRASHES_ON_XOR}')
    ran = shrink(
        *("hunt", "--through", "./tool.sh {} {out}", "-o", "out", "--no-validate"),
        *("--max-programs", "16", "--scheduler", cluster.scheduler_address),
    )
    assert ran.status == 0, ran.err
    assert list(fates().values()) == ["reduced"]
    assert all(line.startswith(str(cluster.home)) for line in lines_of(places))
