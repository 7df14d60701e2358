"""What can go wrong when a value goes where the shader had another, or through new code."""

from collections.abc import Iterable, Iterator

from spirv_ir import Instruction, Module, Op
from spirv_ir.opcodes import ACCESS_CHAINS, ATOMICS, CONSTANTS
from spirv_transformations import IdUseDescriptor
from spirv_transformations.common.type_parts import holds_storage_only_numbers
from spirv_transformations.hazards.accesses import is_descriptor_array
from spirv_transformations.hazards.operations import is_self_contained

# For these, `must_be_constant` knows every operand that cannot be computed.
_UNDERSTOOD = ATOMICS | {*range(Op.ImageSampleImplicitLod, Op.ImageDrefGather + 1), Op.ImageWrite}


def replacement_hazards(module: Module, use: IdUseDescriptor) -> Iterator[str]:
    """Yields the hazards of giving an operand a value which is computed at run time."""
    user, old = use.resolve(module), module[use.id_of_interest]
    is_declared = old.opcode in CONSTANTS or old.opcode == Op.Variable
    if is_declared and not (user.opcode in _UNDERSTOOD or is_self_contained(module, user)):
        yield "the instruction may need that very constant or variable"
    is_first_index = user.opcode in ACCESS_CHAINS and use.in_operand_index == 1
    if is_first_index and is_descriptor_array(module, user.operands[0]):
        yield "a computed index into descriptors needs a feature"


def carrying_hazards(module: Module, values: Iterable[Instruction]) -> Iterator[str]:
    """Yields the hazards of passing values through a phi, a selection or a call."""
    if any(holds_storage_only_numbers(module, i) for i in {value.type_id for value in values}):
        yield "a value holds numbers that may only be copied, stored and converted"
