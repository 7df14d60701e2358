"""Turns a donor's function into a step that adds it to the module being fuzzed."""

from collections.abc import Iterator
from contextlib import suppress

from spirv_fuzzer import declare
from spirv_fuzzer.builder import Builder
from spirv_fuzzer.donated_globals import DonatedGlobals
from spirv_ir import Block, Function, Instruction, Module, Op
from spirv_ir.analysis.types import member_count, member_type, pointee_type
from spirv_ir.enums import FunctionControl, LoopControl, StorageClass
from spirv_ir.opcodes import ABORTS, ACCESS_CHAINS, CONSTANTS, TERMINATORS
from spirv_transformations import Inapplicable, require
from spirv_transformations.common.instruction_records import InstructionRecord
from spirv_transformations.common.values import returns_void
from spirv_transformations.functions.add_function import AddFunction
from spirv_transformations.functions.body import Body
from spirv_transformations.functions.body_types import TypedBody
from spirv_transformations.functions.livesafe import AccessChainClampingInfo, LoopLimiterInfo
from spirv_transformations.hazards.operations import (
    SHIFTS,
    is_self_contained,
    may_be_undefined,
)

_MOST_INSTRUCTIONS = 400  # in a function and all that it calls
_SAFE_BY_A_CONSTANT = SHIFTS | {Op.UDiv, Op.SDiv, Op.UMod}
_LOOP_LIMITS = (1, 2, 3, 5, 8)
# How many operands to keep, where the rest are hints that may need a version or a capability.
_KEPT_OPERANDS: dict[int, int] = {Op.Load: 1, Op.Store: 2, Op.CopyMemory: 2, Op.LoopMerge: 2}


class Donation:
    """Copies a donor's function. What cannot be copied or safely run becomes a constant."""

    def __init__(self, builder: Builder, donor: Module, *, is_livesafe: bool) -> None:
        self._builder = builder
        self._donor = donor
        self._is_livesafe = is_livesafe
        self._globals = DonatedGlobals(builder, donor)
        self._ids: dict[int, int] = {}
        self._size = 0
        self._foldable: set[int] = set()
        """The new ids that are computed from constants alone."""

    def step(self, function: Function) -> AddFunction:
        """Takes the steps that add what the function uses and calls, and returns its own."""
        instructions = list(function.walk())
        self._size += len(instructions)
        require(self._size <= _MOST_INSTRUCTIONS, "the function is too long")
        self._ids.update(
            self._builder.fresh_ids_for(i.result_id for i in instructions if i.result_id)
        )
        copies = []
        for copy in filter(None, map(self._copy, instructions)):
            copies.append(copy)
            inputs = copy.operand_ids[1:] if copy.opcode == Op.ExtInst else copy.operand_ids
            if inputs and all(map(self._is_foldable, inputs)) and copy.opcode != Op.Variable:
                self._foldable.add(copy.result_id)
        records = tuple(map(InstructionRecord.of, copies))
        if not self._is_livesafe:
            return AddFunction(records)
        return self._with_safeguards(records, Body(copies))

    def _copy(self, original: Instruction) -> Instruction | None:
        with suppress(Inapplicable):
            return self._translated(original)
        require(original.opcode not in TERMINATORS, "the function cannot do without its branches")
        with suppress(Inapplicable):
            type_id = self._globals.translate(original.type_id) if original.type_id else 0
            if type_id and original.opcode not in (Op.Phi, Op.Function, Op.FunctionParameter):
                constant = declare.any_constant(self._builder, type_id)
                return Instruction(
                    Op.CopyObject, type_id, self._ids[original.result_id], [constant]
                )
        self._ids[original.result_id] = 0  # which makes its users constants in turn
        return None

    def _translated(self, original: Instruction) -> Instruction:
        builder, opcode = self._builder, original.opcode
        if opcode in ABORTS:
            return Instruction(Op.Kill if opcode == Op.Kill else Op.Unreachable)
        require(is_self_contained(self._donor, original), "it may not suit the module's stage")
        type_id = self._globals.translate(original.type_id) if original.type_id else 0
        operands = list(original.operands[: _KEPT_OPERANDS.get(opcode)])
        for position in original.id_positions:
            if position < len(operands):
                operands[position] = self._id(operands[position])
        if opcode == Op.LoopMerge:
            operands.append(LoopControl.NONE)
        elif opcode == Op.Function:
            operands[0] = FunctionControl.NONE
        elif opcode == Op.Variable and len(operands) == 1:
            operands.append(declare.zero(builder, pointee_type(builder.module, type_id)))
        elif opcode in (Op.AccessChain, Op.InBoundsAccessChain) and not self._is_livesafe:
            operands[1:] = self._indices_in_bounds(original, operands[1:])
        elif self._is_livesafe and may_be_undefined(self._donor, original):
            require(opcode in _SAFE_BY_A_CONSTANT, "it could be undefined")
            amount = builder.chance.pick((1, 2, 3, 7))
            right = self._globals.translate(self._donor[original.operands[1]].type_id)
            operands[1] = declare.filled(builder, right, lambda _: amount)
        return Instruction(opcode, type_id, self._ids.get(original.result_id, 0), operands)

    def _indices_in_bounds(self, chain: Instruction, indices: list[int]) -> Iterator[int]:
        """SPIR-V allows a constant index out of bounds in dead code, but GLSL and its like do not.

        One can arise because arrays get shorter, and values become constants.
        """
        builder, module = self._builder, self._builder.module
        base_type = self._globals.translate(self._donor[chain.operands[0]].type_id)
        composite = pointee_type(module, base_type)
        for index in indices:
            count, known = member_count(module, composite), module.get(index)
            number = known.operands[0] if known and known.opcode == Op.Constant else count
            if number >= count and self._is_foldable(index):
                yield declare.integer(builder, builder.chance.below(count), signed=False)
            else:
                yield index
            composite = member_type(module, composite, (number % count,))

    def _is_foldable(self, new_id: int) -> bool:
        known = self._builder.module.get(new_id)
        return known.opcode in CONSTANTS if known else new_id in self._foldable

    def _id(self, donor_id: int) -> int:
        if donor_id not in self._ids and self._donor[donor_id].opcode == Op.Function:
            try:
                self._builder.take(self.step(self._donor.function(donor_id)))
            except Inapplicable:
                self._ids[donor_id] = 0
        if donor_id in self._ids:
            return require(self._ids[donor_id], "an operand was left out")
        return self._globals.translate(donor_id)

    def _with_safeguards(self, records: tuple[InstructionRecord, ...], body: Body) -> AddFunction:
        builder, function = self._builder, body.function
        declare.type_(builder, Op.TypeBool)
        loops = tuple(self._limiter(block) for block in function.blocks if block.is_loop_header)
        counter = limit = result = 0
        if loops:
            unsigned = declare.integer_type(builder, signed=False)
            declare.pointer_type(builder, StorageClass.Function, unsigned)
            for start_or_stride in (0, 1):
                declare.scalar(builder, unsigned, start_or_stride)
            limit = declare.scalar(builder, unsigned, builder.chance.pick(_LOOP_LIMITS))
            counter = builder.fresh_id()
        if not returns_void(builder.module, function):
            result = declare.zero(builder, function.return_type)
        typed = TypedBody(builder.module, body)
        chains = (i for i in body.instructions if i.opcode in ACCESS_CHAINS)
        clamps = tuple(self._clamping(typed, chain) for chain in chains)
        return AddFunction(
            records, True, counter or builder.fresh_id(), limit, loops, result, clamps
        )

    def _limiter(self, header: Block) -> LoopLimiterInfo:
        builder, phis = self._builder, header.flow.blocks[header.merge_target].phis
        values = tuple(declare.zero(builder, phi.type_id) for phi in phis)
        load, increment, compare, join = builder.fresh_ids(4)
        return LoopLimiterInfo(header.id, load, increment, compare, join, values)

    def _clamping(self, typed: TypedBody, chain: Instruction) -> AccessChainClampingInfo:
        builder, fresh_ids = self._builder, []
        for index_id, composite in zip(
            chain.operands[1:], typed.indexed_types(chain), strict=False
        ):
            width = builder.module[typed[index_id].type_id].operands[0]
            require(width == 32, "spirv-fuzz clamps 32-bit indices only")
            if builder.module[composite].opcode != Op.TypeStruct:
                last = member_count(builder.module, composite) - 1
                declare.scalar(builder, typed[index_id].type_id, last)
            fresh_ids.append((builder.fresh_id(), builder.fresh_id()))
        return AccessChainClampingInfo(chain.result_id, tuple(fresh_ids))
