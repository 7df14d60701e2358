import attrs

from spirv_ir import Function, Module, Op
from spirv_transformations import (
    Context,
    FreshId,
    Id,
    InstructionDescriptor,
    Transformation,
    require,
    require_fresh,
)
from spirv_transformations.common.values import require_usable, returns_void
from spirv_transformations.functions.call_graph import insert_call, require_callable
from spirv_transformations.functions.early_terminators import EARLY_TERMINATORS, wrapper_type


@attrs.frozen
class WrapEarlyTerminatorInFunction(Transformation):
    """Replace OpKill or the like by a call to a function that does it, and a return."""

    fresh_id: FreshId
    early_terminator_instruction: InstructionDescriptor
    returned_value_id: Id = 0

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.fresh_id)
        terminator = self.early_terminator_instruction.resolve(module)
        require(terminator.opcode in EARLY_TERMINATORS, "it is not an early terminator")
        function = terminator.home.function
        require_callable(module, function, _wrapper(module, terminator.opcode))
        if not returns_void(module, function):
            require_usable(module, terminator, self.returned_value_id, function.return_type)

    def apply(self, module: Module, context: Context) -> None:
        terminator = self.early_terminator_instruction.resolve(module)
        insert_call(module, terminator, self.fresh_id, _wrapper(module, terminator.opcode))
        if returns_void(module, terminator.home.function):
            module.update(terminator, opcode=Op.Return)
        else:
            module.update(terminator, opcode=Op.ReturnValue, operands=(self.returned_value_id,))


def _wrapper(module: Module, opcode: int) -> Function:
    return require(find_wrapper(module, opcode), "no function wraps that terminator")


def find_wrapper(module: Module, opcode: int) -> Function | None:
    function_type = wrapper_type(module)
    wrappers = (
        function
        for function in module.functions
        if function.function_type == function_type
        and function.blocks
        and function.entry.instructions[0].opcode == opcode
    )
    return next(wrappers, None)
