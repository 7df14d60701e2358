"""Deleting what is declared outside functions."""

from collections.abc import Iterable, Iterator

from spirv_ir import Instruction, Module, Op, Section
from spirv_ir.analysis.declarations import decoration
from spirv_ir.enums import (
    AddressingModel,
    BuiltIn,
    Capability,
    Decoration,
    ExecutionMode,
    StorageClass,
)
from spirv_ir.grammar import op_name
from spirv_ir.opaque import opaque_instructions
from spirv_ir.opcodes import COMPOSITE_TYPES, GROUP_DECORATIONS, TYPES
from spirv_reducer.module.edit import Edit, Pass, View, discounted, with_total_risk
from spirv_reducer.module.passes.types import needed_types
from spirv_reducer.module.rewrite.draft import Draft
from spirv_reducer.module.rewrite.liveness import unused_declarations
from spirv_reducer.module.rewrite.opaque import is_opaque_declaration
from spirv_reducer.module.rewrite.requirements import Requirements
from spirv_reducer.search.guesses import DOUBTFUL, HARMLESS, UNLIKELY

# The others say how a shader meets its pipeline. spirv-val lets many of those go too, but then
# a driver would be right to crash.
_OPTIONAL_DECORATIONS = {
    getattr(Decoration, name)
    for name in [
        "RelaxedPrecision",
        "NoContraction",
        "NonReadable",
        "NonWritable",
        "Coherent",
        "Invariant",
        "NoPerspective",
        "Centroid",
        "Sample",
        "NonUniform",
        "Uniform",
        "NoSignedWrap",
        "NoUnsignedWrap",
        "FPFastMathMode",
        "FPRoundingMode",
        "SaturatedConversion",
        "Alignment",
        "MaxByteOffset",
        "FuncParamAttr",
        "Constant",
        "Restrict",
        "Aliased",
        "GLSLShared",
        "GLSLPacked",
        "CPacked",
        "CounterBuffer",
    ]
}
_LAYOUT = {
    *(Decoration.Block, Decoration.BufferBlock, Decoration.Offset, Decoration.ArrayStride),
    *(Decoration.MatrixStride, Decoration.RowMajor, Decoration.ColMajor),
}
_OWN_STORAGE = (StorageClass.Function, StorageClass.Private)
_OPTIONAL_MODES = {
    getattr(ExecutionMode, name)
    for name in [
        "EarlyFragmentTests",
        "PostDepthCoverage",
        "DepthGreater",
        "DepthLess",
        "DepthUnchanged",
        "PixelCenterInteger",
        "LocalSizeHint",
        "VecTypeHint",
        "ContractionOff",
        "SubgroupUniformControlFlowKHR",
        "DenormPreserve",
        "DenormFlushToZero",
        "SignedZeroInfNanPreserve",
        "RoundingModeRTE",
        "RoundingModeRTZ",
        "MaximallyReconvergesKHR",
        "PointMode",
    ]
}


def _deletions(instructions: Iterable[Instruction], risk: float) -> list[Edit]:
    return with_total_risk(risk, (Edit(Draft.delete, i, 1, deletes=True) for i in instructions))


def _unused(view: View) -> list[Edit]:
    module = view.module
    # Opaque instructions that define nothing, such as decorations, keep what they mention in use.
    opaque = (i for i in opaque_instructions(module) if not is_opaque_declaration(module, i))
    unused = [i for i in opaque if not i.function]
    unused += unused_declarations(module, (*view.needed, *view.interface))
    unused = [i for i in unused if view.only is None or i.function is view.only]
    # Tools mistake one type for another of the same form, even for one that nothing uses.
    forms = {_form(module, each) for each in needed_types(view) if each in module}
    twins = [
        i for i in unused if i.opcode in COMPOSITE_TYPES and _form(module, i.result_id) in forms
    ]
    twin_set = set(twins)
    others = [i for i in unused if i not in twin_set]
    return _deletions(others, HARMLESS) + _deletions(twins, DOUBTFUL)


def _form(module: Module, type_id: int) -> tuple[int, ...]:
    return module[type_id].opcode, *module[type_id].operands


def _is_optional(module: Module, instruction: Instruction) -> bool:
    opcode, operands = instruction.opcode, instruction.operands
    if opcode == Op.ExecutionMode:
        return operands[1] in _OPTIONAL_MODES
    if opcode in (Op.Decorate, Op.DecorateId, Op.MemberDecorate):
        kind = operands[2 if opcode == Op.MemberDecorate else 1]
        return kind in _OPTIONAL_DECORATIONS or (
            kind in _LAYOUT and _needs_no_layout(module, module[operands[0]])
        )
    if opcode in GROUP_DECORATIONS:
        return all(user.opcode in GROUP_DECORATIONS for user in module.users(operands[0]))
    return False


def _needs_no_layout(module: Module, declaration: Instruction) -> bool:
    """Whether only local and private variables hold a type, as when a buffer has become one."""
    for holder in (holders := [declaration]):
        if holder.opcode == Op.TypePointer and holder.operands[0] not in _OWN_STORAGE:
            return False
        users = module.users(holder.result_id)
        if any(user.is_opaque or "Untyped" in op_name(user.opcode) for user in users):
            return False
        holders += (user for user in users if user.opcode in TYPES and user not in holders)
    return True


def _decorations(view: View) -> list[Edit]:
    sections = map(view.module.section, (Section.ANNOTATIONS, Section.EXECUTION_MODES))
    optional = (i for section in sections for i in section if _is_optional(view.module, i))
    depths = [
        Edit(_delete_depth, mode, UNLIKELY)
        for mode in view.module.section(Section.EXECUTION_MODES)
        if mode.operands[1] == ExecutionMode.DepthReplacing
    ]
    return _deletions(optional, UNLIKELY) + depths


def _delete_depth(draft: Draft, mode: Instruction) -> None:
    """DepthReplacing and the writes of FragDepth are undefined without each other."""
    draft.delete(mode)
    for i in draft.module.section(Section.GLOBALS):
        if decoration(draft.module, i.result_id, Decoration.BuiltIn) == (BuiltIn.FragDepth,):
            draft.delete(i)


def _entry_points(view: View) -> list[Edit]:
    """Lists deletions of entry points that share a function. Others go with their function."""
    entries = view.module.section(Section.ENTRY_POINTS)
    functions = [entry.operands[1] for entry in entries]
    shared = (e for e in reversed(entries) if functions.count(e.operands[1]) > 1)
    return discounted(Edit(_delete_entry_point, entry, DOUBTFUL) for entry in shared)


def _delete_entry_point(draft: Draft, entry: Instruction) -> None:
    entries = draft.module.section(Section.ENTRY_POINTS)
    if any(other.operands[1] == entry.operands[1] for other in entries if other is not entry):
        draft.delete(entry)


def _features(view: View) -> list[Edit]:
    return _deletions(_spare_features(view, view.module.walk()), HARMLESS) + list(
        _addressings(view.module)
    )


def _spare_features(view: View, instructions: Iterable[Instruction]) -> Iterator[Instruction]:
    """The capabilities and extensions that these instructions can do without, all together."""
    module = view.module
    left = [*module.section(Section.CAPABILITIES), *module.section(Section.EXTENSIONS)]
    if len(left) == 1 or opaque_instructions(module):  # nothing tells what those need
        return
    requirements = Requirements(module, instructions)
    for declaration in [i for i in left if i.opcode in (Op.Capability, Op.Extension)]:
        others = [each for each in left if each is not declaration]
        if declaration not in view.needed and requirements.can_do_without(declaration, others):
            yield declaration
            left = others


def _addressings(module: Module) -> Iterator[Edit]:
    """Yields an edit to logical addressing, which also deletes the capability for addresses."""
    model = module.section(Section.MEMORY_MODEL)[0]
    pointers = module.def_use.declared_with(Op.TypePointer)
    if opaque_instructions(module):
        return
    if model.operands[0] == AddressingModel.PhysicalStorageBuffer64 and not any(
        pointer.operands[0] == StorageClass.PhysicalStorageBuffer for pointer in pointers
    ):
        yield Edit(_address_logically, model, HARMLESS)


def _address_logically(draft: Draft, model: Instruction) -> None:
    draft.module.set_operand(model, 0, AddressingModel.Logical)
    for capability in draft.module.section(Section.CAPABILITIES):
        if capability.operands[0] == Capability.PhysicalStorageBufferAddresses:
            draft.delete(capability)


def _required(view: View) -> list[Edit]:
    """Lists deletions that may break validity, but keeps the memory model's and stages' needs."""
    section = view.module.section
    features = _spare_features(
        view, (*section(Section.MEMORY_MODEL), *section(Section.ENTRY_POINTS))
    )
    return _deletions(
        (*section(Section.ANNOTATIONS), *section(Section.EXECUTION_MODES), *features), DOUBTFUL
    )


UNUSED = Pass(
    "unused", "delete unused types, constants, variables and imports", _unused, is_local=True
)
DECORATIONS = Pass("decorations", "delete optional decorations and execution modes", _decorations)
ENTRY_POINTS = Pass("entry-points", "delete entry points that share a function", _entry_points)
FEATURES = Pass("features", "delete capabilities and extensions that nothing needs", _features)
REQUIRED = Pass(
    "required",
    "with --no-validate: delete decorations, modes, extensions and capabilities that code needs",
    _required,
)
