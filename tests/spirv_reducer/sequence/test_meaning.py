"""Edited steps still compute what the original does, on a real driver."""

import random
from functools import cache
from itertools import islice

import pytest

from spirv_ir import Op, to_binary
from spirv_ir.analysis.declarations import calls_to
from tests.support.compute import run_compute
from tests.support.conformance import DATA, recordings
from tests.support.sequences import randomly_edited, reduce_steps

pytestmark = [pytest.mark.needs("vulkan"), pytest.mark.usefixtures("lavapipe")]

COMPUTE_SHADERS = tuple(path.stem for path in (DATA / "shaders").glob("*.comp"))
COMPUTE = [each for each in recordings("all") if each.path.stem.startswith(COMPUTE_SHADERS)]


@pytest.fixture
def output_of(tmp_path):
    @cache
    def run(binary):
        (tmp_path / "module.spv").write_bytes(binary)
        return run_compute(tmp_path / "module.spv")

    return run


def test_after_steps_are_repaired(output_of):
    generator, repaired_steps = random.Random(0), 0
    for recording in generator.sample(COMPUTE, 14):
        replayer, steps, changed = randomly_edited(recording, generator)
        assert all(replayer.replay(steps))
        assert output_of(to_binary(replayer.module)) == output_of(recording.original.read_bytes())
        repaired_steps += changed
    assert repaired_steps > 100


def called_functions():
    """Each recording that calls an added function from live code, with the call and the step."""
    for recording in COMPUTE:
        steps = recording.steps()
        safe = {s.instruction[0].result_id: s for s in steps if getattr(s, "is_livesafe", False)}
        if not safe:
            continue
        replayer = recording.replayer()
        replayer.replay(steps)
        module, facts = replayer.module, replayer.context.facts
        calls = (
            call for function in safe if function in module for call in calls_to(module, function)
        )
        for call in calls:
            if call.function.id not in safe and not facts.is_dead(call.home.id):
                stores = [i for i in safe[call.operands[0]].instruction if i.opcode == Op.Store]
                if stores:
                    yield recording, call.result_id, safe[call.operands[0]]
                    break


def test_after_the_bodies_of_called_functions_shrink(output_of):
    cases = list(islice(called_functions(), 3))
    assert len(cases) == 3
    for recording, call, added in cases:
        function_id = added.instruction[0].result_id

        def calls_and_stores(module, call=call, function_id=function_id):
            if call not in module or module[call].operands[0] != function_id:
                return False
            return any(each.opcode == Op.Store for each in module.function(function_id).walk())

        result, _ = reduce_steps(recording.replayer(), recording.steps(), calls_and_stores)
        (shrunk,) = (step for step in result.steps if function_id in step.fresh_ids())
        assert len(shrunk.instruction) < len(added.instruction)
        assert output_of(result.binary) == output_of(recording.original.read_bytes())
