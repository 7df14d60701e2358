"""Reducing the pipelines of Fossilize archives, on a driver that crashes on one opcode.

    python -m benchmarks.pipelines FOLDER

For each archive, the crash is planted on the rarest opcode of one stage's code.
"""

import argparse
import os
import random
import statistics
import time
from collections import Counter
from pathlib import Path

from spirv_execution.interface.plan import UnsupportedError
from spirv_ir import from_binary
from spirv_ir.grammar import op_name
from spirv_reducer.case.archives import keys_in, open_archive, read_pipeline
from spirv_reducer.checks.building import build_check
from spirv_reducer.errors import ShrinkError
from spirv_reducer.options import Options
from spirv_reducer.reduction.choosing import Given, choose_case
from spirv_reducer.reduction.observer import Observer
from spirv_reducer.reduction.run import run_reduction
from tests.support.shim import faulty_driver


def planted_opcode(path):
    chooser = random.Random(path.name)
    with open_archive(path) as archive:
        stages = [s for key in keys_in(archive, path) for s in read_pipeline(archive, key).stages]
    opcodes = {
        each: Counter(i.opcode for i in from_binary(each.code).walk() if i.block) for each in stages
    }
    total, own = sum(opcodes.values(), Counter()), opcodes[chooser.choice(stages)]
    return min(own, key=lambda opcode: (total[opcode], opcode))


def reduce_one(path):
    opcode = planted_opcode(path)
    options = Options(
        vulkan=True, repeat_time=0, devices=(str(faulty_driver(os.environ.__setitem__, [opcode])),)
    )
    began = time.monotonic()
    case = choose_case(Given([path]), options, Observer())
    best = run_reduction(case, build_check(options), None, options, Observer())
    sizes, checks = (best.start.instructions, best.variant.instructions), best.summary.checks
    stages = f"{' '.join(best.start.modules)} to {' '.join(best.variant.modules)}"
    print(f"{path.name}: {op_name(opcode)}: {stages}, {sizes[0]} to {sizes[1]}, {checks} checks")
    return *sizes, checks, time.monotonic() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sample", type=int, help="take this many archives, at random")
    arguments, rows = parser.parse_args(), []
    paths = sorted(arguments.folder.rglob("*.foz"))
    for path in random.Random(0).sample(paths, arguments.sample or len(paths)):
        try:
            rows.append(reduce_one(path))
        except (ShrinkError, UnsupportedError) as error:
            print(f"{path.name}: {error}".partition("\n")[0])
    for name, values in zip(
        ("start", "result", "checks", "seconds"), zip(*rows, strict=True), strict=True
    ):
        print(f"{name}: median {statistics.median(values):.1f}, most {max(values):.1f}")


if __name__ == "__main__":
    main()
