"""Which declarations and variables nothing uses."""

from collections.abc import Iterable

from spirv_ir import Instruction, Module, Op, Section
from spirv_ir.analysis.declarations import decoration
from spirv_ir.enums import BuiltIn, Decoration
from spirv_ir.opaque import opaque_instructions
from spirv_reducer.module.rewrite.opaque import is_opaque_declaration, used_ids

_DECLARING = (Section.IMPORTS, Section.GLOBALS)
_ANNOTATIONS_WITH_IDS = (Op.DecorateId, Op.MemberDecorateIdEXT)


def unused_declarations(module: Module, kept: Iterable[Instruction] = ()) -> list[Instruction]:
    """Lists the declarations that neither code nor `kept` uses, each before what it uses."""
    candidates = [i for section in _DECLARING for i in module.section(section) if i.result_id]
    candidates += [i for i in module.section(Section.ANNOTATIONS) if i.result_id]
    pending = [*kept, *module.section(Section.EXECUTION_MODES), *module.section(Section.TRAILER)]
    pending += [i for i in candidates if _has_effect_unused(module, i)]
    pending += [i for i in module.section(Section.ANNOTATIONS) if _uses_more_than_target(i)]
    pending += [i for i in opaque_instructions(module) if not is_opaque_declaration(module, i)]
    for function in module.functions:
        for instruction in function.walk():
            (candidates if instruction.opcode == Op.Variable else pending).append(instruction)
    unused = {i.result_id: i for i in candidates}
    for instruction in pending:
        unused.pop(instruction.result_id, None)
    while pending:
        user = pending.pop()
        used = used_ids(module, user)
        if user.opcode in _ANNOTATIONS_WITH_IDS:
            del used[0]
        elif user.opcode in (Op.GroupDecorate, Op.GroupMemberDecorate):
            del used[1:]
        pending += [unused.pop(each) for each in used if each in unused]
    return list(unused.values())[::-1]


def _uses_more_than_target(annotation: Instruction) -> bool:
    return annotation.opcode in (*_ANNOTATIONS_WITH_IDS, Op.GroupDecorate, Op.GroupMemberDecorate)


def _has_effect_unused(module: Module, declaration: Instruction) -> bool:
    """Whether a declaration matters without users, as the size of the workgroup can."""
    if declaration.opcode not in (Op.ConstantComposite, Op.SpecConstantComposite):
        return False
    built_in = decoration(module, declaration.result_id, Decoration.BuiltIn)
    return built_in == (BuiltIn.WorkgroupSize,) and not module.section(Section.EXECUTION_MODES)
