import attrs

from spirv_ir import Module
from spirv_ir.enums import LoopControl
from spirv_transformations import Context, Id, Transformation, require

_COUNTS = LoopControl.PeelCount | LoopControl.PartialCount
_HINTS = LoopControl.Unroll | LoopControl.DontUnroll | _COUNTS
# Promises about the loop may be withdrawn, but not made. These have a number each, in this order.
_NUMBERED_PROMISES = (
    LoopControl.DependencyLength,
    LoopControl.MinIterations,
    LoopControl.MaxIterations,
    LoopControl.IterationMultiple,
)
_PROMISES = LoopControl.DependencyInfinite | sum(_NUMBERED_PROMISES)


@attrs.frozen
class SetLoopControl(Transformation):
    """Change the hints on how to unroll a loop."""

    block_id: Id  # any id in the header will do
    loop_control: int
    peel_count: int = 0
    partial_count: int = 0

    def check(self, module: Module, context: Context) -> None:
        header, control = module[self.block_id].home, self.loop_control
        require(header.is_loop_header, "the block is not a loop header")
        allowed = _HINTS | header.tail.operands[2] & _PROMISES
        require(not control & ~allowed, "the control makes a new promise about the loop")
        require(module.version >= (1, 4) or not control & _COUNTS, "counts need SPIR-V 1.4")
        for flag, count in self._counts():
            require(control & flag or not count, "a count is given without its flag")
        require(
            not control & LoopControl.DontUnroll or control & _HINTS == LoopControl.DontUnroll,
            "the control both forbids and asks for unrolling",
        )

    def apply(self, module: Module, context: Context) -> None:
        merge = module[self.block_id].home.tail
        merge_label, continue_label, old_control, *old_numbers = merge.operands
        promised = [flag for flag in _NUMBERED_PROMISES if old_control & flag]
        offered = (*zip(promised, old_numbers, strict=False), *self._counts())
        numbers = [number for flag, number in offered if self.loop_control & flag]
        module.update(merge, operands=(merge_label, continue_label, self.loop_control, *numbers))

    def _counts(self) -> list[tuple[int, int]]:
        return [
            (LoopControl.PeelCount, self.peel_count),
            (LoopControl.PartialCount, self.partial_count),
        ]
