"""Types, constants and decorations without their ids, to compare them between modules."""

from collections.abc import Hashable
from typing import NamedTuple

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.declarations import decorations
from spirv_ir.enums import Decoration

# These concern only the module's own code, or are names.
_IGNORED = {
    *(Decoration.RelaxedPrecision, Decoration.NonUniform, Decoration.Aliased),
    *(Decoration.AliasedPointer, Decoration.RestrictPointer, Decoration.Alignment),
    *(Decoration.GLSLShared, Decoration.GLSLPacked, Decoration.LinkageAttributes),
    *(Decoration.UserSemantic, Decoration.UserTypeGOOGLE, Decoration.CounterBuffer),
}
QUALIFIERS = {
    *(Decoration.Restrict, Decoration.Coherent, Decoration.Volatile, Decoration.Invariant),
    *(Decoration.NoPerspective, Decoration.Centroid, Decoration.Sample),
}
"""Reflection shows these, but a stage fits its pipeline without them."""
_ON_MEMBERS = (Op.MemberDecorate, Op.MemberDecorateString, Op.MemberDecorateIdEXT)

Decorations = dict[int, tuple[Hashable, ...]]
"""The parameters of each kind of decoration."""


class Form(NamedTuple):
    """A declaration, in which each id is replaced by the form of what it refers to."""

    opcode: int
    operands: tuple[Hashable, ...] = ()
    decorations: frozenset[Hashable] = frozenset()


class Forms:
    """Gives the forms of a module's declarations, as long as the module does not change."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.read: set[Instruction] = set()
        """The declarations and decorations that the answers so far depend on."""
        self._forms: dict[int, Form] = {}
        self._decorations: dict[int, dict[int | None, Decorations]] = {}

    def of(self, result_id: int) -> Form:
        if result_id not in self._forms:
            # A pointer can lead back to the struct that holds it, and an invalid id to nothing.
            self._forms[result_id] = Form(Op.TypeForwardPointer)
            if declaration := self.declaration(result_id):
                self._forms[result_id] = self._form(declaration)
        return self._forms[result_id]

    def declaration(self, result_id: int) -> Instruction | None:
        if found := self.module.get(result_id):
            self.read.add(found)
        return found

    def operands(self, instruction: Instruction, start: int = 0) -> tuple[Hashable, ...]:
        ids = instruction.id_positions
        numbered = enumerate(instruction.operands[start:], start)
        return tuple(self.of(word) if position in ids else word for position, word in numbered)

    def decorations(self, target: int, member: int | None = None) -> Decorations:
        return self._all_decorations(target).get(member, {})

    def _form(self, declaration: Instruction) -> Form:
        operands = self.operands(declaration)
        # The length of an array is the same whatever its constant's type.
        if declaration.type_id and declaration.opcode != Op.Constant:
            operands = (self.of(declaration.type_id), *operands)
        decorated = frozenset(
            (member, kind, parameters)
            for member, own in self._all_decorations(declaration.result_id).items()
            for kind, parameters in own.items()
            if kind not in QUALIFIERS
        )
        return Form(declaration.opcode, operands, decorated)

    def _all_decorations(self, target: int) -> dict[int | None, Decorations]:
        if target not in self._decorations:
            found = self._decorations[target] = {}
            for member, annotation in self._annotations(target):
                start = 2 if annotation.opcode in _ON_MEMBERS else 1
                if (kind := annotation.operands[start]) not in _IGNORED:
                    self.read.add(annotation)
                    found.setdefault(member, {})[kind] = self.operands(annotation, start + 1)
        return self._decorations[target]

    def _annotations(self, target: int) -> list[tuple[int | None, Instruction]]:
        """Each decoration of an id with the member that it is for, also by way of a group."""
        found: list[tuple[int | None, Instruction]] = []
        for user in self.module.def_use.annotators(target):
            first, rest = user.operands[0], user.operands[1:]
            members: list[int | None]
            if user.opcode == Op.GroupDecorate:
                members = [None]
            elif user.opcode == Op.GroupMemberDecorate:
                members = [
                    n for each, n in zip(rest[::2], rest[1::2], strict=False) if each == target
                ]
            else:
                if first == target:
                    found.append((rest[0] if user.opcode in _ON_MEMBERS else None, user))
                continue
            self.read.update(filter(None, (user, self.module.get(first))))
            found += ((n, each) for n in members for each in decorations(self.module, first))
        return found
