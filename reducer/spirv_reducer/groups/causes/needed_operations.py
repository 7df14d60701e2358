"""Which operations a failure needs, and which only supply or carry a value."""

import re
from collections.abc import Callable, Collection

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.types import scalar_type, vector_size
from spirv_ir.grammar import op_name
from spirv_reducer.groups.causes import layouts, retyping, siblings, traits
from spirv_reducer.groups.causes.probing import Answer, Prober
from spirv_reducer.groups.causes.subject import Subject, is_arithmetic
from spirv_reducer.groups.entry import EITHER

SIGNEDNESS, VECTOR = "signedness", "vector"
_SIGNED = r"(Op)?S(?!Negate)[A-Z]|.*(SToF|SExtract|SMsb|RightArithmetic)"
_UNSIGNED = r"(Op)?U[A-Z]|.*(UToF|UExtract|UMsb|RightLogical)"
_BOUNDING = r"[SU](Min|Max|Clamp).*"


class NeededOperations:
    def __init__(self, subject: Subject, probe: Prober, right: Collection[int]) -> None:
        """`right` holds the ids of the values that were seen to be computed rightly."""
        self.subject, self._probe, self._right = subject, probe, right
        self.cured: list[Instruction] = []
        """The instructions in whose place a harmless one is compiled rightly."""
        self.names, self.cures = set[str](), set[str]()
        for each in self._needed():
            self._name(each)
        for each in subject.dependence.data:
            if each.opcode == Op.SpecConstantOp:
                self.names |= {op_name(each.opcode), op_name(each.operands[0])}

    def _needed(self) -> list[Instruction]:
        """Later operations are judged first, since those before them may only supply a value."""
        subject = self.subject
        needed: list[Instruction] = []
        undecided: list[Instruction] = []
        for each in reversed(subject.operations):
            if self._only_steers(each) or self._only_supplies(each, needed):
                continue
            answers = self._without(each) if is_arithmetic(each) else set()
            if Answer.FAILS in answers and Answer.PASSES not in answers:
                continue
            if answers == {Answer.PASSES} or (
                Answer.PASSES in answers and not subject.only_carries(each)
            ):
                self.cured.append(each)
                needed.append(each)
            elif not subject.only_carries(each):
                needed.append(each)
                undecided += [each] * bool(answers)
        # What no sibling can replace is probably there to keep the module defined.
        return [each for each in needed if each not in undecided] or needed[:1]

    def _only_steers(self, each: Instruction) -> bool:
        """Arithmetic that decides a branch or an address is there for its value, as to diverge."""
        dependence = self.subject.dependence
        is_counter = each in dependence.control and self.subject.only_carries(each)
        is_plain = is_arithmetic(each) or each.opcode == Op.CompositeInsert
        return is_plain and (each not in dependence.data or is_counter)

    def _only_supplies(self, each: Instruction, later: list[Instruction]) -> bool:
        """Whether a later operation fails on its value even if no compiler can see what made it."""
        is_right = each.result_id in self._right or self.cured
        if not (is_right and each in self.subject.dependence.leading_to(later)):
            return False
        if self.subject.only_carries(each) and not is_arithmetic(each):
            return True
        return self._probe(siblings.hidden(self.subject.binary, each.result_id)) is Answer.FAILS

    def _without(self, value: Instruction) -> set[Answer]:
        """The answers with harmless siblings. One that fails may have a fault of its own."""
        answers = set()
        for module in siblings.harmless(self.subject.binary, value.result_id):
            answers.add(answer := self._probe(module))
            if answer is (Answer.FAILS if self.subject.only_carries(value) else Answer.PASSES):
                break
        return answers

    def _name(self, instruction: Instruction) -> None:
        """Add an operation, and those of its traits that the failure cannot lose."""
        name, is_cured = self._widest_name(instruction), instruction in self.cured
        if name in siblings.FAMILIES and self.cured and not is_cured:
            return  # It carries the value, as any of its family would.
        found = self._operands_needed(instruction) | self._types_needed(instruction)
        if SIGNEDNESS in found and re.fullmatch(_BOUNDING, name):
            name = siblings.BOUNDING
        self.names |= {name, *found}
        self.cures |= {*name.split(EITHER)} if is_cured else set()

    def _widest_name(self, instruction: Instruction) -> str:
        """Its family's if two others fail in its place, since one might have a fault of its own."""
        name, failing = self.subject.name(instruction), []
        family, relatives = siblings.family_of(name)
        for each in relatives:
            edited = siblings.renamed(self.subject.binary, instruction.result_id, each)
            failing += [each] * (self._probe(edited) is Answer.FAILS)
            if len(failing) == 2:
                return family
        return EITHER.join(sorted([name, *(e for e in failing if siblings.are_twins(name, e))]))

    def _operands_needed(self, instruction: Instruction) -> set[str]:
        module, binary = self.subject.module, self.subject.binary
        found = set(traits.of_operands(module, instruction))
        others = siblings.with_other_group_operations(binary, instruction.result_id)
        if found & {*siblings.SCANS} and self._probe.all_fail(others):
            found -= {*siblings.SCANS}
        image = set(traits.of_image(module, instruction))
        return found if self._still_fails(image, layouts.with_plain_images) else found | image

    def _types_needed(self, instruction: Instruction) -> set[str]:
        module, own = self.subject.module, instruction.result_id
        operands = retyping.value_operands(module, instruction)
        types = [instruction.type_id] * bool(own) + [module[each].type_id for each in operands]
        found = traits.widths(module, types)
        if self._still_fails(found, retyping.all_at_32_bits, lambda b: retyping.at_32_bits(b, own)):
            found = set()
        if instruction not in self.cured:
            return found
        vector = {VECTOR} if vector_size(module, instruction.type_id) > 1 else set()
        if not self._still_fails(
            vector, retyping.all_scalar, lambda b: retyping.by_component(b, own)
        ):
            found |= vector
        is_signed = _signedness_lacking(module, self.subject.name(instruction), types)
        if is_signed is not None:
            edited = retyping.with_one_signedness(self.subject.binary, is_signed)
            found |= {SIGNEDNESS} if self._probe(edited) is Answer.PASSES else set()
        return found

    def _still_fails(self, present: set[str], *removals: Callable[[bytes], bytes | None]) -> bool:
        """Whether the failure outlasts some way of removing these traits."""
        edited = (remove(self.subject.binary) for remove in removals)
        return not present or any(self._probe(each) is Answer.FAILS for each in edited)


def _signedness_lacking(module: Module, name: str, types: list[int]) -> bool | None:
    """The signedness that suits an operation, if some of its types have the other."""
    scalars = [module[scalar_type(module, each)] for each in types]
    signs = [bool(each.operands[1]) for each in scalars if each.opcode == Op.TypeInt]
    if not signs:
        return None
    wanted = bool(re.match(_SIGNED, name)) or (signs[0] and not re.match(_UNSIGNED, name))
    return None if set(signs) == {wanted} else wanted
