"""What the reader of a result must know before trusting or sharing it."""

import re
from collections.abc import Iterator
from contextlib import suppress

from spirv_ir import Module, Section, from_binary
from spirv_ir.grammar import ENUMS
from spirv_reducer import results
from spirv_reducer.case import measures
from spirv_reducer.case.formats import is_archive
from spirv_reducer.checks import diagnosis
from spirv_reducer.process.stopping import Stopped
from spirv_reducer.process.trial import lone_trial
from spirv_reducer.reduction.best import Best
from spirv_reducer.wording import counted

_SECONDS_FOR_THE_LAYER = 10


def note_caveats(best: Best) -> None:
    best.summary.caveats = list(dict.fromkeys(_caveats(best)))


def _caveats(best: Best) -> Iterator[str]:
    if best.minimal_module or best.variant.steps is None:
        for stage, module in best.smallest.modules.items():
            name = results.MINIMAL_MODULE if best.minimal_module else results.VARIANT
            name = results.stage_file(stage) if stage else name
            yield from _about_the_module(best, name, from_binary(module))
    yield from _of_validation_layer(best)
    yield from best.oracle.check.caveats()
    yield from best.oracle.caveats
    yield from best.oracle.sites.caveats(best.smallest.candidate)
    if (rate := best.summary.miss_rate) is not None:
        tries = best.summary.retries + 1
        yield (
            f"The check is flaky: it misses the bug about {rate:.0%} of the time. Each refusal was "
            f"checked {counted(tries, 'time')}, which is right {1 - rate**tries:.0%} of the time."
        )
    if best.summary.start_output is not None:
        yield (
            "The wrong output changed during the reduction, so this may be another fault than the "
            "start's. --exact keeps the very same output."
        )


def _of_validation_layer(best: Best) -> Iterator[str]:
    """We know only the main rules for a pipeline's state, so the layer is asked if it is there."""
    driver = best.oracle.check.references.executor
    if not (driver and is_archive(best.variant.binary) and best.summary.minimal):
        return
    with suppress(Stopped), lone_trial(best.variant.binary, _SECONDS_FOR_THE_LAYER) as trial:
        trial.environment["VK_INSTANCE_LAYERS"] = "VK_LAYER_KHRONOS_validation"
        diagnosis.observe(driver, best.oracle.check.references, trial, best.variant.candidate)
        found = re.findall(r"Validation Error: \[ ([\w-]+) \]", trial.last.stdout)
        # A layer that is older than the pipeline objects to every struct and value that is new.
        rules = [each for each in found if not re.search("-(pNext|sType|parameter)$", each)]
        if rules:
            yield (
                "The Vulkan validation layer objects to the pipeline, so the failure may be the "
                f"application's own fault: {', '.join(sorted(set(rules)))}."
            )


def _about_the_module(best: Best, name: str, module: Module) -> Iterator[str]:
    if texts := measures.remaining_text(module):
        best.summary.holds_text = True
        yield (
            f"{name} still holds source text or names ({counted(len(texts), 'string')}). "
            "Read it before you share it."
        )
    before = [stage for own in best.start.modules.values() for stage in _stages(from_binary(own))]
    after = _stages(module)
    if not set(after) <= set(before):
        yield (
            f"Reduction changed the stage from {', '.join(before)} to {', '.join(after)}, because "
            "the failure does not depend on it. --skip-pass stage keeps the stage."
        )
    if measures.has_undef(module):
        yield f"{name} holds an OpUndef, so what it computes may be undefined."
    if measures.has_endless_loop(module):
        yield f"{name} holds an endless loop, so it is only fit to be compiled, and not to be run."


def _stages(module: Module) -> list[str]:
    models = dict.fromkeys(each.operands[0] for each in module.section(Section.ENTRY_POINTS))
    entries = {model: ENUMS["ExecutionModel"].get(model) for model in models}
    names = [entry.name.lower() if entry else str(model) for model, entry in entries.items()]
    return [name.removeprefix("gl") for name in names]
