"""Constants, and building and taking apart composites."""

import numpy as np

from spirv_execution.interpreter.instructions.table import instruction
from spirv_execution.interpreter.lanes import CLEAN, Lanes, Value, floats_from_bits
from spirv_execution.interpreter.machine import Site
from spirv_execution.interpreter.rules import Rule
from spirv_ir import Op

_NO_COMPONENT = 0xFFFFFFFF

instruction(Op.ConstantTrue, Op.SpecConstantTrue)(lambda site: [Lanes(np.array([True]))])
instruction(Op.ConstantFalse, Op.SpecConstantFalse)(lambda site: [Lanes(np.array([False]))])
instruction(Op.ConstantNull)(lambda site: site.type.zeros(CLEAN))
instruction(Op.Undef)(lambda site: site.type.zeros(site.undefined(Rule.UNDEF)))
instruction(Op.CopyObject, Op.CopyLogical)(lambda site, value: value)
instruction(Op.Nop)(lambda site: [])


@instruction(Op.Constant, Op.SpecConstant)
def constant(site: Site) -> Value:
    dtype = site.type.dtype
    bits = np.array([site.instruction.operands[0]], np.uint64).astype(f"u{dtype.itemsize}")
    return [floats_from_bits(bits.view(dtype)) if dtype.kind == "f" else Lanes(bits)]


@instruction(Op.CompositeConstruct, Op.ConstantComposite, Op.SpecConstantComposite)
def construct(site: Site, *constituents: Value) -> Value:
    if site.type.matrix:
        return replicate(site, *constituents)
    if sum(map(len, constituents)) != site.type.count:
        raise TypeError("a composite does not match its constituents")
    return [scalar for constituent in constituents for scalar in constituent]


@instruction(
    Op.CompositeConstructReplicateEXT,
    Op.ConstantCompositeReplicateEXT,
    Op.SpecConstantCompositeReplicateEXT,
)
def replicate(site: Site, constituent: Value) -> Value:
    return constituent * site.type.length


@instruction(Op.CompositeExtract)
def extract(site: Site, composite: Value) -> Value:
    return composite[_member(site, 0)]


@instruction(Op.CompositeInsert)
def insert(site: Site, member: Value, composite: Value) -> Value:
    span = _member(site, 1)
    return composite[: span.start] + member + composite[span.stop :]


def _member(site: Site, operand: int) -> slice:
    """The part of the composite at `operand` that the literals after it name."""
    if site.memo is None:
        composite, *indices = site.instruction.operands[operand:]
        site.memo = site.machine.types.of(composite).locate(tuple(indices))
    span: slice = site.memo
    return span


@instruction(Op.VectorShuffle)
def shuffle(site: Site, first: Value, second: Value) -> Value:
    components = first + second
    return [
        first[0].tainted(site.undefined(Rule.UNDEF)) if n == _NO_COMPONENT else components[n]
        for n in site.instruction.operands[2:]
    ]


@instruction(Op.VectorExtractDynamic)
def extract_dynamic(site: Site, vector: Value, index: Value) -> Value:
    chosen, result = site.checked_index(index[0], len(vector)), vector[0]
    for number, component in enumerate(vector[1:], 1):
        result = component.merged(chosen == number, result)
    return [result.tainted(index[0].taint)]


@instruction(Op.VectorInsertDynamic)
def insert_dynamic(site: Site, vector: Value, component: Value, index: Value) -> Value:
    chosen = site.checked_index(index[0], len(vector))
    return [
        component[0].merged(chosen == number, old).tainted(index[0].taint)
        for number, old in enumerate(vector)
    ]


@instruction(Op.Transpose)
def transpose(site: Site, matrix: Value) -> Value:
    rows = site.type.length
    return [scalar for row in range(rows) for scalar in matrix[row::rows]]
