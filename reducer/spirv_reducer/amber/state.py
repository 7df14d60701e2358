"""A script's buffers as its commands change them."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

import attrs
import numpy as np

from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.locations import channels_of, width_of
from spirv_execution.interface.plan import POSITION, UnsupportedError
from spirv_execution.interface.reflection import capabilities_of
from spirv_reducer.amber import attachments, rectangles
from spirv_reducer.amber.binding import Bound, bind, store
from spirv_reducer.amber.contents import Contents
from spirv_reducer.amber.data_types import Array
from spirv_reducer.amber.script import (
    PASSTHROUGH,
    Clear,
    Copy,
    Pipeline,
    Run,
    Script,
    SetClearColour,
    SetClearDepth,
)
from spirv_reducer.amber.stages import Ending, StageResult, StageRunner

MAX_SIDE = 1024
"""That of the largest picture that an input file can ask for."""


class _StoppedError(Exception):
    """The vertex shader of a draw did not run."""

    def __init__(self, result: StageResult) -> None:
        self.result = result


class _ClearValues(NamedTuple):
    colour: tuple[int, ...] = (0, 0, 0, 0)
    depth: float = 1.0


class State:
    def __init__(self, script: Script, runner: StageRunner) -> None:
        self.memory = {
            each: Contents(each.data) if each.data else Contents(bytes(each.size), is_open=True)
            for each in script.buffers.values()
        }
        self._runner = runner
        self._is_robust = "robustBufferAccess" in script.features
        self._clear_values = dict.fromkeys(script.pipelines.values(), _ClearValues())

    def apply(self, command: Clear | SetClearColour | SetClearDepth | Copy) -> None:
        values = self._clear_values
        match command:
            case Copy(_, source, destination):
                self.memory[destination] = self.memory[source].copy()
            case SetClearColour(_, pipeline, colour):
                values[pipeline] = values[pipeline]._replace(colour=colour)
            case SetClearDepth(_, pipeline, depth):
                values[pipeline] = values[pipeline]._replace(depth=depth)
            case Clear(_, pipeline):
                attachments.clear(pipeline, *values[pipeline], self.memory)

    def bound(self, run: Run, inputs: Inputs | None = None) -> Bound:
        """The compute or fragment shader of a RUN, with the inputs that it would get now."""
        pipeline = run.pipeline
        inputs = attrs.evolve(inputs or Inputs(), robust=self._is_robust)
        if pipeline.is_graphics:
            width, height = pipeline.size
            inputs = attrs.evolve(inputs, size=(min(width, MAX_SIDE), min(height, MAX_SIDE)))
            if attachments.needs_floats(pipeline):
                inputs = attrs.evolve(inputs, attachments="float32")
        else:
            inputs = attrs.evolve(inputs, workgroups=tuple(max(1, n) for n in run.workgroups))
        bound = self._bind(pipeline, pipeline.main_stage, inputs)
        if pipeline.is_graphics and rectangles.reads_varyings(bound.planned):
            vertex = pipeline.stages["vertex"].shader
            module = b"" if vertex.language == PASSTHROUGH else self._runner.module(vertex)
            if not (fed := module and rectangles.inputs_fed_by(module, bound.planned)):
                cause = "its fragment shader reads varyings, other than those of an exported test"
                return bound._replace(obstacle=cause)
            inputs = attrs.evolve(inputs, varyings=fed.varyings, seed=fed.seed)
            return self._bind(pipeline, "fragment", inputs)
        return bound

    def run(self, run: Run) -> StageResult:
        """If the RUN cannot be followed, all that it could write is open afterwards."""
        try:
            result = self._draw(run) if run.pipeline.is_graphics else self._dispatch(run)
        except UnsupportedError as error:
            result = StageResult(Ending.UNSUPPORTED, str(error))
        except _StoppedError as error:
            result = error.result
        if result.ending is not Ending.RAN:
            for buffer in run.pipeline.writable:
                self.memory[buffer].forget()
        return result

    def _bind(self, pipeline: Pipeline, stage: str, inputs: Inputs) -> Bound:
        module = self._runner.module(pipeline.stages[stage].shader)
        return bind(module, stage, pipeline, self.memory, inputs)

    def _dispatch(self, run: Run) -> StageResult:
        bound = self.bound(run)
        if 0 in run.workgroups:
            return StageResult(Ending.RAN)
        return self._run_stage(bound, [])

    def _run_stage(
        self, bound: Bound, obstacles: list[str], blank: Collection[str] = ()
    ) -> StageResult:
        planned = bound.planned
        if planned.inputs.robust and any(each.image for each in planned.plan.resources):
            obstacles = [*obstacles, "shrink cannot make buffers robust without images"]
        obstacle = next(filter(None, [bound.obstacle, *obstacles]), "")
        result = self._runner.run(planned, obstacle, blank)
        if result.ending is not Ending.RAN:
            return result
        uses = Counter(bound.buffers.values())
        for name, given in _writable_contents(bound):
            buffer = bound.buffers[name]
            if name not in result.outputs:  # A runner need not give every output.
                self.memory[buffer].forget()
                continue
            expected, is_written = result.outputs[name]
            if uses[buffer] == 1:
                store(bound, expected, is_written, self.memory)
            elif expected.output.data != given or (is_written.any() and not self._runner.executor):
                raise UnsupportedError(f"it writes {buffer.name}, which is bound twice")
        return result

    def _draw(self, run: Run) -> StageResult:
        pipeline = run.pipeline
        # A float's bounds tell which way a channel can round, which those of a byte do not.
        inputs = Inputs() if self._runner.executor else Inputs(attachments="float32")
        bound = self.bound(run, inputs)
        try:
            rectangle = rectangles.rectangle_at(run, self._positions(run, bound), bound.planned)
        except UnsupportedError as error:
            return self._run_stage(bound, [str(error)])
        if rectangle.is_front_facing:
            bound = self.bound(run, attrs.evolve(inputs, front_facing=True))
        plan = bound.planned.plan
        blank = attachments.blank_pictures(pipeline, plan, self.memory)
        result = self._run_stage(bound, [*_draw_obstacles(pipeline, bound, rectangle)], blank)
        if result.ending is Ending.UNDEFINED and not rectangle.is_covered.all():
            cause = "it covers part of the image, and is undefined on the whole"
            return StageResult(Ending.UNSUPPORTED, f"{cause}: {result.reason}")
        if result.ending is not Ending.RAN:
            return result
        if result.uses_subgroups and not rectangle.is_as_planned:
            raise UnsupportedError("it uses subgroups, which depend on the triangles")
        attachments.store_draw(pipeline, plan, result, rectangle.is_covered, self.memory)
        return result

    def _positions(self, run: Run, fragment: Bound) -> Array:
        """Those that the vertex shader gives to the rectangle's corners."""
        pipeline, corners = run.pipeline, rectangles.corners_of(run)
        is_known = rectangles.reads_varyings(fragment.planned)  # It is the exporter's, or no use.
        if is_known or pipeline.stages["vertex"].shader.language == PASSTHROUGH:
            return corners
        planned = self._bind(pipeline, "vertex", Inputs()).planned
        located = channels_of(planned.interface.inputs)
        used = {at for at, own in located.items() if own[0].variable in planned.interface.used}
        if used - {0} or (used and not located[0][0].scalar.is_float):
            raise UnsupportedError("its vertex shader reads more than a position at location 0")
        if {"ClipDistance", "CullDistance"} & set(capabilities_of(planned.module)):
            raise UnsupportedError("its vertex shader has clip or cull distances")
        attributes = {
            at: tuple(corners[:, : width_of(located[at])].ravel().tolist()) for at in used
        }
        bound = self._bind(pipeline, "vertex", Inputs(attributes=attributes))
        if set(bound.buffers.values()) & set(pipeline.writable):
            raise UnsupportedError("its vertex shader uses a buffer that can be written")
        result = self._runner.run(bound.planned, bound.obstacle)
        if result.ending in (Ending.UNDEFINED, Ending.FAILED):
            raise _StoppedError(attrs.evolve(result, reason=f"{result.reason} (vertex shader)"))
        position = result.outputs[POSITION][0] if POSITION in result.outputs else None
        if position is None or not position.compared.all() or position.errors.any():
            raise UnsupportedError(result.reason or "its vertex shader gives no exact positions")
        return np.frombuffer(position.output.data, np.float32).reshape(corners.shape)


def _writable_contents(bound: Bound) -> Iterator[tuple[str, bytes]]:
    """The name of each buffer that the shader uses and may write, and what that holds at first."""
    for resource in (each for each in bound.planned.plan.resources if each.is_output):
        for element, data in enumerate(resource.contents):
            if resource.name(element) in bound.buffers:
                yield resource.name(element), data


def _draw_obstacles(
    pipeline: Pipeline, bound: Bound, rectangle: rectangles.Rectangle
) -> Iterator[str]:
    if max(pipeline.size) > MAX_SIDE:
        yield f"its framebuffer is wider or higher than the limit of {MAX_SIDE:,} pixels"
    if not rectangle.is_covered.all() and set(bound.buffers.values()) & set(pipeline.writable):
        yield "it covers part of the image, and its shader uses a buffer that can be written"
    yield from attachments.attachment_obstacles(pipeline, bound.planned.plan)
    yield from rectangles.triangle_obstacles(bound.planned, rectangle)
