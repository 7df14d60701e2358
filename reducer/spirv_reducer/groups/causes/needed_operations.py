"""Which operations a failure needs, and which only supply or carry a value."""

import re
from collections.abc import Callable, Collection

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.types import scalar_type, vector_size
from spirv_ir.grammar import op_name
from spirv_reducer.groups.causes import layouts, retyping, siblings, traits
from spirv_reducer.groups.causes.converting import value_operands
from spirv_reducer.groups.causes.dependence import is_in_loop
from spirv_reducer.groups.causes.probing import Answer, Prober
from spirv_reducer.groups.causes.subject import Subject, has_sibling, is_arithmetic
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
        """The instructions in whose place a sibling is compiled rightly, or shares the fault."""
        self.replaceable: list[Instruction] = []
        """The former alone."""
        self.is_undecided = False
        """Whether its one operation is named only because no sibling gave an answer."""
        self.names, self.cures, self.untested = set[str](), set[str](), set[str]()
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
            # A complaint about a rare operation is often about all its kind, as for an extension.
            is_testable = has_sibling(each) if self._probe.runs else is_arithmetic(each)
            answers = self._without(each) if is_testable else set()
            is_culprit = answers == {Answer.FAILS} and self._is_first_wrong(each)
            is_cured = Answer.PASSES in answers and not (
                Answer.FAILS in answers and self._may_pass_by_chance(each)
            )
            if Answer.FAILS in answers and not (is_cured or is_culprit):
                continue
            is_sure = answers == {Answer.PASSES} or not subject.only_carries(each)
            if is_sure and (is_cured or is_culprit):
                self.cured.append(each)
                self.replaceable += [each] * is_cured
                needed.append(each)
            elif not subject.only_carries(each):
                needed.append(each)
                undecided += [each] * bool(answers)
        # What no sibling can replace is probably there to keep the module defined.
        self.is_undecided = bool(needed) and needed == undecided
        return [each for each in needed if each not in undecided] or needed[:1]

    def _is_first_wrong(self, each: Instruction) -> bool:
        """Whether it makes a wrong value of right ones. Its siblings then share its fault."""
        module = self.subject.module
        computed = (n for n in each.operand_ids if module[n].function)
        return each.result_id == self.subject.last and all(n in self._right for n in computed)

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
        if hidden := siblings.hidden(self.subject.binary, each.result_id):
            return self._probe(hidden) is Answer.FAILS
        # A struct cannot be hidden, as that of a carry. It is enough that it was right.
        is_struct = self.subject.module[each.type_id].opcode == Op.TypeStruct
        return is_struct and each.result_id in self._right

    def _without(self, value: Instruction) -> set[Answer]:
        """The answers with harmless siblings. One that fails may have a fault of its own."""
        answers = set()
        for module in siblings.harmless(self.subject.binary, value.result_id):
            answers.add(answer := self._probe(module))
            if answer is (Answer.FAILS if self._may_pass_by_chance(value) else Answer.PASSES):
                break
        return answers

    def _may_pass_by_chance(self, value: Instruction) -> bool:
        """Whether both siblings must pass. In a loop, one may hide a wrong number of trips."""
        is_right = value.result_id in self._right
        return is_right or self.subject.only_carries(value) or is_in_loop(value)

    def _name(self, instruction: Instruction) -> None:
        """Add an operation, and those of its traits that the failure cannot lose."""
        name, is_cured = self._widest_name(instruction), instruction in self.cured
        if name in (*siblings.FAMILIES, siblings.DERIVATIVE) and self.cured and not is_cured:
            return  # It carries the value, as any of its family would.
        found = self._operands_needed(instruction) | self._types_needed(instruction)
        if SIGNEDNESS in found and re.fullmatch(_BOUNDING, name):
            name = siblings.BOUNDING
        self.names |= {name, *found}
        self.cures |= {*name.split(EITHER)} if is_cured else set()

    def _widest_name(self, instruction: Instruction) -> str:
        """Its family's if two others fail in its place, since one might have a fault of its own."""
        name, failing, twins = self.subject.name(instruction), list[str](), list[str]()
        family, relatives = siblings.family_of(name)
        for each in relatives:
            failing += [each] * self._fails_as(instruction, each)
            twins = [each for each in failing if siblings.are_twins(name, each)]
            if len(failing) == 2 and twins != failing:
                return self._widest_family(instruction, family)
        return EITHER.join(sorted([name, *twins]))

    def _widest_family(self, instruction: Instruction, family: str) -> str:
        others = (siblings.FAMILIES[each][0] for each in siblings.DERIVATIVES if each != family)
        if family in siblings.DERIVATIVES and any(self._fails_as(instruction, e) for e in others):
            return siblings.DERIVATIVE
        return family

    def _fails_as(self, instruction: Instruction, relative: str) -> bool:
        edited = siblings.renamed(self.subject.binary, instruction.result_id, relative)
        return self._probe(edited) is Answer.FAILS

    def _operands_needed(self, instruction: Instruction) -> set[str]:
        module, binary = self.subject.module, self.subject.binary
        found = set(traits.of_operands(module, instruction))
        others = siblings.with_other_group_operations(binary, instruction.result_id)
        if found & {*siblings.SCANS} and self._probe.all_fail(others):
            found -= {*siblings.SCANS}
        image = set(traits.of_image(module, instruction))
        answer = self._probe(layouts.with_plain_images(binary)) if image else Answer.FAILS
        self.untested |= image if answer in (Answer.UNKNOWN, Answer.UNDEFINED) else set()
        return found if answer is Answer.FAILS else found | image

    def _types_needed(self, instruction: Instruction) -> set[str]:
        module, own = self.subject.module, instruction.result_id
        operands = value_operands(module, instruction)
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
