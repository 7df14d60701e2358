"""Making and trying a batch of programs. This runs in the pool's processes."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import attrs

from spirv_execution.vulkan.needs import lacks_capability
from spirv_fuzzer.generation import names_in
from spirv_ir import count_instructions
from spirv_reducer.checks.failure import Culprit, Diagnosis, Evidence, Failure
from spirv_reducer.errors import UsageError
from spirv_reducer.groups.causes.visible import visible_in
from spirv_reducer.groups.reducing import failed_target
from spirv_reducer.hunting.compile_times import CompileTimes
from spirv_reducer.hunting.lacks import Wanted
from spirv_reducer.hunting.programs import Program, Recipe
from spirv_reducer.hunting.steering import is_chosen
from spirv_reducer.hunting.tester import open_tester, our_fault
from spirv_reducer.options import Options
from spirv_reducer.process.stopping import Stop, Stopped
from spirv_reducer.targets.target import Cause, Inconclusive


@attrs.frozen
class Tried:
    """One program on one device. The fields after `found` are empty if it was not run."""

    seed: int
    found: Diagnosis
    device: str | None = None
    operations: list[str] = attrs.Factory(list)
    instructions: int = 0
    target: str | None = None
    """The name of what failed, or would have been slow."""
    names: frozenset[str] = frozenset()
    digest: str = ""
    cpu_seconds: float = 0.0
    decline: str | None = None
    """What the target said, if it declined the program with an error or as unsupported."""
    missing_capabilities: Sequence[str] = ()
    """Those of the program's for which the device has no feature."""


class Known(NamedTuple):
    """What a hunt has learnt of a device's target."""

    lacks: Collection[str] = ()
    times: CompileTimes | None = None


class _Made(NamedTuple):
    recipe: Recipe
    program: Program
    operations: list[str]
    names: frozenset[str]


def try_batch(
    recipes: Sequence[Recipe],
    weights: Mapping[str, float],
    options: Options,
    known: Mapping[str | None, Known] | None = None,
    wanted: Wanted | None = None,
) -> list[Tried]:
    """Try the programs that `weights` chooses, or just the `wanted` ones, on each device.

    A device gets none that has one of its lacks. A signal leaves the rest untried.
    """
    tried: list[Tried] = []
    made: list[_Made] = []
    with suppress(Stopped):
        for recipe in recipes:
            Stop().raise_if_stopped()
            if isinstance(each := _make(recipe, options.has_executor), Inconclusive):
                tried.append(Tried(recipe.seed, each))
            elif wanted is None and is_chosen(recipe.seed, each.operations, weights):
                made.append(each)
            elif wanted and wanted.name in each.names:
                made.append(each)
                if len(made) == wanted.programs:
                    break
        for device in options.devices or (None,):
            lacks, times = (known or {}).get(device, Known())
            fitting = [each for each in made if each.names.isdisjoint(lacks)]
            for answer in _try_on(device, fitting, options, times) if fitting else ():
                tried.append(answer)
    return tried


def _make(recipe: Recipe, is_linked: bool) -> _Made | Inconclusive:
    try:
        if recipe.shader and (left_out := _left_out(names_in(recipe.shader.case.module), recipe)):
            return left_out
        program = recipe.make()
    except UsageError as error:
        return Inconclusive(Cause.UNSUPPORTED, str(error))
    except Exception as error:  # One faulty proposal must not end a night's hunt.
        return our_fault(error)
    names = frozenset(names_in(program.variant).union(program.linked_names if is_linked else ()))
    return _left_out(names, recipe) or _Made(recipe, program, visible_in(program.variant), names)


def _left_out(names: Collection[str], recipe: Recipe) -> Inconclusive | None:
    name = next((each for each in recipe.without if each in names), None)
    return Inconclusive(Cause.UNSUPPORTED, f"it has {name}, which is left out") if name else None


def _try_on(
    device: str | None, made: Sequence[_Made], options: Options, times: CompileTimes | None
) -> Iterator[Tried]:
    by_seed = {each.recipe.seed: each for each in made}
    cases = {seed: (each.program.case, each.recipe.shader) for seed, each in by_seed.items()}

    def cpu_limit(seed: int) -> float:
        instructions = count_instructions(by_seed[seed].program.variant)
        return times.seconds_of_a_finding(instructions) if times else math.inf

    with open_tester(attrs.evolve(options, devices=() if device is None else (device,))) as tester:
        for seed, (found, cpu_seconds, decline) in tester.attempt_all(cases, cpu_limit):
            _, program, operations, names = by_seed[seed]
            culprit, gpu = Culprit.TOOL, tester.device
            if isinstance(found, Failure):
                found, culprit = attrs.evolve(found, evidence=Evidence()), found.culprit
            missing = [n for n in sorted(names) if decline and gpu and lacks_capability(gpu, n)]
            yield Tried(
                seed,
                found,
                device,
                operations=operations,
                instructions=count_instructions(program.variant),
                target=failed_target(options, gpu, culprit),
                names=names,
                digest=program.digest,
                cpu_seconds=cpu_seconds,
                decline=decline,
                missing_capabilities=missing,
            )
