"""What a module does, as a set of names. Wrong results in bare modules are grouped by these."""

from collections.abc import Iterator

from spirv_ir import Block, Instruction, Module, Op, Section
from spirv_ir.analysis.blocks import predecessors
from spirv_ir.binary import shared_module
from spirv_ir.enums import ExecutionMode, LoopControl
from spirv_ir.grammar import extended_vocabulary, op_name
from spirv_ir.literals import string_value
from spirv_reducer.case.formats import modules_in

_LOOP, UNROLL = "OpLoopMerge", "Unroll"
DEPENDENT_PHIS, INVOCATIONS = "dependent phis", "several invocations"
FALL_THROUGH, JOINED_ARMS, EMPTY_CASE = "fall-through", "joined arms", "empty case"
RARE_SHAPES = frozenset([FALL_THROUGH, JOINED_ARMS, EMPTY_CASE])
# A reduction removes these wherever it can, so a fault that keeps one is not a fault that does not.
_STRUCTURAL = frozenset([_LOOP, UNROLL, DEPENDENT_PHIS, INVOCATIONS, "OpSwitch", "OpFunctionCall"])
_NOTHING_ELSE = "only loads and stores"
# No shader with an output can do without most of these.
_IN_ANY_SHADER = frozenset(
    f"Op{name}" for name in ("Variable", "AccessChain", "Load", "Store", "Branch", "Return")
)
# These carry a wrong value to an output, or keep it from being folded.
_SUPPORTING = frozenset(
    f"Op{name}"
    for name in (
        *("Bitcast", "CopyObject", "CompositeConstruct", "CompositeExtract", "Select", "Phi"),
        *("SelectionMerge", "BranchConditional", "ReturnValue", "Unreachable", "ConstantNull"),
        *("IAdd", "BitwiseXor", "IEqual", "INotEqual", "LogicalNot"),
    )
)
# Any loop has a counter and a test, and one fault shows with many forms of them.
_COUNTING = frozenset(
    ["OpISub"]
    + [
        f"Op{sign}{order}Than{equal}"
        for sign in "SU"
        for order in ("Less", "Greater")
        for equal in ("", "Equal")
    ]
)
_NOTABLE_CONSTANTS = (Op.SpecConstantOp, Op.ConstantNull)


def operations_in(binary: bytes) -> list[str]:
    """The sorted names of a module's instructions, without those that any shader has."""
    return sorted(operations_of(shared_module(binary)) - _IN_ANY_SHADER) or [_NOTHING_ELSE]


def what_is_left(binary: bytes) -> list[str]:
    """The operations of a module or a pipeline, and only the telling ones if it has any."""
    names = sorted({name for each in modules_in(binary).values() for name in operations_in(each)})
    return telling(names) or names


def operations_of(module: Module) -> set[str]:
    blocks = (block for function in module.functions for block in function.blocks)
    instructions = [each for block in blocks for each in block.instructions]
    instructions += (i for i in module.section(Section.GLOBALS) if i.opcode in _NOTABLE_CONSTANTS)
    names = {name for each in instructions for name in _names(module, each)}
    if any(map(_has_several_invocations, module.section(Section.EXECUTION_MODES))):
        names.add(INVOCATIONS)
    return names


def name_of(module: Module, instruction: Instruction) -> str:
    """Its opcode's name or, for a known extended instruction, its own."""
    if instruction.opcode == Op.ExtInst and (imported := module.get(instruction.operands[0])):
        vocabulary = extended_vocabulary(string_value(imported.operands[0]))
        if vocabulary and (entry := vocabulary.get(instruction.operands[1])):
            return entry.name
    return op_name(instruction.opcode)


def rare_shapes(module: Module, header: Block) -> Iterator[str]:
    """The unusual ways in which the arms of a selection or the cases of a switch lead on."""
    if not (header.is_selection_header and header.is_reachable):
        return
    first, *others = header.successors
    flow = header.flow
    # An arm may also be a break, a continue or a loop, whose blocks are joins too.
    arms = {each for each in (first, *others) if flow.nesting(each).construct == header.id}
    sources = ((arm, each.id) for arm in arms for each in predecessors(module, arm))
    if any(each != header.id and not flow.dominates(arm, each) for arm, each in sources):
        yield FALL_THROUGH if header.ends_in_switch else JOINED_ARMS
    if header.ends_in_switch and first != header.merge_target and header.merge_target in others:
        yield EMPTY_CASE


def is_supporting(name: str) -> bool:
    return name in _SUPPORTING


def telling(operations: list[str]) -> list[str]:
    """Those of a reduced module's operations that point to one fault more than to another."""
    supporting = _SUPPORTING | _COUNTING if _LOOP in operations else _SUPPORTING
    return [name for name in operations if name not in supporting and name != _NOTHING_ELSE]


def structural(operations: list[str]) -> tuple[str, ...]:
    """Those that two reduced modules of one fault have either both or neither."""
    return tuple(name for name in operations if name in _STRUCTURAL)


def _has_several_invocations(mode: Instruction) -> bool:
    return mode.operands[1:2] == (ExecutionMode.LocalSize,) and max(mode.operands[2:]) > 1


def _names(module: Module, instruction: Instruction) -> Iterator[str]:
    opcode, operands = instruction.opcode, instruction.operands
    yield name_of(module, instruction)
    if opcode == Op.SpecConstantOp:
        yield op_name(operands[0])
    if opcode == Op.LoopMerge and operands[2] & LoopControl.Unroll:
        yield UNROLL
    if opcode == Op.Phi:
        sources = (module.get(value) for value in operands[::2] if value != instruction.result_id)
        if any(s and s.opcode == Op.Phi and s.block is instruction.block for s in sources):
            yield DEPENDENT_PHIS
