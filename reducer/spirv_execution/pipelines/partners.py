"""Writing the stages that a pipeline must have, but that the user did not give.

A partner writes all that the next stage reads, or reads all that the one before writes. Its values
differ between invocations, so that a driver can fold away nothing of the stage that it serves.
"""

from collections.abc import Iterable

from spirv_execution.interface import plan
from spirv_execution.interface.reflection import Varying, capabilities_of, has_decoration
from spirv_execution.interface.shapes import Repeat, Scalar, Shape, leaves, shape_of
from spirv_execution.interface.writer import (
    FLOAT,
    INT,
    UINT,
    VEC4,
    ShaderWriter,
    of_32_bits,
    placement,
)
from spirv_execution.pipelines.stages import Reflected, Stage, reflected
from spirv_ir import Op
from spirv_ir.analysis.types import pointee_type
from spirv_ir.enums import BuiltIn, Decoration, ExecutionMode, StorageClass
from spirv_ir.grammar import ENUMS

PATCH_SIZE = 3
_MOST_PATCH_VERTICES = 32
_DOMAINS = (ExecutionMode.Triangles, ExecutionMode.Quads, ExecutionMode.Isolines)
_SPACINGS = (
    *(ExecutionMode.SpacingEqual, ExecutionMode.SpacingFractionalEven),
    ExecutionMode.SpacingFractionalOdd,
)
_ORDERS = (ExecutionMode.VertexOrderCw, ExecutionMode.VertexOrderCcw)
_PAYLOAD = "TaskPayloadWorkgroupEXT"


def vertex_before(following: Stage) -> Stage:
    other = reflected(following)
    writer = _writer("Vertex", other)
    value = _as_float(writer, _built_in(writer, "VertexIndex"), INT)
    _write(writer, other, value)
    _write_position(writer, value)
    if ExecutionMode.InputPoints in other.interface.modes:
        writer.store(writer.variable("Output", FLOAT, "BuiltIn PointSize"), [], FLOAT, value)
    return Stage(plan.VERTEX, writer.binary(), "main")


def control_before(evaluation: Stage) -> Stage:
    other = reflected(evaluation)
    writer = _tessellation_writer("TessellationControl", other, [other])
    stated = other.interface.modes.get(ExecutionMode.OutputVertices)
    vertices = stated.operands[2] if stated else PATCH_SIZE
    writer.modes.append(f"OutputVertices {vertices}")
    invocation = _built_in(writer, "InvocationId")
    value = _as_float(writer, invocation, INT)
    _write(writer, other, value, (invocation, vertices))
    _write_position(writer, value, (invocation, vertices))
    for name, length in (("TessLevelOuter", 4), ("TessLevelInner", 2)):
        shape = _array(FLOAT, length)
        _fill(writer, writer.variable("Output", shape, f"BuiltIn {name}", "Patch"), shape, value)
    return Stage(plan.CONTROL, writer.binary(), "main")


def evaluation_after(control: Stage, following: Stage | None) -> Stage:
    before, after = reflected(control), following and reflected(following)
    writer = _tessellation_writer("TessellationEvaluation", before, filter(None, [before, after]))
    reading = after.interface.modes if after else {}
    if ExecutionMode.InputLines in reading and "Triangles" in writer.modes:
        writer.modes[writer.modes.index("Triangles")] = "Isolines"
    writer.modes += ["PointMode"] * (ExecutionMode.InputPoints in reading)
    if ExecutionMode.OutputVertices not in before.interface.modes:
        writer.modes.append(f"OutputVertices {PATCH_SIZE}")
    value = _sum_of_outputs(writer, before, _MOST_PATCH_VERTICES)
    if BuiltIn.Position in before.interface.built_in_outputs:
        positions = writer.variable("Input", _array(VEC4, _MOST_PATCH_VERTICES), "BuiltIn Position")
        value = _added(writer, value, positions, VEC4, (0,))
    if after:
        _write(writer, after, value)
    _write_position(writer, value)
    return Stage(plan.EVALUATION, writer.binary(), "main")


def fragment_after(previous: Stage) -> Stage:
    other = reflected(previous)
    writer = _writer("Fragment", other)
    writer.modes.append("OriginUpperLeft")
    value = _sum_of_outputs(writer, other)
    _fill(writer, writer.variable("Output", VEC4, "Location 0"), VEC4, value)
    return Stage(plan.FRAGMENT, writer.binary(), "main")


def task_before(mesh: Stage) -> Stage:
    writer, payloads = _mesh_writer("TaskEXT", reflected(mesh))
    one = writer.constant(UINT, 1)
    writer.terminator = f"OpEmitMeshTasksEXT {one} {one} {one} {' '.join(payloads)}"
    return Stage(plan.TASK, writer.binary((1, 4)), "main")


def mesh_between(task: Stage | None, fragment: Stage | None) -> Stage:
    before, after = (each and reflected(each) for each in (task, fragment))
    writer, _ = _mesh_writer("MeshEXT", before, after)
    writer.modes += ["OutputTrianglesEXT", "OutputVertices 3", "OutputPrimitivesEXT 1"]
    writer.code.append(f"OpSetMeshOutputsEXT {' '.join(writer.indices((3, 1)))}")
    first = writer.constant(UINT, 0)
    value = _as_float(writer, _built_in(writer, "LocalInvocationIndex"), INT)
    if after:
        _write(writer, after, value, (first, 3))
    _write_position(writer, value, (first, 3))
    corners = _array(Repeat(Op.TypeVector, UINT, 3, 4), 1)
    indices = writer.variable("Output", corners, "BuiltIn PrimitiveTriangleIndicesEXT")
    _fill(writer, indices, corners, value)
    return Stage(plan.MESH, writer.binary((1, 4)), "main")


def ray_generation() -> Stage:
    writer = _writer("RayGenerationKHR")
    writer.capabilities.append("RayTracingKHR")
    writer.extensions.append("SPV_KHR_ray_tracing")
    return Stage(plan.RAYGEN, writer.binary((1, 4)), "main")


def is_per_primitive(stage: Reflected, varying: Varying) -> bool:
    return has_decoration(stage.module, stage.module[varying.variable], Decoration.PerPrimitiveEXT)


def _writer(model: str, *neighbours: Reflected | None) -> ShaderWriter:
    return ShaderWriter(
        model, {n for each in neighbours if each for n in capabilities_of(each.module)}
    )


def _tessellation_writer(
    model: str, partner: Reflected, neighbours: Iterable[Reflected]
) -> ShaderWriter:
    """It states the modes that one of the two tessellation stages must, if the other does not."""
    writer = _writer(model, *neighbours)
    writer.capabilities.append("Tessellation")
    for choices in (_DOMAINS, _SPACINGS, _ORDERS):
        if partner.interface.modes.keys().isdisjoint(choices):
            writer.modes.append(ENUMS["ExecutionMode"][choices[0]].name)
    return writer


def _mesh_writer(
    model: str, partner: Reflected | None, following: Reflected | None = None
) -> tuple[ShaderWriter, list[str]]:
    """With the payload that the task and the mesh shader must both declare."""
    writer = _writer(model, partner, following)
    writer.capabilities.append("MeshShadingEXT")
    writer.extensions.append("SPV_EXT_mesh_shader")
    writer.modes.append("LocalSize 1 1 1")
    if partner is None:
        return writer, []
    declared = partner.variables(StorageClass.TaskPayloadWorkgroupEXT)[:1]
    if partner.interface.stage == plan.TASK:  # It may keep its payload to itself.
        emitted = (i.operands[3:] for i in partner.module.walk() if i.opcode == Op.EmitMeshTasksEXT)
        declared = [partner.module[each] for each in max(emitted, default=())]
    types = (pointee_type(partner.module, each.type_id) for each in declared)
    return writer, [writer.variable(_PAYLOAD, shape_of(partner.module, each)) for each in types]


def _array(element: Shape, length: int) -> Repeat:
    return Repeat(Op.TypeArray, element, length, 0)


def _built_in(writer: ShaderWriter, name: str) -> str:
    return writer.load("Input", writer.variable("Input", INT, f"BuiltIn {name}"), [], INT)


def _as_float(writer: ShaderWriter, value: str, scalar: Scalar) -> str:
    value = writer.resized(value, scalar, of_32_bits(scalar))
    return (
        value if scalar.is_float else writer.compute(f"OpConvertSToF {writer.type(FLOAT)} {value}")
    )


def _fill(writer: ShaderWriter, output: str, shape: Shape, value: str, *element: str) -> None:
    for number, (path, _, scalar) in enumerate(leaves(shape), len(writer.code)):
        word, offset = of_32_bits(scalar), writer.constant(FLOAT, number)
        own = writer.compute(f"OpFAdd {writer.type(FLOAT)} {value} {offset}")
        if not scalar.is_float:
            own = writer.compute(f"OpConvertFToS {writer.type(word)} {own}")
        indices = [*element, *writer.indices(path)]
        writer.store(output, indices, scalar, writer.resized(own, word, scalar))


def _write(
    writer: ShaderWriter, reader: Reflected, value: str, vertex: tuple[str, int] | None = None
) -> None:
    """Write the reader's inputs. For arrayed outputs, `vertex` has an index and a length."""
    for each in reader.interface.inputs:
        decorations, element = placement(each.location, each.component), vertex
        if has_decoration(reader.module, reader.module[each.variable], Decoration.Patch):
            decorations, element = [*decorations, "Patch"], None
        elif vertex and is_per_primitive(reader, each):
            decorations, element = [*decorations, "PerPrimitiveEXT"], (vertex[0], 1)
        _write_output(writer, each.shape, decorations, value, element)


def _write_position(
    writer: ShaderWriter, value: str, vertex: tuple[str, int] | None = None
) -> None:
    _write_output(writer, VEC4, ["BuiltIn Position"], value, vertex)


def _write_output(
    writer: ShaderWriter,
    shape: Shape,
    decorations: list[str],
    value: str,
    element: tuple[str, int] | None,
) -> None:
    output = writer.variable(
        "Output", _array(shape, element[1]) if element else shape, *decorations
    )
    _fill(writer, output, shape, value, *(element or ())[:1])


def _sum_of_outputs(writer: ShaderWriter, previous: Reflected, vertices: int = 0) -> str:
    """Read them as a fragment shader or, with `vertices`, as a tessellation shader."""
    total = writer.constant(FLOAT, 1)
    for each in previous.interface.outputs:
        decorations, shape = placement(each.location, each.component), each.shape
        variable = previous.module[each.variable]
        if is_per_primitive(previous, each):
            continue
        if not vertices:
            is_whole = any(not s.is_float or s.size == 8 for *_, s in leaves(shape))
            decorations += ["Flat"] * is_whole
        elif has_decoration(previous.module, variable, Decoration.Patch):
            decorations.append("Patch")
        else:
            shape = _array(shape, vertices)
        own = writer.variable("Input", shape, *decorations)
        total = _added(writer, total, own, each.shape, () if shape is each.shape else (0,))
    return total


def _added(writer: ShaderWriter, total: str, name: str, shape: Shape, path: tuple[int, ...]) -> str:
    for leaf in leaves(shape, path):
        value = writer.load("Input", name, writer.indices(leaf.path), leaf.scalar)
        value = _as_float(writer, value, leaf.scalar)
        total = writer.compute(f"OpFAdd {writer.type(FLOAT)} {total} {value}")
    return total
