import attrs

from spirv_ir import Module
from spirv_transformations import Context, Transformation


@attrs.frozen
class ComputeDataSynonymFactClosure(Transformation):
    """Note that composites with equal members are equal. The module does not change."""

    supporting = True

    maximum_equivalence_class_size: int

    def check(self, module: Module, context: Context) -> None:
        """It always applies."""

    def apply(self, module: Module, context: Context) -> None:
        context.facts.compute_closure(self.maximum_equivalence_class_size)
