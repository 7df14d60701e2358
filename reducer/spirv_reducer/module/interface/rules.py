"""Which changes to a module's interface a reduction may make."""

from collections import Counter
from collections.abc import Callable, Collection
from enum import Enum, auto

from spirv_ir import Instruction, Module, Section
from spirv_reducer.module.edit import Edit
from spirv_reducer.module.interface.description import EntryPoint, Item, ModuleInterface
from spirv_reducer.module.interface.varyings import Location, Varying, varyings_of


class InterfaceRule(Enum):
    NONE = auto()
    """Anything may change."""
    FITS = auto()
    """Parts may go, but the rest keeps its place, kind and type, and the stage stays."""
    SAME = auto()
    """Nothing may change."""


class KeptInterface:
    """Holds a module that is being edited to a rule. Under `NONE` it does no work."""

    def __init__(
        self, module: Module, rule: InterfaceRule, entry_point: EntryPoint | None = None
    ) -> None:
        self.declarations: list[Instruction] = []
        """The variables and constants that stay even if nothing uses them."""
        self._module, self._rule, self._entry_point = module, rule, entry_point
        self._items: Counter[Item] = Counter()
        self._required: Counter[Item] = Counter()
        self._outputs: dict[Location | int, int] = {}
        self._instructions: set[Instruction] = set()
        self._verdicts: dict[Edit, bool] = {}
        self.update()

    def update(self) -> None:
        """Takes the module as it is now for the one to compare with."""
        if self._rule is InterfaceRule.NONE:
            return
        now = ModuleInterface(self._module, self._entry_point)
        if now.items != self._items:
            self._verdicts.clear()
        self._items = now.items
        self._required = now.items if self._rule is InterfaceRule.SAME else now.essential
        self._outputs = self._declared_outputs(self._outputs)
        self.declarations = [
            declaration
            for declaration, items in now.declared_by.items()
            if declaration.result_id in self._outputs.values()
            or (declaration.result_id and any(item in self._required for item in items))
        ]
        # The memory model is the subject of the edits that act on the whole module.
        self._instructions = {*now.instructions, *self._module.section(Section.MEMORY_MODEL)}

    def keep_outputs(self, outputs: Collection[Location | int]) -> None:
        if (declared := self._declared_outputs(outputs)) != self._outputs:
            self._outputs = declared
            self._verdicts.clear()
            self.update()

    def holds(self) -> bool:
        """Whether the module, with the edits since the last update, obeys the rule."""
        if self._rule is InterfaceRule.NONE:
            return True
        items = ModuleInterface(self._module, self._entry_point).items
        return (
            self._required <= items <= self._items
            and self._declared_outputs(self._outputs).keys() == self._outputs.keys()
        )

    def is_touched_by(self, edit: Edit) -> bool:
        return edit.subject in self._instructions

    def allows(self, edit: Edit, holds_after: Callable[[Edit], bool]) -> bool:
        """Whether to offer an edit. One that acts on the interface is tried alone, once."""
        if not self.is_touched_by(edit):
            return True
        if edit not in self._verdicts:
            self._verdicts[edit] = holds_after(edit)
        return self._verdicts[edit]

    def _declared_outputs(self, outputs: Collection[Location | int]) -> dict[Location | int, int]:
        """Those of the outputs that the module has, each with its variable."""
        if not outputs:
            return {}
        found = varyings_of(self._module, self._entry_point)
        declared: tuple[tuple[Location | int, Varying], ...]
        declared = (*found.outputs.items(), *found.built_in_outputs.items())
        return {key: each.variable for key, each in declared if key in outputs}
