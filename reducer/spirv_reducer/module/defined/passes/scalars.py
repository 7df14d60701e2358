"""Using fewer types: scalars for vectors, and one type of integer for two."""

from collections.abc import Iterator

from spirv_ir import Instruction, Module, Op, Section
from spirv_ir.analysis.types import find_type, scalar_type, vector_size
from spirv_ir.editing import phi_pairs, set_phi_pairs
from spirv_ir.grammar import EXTENDED_SETS, INSTRUCTIONS
from spirv_ir.literals import string_value
from spirv_reducer.module.defined.draft import DefinedDraft
from spirv_reducer.module.edit import Edit, Pass, View, discounted
from spirv_reducer.module.passes.forwarding import member_of
from spirv_reducer.module.rewrite import retyping
from spirv_reducer.module.rewrite.building import Builder, point_after
from spirv_reducer.module.rewrite.replacements import declare
from spirv_reducer.search.guesses import HARMLESS, UNLIKELY

_GLSL = "GLSL.std.450"
_GROUPS = ("Arithmetic", "Bit", "Conversion", "Relational_and_Logical")
_COMPONENTWISE = {opcode for group in _GROUPS for opcode in INSTRUCTIONS.in_group(group)} - {
    *(Op.VectorTimesMatrix, Op.MatrixTimesVector),
}
_MIXING_COMPONENTS = {
    EXTENDED_SETS[_GLSL].numbers[name]
    for name in ("Cross", "Normalize", "FaceForward", "Reflect", "Refract", "Modf", "Frexp")
}
_DEEPEST = 40


def _extractions(view: View) -> Iterator[Edit]:
    module = view.module
    for value in view.values:
        if value.opcode == Op.CompositeExtract and _can_split(module, module[value.operands[0]]):
            yield Edit(_split, value, UNLIKELY)


def _can_split(module: Module, vector: Instruction) -> bool:
    """Whether a component of a vector comes from the same component of each operand."""
    size, operands = vector_size(module, vector.type_id), vector.operands
    if size == 1 or vector.opcode == Op.Phi:
        return size > 1
    if vector.opcode == Op.ExtInst:
        is_glsl = string_value(module[operands[0]].operands[0]) == _GLSL
        is_componentwise = is_glsl and operands[1] not in _MIXING_COMPONENTS
    else:
        is_componentwise = vector.opcode in _COMPONENTWISE
    types = (module[each].type_id for each in vector.operand_ids)
    return is_componentwise and max(vector_size(module, t) for t in types if t) == size


def _split(draft: DefinedDraft, extraction: Instruction) -> None:
    module, vector = draft.module, extraction.operands[0]
    if _can_split(module, module[vector]):
        draft.replace(extraction, _Component(draft, extraction.operands[1]).of(vector))


class _Component:
    """Computes one component of vectors by itself, beside the code that computes them whole."""

    def __init__(self, draft: DefinedDraft, index: int) -> None:
        self._draft, self._module, self._index = draft, draft.module, index
        self._known: dict[int, int] = {}

    def of(self, value: int, depth: int = 0) -> int:
        module, vector = self._module, self._module[value]
        if not vector.type_id or vector_size(module, vector.type_id) == 1:
            return value
        if value not in self._known:
            self._known[value] = member_of(module, value, (self._index,)) or self._new(
                vector, depth
            )
        return self._known[value]

    def _new(self, vector: Instruction, depth: int) -> int:
        module, scalar = self._module, scalar_type(self._module, vector.type_id)
        if vector.function is None:
            return self._draft.replacement(scalar)
        if depth > _DEEPEST or not _can_split(module, vector):
            builder = Builder(module, point_after(vector))
            return builder.value(Op.CompositeExtract, scalar, vector.result_id, self._index)
        if vector.opcode == Op.Phi:
            phi = self._known[vector.result_id] = Builder(module, vector).value(Op.Phi, scalar)
            pairs = [(self.of(value, depth + 1), label) for value, label in phi_pairs(vector)]
            set_phi_pairs(module, module[phi], pairs)
            return phi
        parts = {each: self.of(each, depth + 1) for each in vector.operand_ids}
        opcode = Op.FMul if vector.opcode == Op.VectorTimesScalar else vector.opcode
        return Builder(module, vector).value(opcode, scalar, *vector.renamed_operands(parts))


def _signed_types(view: View) -> Iterator[Edit]:
    """Lists signed types to merge with unsigned ones. The sign of a type changes no value."""
    module = view.module
    for integer in module.def_use.declared_with(Op.TypeInt):
        width, is_signed = integer.operands
        is_sampled = any(user.opcode == Op.TypeImage for user in module.users(integer.result_id))
        if is_signed and width >= 32 and not is_sampled and find_type(module, Op.TypeInt, width, 0):
            yield Edit(_make_unsigned, integer, HARMLESS)


def _make_unsigned(draft: DefinedDraft, signed: Instruction) -> None:
    module = draft.module
    retyping.merge_types(draft, signed, declare(module, Op.TypeInt, 0, signed.operands[0], 0))
    first: dict[tuple[int, ...], Instruction] = {}
    for each in list(module.section(Section.GLOBALS)):
        if each.opcode == Op.Constant:
            equal = first.setdefault((each.type_id, *each.operands), each)
            if equal is not each:
                retyping.replace_declaration(draft, each, equal.result_id)


SCALARS = Pass(
    "scalars",
    "compute only the component of a vector that is used",
    lambda view: discounted(_extractions(view)),
)
SIGNS = Pass("signs", "use the unsigned type of integer for the signed one too", _signed_types)
