"""No child and no temporary file outlives a run, however it ends."""

import signal

import pytest

from spirv_reducer.process.stopping import Stopped
from tests.support.checks import eventually, is_running, lines_of, python_running, started

# A plain child, one in a group of its own with no environment, and a daemon.
FAMILY = """
touch "$TMPDIR/litter"; mkdir -p "$TMPDIR/a/b"; chmod 500 "$TMPDIR/a"
sleep 100 & echo $! >> pids
env -i timeout 100 sh -c 'echo $$ >> pids; exec sleep 100' &
setsid sh -c 'echo $$ >> daemon; exec sleep 100' &
until [ -s daemon ] && [ "$(wc -l < pids)" -ge 2 ]; do sleep 0.01; done
"""
HANGS = f'case $m in hang) {FAMILY} touch ready; wait;; esac; grep -q bug "$1"'
RUN = """
import resource, sys
from pathlib import Path
from spirv_reducer.checks.script import ScriptCheck
from spirv_reducer.process.stopping import Stopped, stop_on_signals
from tests.support.checks import started

check = ScriptCheck.parse("my check.sh")
try:
    with stop_on_signals(), started(
        check, jobs=int(sys.argv[1]), timeout=100, log=Path("log")
    ) as oracle:
        for module in sys.argv[2:]:
            oracle.ask(module.encode())
except Stopped as stopped:
    print(stopped.reason)
else:
    print(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
"""


@pytest.fixture(autouse=True)
def importable_support(monkeypatch, pytestconfig):
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath))


def await_the_end_of(*files):
    pids = [pid for file in files for pid in lines_of(file)]
    assert pids
    eventually(lambda: not any(map(is_running, pids)))


def test_a_timeout_is_a_no_and_ends_all_that_the_check_started(script, scratch):
    with started(script(HANGS), timeout=1) as oracle:
        assert not oracle.ask(b"hang")
        assert oracle.outcome(b"hang").timed_out
        assert oracle.statistics.timeouts == 1
        await_the_end_of("pids")
    await_the_end_of("daemon")
    assert not list(scratch.iterdir())


def test_children_that_hold_the_output_open_do_not_hold_up_the_verdict(script, scratch):
    with started(script(FAMILY), timeout=50) as oracle:
        assert not oracle.outcome(b"bug start").timed_out
        assert all(map(is_running, lines_of("daemon")))
        await_the_end_of("pids")
        assert not list(scratch.glob("*/*"))
    await_the_end_of("daemon")


@pytest.mark.parametrize("jobs", ["1", "3"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_nothing_behind_and_the_run_resumes(script, scratch, jobs, number):
    check = script(HANGS)
    with python_running(RUN, jobs, "bug a", "b", "hang") as run:
        eventually((scratch.parent / "ready").exists)
        run.send_signal(number)
        said = run.communicate()[0]
    assert said == ("" if number == signal.SIGKILL else f"interrupted by {number.name}\n")
    await_the_end_of("pids", "daemon")
    eventually(lambda: not list(scratch.iterdir()))

    with started(check, timeout=100, log=scratch.parent / "log") as oracle:
        assert [oracle.known(m) for m in (b"bug a", b"b", b"hang")] == [True, False, None]
        assert (oracle.statistics.earlier_checks, oracle.statistics.checks) == (3, 0)


def test_a_gigabyte_of_output_costs_no_memory(script):
    script('case $m in loud) head -c 512M /dev/zero; yes "a line" | head -c 512M >&2;; esac')
    with python_running(RUN, "1", "loud") as run:
        peak_kilobytes = int(run.communicate()[0])
    assert peak_kilobytes < 100_000
    assert len("".join(lines_of("log"))) < 20_000


def test_endless_output_does_not_put_off_the_timeout(script):
    with started(script("case $m in loud) yes;; esac"), timeout=0.5) as oracle:
        assert not oracle.ask(b"loud")
        assert oracle.outcome(b"loud").timed_out


@pytest.mark.parametrize("jobs", [1, 3])
def test_max_time_ends_the_check_in_progress(script, jobs):
    with started(script(HANGS), jobs=jobs, timeout=100, max_time=1) as oracle:
        with pytest.raises(Stopped, match="--max-time"):
            oracle.ask(b"hang")
        assert oracle.known(b"hang") is None
        await_the_end_of("pids")


def test_each_check_has_an_empty_private_folder_and_no_input(script):
    body = '[ -z "$(ls -A "$TMPDIR")" ] && touch "$TMPDIR/x" && ! read -r line'
    with started(script(body)) as oracle:
        assert oracle.ask(b"second")
