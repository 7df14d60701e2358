"""The values that the elements of uniform buffers are known to have."""

import math
from collections.abc import Sequence

import attrs

from spirv_ir import Module, Op
from spirv_ir.analysis.declarations import decoration
from spirv_ir.analysis.types import member_type, pointee_type
from spirv_ir.enums import Decoration, StorageClass
from spirv_ir.literals import from_words
from spirv_ir.numbers import float_value
from spirv_transformations.records import Record


@attrs.frozen
class UniformElement(Record):
    descriptor_set: int
    binding: int
    index: tuple[int, ...]

    def __str__(self) -> str:
        return f"element {list(self.index)} of set {self.descriptor_set}, binding {self.binding}"


class Uniforms:
    """Holds the known values of uniforms. Only the facts file adds any, so nothing is undone."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self.elements: list[UniformElement] = []
        """Those whose values are known."""
        self._values: dict[UniformElement, tuple[int, int]] = {}
        self._variables: dict[tuple[int, ...], list[int]] = {}
        for variable in module.def_use.declared_with(Op.Variable):
            if variable.operands[0] == StorageClass.Uniform:
                group = decoration(module, variable.result_id, Decoration.DescriptorSet) or ()
                binding = decoration(module, variable.result_id, Decoration.Binding) or ()
                self._variables.setdefault((*group, *binding), []).append(variable.result_id)

    def variable(self, element: UniformElement) -> int:
        """The buffer that holds an element, or 0 if there is none or more than one."""
        found = self._variables.get((element.descriptor_set, element.binding), [])
        return found[0] if len(found) == 1 else 0

    def value(self, element: UniformElement) -> tuple[int, int] | None:
        """The element's type and bits, by the first fact about it."""
        return self._values.get(element)

    def add(self, element: UniformElement, words: Sequence[int]) -> bool:
        module, variable = self._module, self._module.get(self.variable(element))
        if variable is None:
            return False
        scalar = module.get(
            member_type(module, pointee_type(module, variable.type_id), element.index)
        )
        if scalar is None or scalar.opcode not in (Op.TypeInt, Op.TypeFloat):
            return False
        width, bits = scalar.operands[0], from_words(tuple(words))
        if len(words) != (width + 31) // 32:
            return False
        if scalar.opcode == Op.TypeFloat and not (
            width in (32, 64) and math.isfinite(float_value(bits, width))
        ):
            return False
        if element not in self._values:
            self._values[element] = (scalar.result_id, bits)
            self.elements.append(element)
        return True
