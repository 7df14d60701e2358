"""Reducing the vertex shader that a fragment shader's inputs name."""

from collections.abc import Collection

import attrs

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.input_file import inputs_json, parse_inputs
from spirv_execution.interface.inputs import Inputs, VertexShader
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interface.planning import plan_for
from spirv_ir import Module, from_binary, to_binary
from spirv_reducer.case.variant import Variant
from spirv_reducer.engine.problem import ReductionProblem
from spirv_reducer.module.editor import ModuleEditor
from spirv_reducer.module.interface import InterfaceRule, varyings_of
from spirv_reducer.module.schedule import run_crash_schedule


def reduce_vertex_shader(
    problem: ReductionProblem, inputs: Inputs, skip: Collection[str], rule: InterfaceRule
) -> None:
    """By the passes for a crash. The check turns away each candidate that is not defined."""
    assert inputs.vertex_shader
    fragment, (code, own_inputs) = problem.best.binary, inputs.vertex_shader

    feed = Feed({}, parse_inputs(own_inputs))

    def to_variant(module: Module) -> Variant | None:
        try:
            left = feed.spelled_out(plan_for(binary := to_binary(module), feed).interface)
        except UnsupportedError:
            return None
        shader = VertexShader(binary, min(own_inputs, inputs_json(left), key=len))
        return Variant(fragment, inputs=inputs_json(attrs.evolve(inputs, vertex_shader=shader)))

    editor = ModuleEditor(problem, from_binary(code), to_variant, interface=rule)
    editor.keep_outputs(varyings_of(from_binary(fragment)).inputs)
    run_crash_schedule(problem, editor, skip)
