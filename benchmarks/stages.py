"""How many modules of each stage compile on a driver: `python -m benchmarks.stages FOLDER`."""

import argparse
import os
import random
from collections import Counter, defaultdict
from pathlib import Path

from spirv_ir import Section, from_binary
from spirv_ir.grammar import ENUMS
from tests.support.commands import shrink
from tests.support.tools import CONDA_FORGE, DRIVERS


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--device", default=DRIVERS["conda-lavapipe"])
    parser.add_argument("--sample", type=int, default=30, help="the most modules of one stage")
    arguments, by_stage = parser.parse_args(), defaultdict(list)
    # Debian's spirv-val is older than some of what these shaders use.
    os.environ["PATH"] = f"{CONDA_FORGE / 'bin'}{os.pathsep}{os.environ['PATH']}"
    for path in sorted(arguments.folder.rglob("*.spv")):
        entry = from_binary(path.read_bytes()).section(Section.ENTRY_POINTS)[0]
        by_stage[ENUMS["ExecutionModel"][entry.operands[0]].name].append(path)
    for stage, paths in sorted(by_stage.items()):
        statuses = Counter()
        for path in random.Random(0).sample(paths, min(arguments.sample, len(paths))):
            ran = shrink("run", "--vulkan", "--device", arguments.device, "--compile-only", path)
            statuses[ran.status] += 1
            if ran.status:
                print(f"  {path}: {(ran.err or ran.out).splitlines()[0][:200]}")
        print(f"{stage}: {statuses[0]} of {statuses.total()}", flush=True)


if __name__ == "__main__":
    main()
