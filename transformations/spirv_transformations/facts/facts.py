"""All facts about one module. A fact is never withdrawn, even when its ids are deleted."""

from collections.abc import Sequence

from spirv_ir import Module, Op
from spirv_ir.analysis.declarations import is_entry_point
from spirv_transformations.facts.closure import unite_equal_composites
from spirv_transformations.facts.equations import add_equation
from spirv_transformations.facts.synonyms import Datum, Synonyms
from spirv_transformations.facts.uniforms import Uniforms


class Facts:
    """Holds what is known of a module's ids. A method that adds a fact says if it was accepted."""

    def __init__(self, module: Module) -> None:
        self.uniforms = Uniforms(module)
        self._module = module
        self._synonyms = Synonyms(module)
        self._dead_blocks: dict[int, None] = {}
        self._livesafe_functions: dict[int, None] = {}
        self._irrelevant_ids: dict[int, None] = {}
        self._irrelevant_pointees: dict[int, None] = {}

    def is_dead(self, label: int) -> bool:
        """Whether a block is known never to run. This is not inferred from the graph."""
        return label in self._dead_blocks

    def mark_dead(self, label: int) -> bool:
        return self._opcode(label) == Op.Label and self._note(self._dead_blocks, label)

    def is_livesafe(self, function_id: int) -> bool:
        """Whether a function may be called from anywhere: it ends, and changes nothing relevant."""
        return function_id in self._livesafe_functions

    def mark_livesafe(self, function_id: int) -> bool:
        return (
            self._opcode(function_id) == Op.Function
            and not is_entry_point(self._module, function_id)
            and self._note(self._livesafe_functions, function_id)
        )

    def is_irrelevant(self, value_id: int) -> bool:
        """Whether a value cannot affect the result: by declaration, or by being in a dead block."""
        if value_id in self._irrelevant_ids:
            return True
        definition = self._module.get(value_id)
        block = definition.parent.as_block if definition and definition.parent else None
        if not block or block.label.result_id not in self._dead_blocks:
            return False
        return self._type_opcode(value_id) not in (None, Op.TypePointer)

    def mark_irrelevant(self, value_id: int) -> bool:
        return (
            self._type_opcode(value_id) not in (None, Op.TypePointer)
            and (value_id,) not in self._synonyms
            and self._note(self._irrelevant_ids, value_id)
        )

    def has_irrelevant_pointee(self, pointer_id: int) -> bool:
        return pointer_id in self._irrelevant_pointees

    def mark_irrelevant_pointee(self, pointer_id: int) -> bool:
        return (
            self._type_opcode(pointer_id) == Op.TypePointer
            and (pointer_id,) not in self._synonyms
            and self._note(self._irrelevant_pointees, pointer_id)
        )

    def exists(self, datum: Datum) -> bool:
        """Whether the module has this value, and the value this part."""
        return self._synonyms.type_of(datum) != 0

    def are_synonyms(self, first: int | Datum, second: int | Datum) -> bool:
        """Whether two values are known to be equal. An id in no fact is not even its own."""
        return self._synonyms.are_equal(_datum(first), _datum(second))

    def synonyms_of(self, datum: Datum) -> Sequence[Datum]:
        """All that is known to equal a value, itself and deleted values included."""
        found = self._synonyms.classes.get(datum)
        return found.members if found else ()

    def has_synonyms(self, value_id: int) -> bool:
        """Whether any synonym or equation mentions a value or a part of it."""
        return self._synonyms.mentions(value_id)

    def add_synonym(self, first: int | Datum, second: int | Datum) -> bool:
        first, second = _datum(first), _datum(second)
        if self.is_irrelevant(first[0]) or self.is_irrelevant(second[0]):
            return False
        self._synonyms.add(first, second)
        return True

    def add_equation(self, result_id: int, opcode: int, operands: Sequence[int]) -> bool:
        if any(map(self.is_irrelevant, (result_id, *operands))):
            return False
        add_equation(self._synonyms, result_id, opcode, operands)
        return True

    def compute_closure(self, largest_class: int) -> None:
        unite_equal_composites(self._synonyms, largest_class)

    def _opcode(self, result_id: int) -> int | None:
        definition = self._module.get(result_id)
        return definition.opcode if definition else None

    def _type_opcode(self, value_id: int) -> int | None:
        definition = self._module.get(value_id)
        return self._opcode(definition.type_id) if definition else None

    def _note(self, known: dict[int, None], result_id: int) -> bool:
        self._module.journal.put(known, result_id, None)
        return True


def _datum(value: int | Datum) -> Datum:
    return (value,) if isinstance(value, int) else value
