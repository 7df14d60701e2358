"""Giving a module a new entry function that calls the old one, which stays as it is."""

from spirv_execution.interface.reflection import entry_point_of
from spirv_ir import Block, Instruction, Module, Op, Section
from spirv_ir.analysis.declarations import decoration
from spirv_ir.analysis.types import find_type
from spirv_ir.enums import Decoration, StorageClass


class EntryWrapper:
    """Edits a module. Creating one starts the new function, and `emit` appends to it."""

    def __init__(self, module: Module, entry_point: str | None = None) -> None:
        self.module = module
        self.uint = self.type(Op.TypeInt, 32, 0)
        self._entry_point = entry_point_of(module, entry_point)
        self._old = old = module[self._entry_point.operands[1]]
        self._constants: dict[int, int] = {}
        definition = Instruction(Op.Function, old.type_id, module.bound, (0, old.operands[1]))
        self._function = module.add_function(definition)
        self.block = self.add_block()
        module.set_operand(self._entry_point, 1, self._function.id)
        for mode in module.section(Section.EXECUTION_MODES):
            if mode.operands[0] == old.result_id:
                module.set_operand(mode, 0, self._function.id)

    def add_block(self) -> Block:
        return self.module.add_block(self._function, len(self._function.blocks), self.module.bound)

    def emit(self, opcode: int, type_id: int, *operands: int) -> int:
        """Append an instruction to `block`. It has a result if it has a type."""
        result = self.module.bound if type_id else 0
        self.module.append(self.block, Instruction(opcode, type_id, result, operands))
        return result

    def call_old(self) -> None:
        self.emit(Op.FunctionCall, self._old.type_id, self._old.result_id)

    def declare(self, opcode: int, type_id: int, *operands: int) -> int:
        declared = Instruction(opcode, type_id, self.module.bound, operands)
        return self.module.declare(declared).result_id

    def type(self, opcode: int, *operands: int) -> int:
        return find_type(self.module, opcode, *operands) or self.declare(opcode, 0, *operands)

    def index(self, value: int) -> int:
        """An unsigned constant."""
        if value not in self._constants:
            self._constants[value] = self.declare(Op.Constant, self.uint, value)
        return self._constants[value]

    def decorate(self, *operands: int) -> None:
        self.module.declare(Instruction(Op.Decorate, 0, 0, operands))

    def variable(self, storage: int, type_id: int) -> int:
        variable = self.declare(Op.Variable, self.type(Op.TypePointer, storage, type_id), storage)
        self.use(variable)
        return variable

    def use(self, variable: int) -> None:
        """List a variable in the entry point, if this version of SPIR-V wants it there."""
        is_varying = self.module[variable].operands[0] in (StorageClass.Input, StorageClass.Output)
        listed = self._entry_point.operands
        if (is_varying or self.module.version >= (1, 4)) and variable not in listed[3:]:
            self.module.update(self._entry_point, operands=(*listed, variable))

    def load_built_in(self, built_in: int, type_id: int) -> int:
        """An entry point may list a built-in only once, so this uses the module's if it has one."""
        for variable in self._entry_point.operands[3:]:
            if decoration(self.module, variable, Decoration.BuiltIn) == (built_in,):
                return self.emit(Op.Load, self.module.type_of(variable).operands[1], variable)
        variable = self.variable(StorageClass.Input, type_id)
        self.decorate(variable, Decoration.BuiltIn, built_in)
        return self.emit(Op.Load, type_id, variable)

    def place(self, variable: int, path: tuple[int, ...], type_id: int) -> int:
        """A pointer to the part of a variable that has this type."""
        pointer = self.type(Op.TypePointer, self.module[variable].operands[0], type_id)
        return self.emit(Op.AccessChain, pointer, variable, *map(self.index, path))
