"""The state of one shader's generation, and the entry points of its recursion."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

import attrs

from spirv_fuzzer.generation import features
from spirv_fuzzer.generation.choices import Choices
from spirv_fuzzer.generation.code import Code, Label, Variable
from spirv_fuzzer.generation.declarations import Declarations, Record
from spirv_fuzzer.generation.values import INT, VOID, Type, Value

# Writes an expression of this type and at most this depth, or declines with None.
Production = Callable[["Context", Type, int], Value | None]
# Writes a statement of about this many instructions, or declines by writing nothing.
Statement = Callable[["Context", int], None]

MAX_REPEATS = 48
"""How often nested loops may run one statement."""


@attrs.frozen
class Grammar:
    """The productions, given as data because they all recurse through `Context`."""

    leaf: Callable[[Context, Type], Value]
    expressions: Mapping[int, tuple[Production, ...]]  # by the opcode of the scalar type
    vector_expressions: tuple[Production, ...]
    simple_statements: tuple[Statement, ...]
    compound_statements: tuple[Statement, ...]
    fallback_statement: Statement  # never declines


@attrs.frozen
class Callee:
    id: int
    result: Type
    parameters: tuple[Variable, ...]
    cost: int


@attrs.define
class Function:
    """The function that is being written, at the current position."""

    code: Code
    variables: list[Variable]  # those in scope
    result: Type = VOID
    call_depth: int = 0
    max_repeats: int = MAX_REPEATS
    checksum: Variable = attrs.Factory(lambda: Variable(INT))
    inputs: Variable = attrs.Factory(lambda: Variable(INT))
    outputs: Variable = attrs.Factory(lambda: Variable(INT))
    counters: tuple[Variable, ...] = ()
    invariant_condition: Value | None = None  # from before the loop, which invites unswitching
    break_targets: tuple[Label, ...] = ()  # the innermost comes last
    loop_merge: Label | None = None
    continue_target: Label | None = None
    nesting: int = 0
    is_single_block: bool = False  # no new block may begin here


class Context:
    def __init__(self, seed: int, grammar: Grammar) -> None:
        self.choices = Choices(seed)
        self.grammar = grammar
        self.declarations = Declarations()
        self.constant = self.declarations.constant
        self.function = Function(Code(self.declarations), [])
        self.types: list[Type] = []  # what variables may have; a repeat makes one more likely
        self.globals: list[Variable] = []
        self.buffer = Variable(VOID)
        self.invocation_index = 0  # the built-in variable, if there are several invocations
        self.callees: list[Callee] = []
        self.finished_code: list[Record] = []
        self.numbers: list[int] = []  # the constants drawn so far
        self.depth = self.choices.one_of((1, 2, 2, 3))  # of a statement's expressions
        self.constant_share = self.choices.one_of((0.04, 0.1, 0.1, 0.25))  # of the leaves
        self._compound_share = self.choices.one_of((0.15, 0.35, 0.5, 0.7))

    @property
    def code(self) -> Code:
        return self.function.code

    @property
    def size(self) -> int:
        """The instructions so far, leaving out those of the functions that call this one."""
        return len(self.declarations.records) + len(self.finished_code) + len(self.code.body)

    @contextmanager
    def inside(self, **changes: object) -> Iterator[None]:
        """Changes fields of `function` for the length of a construct."""
        outer = self.function
        self.function = attrs.evolve(outer, **changes)  # type: ignore[arg-type]
        yield
        self.function = outer

    def expression(self, type_: Type, depth: int) -> Value:
        if depth > 0 and self.choices.chance(0.85):
            productions = self.grammar.expressions[type_.scalar.opcode]
            for _ in range(3):
                as_vector = type_.is_vector and self.choices.chance(0.4)
                table = self.grammar.vector_expressions if as_vector else productions
                if value := self.choices.from_subset(table)(self, type_, depth - 1):
                    return value
        return self.grammar.leaf(self, type_)

    def operand(self, type_: Type, depth: int) -> Value:
        """An integer expression for an instruction that ignores its operands' signedness."""
        if self.choices.sometimes(features.MIXED_SIGNEDNESS, 0.35):
            type_ = type_.with_sign(not type_.signed)
        return self.expression(type_, depth)

    def integer_type(self) -> Type:
        """One of this shader's scalar integer types."""
        return self.choices.one_of([t for t in self.types if t.is_integer and not t.members])

    def statements(self, size: int) -> None:
        """Writes at least one statement, and stops after `size` instructions or a jump."""
        end = self.size + size
        self._statement(size)
        while self.code.block and self.size < end:
            self._statement(end - self.size)

    def _statement(self, room: int) -> None:
        start, function = self.size, self.function
        may_nest = room >= 12 and function.nesting < 5 and not function.is_single_block
        for _ in range(3):
            nests = may_nest and self.choices.chance(self._compound_share)
            table = self.grammar.compound_statements if nests else self.grammar.simple_statements
            size = self.choices.between(min(room, 20), min(room, 200))
            self.choices.from_subset(table)(self, size)
            if self.size > start:
                return
        self.grammar.fallback_statement(self, room)
