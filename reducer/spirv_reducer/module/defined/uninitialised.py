"""Finding the variables that are read before they are set."""

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.graphs import closure
from spirv_ir.enums import StorageClass
from spirv_ir.opcodes import ACCESS_CHAINS
from spirv_reducer.module.defined.run import TracedRun
from spirv_reducer.module.rewrite.draft import code_users

_INITIALISABLE = (StorageClass.Function, StorageClass.Private, StorageClass.Output)


def uninitialised(module: Module, run: TracedRun) -> dict[Instruction, Instruction | None]:
    """The variables that are read before they are set, each with its first reader, if one ran."""
    found: dict[Instruction, Instruction | None] = {}
    for variable, reader in run.unset_reads():
        found.setdefault(variable, reader)
    if (position := run.execution.position) is not None:  # such as an output that is never written
        found.setdefault(run.instructions[position], None)
    for variable in run.instructions:
        if variable.opcode == Op.Variable and _is_only_read(module, variable):
            found.setdefault(variable, None)
    return {variable: found[variable] for variable in found if lacks_initialiser(variable)}


def _is_only_read(module: Module, variable: Instruction) -> bool:
    pointers = closure(
        [variable], lambda each: (u for u in code_users(module, each) if u.opcode in ACCESS_CHAINS)
    )
    users = {user.opcode for pointer in pointers for user in code_users(module, pointer)}
    return users - ACCESS_CHAINS == {Op.Load}


def lacks_initialiser(variable: Instruction) -> bool:
    is_variable = variable.opcode == Op.Variable
    return is_variable and len(variable.operands) == 1 and variable.operands[0] in _INITIALISABLE
