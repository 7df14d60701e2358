"""The inputs to try next: at the start, after an undefined run, and on the way to a goal."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar, get_args

from spirv_execution.input_search.runs import Run, Runner
from spirv_execution.input_search.variables import (
    Constant,
    Member,
    Number,
    Pattern,
    Setting,
    Variable,
    with_value,
)
from spirv_execution.interface.inputs import Floats, Inputs, Integers
from spirv_execution.interface.plan import FRAGMENT
from spirv_execution.interface.planning import Planned
from spirv_execution.interface.reflection import workgroup_size_constants
from spirv_execution.interpreter import Rule
from spirv_execution.interpreter.loops.places import CHAINS
from spirv_execution.interpreter.tracing.operands import Case
from spirv_ir import Instruction, Op
from spirv_ir.analysis.graphs import closure
from spirv_ir.enums import ExecutionMode
from spirv_ir.numbers import float_value

T = TypeVar("T")

_LONGEST_ARRAY = 1 << 15
_SMALL_IMAGE = (16, 16)
_COUNTS = (0, 1, 1, 2, 2, 3, 4, 4, 5, 7, 8, 16, 32, 64, 128, 256, 512)
_REALS = (0.0, 0.25, 0.5, 1.0, 1.5, 2.0, 3.0, 8.0, 100.0, -0.5, -1.0, -2.0, 0.015625)
_SETTINGS: dict[str, Sequence[object]] = {
    "workgroups": [(1, 1, 1), (2, 1, 1), (3, 1, 1), (1, 2, 1), (2, 2, 1), (1, 1, 2), (2, 2, 2)],
    "size": [_SMALL_IMAGE, (2, 2), (32, 32), (64, 8), (8, 64)],
    "length": [1, 3, 16, 64, 256, 1024],
    "subgroup_size": [4, 8, 16, 32, 32, 32, 64],
    "seed": range(101),
    "filter": ["linear", "linear", "nearest"],
    "mipmaps": [False, True],
    "varyings": ["ramps", "mixed"],
    "integers": [*get_args(Integers), "bits", "bits", "tiny", "signed"],
    "floats": [*get_args(Floats), "signed", "signed", "positive"],
}
_DIVISIONS = (Op.UDiv, Op.SDiv, Op.UMod, Op.SMod, Op.SRem)
_NEAREST = 60


class Changes:
    def __init__(self, runner: Runner, planned: Planned, chance: random.Random) -> None:
        self._flow, self._variables, self._random = runner.flow, runner.variables, chance
        self._module, self._stage = planned.module, planned.plan.stage
        steering = [each for each in self._flow.instructions if _steers(each)]
        self._steering = self._variables.reaching(*steering)
        """Those that may decide an address, a divisor or a branch. The others are only data."""
        sizes = workgroup_size_constants(self._module)
        sizes += filter(None, [planned.interface.modes.get(ExecutionMode.LocalSizeId)])
        self._workgroup = self._variables.reaching(*sizes)

    def starts(self, given: Inputs) -> Iterator[Inputs]:
        """Equal counts and strides suit most kernels, and small ones keep their runs short."""
        if self._stage == FRAGMENT:
            given = self._set(given, size=_SMALL_IMAGE, attachments="float32")
        yield given
        varied = (
            self._set(given, varyings="mixed", filter="linear")
            if self._stage == FRAGMENT
            else given
        )
        for count, floats in ((1, "signed"), (2, "positive"), (0, "signed")):
            yield self._started(varied, lambda: count, "tiny", floats)  # noqa: B023
        while True:
            counts = self._random.sample(_COUNTS, self._random.randint(1, 3))
            inputs = self._started(
                self._random.choice([given, varied]),
                lambda: self._random.choice(counts),  # noqa: B023
                self._draw("integers"),
                self._draw("floats"),
            )
            for each in self._workgroup if self._random.random() < 0.5 else ():
                inputs = self._with(inputs, each, self._random.choice([4, 8, 32, 64]))
            yield inputs

    def repair(self, run: Run) -> Inputs | None:
        """Changes what an index, a divisor or a long loop came from."""
        culprit, inputs = run.culprit, run.inputs
        if culprit is None or culprit.block is None or culprit.opcode == Op.Variable:
            return self._changed(run, self._steering, [])
        guards = self._flow.guards(culprit.block)
        if run.rule is Rule.OUT_OF_BOUNDS and self._variables.may_set("length"):
            is_short = inputs.length <= run.largest_operand < _LONGEST_ARRAY
            if is_short and self._is_into_runtime_array(culprit):
                return self._set(
                    inputs,
                    length=2 << run.largest_operand.bit_length()
                    if run.largest_operand < _LONGEST_ARRAY // 2
                    else _LONGEST_ARRAY,
                )
        if run.rule is Rule.DIVISION_BY_ZERO:
            found = self._variables.reaching(self._module[culprit.operands[-1]])
            zeros = [each for each in found if not run.values.get(each, 1)]  # type: ignore[arg-type]
            if zeros and self._random.random() < 0.8:
                return self._all_with(inputs, zeros, self._random.choice([1, 1, 2]))
            return self._changed(run, found, self._literals(culprit), 1)
        if run.rule is Rule.DATA_RACE:
            address = self._module[culprit.operands[culprit.opcode == Op.ImageWrite]]
            if self._random.random() < 0.5 and (found := self._variables.reaching(address)):
                return self._changed(run, found, [], 1)
            return self._changed(
                run, [*self._variables.reaching(*guards), *self._workgroup], [], -1
            )
        found = self._variables.reaching(culprit)
        if not found or self._random.random() < 0.25:
            found = [*found, *self._variables.reaching(*guards), *self._workgroup]
        is_too_large = run.is_over_budget or run.rule in (Rule.OUT_OF_BOUNDS, Rule.SHIFT)
        is_negative = run.largest_operand >> 31 == 1 or run.rule is Rule.ENDLESS_LOOP
        if is_too_large and not is_negative and self._random.random() < 0.7:
            return self._changed(run, found, [], -1)
        return self._changed(run, found or self._steering, self._literals(culprit))

    def towards(self, run: Run, instruction: Instruction, case: int) -> Inputs | None:
        """Changes what an instruction reads, so that it may meet a case or branch another way."""
        near = [each for each in self._flow.slice([instruction])[:_NEAREST] if each in run.closest]
        if near and (instruction.type_id == 0 or near[0] is instruction):
            comparison = self._early(near)
            if found := self._variables.reaching(comparison):
                return self._changed(
                    run, found, self._literals(comparison), 0, run.closest[comparison]
                )
        found, literals = self._variables.reaching(instruction), self._literals(instruction)
        if case == Case.NEGATIVE:
            return self._negative(
                run,
                self._variables.reaching(
                    self._module[instruction.operand_ids[instruction.opcode == Op.ExtInst]]
                ),
            )
        if not found or self._random.random() < 0.2:
            found = self._variables.reaching(*self._flow.guards(instruction.home)) + self._workgroup
        return self._changed(run, found, literals)

    def _started(
        self, inputs: Inputs, count: Callable[[], int], integers: object, floats: object
    ) -> Inputs:
        for each in self._variables.all:
            steers = each in self._steering
            if isinstance(each, Member) and not each.scalar.is_float:
                inputs = self._with(
                    inputs, each, count() if steers else self._random.randint(2, 99)
                )
            elif isinstance(each, Pattern) and each.key == "integers":
                inputs = self._with(inputs, each, integers if steers else "bits")
            elif isinstance(each, Pattern):
                inputs = self._with(inputs, each, floats)
        return inputs

    def _changed(
        self,
        run: Run,
        variables: Sequence[Variable],
        literals: Sequence[float],
        direction: int = 0,
        compared: tuple[float, float] | None = None,
    ) -> Inputs | None:
        """One, a few or all of the variables get a new value: larger or smaller, by `direction`."""
        if not variables:
            return None
        inputs, chance = run.inputs, self._random.random()
        if direction < 0 and chance < 0.6:
            chosen = [each for each in variables if not isinstance(each, Constant)] or variables
        elif chance > 0.8:
            chosen = self._random.sample(variables, math.ceil(len(variables) / 2))
        else:
            chosen = [self._early(variables) for _ in range(1 if chance < 0.5 else 3)]
        for each in chosen:
            if isinstance(each, Member | Constant):
                value: object = self._number(
                    each, run.values.get(each, 0), literals, direction, compared
                )
            elif direction < 0:
                value = self._least(each)
            else:
                value = self._draw(each.key)
            inputs = self._with(inputs, each, value)
        return inputs

    def _number(
        self,
        variable: Number,
        value: float,
        literals: Sequence[float],
        direction: int,
        compared: tuple[float, float] | None,
    ) -> float:
        choose, is_float = self._random.choice, variable.scalar.is_float
        if isinstance(variable, Constant) and variable.is_boolean:
            return not value
        if direction < 0:
            return (
                value / 4
                if is_float
                else choose([1, 1, min(value, 2), max(1, value // 2)])
                if value
                else 0
            )
        options: list[float] = [choose(_REALS if is_float else _COUNTS), 2 * value]
        if literals:
            literal = choose(literals)
            options += [literal, choose([literal + 1, 2 * literal, literal * value, literal - 1])]
        if compared:
            a, b = compared
            step = choose([-0.25, 0, 0.25] if is_float else [-1, 0, 0, 1])
            if value in (a, b):  # It is compared as it is.
                options += [(b if value == a else a) + step] * 8
            else:
                options += [value + b - a + step, value + a - b + step, max(a, b) + step]
        if not is_float and not isinstance(variable, Constant):
            options += [value + 1, value // 2, int(value) | 1 << self._random.randrange(24)][
                : 2 + (not compared or compared == (0, 0))
            ]
        wanted = [each for each in options if each != value and (each > value or direction <= 0)]
        return choose(wanted or [value + 1])

    def _negative(self, run: Run, variables: Sequence[Variable]) -> Inputs | None:
        if not variables:
            return None
        inputs = run.inputs
        for each in {self._early(variables): None for _ in range(self._random.choice([1, 1, 4]))}:
            if isinstance(each, Pattern):
                value: object = self._random.choice(
                    ["signed", "large" if each.key == "floats" else "bits"]
                )
            elif isinstance(each, Setting):
                value = self._draw(each.key)
            elif each.scalar.is_float:
                value = -abs(run.values.get(each, 0)) or -1.5
            else:
                sign = 1 << (8 * each.scalar.size - 1)
                value = self._random.choice(
                    [
                        sign | int(run.values.get(each, 0)),
                        -self._random.randint(1, 9),
                        sign | self._random.getrandbits(8 * each.scalar.size),
                    ]
                )
            inputs = self._with(inputs, each, value)
        return inputs

    def _least(self, variable: Pattern | Setting) -> object:
        least: dict[str, Sequence[object]] = {
            "integers": ["tiny", "tiny", "zeros", "ones", "ascending"],
            "floats": ["unit", "positive", "ones"],
            "workgroups": [(1, 1, 1)],
            "size": [(2, 2)],
        }
        return self._random.choice(least.get(variable.key, _SETTINGS[variable.key]))

    def _literals(self, instruction: Instruction) -> list[float]:
        """The constants near an instruction, which are the sizes and limits that it works with."""
        found: list[float] = []
        for each in self._flow.slice([instruction])[:_NEAREST]:
            if each.opcode == Op.Switch:
                found += each.operands[2::2] * 4
            elif each.opcode in (Op.ShiftRightLogical, Op.ShiftRightArithmetic):
                found += [1 << n for n in self._constant(each.operands[1]) if n in range(31)]  # type: ignore[operator]
            elif each.opcode not in CHAINS:
                found += (n for operand in each.operand_ids for n in self._constant(operand))
        return found

    def _constant(self, result_id: int) -> list[float]:
        constant = self._module[result_id]
        if constant.opcode not in (Op.Constant, Op.SpecConstant):
            return []
        declared = self._module[constant.type_id]
        if declared.opcode != Op.TypeFloat:
            return [constant.operands[0]]
        value = float_value(constant.operands[0], declared.operands[0])
        return [value] if abs(value) < 1e6 else []

    def _is_into_runtime_array(self, chain: Instruction) -> bool:
        """True too for memory behind an address, whose length the inputs also give."""
        variables = self._flow.variables_behind(chain.operands[0]) if chain.operand_ids else []
        types = closure((each.type_id for each in variables), lambda n: self._module[n].operand_ids)
        return not types or any(self._module[n].opcode == Op.TypeRuntimeArray for n in types)

    def _with(self, inputs: Inputs, variable: Variable, value: object) -> Inputs:
        if isinstance(variable, Member | Constant):
            assert isinstance(value, int | float)
            value = _fitting(variable, value)
        return with_value(inputs, variable, value)

    def _all_with(self, inputs: Inputs, variables: Sequence[Variable], value: object) -> Inputs:
        for each in variables:
            inputs = self._with(inputs, each, value)
        return inputs

    def _set(self, inputs: Inputs, **settings: object) -> Inputs:
        for key, value in settings.items():
            if self._variables.may_set(key):
                inputs = with_value(inputs, Setting(key), value)
        return inputs

    def _draw(self, key: str) -> object:
        return self._random.choice(_SETTINGS[key])

    def _early(self, choices: Sequence[T]) -> T:
        """Any of them, but more often one of the first."""
        return choices[int(len(choices) * self._random.random() ** 2)]


def _steers(instruction: Instruction) -> bool:
    return instruction.opcode in (
        *CHAINS,
        Op.BranchConditional,
        Op.Switch,
        *_DIVISIONS,
        Op.PtrAccessChain,
    )


def _fitting(variable: Number, value: float) -> int | float:
    """The nearest value that the variable's type holds. Integers wrap around."""
    if isinstance(variable, Constant) and variable.is_boolean:
        return bool(value)
    if not math.isfinite(value):
        value = 1
    if variable.scalar.is_float:
        return max(-1e4, min(1e4, float(f"{value:.4g}")))
    modulus = 1 << (8 * variable.scalar.size)
    number = int(value) % modulus
    return number - modulus if variable.scalar.is_signed and 2 * number >= modulus else number
