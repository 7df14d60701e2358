from collections.abc import Iterator

import attrs

from spirv_ir import Module, Op
from spirv_transformations import Context, FreshId, Id, Transformation
from spirv_transformations.common.operands import vector_shape
from spirv_transformations.common.sketch import Sketch
from spirv_transformations.common.values import can_have_synonym
from spirv_transformations.hazards.irrelevance import reliance_hazards


@attrs.frozen
class ExpandVectorReduction(Transformation):
    """Compute an OpAny or OpAll again, one component at a time."""

    instruction_result_id: Id
    fresh_ids_: tuple[FreshId, ...]

    def check(self, module: Module, context: Context) -> None:
        self._sketch(module).check(module)

    def ids_needed(self, module: Module) -> int:
        return len(self._sketch(module))

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        reduction = module[self.instruction_result_id]
        return reliance_hazards(context.facts, reduction, *reduction.operands)

    def apply(self, module: Module, context: Context) -> None:
        reduction = module[self.instruction_result_id]
        self._sketch(module).insert_before(module, reduction)
        if can_have_synonym(module, context, reduction):
            context.facts.add_synonym(self.fresh_ids_[-1], reduction.result_id)

    def _sketch(self, module: Module) -> Sketch:
        reduction = module.expect(self.instruction_result_id, Op.Any, Op.All)
        vector, sketch = reduction.operands[0], Sketch(self.fresh_ids_)
        boolean, size = vector_shape(module, vector)
        terms = [sketch.add(Op.CompositeExtract, boolean, vector, i) for i in range(size)]
        sketch.fold(Op.LogicalOr if reduction.opcode == Op.Any else Op.LogicalAnd, boolean, terms)
        return sketch
