"""Why a run left nothing to compare, and the first instruction to blame."""

from collections.abc import Iterable

from spirv_execution.interface.plan import VERTEX
from spirv_execution.interpreter.loops.places import called_by
from spirv_execution.interpreter.tracing.coverage import Coverage
from spirv_execution.interpreter.tracing.flow import Flow, is_output_store
from spirv_execution.interpreter.tracing.trace import Trace
from spirv_ir import Block, Instruction, Module, Op
from spirv_ir.disassembly import format_instruction

_DISCARDS = (Op.Kill, Op.TerminateInvocation, Op.DemoteToHelperInvocation)


def why_unwritten(coverage: Coverage) -> str:
    """For a run that wrote no output value."""
    module = coverage.planned.module
    ran = _instructions(b for b in coverage.all_blocks if b.id in coverage.blocks)
    if discard := next((each for each in ran if each.opcode in _DISCARDS), None):
        return f"every fragment is discarded, first by {_text(module, discard)}"
    for branch in (each for each in ran if each is each.home.terminator):
        if any(is_output_store(module, each) for each in _skipped_by(branch.home, coverage)):
            return (
                f"the shader wrote no output, since {_text(module, branch)} never goes to a store"
            )
    if store := next((each for each in ran if is_output_store(module, each)), None):
        what = "a vertex shader's buffers and images, or " * (coverage.planned.plan.stage == VERTEX)
        return f"{_text(module, store)} writes to {what}an output of a kind that is not compared"
    return "the shader has no store to an output"


def why_open(coverage: Coverage, trace: Trace) -> str:
    """For a run that wrote only values on which correct drivers may differ."""
    module = coverage.planned.module
    flow = Flow(module, coverage.planned.interface.entry_point.operands[1], coverage.blocks)
    ran, stores = flow.instructions, flow.output_stores
    branches = [each for each in ran if each.opcode in (Op.BranchConditional, Op.Switch)]
    opening = "correct drivers may differ on every value that the shader wrote"
    for roots in (stores, branches, ran):
        sources = set(flow.slice(roots))
        if first := next((each for each in trace.open_ids if module[each] in sources), None):
            return f"{opening}, starting with the result of {_text(module, module[first])}"
    return opening + "".join(f", starting with {_text(module, each)}" for each in stores[:1])


def _skipped_by(block: Block, coverage: Coverage) -> list[Instruction]:
    """The code that never ran, and that a way out of this block leads to."""
    module, blocks = coverage.planned.module, [block]
    for each in blocks:
        unrun = (module.block(label) for label in each.successors if label not in coverage.blocks)
        blocks += (successor for successor in dict.fromkeys(unrun) if successor not in blocks)
    return [inner for i in _instructions(blocks[1:]) for inner in (i, *called_by(module, i))]


def _instructions(blocks: Iterable[Block]) -> list[Instruction]:
    return [instruction for block in blocks for instruction in block.instructions]


def _text(module: Module, instruction: Instruction) -> str:
    return f"`{format_instruction(module, instruction)}`"
