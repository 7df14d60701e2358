"""Running a tool's output on the very bytes that its input was run on, and comparing the two."""

import attrs
import numpy as np

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.inputs import Source
from spirv_execution.interface.locations import invocations_of, variable_outputs
from spirv_execution.interface.payloads import payload_types
from spirv_execution.interface.plan import POSITION, VERTEX, UnsupportedError, location_name
from spirv_execution.interface.planning import Planned, plan_for
from spirv_execution.interface.shapes import size_of
from spirv_execution.interface.specialisation import constants_of
from spirv_execution.interpreter import (
    DEFAULT_BUDGET,
    Conditions,
    Coverage,
    Definedness,
    Execution,
    Expected,
)
from spirv_execution.interpreter.lanes import Array
from spirv_ir import Op, Section
from spirv_reducer.references.interpreter import execution_of


def plan_like(module: bytes, given: Planned) -> Planned:
    """A plan for `module` with the buffers, images and attributes of `given`.

    The values cannot be fed anew, because a tool may drop members that are never read. A binding
    that `module` lacks stays in the plan, so a lost store shows as an unchanged value.
    Raises `UnsupportedError` if the two interfaces do not fit together.
    """
    old = given.plan
    constants = {number: f"0x{bits[::-1].hex()}" for number, bits in old.specialization}
    inputs = attrs.evolve(given.inputs, specialization=constants, buffers={}, length=1)
    inputs = attrs.evolve(
        inputs, sources={s: Source(size=own.size) for s, own in inputs.sources.items()}
    )
    own = plan_for(module, Feed({}, inputs), like=old.resources)
    if problem := _misfit(own, given):
        raise UnsupportedError(f"its interface is not the input's: {problem}")
    locations = {each.location for each in own.plan.attributes}
    plan = own.plan._replace(
        resources=old.resources,
        push_constants=old.push_constants,
        addresses=old.addresses,
        vertex_code=old.vertex_code,
        point_size=old.point_size,
        attributes=tuple(each for each in old.attributes if each.location in locations),
    )
    own_shapes = {name: own.shapes[name] for name in variable_outputs(own.interface)}
    return attrs.evolve(own, plan=plan, shapes=own.shapes | given.shapes | own_shapes)


def with_frozen_constants(given: Planned, output: Planned) -> Planned | None:
    """A tool's input with the default of each `SpecId` that its output lacks, if that differs.

    Some tools are meant to put a constant's default in its place.
    """
    kept = constants_of(output.module)
    settings = tuple(each for each in given.plan.specialization if each[0] in kept)
    if settings == given.plan.specialization:
        return None
    return attrs.evolve(given, plan=given.plan._replace(specialization=settings))


def output_budget(expected: Execution, budget: int | None, of_start: int | None = None) -> int:
    """The budget for a tool's output. For a candidate's, give the work that the start's took."""
    whole = max(budget or DEFAULT_BUDGET, 4 * expected.operations)
    if of_start is None:
        return whole
    # A tool may turn one instruction into a loop over its bits, so this is generous.
    return min(whole, max(50 * expected.operations + 50_000, 2 * of_start))


def budget_to_reach_a_loop(expected: Execution) -> int:
    """Enough to prove a loop of a tool's output too long. The rest of a budget is spent there."""
    return 4 * expected.operations + 5000


def interpret_like(
    planned: Planned, expected: Execution, conditions: Conditions, budget: int | None
) -> Execution:
    """Interpret a tool's output. It is undefined only where that cannot be the input's doing."""
    execution = execution_of(planned, conditions, budget)
    if execution.status is Definedness.UNDEFINED and execution.outputs:
        known = {each.name: each.compared for each in expected.outputs}
        pairs = ((known[e.name], e.compared) for e in execution.outputs if e.name in known)
        if all(
            len(before) == len(after) and not (before & ~after).any() for before, after in pairs
        ):
            return attrs.evolve(execution, status=Definedness.DEFINED, reason="", rule=None)
    return execution


def lost_output(
    planned: Planned, actual: Execution | None, given: Planned, expected: Execution
) -> str | None:
    """The first attachment, vertex output or built-in that `given` writes and `planned` does not.

    Without `actual`, or if that is not defined, only the two interfaces can tell.
    """
    if expected.status is not Definedness.DEFINED or not expected.coverage:
        return None
    now = actual.coverage if actual and actual.status is Definedness.DEFINED else None
    old, new = variable_outputs(given.interface), variable_outputs(planned.interface)
    count, unit = invocations_of(given.plan), "vertex" if given.plan.stage == VERTEX else "pixel"
    kept = {target.name for target in planned.plan.targets}
    lacking = {t.name: t.image.background for t in given.plan.targets if t.name not in kept}
    for each in expected.outputs:
        if each.name in expected.coverage.handed:
            for number in _lost_in(each, expected.coverage, actual)[:1]:
                return f"value {number} of {each.name}"
        elif each.name in old:
            is_lost = _must_write(each, expected.coverage).reshape(count, -1)
            numbers = [c.number for c in new.get(each.name, ()) if c.number < is_lost.shape[1]]
            if numbers:
                written = now.written[each.name].reshape(count, -1)[:, numbers] if now else True
                is_lost[:, numbers] &= np.logical_not(written)
            for invocation, number in np.argwhere(is_lost)[:1]:
                return f"component {number} of {each.name} in {unit} {invocation}"
        elif actual and now and now.is_certain and each.name in kept:
            # A channel that is drawn but unwritten is not compared, unlike a discarded one.
            (after,) = (other for other in actual.outputs if other.name == each.name)
            is_unwritten = ~now.written[each.name] & ~after.compared
            for number in np.flatnonzero(_must_write(each, expected.coverage) & is_unwritten)[:1]:
                return f"component {number % 4} of {each.name} in pixel {number // 4}"
        elif (
            each.name in lacking
            and each.output.data.replace(lacking[each.name], b"")
            and _must_write(each, expected.coverage).any()
        ):
            return each.name
    for each in expected.coverage.built_ins:
        if now and (_must_write(each, expected.coverage) > now.written.get(each.name, False)).any():
            return f"the built-in {each.name}"
    return None


def _lost_in(output: Expected, coverage: Coverage, actual: Execution | None) -> Array:
    """The scalars of an output that a stage hands on, to which another run gives no value."""
    now = actual.coverage if actual and actual.status is Definedness.DEFINED else None
    if not (actual and now and now.is_certain):
        return np.zeros(0, np.intp)
    is_lost = _must_write(output, coverage)
    for after in (each for each in actual.outputs if each.name == output.name):
        if len(after.compared) != len(is_lost):
            return np.zeros(0, np.intp)
        is_lost = is_lost & ~now.written[output.name] & ~after.compared
    return np.flatnonzero(is_lost)


def _must_write(output: Expected, coverage: Coverage) -> Array:
    """The scalars that every correct driver gives a value, though perhaps not the same one."""
    is_needed = output.compared
    if coverage.is_certain and not is_needed.all():  # A compiler may assume finite floats.
        is_needed = is_needed | np.isfinite(np.array(output.values(), np.float64))
    return np.asarray(coverage.written[output.name] & is_needed)


def built_ins_of(execution: Execution) -> Execution:
    """The same run, with the built-in outputs that no driver shows in place of its outputs."""
    return attrs.evolve(
        execution, outputs=execution.coverage.built_ins if execution.coverage else []
    )


def _misfit(own: Planned, given: Planned) -> str | None:
    new, old = own.plan, given.plan
    entry_points = [
        i for i in given.module.section(Section.ENTRY_POINTS) if i.opcode == Op.EntryPoint
    ]
    if new.stage != old.stage or (len(entry_points) > 1 and new.entry_point != old.entry_point):
        return "it has another entry point"
    resources = {(each.set, each.binding): each for each in old.resources}
    for binding, resource in zip(own.interface.bindings, new.resources, strict=True):
        before = resources.get((resource.set, resource.binding))
        if (
            before is None
            or (before.kind, before.image) != (resource.kind, resource.image)
            or len(before.contents) < len(resource.contents)
            or (binding.block and size_of(binding.block) > len(before.contents[0]))
        ):
            return f"set {resource.set} binding {resource.binding} is new or changed"
    if len(new.push_constants) > len(old.push_constants):
        return "it has more push constants"
    if not payload_types(own) <= payload_types(given):
        return "a payload, a hit attribute or callable data has another type"
    inputs = {(each.location, each.component, each.shape) for each in given.interface.inputs}
    formats = {(each.location, each.format) for each in old.attributes}
    if any(
        (each.location, each.component, each.shape) not in inputs for each in own.interface.inputs
    ):
        return "an input is new or changed"
    if any((each.location, each.format) not in formats for each in new.attributes):
        return "an attribute is narrower"
    return None if _output_scalars(own) <= _output_scalars(given) else "an output is new or changed"


def _output_scalars(planned: Planned) -> set[tuple[object, ...]]:
    """The name, the number and the type of each channel of an attachment or a vertex output."""
    found: set[tuple[object, ...]] = {
        (target.name, number, target.image)
        for target in planned.plan.targets
        for number in target.channels
    }
    for name, channels in variable_outputs(planned.interface).items():
        # Other built-ins count only once they are used, which dead code can change.
        if name in (POSITION, location_name(channels[0].location)):
            found.update((name, channel.number, channel.scalar) for channel in channels)
    return found
