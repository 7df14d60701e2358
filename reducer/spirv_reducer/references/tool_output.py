"""Running a tool's output on the very bytes that its input was run on, and comparing the two."""

import attrs

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.locations import vertex_outputs
from spirv_execution.interface.plan import UnsupportedError
from spirv_execution.interface.planning import Planned, plan_for
from spirv_execution.interface.shapes import size_of
from spirv_execution.interpreter import DEFAULT_BUDGET, Definedness, Execution
from spirv_ir import Op, Section
from spirv_reducer.references.interpreter import execution_of


def plan_like(module: bytes, given: Planned) -> Planned:
    """A plan for `module` with the buffers, images and attributes of `given`.

    The values cannot be fed anew, because a tool may drop members that are never read. A binding
    that `module` lacks stays in the plan, so a lost store shows as an unchanged value.
    Raises `UnsupportedError` if the two interfaces do not fit together.
    """
    old = given.plan
    own = plan_for(module, Feed({}, Inputs(workgroups=old.workgroups, size=old.size)))
    if problem := _misfit(own, given):
        raise UnsupportedError(f"its interface is not the input's: {problem}")
    locations = {each.location for each in own.plan.attributes}
    plan = own.plan._replace(
        resources=old.resources,
        push_constants=old.push_constants,
        attributes=tuple(each for each in old.attributes if each.location in locations),
    )
    return attrs.evolve(own, plan=plan, shapes=own.shapes | given.shapes)


def output_budget(expected: Execution, budget: int | None, of_start: int | None = None) -> int:
    """The budget for a tool's output. For a candidate's, give the work that the start's took."""
    whole = max(budget or DEFAULT_BUDGET, 4 * expected.operations)
    if of_start is None:
        return whole
    # A tool may turn one instruction into a loop over its bits, so this is generous.
    return min(whole, max(50 * expected.operations + 50_000, 2 * of_start))


def interpret_like(
    planned: Planned, expected: Execution, subgroup_size: int, budget: int | None
) -> Execution:
    """Interpret a tool's output. It is undefined only where that cannot be the input's doing."""
    execution = execution_of(planned, subgroup_size, budget)
    if execution.status is Definedness.UNDEFINED and execution.outputs:
        known = {each.name: each.compared for each in expected.outputs}
        pairs = ((known[e.name], e.compared) for e in execution.outputs if e.name in known)
        if not any((before & ~after).any() for before, after in pairs):
            return attrs.evolve(execution, status=Definedness.DEFINED, reason="", rule=None)
    return execution


def lost_outputs(planned: Planned, given: Planned, expected: Execution) -> list[str]:
    """The names of the attachments and vertex outputs that `given` writes, and `planned` lacks."""
    kept = {target.name for target in planned.plan.targets} | set(vertex_outputs(planned.interface))
    blank = {target.name: target.image.background for target in given.plan.targets}
    return [
        each.name
        for each in expected.outputs
        if each.name not in kept and each.compared.any()
        if each.name in vertex_outputs(given.interface)
        or (each.name in blank and each.output.data.replace(blank[each.name], b""))
    ]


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
    inputs = {(each.location, each.component, each.shape) for each in given.interface.inputs}
    formats = {(each.location, each.format) for each in old.attributes}
    if any(
        (each.location, each.component, each.shape) not in inputs for each in own.interface.inputs
    ):
        return "an input is new or changed"
    if any((each.location, each.format) not in formats for each in new.attributes):
        return "an attribute is narrower"
    outputs = vertex_outputs(own.interface)
    if not set(new.targets) <= set(old.targets) or any(
        own.shapes[name] != given.shapes.get(name) for name in outputs
    ):
        return "an output is new or changed"
    return None
