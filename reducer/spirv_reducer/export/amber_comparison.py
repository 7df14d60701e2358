"""The lines with which an Amber test compares a variant's outputs with the original's.

Amber's own comparisons of two buffers are exact, or have one absolute tolerance that any NaN
passes. So a compute shader compares floats, word by word.
"""

import math
from collections.abc import Iterator, Sequence

from spirv_execution.interface.comparison import (
    HALF_TOLERANCE,
    PIXEL_TOLERANCE,
    TOLERANCE,
    uses_relaxed_precision,
)
from spirv_execution.interface.formats import rounded_fields
from spirv_execution.interface.plan import COLOUR, Image, UnsupportedError
from spirv_execution.interface.planning import Planned
from spirv_execution.interface.shapes import Scalar, Shape, leaves, size_of
from spirv_reducer.export.amber_expectations import (
    DEPTH,
    Known,
    defined_channels,
    output_images,
    stated,
    writes_depth,
)
from spirv_reducer.export.amber_syntax import block, data_block, named

HISTOGRAM_TOLERANCE = 0.005

# A word's tolerance is one of these, or that of a float, relative to the larger value or to 1.
_EXACT, _LEFT_OUT = 0.0, -1.0
_LEAST_TOLERANCE, _MOST_TOLERANCE = 1e-30, 1e30
_ROUND_UP = 1.02  # A tolerance is written with three digits, and the shader rounds too.
_WORKGROUP = 64
_BUFFERS = ("first", "second", "tolerances", "least")
_SHADER = """\
# Finds the first word in which two buffers differ by more than its tolerance. A tolerance of 0
# asks for equal bits, a negative one for nothing, and any other is relative, for floats.
SHADER compute comparison_shader SPIRV-ASM TARGET_ENV spv1.0
OpCapability Shader
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %id
OpExecutionMode %main LocalSize {workgroup} 1 1
OpDecorate %id BuiltIn GlobalInvocationId
OpDecorate %words ArrayStride 4
OpMemberDecorate %block 0 Offset 0
OpDecorate %block BufferBlock
{decorations}
%void = OpTypeVoid
%signature = OpTypeFunction %void
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%float = OpTypeFloat 32
%uvec3 = OpTypeVector %uint 3
%words = OpTypeRuntimeArray %uint
%block = OpTypeStruct %words
%to_id = OpTypePointer Input %uvec3
%to_block = OpTypePointer Uniform %block
%to_word = OpTypePointer Uniform %uint
%zero = OpConstant %uint 0
%device = OpConstant %uint 1
%infinity = OpConstant %uint 0x7f800000
%unsigned = OpConstant %uint 0x7fffffff
%one = OpConstant %float 1
%id = OpVariable %to_id Input
{variables}
%main = OpFunction %void None %signature
%entry = OpLabel
%ids = OpLoad %uvec3 %id
%own = OpCompositeExtract %uint %ids 0
%count = OpArrayLength %uint %tolerances 0
%index = OpUMod %uint %own %count
{loads}
%larger = OpExtInst %uint %glsl UMax %first_size %second_size
%smaller = OpExtInst %uint %glsl UMin %first_size %second_size
%are_finite = OpULessThan %bool %larger %infinity
%are_nan = OpUGreaterThan %bool %smaller %infinity
%size = OpBitcast %float %larger
%scale = OpExtInst %float %glsl FMax %size %one
%allowed = OpFMul %float %tolerances_float %scale
%difference = OpFSub %float %first_float %second_float
%distance = OpExtInst %float %glsl FAbs %difference
%is_near = OpFOrdLessThanEqual %bool %distance %allowed
%floats_agree = OpSelect %bool %are_finite %is_near %are_nan
%is_float = OpSGreaterThan %bool %tolerances_word %zero
%is_left_out = OpSLessThan %bool %tolerances_word %zero
%may_differ = OpSelect %bool %is_float %floats_agree %is_left_out
%is_equal = OpIEqual %bool %first_word %second_word
%agrees = OpLogicalOr %bool %is_equal %may_differ
OpSelectionMerge %done None
OpBranchConditional %agrees %done %differs
%differs = OpLabel
%result = OpAccessChain %to_word %least %zero %zero
%before = OpAtomicUMin %uint %result %device %zero %index
OpBranch %done
%done = OpLabel
OpReturn
OpFunctionEnd
END"""
_DECORATIONS = "OpDecorate %{0} DescriptorSet 0\nOpDecorate %{0} Binding {1}"
_LOAD = """\
%{0}_at = OpAccessChain %to_word %{0} %zero %index
%{0}_word = OpLoad %uint %{0}_at
%{0}_float = OpBitcast %float %{0}_word
%{0}_size = OpBitwiseAnd %uint %{0}_word %unsigned"""


def same_outputs(reference: Planned, variant: Planned, expected: Sequence[Known]) -> list[str]:
    """Compare two runs. The errors of `expected`, if any, say how far apart they may be."""
    known = {each.output.name: each for each in expected}
    default = HALF_TOLERANCE if uses_relaxed_precision(variant.module) else TOLERANCE
    lines: list[str] = []
    by_shader: dict[str, list[float]] = {}
    for name, image in output_images(reference.plan).items():
        shape, own = reference.shapes[name], known.get(name)
        if name not in output_images(variant.plan) or shape != variant.shapes[name]:
            continue
        if defined_channels(reference.plan, name) < 4:
            cause = f"the output at {name} has under 4 channels"
            raise UnsupportedError(f"Amber compares whole pixels, and {cause}")
        if image and image.format == COLOUR:
            lines += _same_pictures(name, variant, own)
            continue
        tolerances = _tolerances(shape, image, own, default)
        if left_out := tolerances.count(_LEFT_OUT):
            lines.append(f"# Of {name}, {left_out} of {len(tolerances)} words are not compared.")
        if not any(tolerances):
            lines.append(f"EXPECT {named('reference', name)} EQ_BUFFER {named('variant', name)}")
        elif left_out < len(tolerances):
            by_shader[name] = tolerances
        if own and left_out:
            lines += stated(variant, [_doubles_of(own)])
    if writes_depth(reference) and writes_depth(variant):
        by_shader[DEPTH] = [default] * math.prod(reference.plan.size)
    if by_shader:
        lines.append(_shader())
    return lines + [line for pair in by_shader.items() for line in _compared_by_shader(*pair)]


def _same_pictures(name: str, variant: Planned, known: Known | None) -> Iterator[str]:
    """A histogram takes in every pixel, so it serves only if nearly all have one right value."""
    if known and known.errors.count(None) > PIXEL_TOLERANCE * len(known.errors):
        yield from stated(variant, [known])
    else:
        pair = f"{named('reference', name)} EQ_HISTOGRAM_EMD_BUFFER {named('variant', name)}"
        yield f"EXPECT {pair} TOLERANCE {HISTOGRAM_TOLERANCE}"


def _tolerances(
    shape: Shape, image: Image | None, known: Known | None, default: float
) -> list[float]:
    """That of each word. Only 32-bit floats can be compared other than exactly."""
    tolerances = [_EXACT] * math.ceil(size_of(shape) / 4)
    is_rounded = bool(image and rounded_fields(image))
    for number, leaf in enumerate(leaves(shape)):
        is_inexact = leaf.scalar.is_float or is_rounded
        error = known.errors[number] if known else default * is_inexact
        if error is not None and leaf.scalar == Scalar("f"):
            if known:
                error /= max(1, abs(memoryview(known.output.data[leaf.span]).cast("f")[0]) - error)
            tolerances[leaf.offset // 4] = min(max(error, _LEAST_TOLERANCE), _MOST_TOLERANCE)
        elif error != 0 or leaf.scalar.is_float:  # Even an exact zero may have either sign.
            for word in range(leaf.offset // 4, math.ceil(leaf.span.stop / 4)):
                tolerances[word] = _LEFT_OUT
    return tolerances


def _doubles_of(known: Known) -> Known:
    pairs = zip(leaves(known.output.shape), known.errors, strict=True)
    return known._replace(errors=[e if leaf.scalar == Scalar("d") else None for leaf, e in pairs])


def _shader() -> str:
    return _SHADER.format(
        workgroup=_WORKGROUP,
        decorations="\n".join(_DECORATIONS.format(name, n) for n, name in enumerate(_BUFFERS)),
        variables="\n".join(f"%{name} = OpVariable %to_block Uniform" for name in _BUFFERS),
        loads="\n".join(map(_LOAD.format, _BUFFERS[:3])),
    )


def _compared_by_shader(name: str, tolerances: list[float]) -> Iterator[str]:
    buffers = [named("reference", name), named("variant", name)]
    buffers += [named(name, "tolerances"), named(name, "first difference")]
    head = f"BUFFER {buffers[2]} DATA_TYPE float"
    texts = [f"{_ROUND_UP * each if each > 0 else each:#.3g}" for each in tolerances]
    if len(set(texts)) == 1:
        yield f"{head} SIZE {len(texts)} FILL {texts[0]}"
    else:
        yield data_block(head, texts)
    yield f"BUFFER {buffers[3]} DATA_TYPE int32 SIZE 1 FILL -1"
    bound = map("BIND BUFFER {} AS storage DESCRIPTOR_SET 0 BINDING {}".format, buffers, range(4))
    pipeline = named(name, "comparison")
    yield block(f"PIPELINE compute {pipeline}", ["ATTACH comparison_shader", *bound])
    yield f"RUN {pipeline} {math.ceil(len(tolerances) / _WORKGROUP)} 1 1"
    yield f"EXPECT {buffers[3]} IDX 0 EQ -1"
