import attrs

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.declarations import has_capability, has_extension
from spirv_ir.enums import Capability
from spirv_transformations import Context, FreshId, Transformation, require, require_fresh
from spirv_transformations.functions.early_terminators import EARLY_TERMINATORS, wrapper_type


@attrs.frozen
class AddEarlyTerminatorWrapper(Transformation):
    """Add a function whose only instruction is OpKill, OpUnreachable or OpTerminateInvocation."""

    supporting = True

    function_fresh_id: FreshId
    label_fresh_id: FreshId
    opcode: int

    def check(self, module: Module, context: Context) -> None:
        require_fresh(module, self.function_fresh_id, self.label_fresh_id)
        require(self.opcode in EARLY_TERMINATORS, "the opcode is not an early terminator")
        require(
            self.opcode == Op.Unreachable or has_capability(module, Capability.Shader),
            "the opcode needs the Shader capability",
        )
        require(
            self.opcode != Op.TerminateInvocation
            or module.version >= (1, 6)
            or has_extension(module, "SPV_KHR_terminate_invocation"),
            "the opcode needs SPIR-V 1.6 or its extension",
        )
        wrapper_type(module)

    def apply(self, module: Module, context: Context) -> None:
        function_type = wrapper_type(module)
        (void,) = module[function_type].operands
        definition = Instruction(Op.Function, void, self.function_fresh_id, (0, function_type))
        block = module.add_block(module.add_function(definition), 0, self.label_fresh_id)
        module.append(block, Instruction(self.opcode))
