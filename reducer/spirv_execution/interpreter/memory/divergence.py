"""Running an instruction whose pointer is into different memories in different lanes."""

from collections.abc import Callable, Iterable

import numpy as np

from spirv_execution.interface.plan import FRAGMENT
from spirv_execution.interpreter.lanes import Array, Value, pick, unknown_where
from spirv_execution.interpreter.machine import Machine, Site
from spirv_execution.interpreter.memory.private import merged
from spirv_ir.grammar import op_name

QUAD = 4


class DivergenceError(Exception):
    """Raised before an instruction has any effect. It is to run once for each of the choices."""

    def __init__(self, choices: Array) -> None:
        self.choices = choices


def common_choice(machine: Machine, choices: Array) -> int:
    """The one number that the lanes being served have. Raises `DivergenceError` if they differ."""
    own = pick(choices, _served(machine))
    if (own != own[0]).any():
        raise DivergenceError(choices)
    return int(own[0])


def run_apart(
    site: Site, meaning: Callable[..., Value], operands: Iterable[Value], choices: Array
) -> Value:
    """Run an instruction for the lanes of each choice in turn, and merge the results."""
    machine, batch, operands = site.machine, site.machine.batch, list(operands)
    active, before, served = batch.active, machine.served, _served(machine)
    name = op_name(site.instruction.opcode)
    # A derivative needs the other lanes of its quad, and sampling has no effect.
    needs_quads = name.endswith(("ImplicitLod", "QueryLod"))
    result: Value = []
    try:
        for choice in np.unique(choices[served]):
            machine.spend(1)
            lanes = machine.served = served & (choices == choice)
            batch.activate(active if needs_quads else lanes)
            first_touch = len(machine.touches or ())
            try:
                value = meaning(site, *operands)
            except DivergenceError as error:
                value = run_apart(site, meaning, operands, error.choices)
            _confine_touches(machine, first_touch, lanes)
            result = merged(value, lanes, result) if result else value
    finally:
        machine.served = before
        batch.activate(active)
    if needs_quads and machine.planned.plan.stage == FRAGMENT:
        # Only a device with `quadDivergentImplicitLod` lets the image differ within a quad.
        differs = choices != choices[::QUAD].repeat(QUAD)
        return [x.tainted(unknown_where(batch.any_in_group(differs, QUAD))) for x in result]
    return result


def _served(machine: Machine) -> Array:
    return machine.batch.active if machine.served is None else machine.served


def _confine_touches(machine: Machine, first: int, lanes: Array) -> None:
    """A touch stands for all active lanes, so give the others an address that `lanes` did touch."""
    touches = machine.touches or []
    for number, touch in enumerate(touches[first:], first):
        if not isinstance(touch.base, int) and len(touch.base) > 1:
            base = np.where(lanes, touch.base, touch.base[lanes.argmax()])
            touches[number] = touch._replace(base=base)
