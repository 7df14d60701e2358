"""A signal or a deadline ends a computation that never looks for one."""

import os
import signal
import time

import pytest

from spirv_reducer.process.stopping import Stop, Stopped, interruptions, stop_on_signals


def compute_for_ever():
    while True:
        try:
            sum(range(1000))
        except Exception:
            continue


def test_a_deadline_ends_a_computation():
    with stop_on_signals(), pytest.raises(Stopped, match="--max-time"):
        Stop(time.monotonic()).call(compute_for_ever)
    assert signal.getitimer(signal.ITIMER_REAL) == (0, 0)


def test_a_signal_ends_a_computation_but_not_a_save():
    saved = []

    def compute():
        with interruptions(allowed=False):
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(0.3)
            saved.append(True)
        compute_for_ever()

    with stop_on_signals(), pytest.raises(Stopped, match="SIGINT"):
        Stop().call(compute)
    assert saved
