from collections.abc import Iterator

import attrs

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.declarations import decorations
from spirv_ir.analysis.types import find_constants, find_type
from spirv_ir.enums import StorageClass
from spirv_transformations import (
    Context,
    FreshId,
    IdUseDescriptor,
    Transformation,
    require,
    require_fresh,
)
from spirv_transformations.common.interfaces import join_interfaces
from spirv_transformations.facts.uniforms import UniformElement
from spirv_transformations.hazards.operands import replacement_hazards
from spirv_transformations.synonyms.uses import check_computed_use, compute_for_use


@attrs.frozen
class ReplaceConstantWithUniform(Transformation):
    """Replace one use of a constant by a load from a uniform that is known to hold its value."""

    id_use_descriptor: IdUseDescriptor
    uniform_descriptor: UniformElement
    fresh_id_for_access_chain: FreshId
    fresh_id_for_load: FreshId

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id_for_access_chain, self.fresh_id_for_load)
        constant = module.expect(self.id_use_descriptor.id_of_interest, Op.Constant)
        require(
            context.facts.uniforms.value(self.uniform_descriptor)
            == (constant.type_id, constant.operands[0]),
            "the uniform is not known to hold that value",
        )
        check_computed_use(module, self.id_use_descriptor)
        _pointer_type(module, constant.type_id)
        self._indices(module)

    def hazards(self, module: Module, context: Context) -> Iterator[str]:
        return replacement_hazards(module, self.id_use_descriptor)

    def apply(self, module: Module, context: Context) -> None:
        type_id = module[self.id_use_descriptor.id_of_interest].type_id
        variable = context.facts.uniforms.variable(self.uniform_descriptor)
        pointer, path = self.fresh_id_for_access_chain, (variable, *self._indices(module))
        compute_for_use(
            module,
            self.id_use_descriptor,
            Instruction(Op.AccessChain, _pointer_type(module, type_id), pointer, path),
            Instruction(Op.Load, type_id, self.fresh_id_for_load, (pointer,)),
        )
        join_interfaces(module, variable)

    def _indices(self, module: Module) -> list[int]:
        reason = "there is not a signed constant for each index"
        signed = require(find_type(module, Op.TypeInt, 32, 1), reason)
        return [
            require(find_constants(module, Op.Constant, signed, index), reason)[0]
            for index in self.uniform_descriptor.index
        ]


def _pointer_type(module: Module, pointee: int) -> int:
    declared = module.def_use.declared(Op.TypePointer, 0, (StorageClass.Uniform, pointee))
    plain = [i.result_id for i in declared if not decorations(module, i.result_id)]
    return require(plain, "there is no type for a pointer to the uniform")[-1]
