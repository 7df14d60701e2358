"""Writing a module and its inputs as the stages of a pipeline."""

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.planning import plan_for
from spirv_execution.pipelines.objects import SUFFIXES
from spirv_reducer.results import stage_file


def stage_files(module: bytes, inputs: Inputs) -> dict[str, bytes]:
    """A fragment shader comes with the vertex shader that fed it. Raises `UnsupportedError`."""
    plan = plan_for(module, Feed({}, inputs)).plan
    vertex = inputs.vertex_shader.module if inputs.vertex_shader else plan.vertex_code
    stages = {"vert": vertex, SUFFIXES[plan.stage]: module}
    return {stage_file(suffix): code for suffix, code in stages.items() if code}
