import pytest

from spirv_execution.interpreter import interpret
from spirv_fuzzer.generation import MIN_SIZE, generate_with_inputs, guards
from spirv_ir import Op, from_binary
from tests.support.generated import driver_failures, planned, why_undefined


@pytest.mark.parametrize(("size", "seeds"), [(MIN_SIZE, range(20)), (600, range(20, 45))])
def test_shaders_are_defined_on_default_and_boundary_inputs(size, seeds):
    for seed in seeds:
        assert why_undefined(generate_with_inputs(seed, size), seed) == "", seed


def test_shaders_without_their_guards_are_not(monkeypatch):
    def claim_range(context, value, limit):
        return value._replace(low=0, high=limit)

    monkeypatch.setattr(guards, "_UP_TO", (claim_range,))
    assert any(why_undefined(generate_with_inputs(seed, 300), seed) for seed in range(3))


def test_most_code_runs_and_nearly_every_result_is_used():
    ran = unused = total = 0
    for seed in range(8):
        shader = generate_with_inputs(seed)
        code = [i for i in from_binary(shader.binary).walk() if i.block and i.opcode != Op.Label]
        blocks = interpret(planned(shader), trace=True).trace.blocks
        used = {operand for i in code for operand in i.operand_ids}
        total += len(code)
        ran += sum(i.block.id in blocks for i in code)
        unused += sum(i.result_id not in used for i in code if i.result_id)
    assert ran > 0.6 * total
    assert unused < 0.03 * total


@pytest.mark.needs("vulkan")
def test_a_driver_agrees_with_the_interpreter():
    shaders = [generate_with_inputs(seed, 300) for seed in range(5)]
    assert driver_failures("conda-lavapipe", shaders) == [""] * len(shaders)
