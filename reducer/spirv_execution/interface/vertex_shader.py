"""Writing the vertex shader that feeds a fragment shader."""

from collections.abc import Sequence

from spirv_execution.interface.inputs import Inputs
from spirv_execution.interface.ramps import Ramp, ramps_of
from spirv_execution.interface.reflection import Varying
from spirv_execution.interface.shapes import Scalar, leaves
from spirv_execution.interface.writer import FLOAT, VEC4, ShaderWriter, of_32_bits, placement


def vertex_shader_for(
    varyings: Sequence[Varying], capabilities: Sequence[str], inputs: Inputs, point_size: int = 0
) -> bytes:
    """A shader that passes on the position at location 0 and writes every one of `varyings`.

    The image is the part of `Plan.viewport` where x runs from -1 to 0, and y from 0 to 1. With a
    `point_size`, the shader gives a point at the middle of that.
    """
    writer, ramps = ShaderWriter("Vertex", capabilities), ramps_of(varyings, inputs)
    single = writer.type(FLOAT)
    position = writer.load("Input", writer.variable("Input", VEC4, "Location 0"), [], VEC4)
    x, down = (writer.compute(f"OpCompositeExtract {single} {position} {n}") for n in (0, 1))
    axes = writer.compute(f"OpFAdd {single} {x} {writer.constant(FLOAT, 1)}"), down
    for each in varyings:
        output = writer.variable("Output", each.shape, *placement(each.location, each.component))
        for (path, _, scalar), ramp in zip(leaves(each.shape), ramps[each.variable], strict=True):
            writer.store(output, writer.indices(path), scalar, _value(writer, scalar, ramp, axes))
    if point_size:
        size = writer.variable("Output", FLOAT, "BuiltIn PointSize")
        writer.store(size, [], FLOAT, writer.constant(FLOAT, point_size))
        middle = " ".join(writer.constant(FLOAT, x) for x in (-0.5, 0.5, 0, 1))
        position = writer.declare(f"OpConstantComposite {writer.type(VEC4)} {middle}")
    writer.store(writer.variable("Output", VEC4, "BuiltIn Position"), [], VEC4, position)
    return writer.binary()


def _value(writer: ShaderWriter, scalar: Scalar, ramp: Ramp, axes: tuple[str, str]) -> str:
    word = of_32_bits(scalar)
    value = writer.constant(word, ramp.start if scalar.is_float else int(ramp.start))
    for axis, slope in zip(axes, (ramp.across, ramp.down), strict=True):
        if slope:
            single = writer.type(FLOAT)
            term = writer.compute(f"OpFMul {single} {axis} {writer.constant(FLOAT, slope)}")
            value = writer.compute(f"OpFAdd {single} {value} {term}")
    return writer.resized(value, word, scalar)
