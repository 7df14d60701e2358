"""What generated shaders are worth: `python -m benchmarks.generation MEASURE [--count N]`.

- `defined`: the time to generate, and how many are valid under both validators and defined on
  both the default inputs and boundary ones.
- `debian-lavapipe`, `conda-lavapipe`, `swiftshader`: how often the driver and the interpreter
  disagree.
- `opt`, `cross`, `varied`: how often Debian's `spirv-opt -O`, its `spirv-cross -V` with glslang,
  or conda-forge's `spirv-opt` with varied passes fails or changes the result.
"""

import argparse
import os
import statistics
import subprocess
import time
from collections import defaultdict
from pathlib import Path

from spirv_fuzzer.generation import DEFAULT_SIZE, generate_with_inputs
from spirv_ir import count_instructions
from spirv_reducer.hunting.case_folder import write_case_folder
from spirv_reducer.hunting.seeded_options import options_for
from spirv_reducer.options import Options
from tests.support.generated import driver_failures, tool_failure, why_undefined
from tests.support.tools import CONDA_FORGE, DRIVERS

TOOLS = {
    "opt": lambda seed: [["spirv-opt", "-O", "in.spv", "-o", "out.spv"]],
    "cross": lambda seed: [
        ["spirv-cross", "-V", "in.spv", "--output", "out.comp"],
        ["glslangValidator", "-V", "--target-env", "vulkan1.1", "out.comp", "-o", "out.spv"],
    ],
    "varied": lambda seed: [["spirv-opt", *varied_passes(seed), "in.spv", "-o", "out.spv"]],
}


def varied_passes(seed):
    return options_for(Options(run="spirv-opt {options} {}"), seed).tool_options.split()


def own_failure(shader, seed):
    for validator in ("spirv-val", CONDA_FORGE / "bin/spirv-val"):
        words = [validator, "--target-env", "vulkan1.1", "-"]
        run = subprocess.run(words, input=shader.binary, capture_output=True)
        if run.returncode:
            return run.stderr.decode()
    return why_undefined(shader, seed)


def failures(measure, shaders):
    if measure in DRIVERS:
        return driver_failures(measure, shaders.values())
    if measure == "defined":
        return [own_failure(shader, seed) for seed, shader in shaders.items()]
    if measure == "varied":
        os.environ["PATH"] = f"{CONDA_FORGE / 'bin'}{os.pathsep}{os.environ['PATH']}"
    return [tool_failure(shader, TOOLS[measure](seed)) for seed, shader in shaders.items()]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("measure", choices=["defined", *DRIVERS, *TOOLS])
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--size", type=int, default=DEFAULT_SIZE)
    parser.add_argument("-o", "--output", type=Path, help="keep the failures here, for a triage")
    arguments = parser.parse_args()

    without = ("Fragment", "Vertex") if arguments.measure == "cross" else ()
    began = time.process_time()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.count)
    shaders = {seed: generate_with_inputs(seed, arguments.size, without) for seed in seeds}
    milliseconds = 1000 * (time.process_time() - began) / len(seeds)
    median = statistics.median(count_instructions(each.binary) for each in shaders.values())
    print(f"{len(seeds)} shaders, median {median:.0f} instructions, {milliseconds:.0f} ms each")

    seeds_by_failure = defaultdict(list)
    for seed, failure in zip(seeds, failures(arguments.measure, shaders), strict=True):
        seeds_by_failure[failure].append(seed)
        if arguments.output and failure and "device lacks" not in failure:
            files = {"variant.spv": shaders[seed].binary, "inputs.json": shaders[seed].inputs}
            write_case_folder(arguments.output / f"seed-{seed}", files)
    print(f"{len(seeds_by_failure.pop('', []))} pass")
    for failure, failing in sorted(seeds_by_failure.items()):
        print(f"{len(failing)} {failure}\n    seeds", *failing[:20])


if __name__ == "__main__":
    main()
