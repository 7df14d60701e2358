"""The state of one shader's generation, and the entry points of its recursion."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import attrs

from spirv_fuzzer.generation import features
from spirv_fuzzer.generation.choices import Choices, Feature
from spirv_fuzzer.generation.code import Code, Label, Variable
from spirv_fuzzer.generation.declarations import Declarations, Record
from spirv_fuzzer.generation.values import INT, UINT, VOID, Type, Value
from spirv_ir.enums import ExecutionModel

P = ParamSpec("P")
T = TypeVar("T")

# Writes an expression of this type and at most this depth, or declines with None.
Production = Callable[["Context", Type, int], Value | None]
# Writes a statement of about this many instructions, or declines by writing nothing.
Statement = Callable[["Context", int], None]
# Writes an expression of any type and at most this depth, or declines with None.
Source = Callable[["Context", int], Value | None]

MAX_REPEATS = 48
"""How often nested loops may run one statement."""
_MAX_NESTING = 5
_ROOM_FOR_A_FAMILY = 10
_NO_VALUE = Value(0, UINT, 0, 0)


@attrs.frozen
class Family:
    """Forms that come with one feature. A seed that has it uses them often."""

    feature: Feature
    sources: tuple[Source, ...] = ()
    statements: tuple[Statement, ...] = ()
    stages: tuple[int, ...] = ()  # empty for all
    needs_workgroups: bool = False  # of several invocations
    needs_convergence: bool = False
    needs_one_row: bool = False  # drivers differ in how they split other workgroups
    suits_uniform_code: bool = False  # its forms heed `is_only_uniform`


@attrs.frozen
class Grammar:
    """The productions, given as data because they all recurse through `Context`."""

    leaf: Callable[[Context, Type], Value]
    expressions: Mapping[int, tuple[Production, ...]]  # by the opcode of the scalar type
    vector_expressions: tuple[Production, ...]
    simple_statements: tuple[Statement, ...]
    compound_statements: tuple[Statement, ...]
    fallback_statement: Statement  # never declines
    family_expression: Production
    family_statement: Statement


@attrs.frozen
class Callee:
    id: int
    result: Type
    parameters: tuple[Variable, ...]
    cost: int
    needs_convergence: bool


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
    uniform_inputs: Variable = attrs.Factory(lambda: Variable(INT))
    local_index: Value = _NO_VALUE  # in the workgroup
    index: Value = _NO_VALUE  # among all invocations
    outputs: Variable = attrs.Factory(lambda: Variable(INT))
    counters: tuple[Variable, ...] = ()
    invariant_condition: Value | None = None  # from before the loop, which invites unswitching
    break_targets: tuple[Label, ...] = ()  # the innermost comes last
    loop_merge: Label | None = None
    continue_target: Label | None = None
    nesting: int = 0
    is_single_block: bool = False  # no new block may begin here
    is_in_loop: bool = False
    may_return: bool = True
    is_converged: bool = False  # the whole workgroup, or primitive, is sure to be here together
    steers_uniformly: bool = False  # the conditions of the current statement are uniform
    is_only_uniform: bool = False  # only uniform variables are read and written here
    first_since_divergence: int = 0  # the uniform variables before this one must not change

    @property
    def may_nest(self) -> bool:
        return self.nesting < _MAX_NESTING and not self.is_single_block

    @property
    def readable(self) -> list[Variable]:
        return [v for v in self.variables if v.is_uniform or not self.is_only_uniform]

    @property
    def writable(self) -> list[Variable]:
        first = self.first_since_divergence if self.is_only_uniform else 0
        return [
            v
            for v in self.variables[first:]
            if v.is_writable and v.is_uniform == self.is_only_uniform
        ]


class Context:
    def __init__(self, choices: Choices, grammar: Grammar) -> None:
        self.choices = choices
        self.grammar = grammar
        self.declarations = Declarations()
        self.constant = self.declarations.constant
        self.function = Function(Code(self.declarations), [])
        self.types: list[Type] = []  # what variables may have; a repeat makes one more likely
        self.globals: list[Variable] = []
        self.stage: int = ExecutionModel.GLCompute
        self.workgroup_size = self.workgroups = (1, 1, 1)
        self.families: list[Family] = []
        self.awaited: Family | None = None  # that of the next statement, if it fits there
        self.packing: tuple[int, ...] = ()  # the lengths of the varyings that share a location
        self.inputs: dict[str, Any] = {"version": 1}  # the input file that suits the shader
        self.declared: dict[Hashable, object] = {}  # by `once`
        self.shared_bytes = 0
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
    def invocations_per_workgroup(self) -> int:
        return math.prod(self.workgroup_size)

    @property
    def invocations(self) -> int:
        return self.invocations_per_workgroup * math.prod(self.workgroups)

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

    @contextmanager
    def steered(self, is_uniform: bool) -> Iterator[None]:
        """For a statement whose conditions are uniform, or else may diverge."""
        with (
            nullcontext() if is_uniform else self.diverging(),
            self.inside(steers_uniformly=is_uniform),
        ):
            yield

    def steering(self) -> AbstractContextManager[None]:
        """For the expressions that decide where the current statement goes."""
        function = self.function
        return self.inside(is_only_uniform=function.is_only_uniform or function.steers_uniformly)

    def diverging(self) -> AbstractContextManager[None]:
        """For a construct in which invocations may part, and at whose end they must all meet."""
        if not self.function.is_converged:
            return nullcontext()
        count = len(self.function.variables)
        return self.without_jumps(is_converged=False, first_since_divergence=count)

    def without_jumps(self, **changes: object) -> AbstractContextManager[None]:
        """For code that nothing may leave before its end."""
        return self.inside(
            may_return=False, break_targets=(), loop_merge=None, continue_target=None, **changes
        )

    def expression(self, type_: Type, depth: int) -> Value:
        if depth > 0 and self.choices.chance(0.85):
            if self.choices.chance(0.1) and (
                value := self.grammar.family_expression(self, type_, depth - 1)
            ):
                return value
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
        start, may_nest = self.size, room >= 12 and self.function.may_nest
        for _ in range(3):
            size = self.choices.between(min(room, 20), min(room, 200))
            if self.awaited or (room >= _ROOM_FOR_A_FAMILY and self.choices.chance(0.25)):
                self.grammar.family_statement(self, size)
            else:
                self._core_statement(size, may_nest and self.choices.chance(self._compound_share))
            if self.size > start:
                return
        self.grammar.fallback_statement(self, room)

    def _core_statement(self, size: int, nests: bool) -> None:
        table = self.grammar.compound_statements if nests else self.grammar.simple_statements
        if self.function.is_converged:
            is_uniform = not nests or self.function.is_only_uniform or self.choices.chance(0.5)
        else:
            is_uniform = self.choices.sometimes(features.UNIFORM_BRANCHES)
        with self.steered(is_uniform):
            self.choices.from_subset(table)(self, size)


def once(declare: Callable[Concatenate[Context, P], T]) -> Callable[Concatenate[Context, P], T]:
    """Makes a function run once for each shader and each list of positional arguments."""

    @wraps(declare)
    def declared(context: Context, /, *arguments: P.args, **keywords: P.kwargs) -> T:
        key = (declare, *arguments)
        if key not in context.declared:
            context.declared[key] = declare(context, *arguments, **keywords)
        return cast(T, context.declared[key])

    return declared
