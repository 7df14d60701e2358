"""Hunts through the stand-in compiler for a given CPU time, and says what is behind each case."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import attrs

from benchmarks.back_ends.compiler import miscompile
from benchmarks.costs import SHRINK
from spirv_reducer.groups.entry import Entry
from spirv_reducer.groups.grouping import grouped
from spirv_reducer.groups.triage_json import TRIAGE_JSON, Document, read_triage_json

_ROOT = Path(__file__).parents[2]
_POLLING_SECONDS = 0.5
_NOT_INTERESTING = 3
# A start that passes is checked three times before it is given up.
_ONLY_THE_START = ("--repeat-time=0", "--max-checks=4", "-j1", "-q")


class Case(NamedTuple):
    name: str
    faults: frozenset[str]
    """Those that show on it alone."""
    entry: Entry | None = None


class Hunt(NamedTuple):
    first: float | None
    """The CPU seconds to its first group."""
    seconds: float
    programs: int
    groups: list[tuple[str, list[Case]]]
    """Each with its title."""
    unfinished: int
    """The findings that were still being reduced at the end."""


def hunt(faults: Sequence[str], folder: Path, seed: int, limit: float) -> Hunt:
    """It ends after `limit` CPU seconds."""
    words = ["hunt", "--through", _command(faults), "-o", folder, "-j", "1", f"--seed={seed}", "-q"]
    first, seconds = None, 0.0
    with subprocess.Popen([*SHRINK, *words], stdout=subprocess.DEVNULL) as process:
        try:
            while seconds < limit:
                time.sleep(_POLLING_SECONDS)
                if process.poll() is not None:
                    raise SystemExit(f"{folder}: the hunt ended with status {process.returncode}")
                # The groups are read before it stops, since it then saves unfinished reductions.
                state, seconds = _triage_json(folder), max(seconds, _cpu_seconds(process.pid))
                first = seconds if first is None and state.groups else first
        finally:
            process.terminate()
    entries = {entry.name: entry for entry in state.cases if entry.result}

    def case(name: str) -> Case:
        entry = attrs.evolve(entries[name], name=f"{folder.name}/{name}")
        return Case(name, faults_behind(folder / entry.result.folder, faults), entry)

    groups = [(group.title, [*map(case, group.cases)]) for group in state.groups]
    last = _triage_json(folder)
    unfinished = sum(bool(entry.result and entry.name not in entries) for entry in last.cases)
    return Hunt(first, seconds, last.hunt.programs if last.hunt else 0, groups, unfinished)


def pooled(hunts: Sequence[Hunt]) -> list[tuple[str, list[Case]]]:
    """The groups that all the cases would make if one compiler had every fault."""
    cases = {c.entry.name: c for each in hunts for _, cases in each.groups for c in cases}
    groups = grouped(case.entry for case in cases.values())
    return [(group.title, [cases[entry.name] for entry, _ in group.members]) for group in groups]


def faults_behind(result: Path, faults: Sequence[str]) -> frozenset[str]:
    """Those under which a reduced case fails, each planted alone."""
    module, inputs = result / "variant.spv", result / "inputs.json"

    def shows(fault: str) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            words = ["--through", _command([fault]), module, "-o", folder, *_ONLY_THE_START]
            words += ["--inputs", inputs] if inputs.exists() else []
            ran = subprocess.run([*SHRINK, *words], capture_output=True, text=True)
        if ran.returncode not in (0, 5, _NOT_INTERESTING):
            raise SystemExit(f"{result}: {ran.stderr}")
        return ran.returncode != _NOT_INTERESTING

    binary = module.read_bytes()
    return frozenset(f for f in faults if miscompile(binary, [f]) != binary and shows(f))


def mixes_faults(cases: Sequence[Case]) -> bool:
    """A case that needs several faults at once says nothing about its group."""
    explained = [case.faults for case in cases if case.faults]
    return bool(explained) and not frozenset.intersection(*explained)


def _command(faults: Sequence[str]) -> str:
    path = os.pathsep.join(filter(None, [str(_ROOT), os.environ.get("PYTHONPATH")]))
    words = [sys.executable, "-m", "benchmarks.back_ends.compiler", ",".join(faults)]
    return f"PYTHONPATH={shlex.quote(path)} {shlex.join(words)} {{}} {{out}}"


def _triage_json(folder: Path) -> Document:
    path = folder / TRIAGE_JSON
    return read_triage_json(path) if path.exists() else Document(cases=[])


def _cpu_seconds(root: int) -> float:
    """Of a process and all below it, whether they still run or have been waited for."""
    children, ticks = {}, {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):  # It has just ended.
            fields, pid = path.read_text().rpartition(")")[2].split(), int(path.parent.name)
            children.setdefault(int(fields[1]), []).append(pid)
            ticks[pid] = sum(map(int, fields[11:15]))
    family = [root]
    for pid in family:
        family += children.get(pid, ())
    return sum(ticks.get(pid, 0) for pid in family) / os.sysconf("SC_CLK_TCK")
