"""Classes of values that are known to be equal."""

from collections.abc import Iterator
from typing import NamedTuple

from spirv_ir import Module, Op
from spirv_ir.analysis.types import member_count, member_type, scalar_type
from spirv_ir.opcodes import COMPOSITE_TYPES

Datum = tuple[int, ...]
"""An id, followed by the path of indices to a part of its value."""

# Of a large composite, spirv-fuzz equates only this many leading members, and the last.
_LEADING_MEMBERS = 10
# Nested types can describe more parts than any shader could hold.
_MOST_PARTS = 100_000


class Equation(NamedTuple):
    opcode: int
    operands: tuple[Datum, ...]


class SynonymClass:
    __slots__ = ("conversions", "equations", "members", "representative")

    def __init__(self, datum: Datum) -> None:
        self.members = [datum]
        self.representative = datum
        self.equations: list[Equation] = []
        """The operations that give this value."""
        self.conversions: list[tuple[int, Datum]] = []
        """The opcode and result of each conversion of this value to floating point."""


class Synonyms:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.classes: dict[Datum, SynonymClass] = {}
        self.closed = True
        """Whether no classes have been united since the last closure."""
        self._objects: dict[int, None] = {}

    def __contains__(self, datum: Datum) -> bool:
        return datum in self.classes

    def mentions(self, value_id: int) -> bool:
        return value_id in self._objects

    def representatives(self) -> list[Datum]:
        """One value of each class, in order of registration."""
        return [datum for datum, found in self.classes.items() if found.representative == datum]

    def are_equal(self, first: Datum, second: Datum) -> bool:
        found = self.classes.get(first)
        return found is not None and found is self.classes.get(second)

    def type_of(self, datum: Datum) -> int:
        """Returns the type of a value or of its part, or 0 if there is none any more."""
        definition = self.module.get(datum[0])
        if definition is None or not definition.type_id:
            return 0
        return member_type(self.module, definition.type_id, datum[1:])

    def register(self, datum: Datum) -> SynonymClass:
        found = self.classes.get(datum)
        if found is None:
            found = SynonymClass(datum)
            self.module.journal.put(self.classes, datum, found)
            if datum[0] not in self._objects:
                self.module.journal.put(self._objects, datum[0], None)
        return found

    def add(self, first: Datum, second: Datum) -> None:
        """Equate two values, their parts, and the results of converting them."""
        pending = [(first, second, self.type_of(first))]
        for _ in range(_MOST_PARTS):
            if not pending:
                return
            first, second, type_id = pending.pop()
            self.unite(first, second)
            if type_id:
                if self.classes[first].conversions:
                    self.equate_conversions(first)
                if self.module[type_id].opcode in COMPOSITE_TYPES:
                    parts = self._parts(type_id)
                    pending += [((*first, i), (*second, i), part) for i, part in parts]

    def unite(self, first: Datum, second: Datum) -> None:
        """Equate two values and derive nothing."""
        small, large = self.register(first), self.register(second)
        if small is large:
            return
        journal, representative = self.module.journal, large.representative
        if len(small.members) > len(large.members):
            small, large = large, small
            journal.assign(large, "representative", representative)
        journal.record(self._part, small, large)
        for member in small.members:
            self.classes[member] = large
        large.members += small.members
        if small.equations or small.conversions:
            journal.extend(large.equations, small.equations)
            journal.extend(large.conversions, small.conversions)
        if self.closed:
            journal.assign(self, "closed", False)

    def equate_conversions(self, integer: Datum) -> None:
        """Equates the results of converting equal integers in the same way."""
        conversions = self.classes[integer].conversions
        # A bitcast puts floats in the same class. Through those, spirv-fuzz derives nothing.
        if len(conversions) < 2 or not self._is_integer(integer):
            return
        first_results: dict[int, Datum] = {}
        for opcode, result in conversions[:]:
            members = (self.classes[result].representative, *self.classes[result].members)
            if alive := next((datum for datum in members if datum[0] in self.module), None):
                other = first_results.setdefault(opcode, alive)
                if not self.are_equal(other, alive):
                    self.add(other, alive)

    def _is_integer(self, datum: Datum) -> bool:
        type_id = self.type_of(datum)
        return type_id != 0 and self.module[scalar_type(self.module, type_id)].opcode == Op.TypeInt

    def _parts(self, type_id: int) -> Iterator[tuple[int, int]]:
        """The index and type of each member that is equated, last to first."""
        count, declaration = member_count(self.module, type_id), self.module[type_id]
        last = [count - 1] if count > _LEADING_MEMBERS else []
        for index in (*last, *reversed(range(min(count, _LEADING_MEMBERS)))):
            yield index, declaration.operands[index if declaration.opcode == Op.TypeStruct else 0]

    def _part(self, small: SynonymClass, large: SynonymClass) -> None:
        """Undo a union."""
        del large.members[-len(small.members) :]
        for member in small.members:
            self.classes[member] = small
