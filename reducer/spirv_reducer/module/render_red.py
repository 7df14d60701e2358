"""Making a fragment shader draw plain red, so that a test of a crash has a right answer.

A new entry function stores red, and calls the old one under a condition that is never true. The
compiler cannot know that, so it still has to compile the old code, and a crash there may remain.
"""

from spirv_execution.interface.feed import Uniforms
from spirv_execution.interface.locations import channels_of
from spirv_execution.interface.plan import FRAGMENT, UnsupportedError
from spirv_execution.interface.planning import reading_module
from spirv_execution.interface.reflection import Interface, interface_of
from spirv_execution.interface.shapes import Scalar
from spirv_execution.interface.wrapping import EntryWrapper
from spirv_ir import Op, Section, from_binary, to_binary
from spirv_ir.analysis.declarations import decoration
from spirv_ir.analysis.types import member_type, pointee_type
from spirv_ir.enums import BuiltIn, Decoration, StorageClass
from spirv_reducer.errors import UsageError

_ONE = 0x3F800000
_RED = (_ONE, 0, 0, _ONE)


def force_render_red(module: bytes, uniforms: Uniforms) -> bytes:
    """Makes a fragment shader draw red, given its known uniforms. May raise `UsageError`."""
    try:
        with reading_module():
            parsed = from_binary(module)
            interface = interface_of(parsed)
            if interface.stage != FRAGMENT:
                raise UnsupportedError(f"it is a {interface.stage.lower()} shader")
            wrapper = EntryWrapper(parsed)
            _store_red(wrapper, interface)
            never = _uniform_differs(wrapper, uniforms) or _is_left_of_image(wrapper)
            body, end = wrapper.add_block(), wrapper.add_block()
            wrapper.emit(Op.SelectionMerge, 0, end.id, 0)
            wrapper.emit(Op.BranchConditional, 0, never, body.id, end.id)
            wrapper.block = body
            wrapper.call_old()
            wrapper.emit(Op.Branch, 0, end.id)
            wrapper.block = end
            wrapper.emit(Op.Return, 0)
            return to_binary(parsed)
    except UnsupportedError as error:
        raise UsageError(f"cannot make the module render red: {error}") from error


def _store_red(wrapper: EntryWrapper, interface: Interface) -> None:
    """Stores red at location 0, and declares that output if the module has lost it."""
    real = wrapper.type(Op.TypeFloat, 32)
    if channels := channels_of(interface.outputs).get(0):
        if sorted((c.number, c.scalar) for c in channels) != [(n, Scalar("f")) for n in range(4)]:
            raise UnsupportedError("its output at location 0 is not four 32-bit floats")
        places = [(c.variable, c.path, c.number) for c in channels]
    else:
        colour = wrapper.variable(StorageClass.Output, wrapper.type(Op.TypeVector, real, 4))
        wrapper.decorate(colour, Decoration.Location, 0)
        places = [(colour, (number,), number) for number in range(4)]
    constants = {bits: wrapper.declare(Op.Constant, real, bits) for bits in (0, _ONE)}
    for variable, path, number in places:
        wrapper.emit(Op.Store, 0, wrapper.place(variable, path, real), constants[_RED[number]])


def _uniform_differs(wrapper: EntryWrapper, uniforms: Uniforms) -> int | None:
    """Returns a false comparison of a known uniform, on which all invocations branch alike."""
    module = wrapper.module
    for variable in module.section(Section.GLOBALS)[:]:
        if variable.opcode != Op.Variable or variable.operands[0] != StorageClass.Uniform:
            continue
        slot = tuple(
            (decoration(module, variable.result_id, kind) or (0,))[0]
            for kind in (Decoration.DescriptorSet, Decoration.Binding)
        )
        for where, words in uniforms.items():
            if where[:2] != slot or len(words) != 1:
                continue
            scalar = module.get(
                member_type(module, pointee_type(module, variable.type_id), where[2:])
            )
            if scalar and scalar.opcode in (Op.TypeInt, Op.TypeFloat) and scalar.operands[0] == 32:
                wrapper.use(variable.result_id)
                place = wrapper.place(variable.result_id, where[2:], scalar.result_id)
                value = wrapper.emit(Op.Load, scalar.result_id, place)
                known = wrapper.declare(Op.Constant, scalar.result_id, words[0])
                differs = Op.INotEqual if scalar.opcode == Op.TypeInt else Op.FOrdGreaterThan
                return wrapper.emit(differs, wrapper.type(Op.TypeBool), value, known)
    return None


def _is_left_of_image(wrapper: EntryWrapper) -> int:
    real = wrapper.type(Op.TypeFloat, 32)
    position = wrapper.load_built_in(BuiltIn.FragCoord, wrapper.type(Op.TypeVector, real, 4))
    x = wrapper.emit(Op.CompositeExtract, real, position, 0)
    zero = wrapper.declare(Op.Constant, real, 0)
    return wrapper.emit(Op.FOrdLessThan, wrapper.type(Op.TypeBool), x, zero)
