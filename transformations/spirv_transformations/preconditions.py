"""How a step says that it does not apply, and why."""

from typing import TypeVar

from spirv_ir import Module
from spirv_ir.limits import MAX_ID_BOUND

T = TypeVar("T")


class Inapplicable(Exception):
    """A precondition does not hold. The message says which, for `shrink show --explain`."""


def require(condition: T | None, reason: str) -> T:
    """Require that `condition` is true. Returns it, so that it can guard a lookup."""
    if not condition:
        raise Inapplicable(reason)
    return condition


def require_fresh(module: Module, *ids: int) -> None:
    """Require that the ids are distinct, and free to be defined."""
    for fresh_id in ids:
        if fresh_id in module:
            raise Inapplicable(f"%{fresh_id} is not fresh")
        if not 0 < fresh_id < MAX_ID_BOUND:
            raise Inapplicable(f"{fresh_id} cannot be an id")
    require(len(ids) < 2 or len(set(ids)) == len(ids), "a fresh id is given twice")
