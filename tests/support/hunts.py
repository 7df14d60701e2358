"""Hunts whose programs a test chooses."""

from spirv_fuzzer.generation import Generated
from spirv_reducer.hunting import programs
from spirv_reducer.workers import choosing
from spirv_reducer.workers.local import LocalPool


class _InThisProcess(LocalPool):
    def _has_room(self):
        return True

    def _start(self, task):
        self._deliver([(task, task())])


def hunting_in_this_process(monkeypatch):
    """This spares each hunt the start of its workers, and lets them see a test's patches."""
    monkeypatch.setattr(choosing, "LocalPool", _InThisProcess)


def generating(monkeypatch, module, by_seed=None, inputs=b""):
    """Each seed gives `module`, unless `by_seed` has another."""

    def generate(seed, *_):
        return Generated((by_seed or {}).get(seed, module), inputs)

    hunting_in_this_process(monkeypatch)
    monkeypatch.setattr(programs, "generate_with_inputs", generate)
    monkeypatch.setattr(programs, "_ONE_FUZZED_IN", 10**9)
