"""What the steps that decorate a result have in common."""

from spirv_ir import Instruction, Module, Op
from spirv_ir.analysis.declarations import decoration, has_capability
from spirv_ir.enums import Capability
from spirv_transformations import require


def opcodes_between(first: int, last: int) -> frozenset[int]:
    return frozenset(range(first, last + 1))


ARITHMETIC = opcodes_between(Op.SNegate, Op.SMulExtended)


def require_undecorated(module: Module, target: int, kind: int) -> None:
    require(decoration(module, target, kind) is None, "the result has that decoration already")
    require(has_capability(module, Capability.Shader), "the decoration is for shaders only")


def decorate(module: Module, target: int, kind: int) -> None:
    module.declare(Instruction(Op.Decorate, 0, 0, (target, kind)))
