"""The inputs to try next: at the start, after an undefined run, and on the way to a goal."""

import math
from collections.abc import Iterator, Sequence
from functools import cache

import attrs

from spirv_execution.input_search.draws import (
    COUNTS,
    SMALL_IMAGE,
    WORKGROUP_SIZES,
    Draws,
    Hints,
    fitting,
)
from spirv_execution.input_search.runs import Run, Scorer
from spirv_execution.input_search.variables import (
    Constant,
    Member,
    Pattern,
    Setting,
    Variable,
    with_value,
)
from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.plan import FRAGMENT
from spirv_execution.interface.planning import Planned
from spirv_execution.interface.reflection import workgroup_size_constants
from spirv_execution.interpreter import Rule
from spirv_execution.interpreter.loops.places import CHAINS
from spirv_execution.interpreter.tracing.operands import Case
from spirv_ir import Instruction, Op
from spirv_ir.enums import ExecutionMode
from spirv_ir.numbers import float_value

_LONG_ARRAY, _LONGEST_ARRAY = 1 << 11, 1 << 17
_DIVISIONS = (Op.UDiv, Op.SDiv, Op.UMod, Op.SMod, Op.SRem)
_STEERING = (*CHAINS, *_DIVISIONS, Op.PtrAccessChain, Op.BranchConditional, Op.Switch)
_TEXEL_READS = (Op.ImageRead, Op.ImageFetch)
_NEAREST = 60
_LARGEST_LITERAL = 1 << 14


class Changes:
    def __init__(self, scorer: Scorer, planned: Planned, draws: Draws) -> None:
        self._flow, self._variables, self._draws = scorer.flow, scorer.variables, draws
        self._module, self._stage = planned.module, planned.plan.stage
        steering = [each for each in self._flow.instructions if each.opcode in _STEERING]
        self._steering = self._variables.reaching(*steering)
        """Those that may decide an address, a divisor or a branch. The others are only data."""
        sizes = workgroup_size_constants(self._module)
        sizes += filter(None, [planned.interface.modes.get(ExecutionMode.LocalSizeId)])
        self._workgroup = self._variables.reaching(*sizes)
        defaults = self._variables.values_in(planned)
        # Compilers give a workgroup's size the default 1, and applications always set it.
        self._unset = [each for each in self._workgroup[:1] if defaults.get(each) == 1]
        self._nearest = cache(lambda instruction: self._flow.slice([instruction])[:_NEAREST])

    def starts(self, given: Inputs) -> Iterator[Inputs]:
        """Equal counts and strides suit most kernels, and small ones keep their runs short."""
        draws, plain = self._draws, given
        if self._stage == FRAGMENT:
            plain = self._set(given, size=SMALL_IMAGE, attachments="float32")
        varied = self._set(plain, varyings="mixed") if self._stage == FRAGMENT else plain
        varied = (
            self._set(varied, filter="linear")
            if Setting("filter") in self._variables.all
            else varied
        )
        sized = self._all_with(varied, self._unset, WORKGROUP_SIZES[0])
        yield self._started(sized, [1], ["tiny"], "signed")
        yield self._started(sized, [2], ["zeros", "ones"], "positive")
        yield self._all_with(plain, self._unset, WORKGROUP_SIZES[1])
        while True:
            inputs = self._all_with(
                draws.choice([plain, varied]), self._unset, draws.early(WORKGROUP_SIZES)
            )
            for each in (each for each in self._variables.all if isinstance(each, Setting)):
                if each.key in ("seed", "subgroup_size") and draws.chance(0.5):
                    inputs = with_value(inputs, each, draws.option(each.key))
            counts = [draws.early(COUNTS[1:]) for _ in range(draws.randint(1, 2))]
            integers = [draws.option("integers", -1) for _ in range(2)]
            yield self._started(
                inputs, counts + [0] * draws.chance(0.3), integers, draws.option("floats")
            )

    def lengthened(self, run: Run) -> Inputs | None:
        """Makes the runtime array long enough that an index was past the end of."""
        if run.rule is not Rule.OUT_OF_BOUNDS or not run.culprit or not run.culprit.operand_ids:
            return None
        inputs, slots = run.inputs, self._variables.sized_behind(run.culprit.operand_ids[0])
        length = min(
            (inputs.source(slot).length or inputs.length for slot in slots), default=math.inf
        )
        wanted = 2 << run.largest_operand.bit_length()
        if run.largest_operand < length:  # The index is into a view with larger elements.
            wanted = 4 * int(min(length, _LONGEST_ARRAY)) if length < _LONG_ARRAY else 0
        if not length < wanted <= _LONGEST_ARRAY:
            return None
        if inputs.length < wanted <= _LONG_ARRAY:
            return attrs.evolve(inputs, length=wanted)
        for slot in slots:
            inputs = inputs.with_source(slot, attrs.evolve(inputs.source(slot), length=wanted))
        return inputs

    def repair(self, run: Run) -> Inputs | None:
        """Changes what an index, a divisor or a long loop came from."""
        culprit, draws, reaching = run.culprit, self._draws, self._variables.reaching
        if culprit is not None and culprit.opcode == Op.Variable:  # Some store to it did not run.
            stores = self._flow.stores_to(culprit)
            branches = [each for store in stores for each in self._flow.guards(store.home)[:3]]
            if (found := reaching(*branches)) and draws.chance(0.7):
                literals = [n for each in branches[:6] for n in self._literals(each)]
                return self._changed(run, found, Hints(literals, direction=1))
            return self._changed(run, self._workgroup or self._steering, Hints())
        if culprit is None or culprit.block is None:
            return self._changed(run, self._steering, Hints())
        guards = [*reaching(*self._flow.guards(culprit.block)), *self._workgroup]
        if run.rule is Rule.DIVISION_BY_ZERO:
            found = reaching(self._module[culprit.operands[-1]])
            zeros = [each for each in found if run.values.get(each) == 0]
            if zeros and draws.chance(0.8):
                return self._all_with(run.inputs, zeros, draws.choice([1, 1, 2]))
            sizes = [each for each in found if each in self._workgroup]
            hints = Hints(self._literals(culprit), direction=int(bool(sizes) or draws.chance(0.6)))
            return self._changed(run, sizes if sizes and draws.chance(0.6) else found, hints)
        if run.rule is Rule.DATA_RACE:
            address = reaching(self._module[culprit.operands[culprit.opcode == Op.ImageWrite]])
            if address and draws.chance(0.6):
                return self._changed(run, address, Hints(direction=1))
            return self._changed(run, guards, Hints(direction=-1))
        if run.rule is Rule.OUT_OF_BOUNDS and culprit.opcode in _TEXEL_READS and draws.chance(0.5):
            return self._set(run.inputs, robust_image_reads=True)  # Filters read past the edges.
        found = reaching(culprit)
        found = found + guards if not found or draws.chance(0.25) else found
        is_too_large = run.is_over_budget or run.rule in (Rule.OUT_OF_BOUNDS, Rule.SHIFT)
        direction = -1 if is_too_large and draws.chance(0.8) else 0
        return self._changed(
            run, found or self._steering, Hints(self._literals(culprit), None, direction)
        )

    def towards(self, run: Run, instruction: Instruction, case: int) -> Inputs | None:
        """Changes what an instruction reads, so that it may meet a case or branch another way."""
        draws, reaching = self._draws, self._variables.reaching
        near = [
            each for each in self._nearest(instruction) if each in run.closest and reaching(each)
        ]
        if near and (not instruction.type_id or near[0] is instruction):
            comparison = near[0] if draws.chance(0.5) else draws.early(near)
            hints = Hints(self._literals(comparison), run.closest[comparison])
            return self._changed(run, reaching(comparison), hints)
        if case == Case.NEGATIVE:
            operand = instruction.operand_ids[instruction.opcode == Op.ExtInst]
            return self._negative(run, reaching(self._module[operand]))
        found = reaching(instruction)
        if not found or draws.chance(0.2):
            found = reaching(*self._flow.guards(instruction.home)) + self._workgroup
        return self._changed(run, found, Hints(self._literals(instruction)))

    def _started(
        self, inputs: Inputs, counts: Sequence[int], integers: Sequence[object], floats: object
    ) -> Inputs:
        for each in self._variables.all:
            steers = each in self._steering
            if isinstance(each, Member) and not each.scalar.is_float:
                value = self._draws.choice(counts) if steers else self._draws.randint(2, 99)
                inputs = self._with(inputs, each, value)
            elif isinstance(each, Pattern) and each.key == "integers":
                inputs = self._with(
                    inputs, each, self._draws.choice(integers) if steers else "bits"
                )
            elif isinstance(each, Pattern):
                inputs = self._with(inputs, each, floats)
        return inputs

    def _changed(self, run: Run, variables: Sequence[Variable], hints: Hints) -> Inputs | None:
        """One, a few or most of the variables get a new value."""
        draws, inputs = self._draws, run.inputs
        others: list[Variable] = [each for each in variables if not isinstance(each, Constant)]
        if not variables:
            return None
        # The defaults of constants suit each other, so they change seldom.
        if (
            not others and not hints.direction and draws.chance(0.5)
        ):  # A condition may need several.
            chosen = draws.sample(variables, min(len(variables), 3))
        elif not others or draws.chance(0.1 if hints.direction else 0.25):
            chosen = [draws.early(variables)]
        elif hints.direction < 0 and draws.chance(0.6):
            chosen = others
        elif draws.chance(0.15):
            chosen = draws.sample(others, math.ceil(len(others) / 2))
        else:
            chosen = [draws.early(others) for _ in range(draws.choice([1, 1, 3]))]
        for each in chosen:
            if isinstance(each, Member | Constant):
                inputs = self._with(
                    inputs, each, draws.number(each, run.values.get(each, 0), hints)
                )
            else:
                inputs = self._with(inputs, each, draws.option(each.key, hints.direction))
        return inputs

    def _negative(self, run: Run, variables: Sequence[Variable]) -> Inputs | None:
        inputs = run.inputs
        data = [
            each
            for each in variables
            if not (isinstance(each, Constant) and each in self._steering)
        ]
        for each in (
            self._draws.early(data) for _ in range(self._draws.choice([1, 1, 3]) * bool(data))
        ):
            inputs = self._with(inputs, each, self._draws.negative(each, run.values.get(each, 0)))
        return inputs

    def _literals(self, instruction: Instruction) -> list[float]:
        found: list[float] = []
        for each in self._nearest(instruction):
            if each.opcode == Op.Switch:
                found += each.operands[2::2] * 4
            elif each.opcode in (Op.ShiftRightLogical, Op.ShiftRightArithmetic):
                found += [2**n for n in self._constant(each.operands[1]) if n < 32]
            elif each.opcode not in CHAINS:
                found += (n for operand in each.operand_ids for n in self._constant(operand))
        return found

    def _constant(self, result_id: int) -> list[float]:
        constant = self._module[result_id]
        if constant.opcode not in (Op.Constant, Op.SpecConstant):
            return []
        declared, bits = self._module[constant.type_id], constant.operands[0]
        value = float_value(bits, declared.operands[0]) if declared.opcode == Op.TypeFloat else bits
        return [value] if abs(value) <= _LARGEST_LITERAL else []

    def _with(self, inputs: Inputs, variable: Variable, value: object) -> Inputs:
        if isinstance(variable, Member | Constant):
            assert isinstance(value, int | float)
            value = fitting(variable, value)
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
