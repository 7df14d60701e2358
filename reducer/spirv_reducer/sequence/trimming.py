"""Forms of a step that do less."""

from collections.abc import Iterator
from typing import Any

import attrs

from spirv_reducer.sequence.repair.site import fields
from spirv_transformations import FreshId, Transformation


def lesser_forms(step: Transformation) -> Iterator[tuple[str, Transformation]]:
    """Each with the name of the field that changed. They need not apply, nor add less."""
    values = fields(step)
    entry = next((value for name, value in values.items() if "entry_block" in name), None)
    for field in attrs.fields(type(step)):
        name, value = field.name, values[field.name]
        lesser: Any = value
        if field.type == FreshId and field.default == 0:
            lesser = 0
        elif name == "is_livesafe":
            lesser = False
        elif name.startswith("exit_block"):
            lesser = entry
        elif name == "index_id" and isinstance(value, tuple):
            lesser = value[:-1]
        if lesser != value:
            yield name, attrs.evolve(step, **{name: lesser})
