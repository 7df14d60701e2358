"""One buffer under several types. Each is a *view* of it, and one shape must serve them all."""

from collections.abc import Iterator, Sequence

from spirv_execution.interface.shapes import (
    Member,
    Repeat,
    Scalar,
    Shape,
    Struct,
    runtime_array,
    size_of,
    with_length,
)
from spirv_ir import Instruction, Module, Op
from spirv_ir.opcodes import ACCESS_CHAINS

_READS = (Op.Load, Op.AtomicLoad, Op.ArrayLength, Op.CooperativeMatrixLoadKHR)


def common_block(module: Module, views: dict[int, Shape]) -> Shape:
    """The shape in which a buffer is filled and compared. `views` has that of each variable.

    The first decides if all scalars have one width. Otherwise it is the view with the most floats,
    those that are written first: any bits make an integer, but few make a float with a bound.
    """
    block = next(iter(views.values()))
    if len({scalar.size for view in views.values() for scalar in scalars_in(view)}) > 1:
        with_floats = {n: view for n, view in views.items() if float_density(view)}
        written = [view for n, view in with_floats.items() if next(writes_through(module, n), None)]
        block = max(written or views.values(), key=float_density)
    for view in views.values():
        if isinstance(block, Struct) and not runtime_array(block):
            block = block._replace(members=(*block.members, *_beyond(view, size_of(block))))
    return block


def covering(shape: Shape, block: Shape, views: Sequence[Shape]) -> Shape:
    """`shape` is `block` with a length. Returns it with one that holds each view's fixed part."""
    array, least = runtime_array(block), max(map(size_of, views), default=0)
    if array is None or size_of(shape) >= least:
        return shape
    return with_length(block, -((size_of(block) - least) // array.stride))


def scalars_in(shape: Shape) -> set[Scalar]:
    if isinstance(shape, Struct):
        return set[Scalar]().union(*(scalars_in(member.shape) for member in shape.members))
    return scalars_in(shape.element) if isinstance(shape, Repeat) else {shape}


def float_density(shape: Shape) -> float:
    """Floats per byte. Two halves make an ordinary single, but a single's low half may be a NaN."""
    shape = with_length(shape, 1)
    return _float_count(shape) / max(1, size_of(shape))


def _float_count(shape: Shape) -> int:
    if isinstance(shape, Struct):
        return sum(_float_count(member.shape) for member in shape.members)
    return (
        shape.is_float if isinstance(shape, Scalar) else shape.length * _float_count(shape.element)
    )


def writes_through(module: Module, pointer: int) -> Iterator[Instruction]:
    """The instructions that may write through a pointer, or an access chain from it."""
    for user in (each for each in module.users(pointer) if each.block):
        if user.opcode in ACCESS_CHAINS:
            yield from writes_through(module, user.result_id)
        elif user.opcode not in _READS:
            yield user


def _beyond(shape: Shape, end: int, offset: int = 0) -> Iterator[Member]:
    """The parts of a shape at `offset` that start at `end` or later."""
    if isinstance(shape, Struct):
        for member in shape.members:
            yield from _beyond(member.shape, end, offset + member.offset)
    elif offset >= end:
        yield Member(shape, offset, None, 0)
    elif isinstance(shape, Repeat):
        skipped = -((offset - end) // shape.stride)
        if shape.length == 0 or skipped <= shape.length:
            yield from _beyond(shape.element, end, offset + (skipped - 1) * shape.stride)
        if shape.length == 0 or skipped < shape.length:
            rest = shape._replace(length=max(0, shape.length - skipped))
            yield Member(rest, offset + skipped * shape.stride, None, 0)
