"""Drawing instructions, blocks and values, each in a time that the module's size does not change.

A sampler tries the builder's focus first. One that finds nothing raises `Inapplicable`.
"""

from collections.abc import Callable, Iterator, Sequence

from spirv_fuzzer import declare
from spirv_fuzzer.builder import Builder
from spirv_fuzzer.index import Pool
from spirv_ir import Block, Function, Instruction, Module, Op
from spirv_ir.enums import StorageClass
from spirv_ir.opcodes import SCALAR_TYPES
from spirv_transformations import IdUseDescriptor, Inapplicable, InstructionDescriptor, require
from spirv_transformations.hazards.definedness import is_defined

Test = Callable[[Instruction], object]

_TRIES = 8
_NEARBY = 12  # instructions
_MOST_GLOBAL_VARIABLES = 100  # from SPIR-V 1.4 on, each new one rewrites the entry points


def from_pool(builder: Builder, pool: Pool, fits: Test) -> Instruction:
    """An instruction that fits. Those of the pool that do not are dropped from it."""
    if focused := [found for found in builder.focus if fits(found)]:
        return builder.chance.pick(focused)
    return pool.draw(builder.chance, fits)


def instruction(builder: Builder, *opcodes: int) -> Instruction:
    if focused := [found for found in builder.focus if found.opcode in opcodes]:
        return builder.chance.pick(focused)
    pools = builder.index.by_opcode
    opcode = builder.chance.pick([opcode for opcode in opcodes if pools.get(opcode)])
    return pools[opcode].draw(builder.chance, lambda found: found.opcode == opcode)


def code(builder: Builder) -> Instruction:
    """Any instruction in a block, other than a label or a variable."""
    return from_pool(
        builder, builder.index.code, lambda i: i.block and i.opcode not in (Op.Label, Op.Variable)
    )


def block(builder: Builder) -> Block:
    return code(builder).home if builder.focus else instruction(builder, Op.Label).home


def dead_block(builder: Builder) -> Block:
    pool, facts = builder.index.dead_blocks, builder.facts
    return from_pool(builder, pool, lambda i: i.block and facts.is_dead(i.block.id)).home


def function(builder: Builder) -> Function:
    return builder.module.function(instruction(builder, Op.Function).result_id)


def point(builder: Builder) -> Instruction:
    """An instruction before which another can go."""
    if builder.index.dead_blocks and not builder.focus and builder.chance.one_in(6):
        return dead_block(builder).tail
    return point_near(code(builder))


def point_near(anchor: Instruction) -> Instruction:
    is_fixed = anchor.opcode in (Op.Phi, Op.Variable) or anchor is anchor.home.terminator
    return anchor.home.tail if is_fixed else anchor


def data_type(builder: Builder, *opcodes: int) -> int:
    """A small type of plain data, with one of these opcodes if any are given."""
    focused = [i for i in builder.focus if i.result_id in builder.index.scalar_counts]
    for _ in range(_TRIES):
        found = focused.pop() if focused else builder.index.data_types.draw(builder.chance)
        if not opcodes or found.opcode in opcodes:
            return found.result_id
    raise Inapplicable("no such type was found")


def scalar_type(builder: Builder) -> int:
    return data_type(builder, *SCALAR_TYPES)


def own_storage(builder: Builder) -> int:
    """The storage class for a new variable."""
    is_global = has_room_for_global(builder) and builder.chance.one_in(3)
    return StorageClass.Private if is_global else StorageClass.Function


def has_room_for_global(builder: Builder) -> bool:
    count = len(builder.index.global_variables)
    return builder.module.version < (1, 4) or count < _MOST_GLOBAL_VARIABLES


def is_data(builder: Builder, value: Instruction) -> bool:
    return value.type_id in builder.index.scalar_counts and value.opcode != Op.Function


def operand(builder: Builder, fits: Test | None = None) -> tuple[Instruction, Instruction]:
    """A value of plain data that is in use, and the point just before that use."""
    module = builder.module
    for _ in range(_TRIES):
        user = code(builder)
        positions = [
            position
            for position in user.id_positions[:_NEARBY]
            if is_data(builder, used := module[user.operands[position]])
            and (fits is None or fits(used))
        ]
        if positions:
            position = builder.chance.pick(positions)
            return module[user.operands[position]], point_of_use(module, user, position)
    raise Inapplicable("no such operand was found")


def point_of_use(module: Module, user: Instruction, position: int) -> Instruction:
    if user.opcode == Op.Phi:
        return module.block(user.operands[position + 1]).tail
    return point_near(user)


def use_of(builder: Builder, value_id: int) -> IdUseDescriptor:
    pool = builder.index.users[value_id]
    user = from_pool(builder, pool, lambda i: i.block and value_id in i.operand_ids)
    positions = [i for i in user.id_positions if user.operands[i] == value_id]
    return describe_use(user, builder.chance.pick(positions))


def describe_use(user: Instruction, position: int) -> IdUseDescriptor:
    """For an operand that is to be replaced."""
    # Only Vulkan wants a constant there, so a recording from spirv-fuzz may replace it.
    is_gather = user.opcode in (Op.ImageGather, Op.ImageSparseGather)
    require(not (is_gather and position == 2), "the operand is the component of a gather")
    return IdUseDescriptor(user.operands[position], InstructionDescriptor.of(user), position)


def value(builder: Builder, before: Instruction, fits: Test) -> Instruction:
    """A value or pointer that fits, and that is likely to be available at a point."""
    return require(next(filter(fits, _candidates(builder, before)), None), "no value was found")


def value_of_type(builder: Builder, before: Instruction, type_id: int) -> int:
    """A value that is fit to be stored, passed or branched on at a point; else a constant."""
    module, facts = builder.module, builder.facts
    is_dead = facts.is_dead(before.home.id)
    for found in _candidates(builder, before):
        if found.type_id == type_id and (is_dead or is_defined(module, facts, found.result_id)):
            return found.result_id
    return declare.any_constant(builder, type_id, irrelevant=builder.chance.one_in(3))


def path(builder: Builder, type_id: int) -> tuple[tuple[int, ...], int]:
    """One or more indices into a composite type, and the type that they lead to."""
    indices: list[int] = []
    while not indices or (has_members(builder.module, type_id) and builder.chance.flip()):
        members = declare.member_types(builder, type_id)
        indices.append(builder.chance.below(len(members)))
        type_id = members[indices[-1]]
    return tuple(indices), type_id


def has_members(module: Module, type_id: int) -> bool:
    return module[type_id].opcode in (Op.TypeVector, Op.TypeMatrix, Op.TypeArray, Op.TypeStruct)


def _candidates(builder: Builder, before: Instruction) -> Iterator[Instruction]:
    chance, index, home = builder.chance, builder.index, before.home
    position, function = before.position, home.function
    sources: list[Sequence[Instruction]] = [
        home.instructions[max(0, position - _NEARBY) : position],
        function.parameters,
        index.constants,
        index.global_variables,
    ]
    sources.append(sources[0])
    if home is function.entry:
        sources.append(home.instructions[: min(position, _NEARBY)])
    elif parent := home.flow.dominators.parents.get(home.id):
        sources += [function.entry.instructions, home.flow.blocks[parent].instructions]
    sources = [source for source in sources if source]
    for _ in range(_TRIES if sources else 0):
        if (found := chance.pick(chance.pick(sources))).type_id:
            yield found
