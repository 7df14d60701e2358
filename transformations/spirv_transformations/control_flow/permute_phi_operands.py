import attrs

from spirv_ir import Module, Op
from spirv_ir.editing import phi_pairs, set_phi_pairs
from spirv_transformations import Context, Id, Transformation, require


@attrs.frozen
class PermutePhiOperands(Transformation):
    """List the incoming values of a phi in another order."""

    result_id: Id
    permutation: tuple[int, ...]

    def check(self, module: Module, context: Context) -> None:
        count = len(module.expect(self.result_id, Op.Phi).operands) // 2
        require(sorted(self.permutation) == list(range(count)), "that is no order for the values")

    def apply(self, module: Module, context: Context) -> None:
        phi = module[self.result_id]
        pairs = phi_pairs(phi)
        set_phi_pairs(module, phi, (pairs[index] for index in self.permutation))
