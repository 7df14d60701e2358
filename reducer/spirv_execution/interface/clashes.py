"""Separating resources of different kinds that are declared at one binding.

HLSL numbers its registers by kind, so `b0`, `t0` and `u0` are all binding 0 unless they are
shifted. No descriptor suits them all.
"""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from spirv_execution.interface.plan import Resource, UnsupportedError
from spirv_execution.interface.reflection import entry_point_of, reachable_ids
from spirv_execution.interface.slots import BOUND, SAMPLING, descriptor_kind, slot_of, variables_in
from spirv_ir import Module, Op, from_binary, to_binary
from spirv_ir.enums import Decoration

Moves = tuple[tuple[int, int], ...]
"""Variables, each with its new binding."""

# The kind with the least shift keeps the binding, so that outputs keep their names.
_SHIFTS = {
    "STORAGE_BUFFER": 0,
    "STORAGE_IMAGE": 100,
    "STORAGE_TEXEL_BUFFER": 200,
    "UNIFORM_BUFFER": 300,
    "UNIFORM_TEXEL_BUFFER": 400,
    **dict.fromkeys(SAMPLING, 500),
}
_OTHER_SHIFT, _SHIFT_IF_TAKEN = 600, 1000


def moves_for(module: Module, entry_point: str | None, like: Iterable[Resource] = ()) -> Moves:
    """The variables that must move. A tool's output moves those too that its input, `like`, did."""
    slots: defaultdict[tuple[int, int], dict[int, int]] = defaultdict(dict)
    for variable in variables_in(module, *BOUND):
        with suppress(UnsupportedError):
            shift = _shift(descriptor_kind(module, variable))
            slots[slot_of(module, variable.result_id)][variable.result_id] = shift
    given = {(each.set, each.binding): _shift(each.kind) for each in like}
    if not given and all(len(set(shifts.values())) == 1 for shifts in slots.values()):
        return ()
    used = reachable_ids(module, entry_point_of(module, entry_point).operands[1])
    taken, moves = set(slots), []
    for (number, binding), shifts in sorted(slots.items()):
        in_use = {shift for variable, shift in shifts.items() if variable in used}
        keeper = given.get((number, binding), min(in_use, default=0))
        for shift in sorted(set(shifts.values()) - {keeper}):
            new = binding + shift
            while (number, new) in taken:
                new += _SHIFT_IF_TAKEN
            if shift in in_use or given.get((number, new)) == shift:
                taken.add((number, new))
                moves += [(variable, new) for variable, own in shifts.items() if own == shift]
    return tuple(moves)


def moved(data: bytes, moves: Moves) -> bytes:
    """The module with these bindings. Its ids and positions stay as they are."""
    module = from_binary(data)
    for variable, binding in moves:
        for user in module.users(variable):
            if user.opcode == Op.Decorate and user.operands[1] == Decoration.Binding:
                module.set_operand(user, 2, binding)
    return to_binary(module)


def _shift(kind: str) -> int:
    return _SHIFTS.get(kind, _OTHER_SHIFT)
