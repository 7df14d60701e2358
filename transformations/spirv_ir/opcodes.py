"""Sets of opcodes that play the same part."""

from spirv_ir.enums import Op
from spirv_ir.grammar import INSTRUCTIONS

KNOWN = frozenset(INSTRUCTIONS.numbers.values())

BRANCHES = frozenset({Op.Branch, Op.BranchConditional, Op.Switch})
RETURNS = frozenset({Op.Return, Op.ReturnValue})
ABORTS = frozenset(
    {
        Op.Kill,
        Op.Unreachable,
        Op.TerminateInvocation,
        Op.TerminateRayKHR,
        Op.IgnoreIntersectionKHR,
        Op.EmitMeshTasksEXT,
        Op.AbortKHR,
    }
)
TERMINATORS = BRANCHES | RETURNS | ABORTS
MERGES = frozenset({Op.SelectionMerge, Op.LoopMerge})

TYPES = frozenset(
    number
    for name, number in INSTRUCTIONS.numbers.items()
    if name.startswith("OpType") and INSTRUCTIONS[number].has_result
)
SCALAR_TYPES = frozenset({Op.TypeBool, Op.TypeInt, Op.TypeFloat})
COMPOSITE_TYPES = frozenset({Op.TypeVector, Op.TypeMatrix, Op.TypeArray, Op.TypeStruct})
CONSTANTS = INSTRUCTIONS.in_group("Constant-Creation")  # specialisation constants included

NAMES = frozenset({Op.Name, Op.MemberName})
ANNOTATIONS = INSTRUCTIONS.in_group("Annotation")
GROUP_DECORATIONS = frozenset({Op.GroupDecorate, Op.GroupMemberDecorate})

ACCESS_CHAINS = frozenset(
    {Op.AccessChain, Op.InBoundsAccessChain, Op.PtrAccessChain, Op.InBoundsPtrAccessChain}
)
ATOMICS = INSTRUCTIONS.in_group("Atomic")

_FIRST_EXTENSION_OPCODE = 4096
_COMPUTING_GROUPS = ("Arithmetic", "Bit", "Composite", "Conversion", "Relational_and_Logical")
_POINTER_CASTS = {
    Op.ConvertPtrToU,
    Op.ConvertUToPtr,
    Op.PtrCastToGeneric,
    Op.GenericCastToPtr,
    Op.GenericCastToPtrExplicit,
}
# What spirv-fuzz knows to have no side effects. Replay depends on exactly this set.
PURE = frozenset(
    opcode
    for group in _COMPUTING_GROUPS
    for opcode in INSTRUCTIONS.in_group(group)
    if opcode < _FIRST_EXTENSION_OPCODE and opcode not in _POINTER_CASTS
) | {
    Op.Undef,
    Op.Phi,
    Op.AccessChain,
    Op.InBoundsAccessChain,
    Op.ArrayLength,
    Op.PtrEqual,
    Op.PtrNotEqual,
}
