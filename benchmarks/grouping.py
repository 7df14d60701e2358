"""Groups for each of a back end's faults: `python -m benchmarks.grouping [FAULT...]`.

A few generated shaders that show each planted fault are reduced, and all the results are grouped
together, as if one compiler had every fault. They are also grouped without their causes, by the
operations that are left. The stand-in compiler runs in this process, which is far quicker.
"""

import sys
import tempfile
from argparse import ArgumentParser
from collections.abc import Iterator
from functools import cache, partial
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import attrs

from benchmarks.back_ends.__main__ import MOST_GROUPS_PER_FAULT
from benchmarks.back_ends.compiler import miscompile
from benchmarks.back_ends.faults import FAULTS
from spirv_fuzzer.generation import generate_with_inputs
from spirv_reducer.groups.entry import CaseState, Entry
from spirv_reducer.groups.grouping import grouped
from spirv_reducer.groups.reducing import reduce_case
from spirv_reducer.options import Options
from spirv_reducer.targets.tool import OUTPUT_FILE, Tool
from spirv_reducer.workers.task import CasePaths

SIZES = (150, 300, 600)
OPTIONS = Options(through="true {} {out}", jobs=1, repeat_time=0, max_checks=600)


@cache
def shader(seed: int):
    return generate_with_inputs(seed, SIZES[seed % len(SIZES)])


def compile_now(fault: str, trial) -> str:
    """Write the tool's output, and leave its shell command nothing to do."""
    trial.tmp.with_name(OUTPUT_FILE).write_bytes(miscompile(trial.module.read_bytes(), [fault]))
    return ":"


def cases(fault: str, seeds: range, folder: Path) -> Iterator[Entry]:
    module, inputs = folder / "shader.spv", folder / "inputs.json"
    for seed in seeds:
        if miscompile(binary := shader(seed).binary, [fault]) == binary:
            continue
        module.write_bytes(binary)
        inputs.write_bytes(shader(seed).inputs)
        entry = Entry(name=f"{fault}/{seed}", input=fault)
        paths = CasePaths((module,), folder / entry.name, has_own_check=True)
        with patch.object(Tool, "_command", partial(compile_now, fault)):
            entry = reduce_case(entry, attrs.evolve(OPTIONS, inputs=inputs), paths)
        if entry.state is CaseState.REDUCED:
            yield entry


def report(rule: str, entries: list[Entry]) -> bool:
    groups = [(group.title, {e.input for e, _ in group.members}) for group in grouped(entries)]
    print(f"\nBy {rule}:", *(f"{t}: {' '.join(sorted(f))}" for t, f in groups), sep="\n    ")
    faults = {entry.input for entry in entries}
    # A fault's groups are counted without the others, since a mixed group would lower the count.
    alone = sum(len(grouped(e for e in entries if e.input == fault)) for fault in faults)
    mixed = [held for _, held in groups if len(held) > 1]
    print(
        f"{len(entries)} cases of {len(faults)} faults: {alone / len(faults):.2f} groups for each; "
        f"{len(mixed)} groups hold several, {len(set().union(*mixed))} faults in all"
    )
    return alone <= MOST_GROUPS_PER_FAULT * len(faults) and not mixed


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("faults", nargs="*", metavar="FAULT", help="all by default")
    parser.add_argument("--cases", type=int, default=4, help="the most for each fault")
    parser.add_argument("--seed", type=int, default=0, help="the first")
    parser.add_argument("--shaders", type=int, default=400, help="the most to try for each fault")
    given = parser.parse_args()
    if unknown := [name for name in given.faults if name not in FAULTS]:
        parser.error(f"there is no fault {unknown[0]}")
    entries, seeds = [], range(given.seed, given.seed + given.shaders)
    with tempfile.TemporaryDirectory() as folder:
        for fault in dict.fromkeys(given.faults or FAULTS):
            entries += (found := list(islice(cases(fault, seeds, Path(folder)), given.cases)))
            print(f"{fault}: {len(found)} cases in {len(grouped(found))} groups", flush=True)
    if not entries:
        return 1
    without = [attrs.evolve(e, result=attrs.evolve(e.result, cause=None)) for e in entries]
    report("the operations that are left", without)
    return 0 if report("cause", entries) else 1


if __name__ == "__main__":
    sys.exit(main())
