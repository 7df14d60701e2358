"""Deleting what is declared outside functions."""

from spirv_reducer.module.edit import Edit, Pass, View, sharing
from spirv_reducer.module.surgery.draft import Draft
from spirv_reducer.module.surgery.liveness import unused_declarations


def _unused(view: View) -> list[Edit]:
    unused = unused_declarations(view.module, view.needed)
    mine = (i for i in unused if view.only is None or i.function is view.only)
    return sharing(0.05, (Edit(Draft.delete, i, 1, deletes=True) for i in mine))


UNUSED = Pass(
    "unused", "delete unused types, constants, variables and imports", _unused, is_local=True
)
