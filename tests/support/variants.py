"""Fuzzes shaders, and asks the validators and the interpreter whether each variant is right."""

import random
import subprocess
from bisect import bisect_left
from collections import Counter
from functools import cache, cached_property
from types import SimpleNamespace

import attrs

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.planning import plan_for
from spirv_execution.interpreter import Definedness, first_wrong, interpret
from spirv_fuzzer.fuzzing import fuzz
from spirv_fuzzer.generation import generate
from spirv_ir import count_instructions, from_binary, to_binary
from spirv_protos import pb
from spirv_reducer.case.uniforms import uniforms_in
from spirv_transformations.recording import parse_facts, parse_recording, to_binary_recording
from spirv_transformations.replay import Replayer
from tests.support.conformance import MODULES
from tests.support.sequences import randomly_edited
from tests.support.stored import stored_shader
from tests.support.subsequences import random_subsequence
from tests.support.tools import CONDA_FORGE, missing
from tests.support.versions import raise_version

GENERATED_SIZE = 300
IMAGE_SIZE = (8, 8)
_VULKAN_FOR_MINOR_VERSION = ("1.0", "1.1", "1.1", "1.1", "1.2", "1.2", "1.3")
_BUDGET = 5_000_000


def vulkan_complaint(binary):
    """What Debian's validator or conda-forge's has against a module, or "" if nothing."""
    if not (current := CONDA_FORGE / "bin/spirv-val").exists():
        missing("conda-forge's spirv-tools")
    target = f"vulkan{_VULKAN_FOR_MINOR_VERSION[binary[5]]}"
    for validator in ("spirv-val", current):
        command = [validator, "--target-env", target, "-"]
        run = subprocess.run(command, input=binary, capture_output=True)
        if run.returncode:
            return (run.stderr + run.stdout).decode()
    return ""


class Original:
    def __init__(self, name, binary, facts=None):
        self.name, self.binary, self.facts = name, binary, facts or pb.FactSequence()

    def run(self, binary):
        feed = Feed(uniforms_in(self.facts), Inputs(size=IMAGE_SIZE))
        return interpret(plan_for(binary, feed), budget=_BUDGET)

    @cached_property
    def execution(self):
        return self.run(self.binary)

    def replayer(self):
        return Replayer(from_binary(self.binary), self.facts)

    def fault_in(self, variant):
        """Why a variant is invalid, undefined or different; "" if it is none of these."""
        if complaint := vulkan_complaint(variant):
            return complaint
        if self.execution.status is not Definedness.DEFINED:
            return ""
        execution = self.run(variant)
        if execution.status is not Definedness.DEFINED:
            return f"{execution.status}: {execution.reason}"
        for before, after in zip(self.execution.outputs, execution.outputs, strict=True):
            if (before.compared & ~after.compared).any():
                return f"{before.name} can no longer be compared in full"
        return str(first_wrong(self.execution, execution) or "")

    def fault_of(self, steps, replayer=None):
        """The fault of the variant that some steps give, with the step that brings it."""
        replayer = replayer or self.replayer()

        def fault_after(length):
            replayer.replay(steps[:length])
            return self.fault_in(to_binary(replayer.module))

        if not fault_after(len(steps)):
            return ""
        length = bisect_left(range(len(steps)), True, key=lambda n: bool(fault_after(n)))
        return f"step {length}, {steps[length - 1].kind}: {fault_after(length)}"


@cache
def conformance_original(number, minor_version=0):
    path = MODULES[number % len(MODULES)]
    module = from_binary(path.read_bytes())
    if minor_version:
        raise_version(module, (1, minor_version))
    facts = parse_facts(path.with_suffix(".facts").read_bytes())
    return Original(path.stem, to_binary(module), facts)


@cache
def donors(shader_of=stored_shader):
    generated = [shader_of(seed, GENERATED_SIZE) for seed in range(8)]
    return (*generated, *(path.read_bytes() for path in MODULES[::5]))


def original_for(seed, shader_of=generate):
    """A generated shader for odd seeds. Of the others, a third are raised to SPIR-V 1.4 to 1.6."""
    if seed % 2:
        return Original(f"generated {seed}", shader_of(seed, GENERATED_SIZE))
    return conformance_original(seed // 2 * 7 % len(MODULES), (4, 0, 0, 5, 0, 0, 6, 0, 0)[seed % 9])


@attrs.define
class Survey:
    variants: int = 0
    not_run: Counter = attrs.Factory(Counter)
    """Variants that were only validated, by original: the interpreter finds that one undefined."""
    instructions: int = 0
    original_instructions: int = 0
    kinds: Counter = attrs.Factory(Counter)
    subsequences: int = 0
    faults: list[str] = attrs.Factory(list)

    def add(self, seed, steps, original=None, mix=None):
        """Check a seed's variant. Of every fourth pair of seeds, check a subsequence too.

        The subsequence is replayed as spirv-fuzz would, without regard to hazards.
        """
        # A test that names its original expects certain steps, which depend on the donors.
        corpus = donors() if original else donors(generate)
        original = original or original_for(seed)
        fuzzed = fuzz(
            original.binary, seed, steps=steps, facts=original.facts, donors=corpus, mix=mix
        )
        self.variants += 1
        self.instructions += count_instructions(fuzzed.variant)
        self.original_instructions += count_instructions(original.binary)
        self.kinds.update(step.kind for step in fuzzed.steps)
        if original.execution.status is not Definedness.DEFINED:
            self.not_run[f"{original.name}: {original.execution.reason}"] += 1
        recorded = parse_recording(to_binary_recording(fuzzed.steps), allow_empty=True)
        replayer, where = original.replayer(), f"seed {seed}, {original.name}"
        if not all(replayer.replay(recorded)) or to_binary(replayer.module) != fuzzed.variant:
            self.faults.append(f"{where}: replay gives another variant")
        if fault := original.fault_of(recorded, replayer):
            self.faults.append(f"{where}, {fault}")
        elif seed % 8 < 2:
            self.subsequences += 1
            kept = random_subsequence(random.Random(seed), recorded)
            if fault := original.fault_of(kept, replayer):
                self.faults.append(f"{where}, subsequence, {fault}")


def fault_after_edits(seed, steps):
    """The fault of a variant whose steps the reducer edited at random, and how many it repaired."""
    original = original_for(seed, stored_shader)
    recorded = fuzz(original.binary, seed, steps=steps, facts=original.facts, donors=donors()).steps
    replayer = original.replayer()
    replayer.forbid_new_hazards(recorded)
    recording = SimpleNamespace(replayer=lambda: replayer, steps=lambda: recorded)
    _, edited, repaired = randomly_edited(recording, random.Random(seed))
    return original.fault_of(edited), repaired
