"""The features that a seed may use, each with the share of seeds that do.

Instructions, guards, statements and loop shapes are not listed here: each seed takes a subset of
their tables. A feature that makes some tool reject the whole shader has a small share.
"""

from spirv_fuzzer.generation.choices import Feature

OPTIONAL = Feature("types and addresses that a device may lack", 0.33)
INT8 = Feature("8-bit integers", 0.15, ("Int8",), OPTIONAL)
INT16 = Feature("16-bit integers", 0.25, ("Int16",), OPTIONAL)
INT64 = Feature("64-bit integers", 0.35, ("Int64",), OPTIONAL)
FLOAT16 = Feature("half floats", 0.5, ("Float16",), OPTIONAL)
FLOAT64 = Feature("doubles", 0.25, ("Float64",), OPTIONAL)
FLOATS = Feature("exact floats", 0.25)
MATRICES = Feature("matrices, where there are floats", 0.4)
VECTORS = Feature("vectors", 0.6)
ARRAYS = Feature("arrays", 0.6)
STRUCTS = Feature("structures", 0.4)
MIXED_SIGNEDNESS = Feature("operands whose signedness is not the result's", 0.35)
CLAMPS = Feature("guards that clamp, where others mask or take a remainder", 0.35)

NULL_CONSTANTS = Feature("OpConstantNull", 0.3, ("OpConstantNull",))
SPEC_CONSTANTS = Feature("specialisation constants", 0.12, ("OpSpecConstant", "OpSpecConstantOp"))
UNDEF = Feature("OpUndef, wholly overwritten before it is used", 0.15, ("OpUndef",))

SSA = Feature("variables held in ids and joined by OpPhi", 0.6)
ONLY_SSA = Feature("no local scalar in memory, where there is SSA", 0.5)
INITIALIZERS = Feature("initialisers on OpVariable", 0.4)
PRIVATE = Feature("Private variables", 0.5)
WORKGROUP = Feature("Workgroup variables, where there is one invocation", 0.5, ("Workgroup",))
CHAINED_ACCESS = Feature("access chains on access chains", 0.3, ("OpInBoundsAccessChain",))
COPY_MEMORY = Feature("OpCopyMemory", 0.25, ("OpCopyMemory",))
ATOMICS = Feature("atomics on an invocation's own words", 0.15)

CALLS = Feature("functions", 0.6, ("OpFunctionCall",))
POINTER_PARAMETERS = Feature("pointer parameters", 0.65)
ALIASING = Feature("pointer parameters that alias", 0.12)

LOOPS = Feature("loops", 0.8, ("OpLoopMerge",))
BREAKS = Feature("breaks", 0.6)
CONTINUES = Feature("continues", 0.5)
RETURNS = Feature("early returns", 0.5)
BARE_JUMPS = Feature("conditional breaks and continues with no selection construct", 0.35)
LOOP_BREAKS_IN_SWITCHES = Feature("breaks that leave a switch and its loop at once", 0.3)
UNREACHABLE_BLOCKS = Feature(
    "merge blocks and continue targets that nothing reaches", 0.2, ("OpUnreachable",)
)
FALLTHROUGH = Feature("cases that fall through", 0.6)
CONTINUE_STATEMENTS = Feature("statements in continue constructs", 0.35)
INVARIANT_CONDITIONS = Feature("branches in loops on conditions from before them", 0.35)
UNROLL = Feature("the Unroll loop control", 0.55)
OTHER_CONTROLS = Feature("other loop, selection and function controls", 0.25)

UNIFORM_BRANCHES = Feature("branches and loops that are uniform on purpose", 0.6)

SPIRV_1_3 = Feature("the StorageBuffer class, in place of BufferBlock", 0.5, ("StorageBuffer",))
FRAGMENT = Feature("a fragment shader", 0.17, ("Fragment",))
VERTEX = Feature("a vertex shader, where it is no fragment shader", 0.06, ("Vertex",))
LINKED = Feature("a vertex shader that feeds the fragment shader", 0.4, ("Vertex",))
PACKED_VARYINGS = Feature("varyings that share a location", 0.5)
INVOCATIONS = Feature("several invocations in a workgroup", 0.85)
WORKGROUPS = Feature("several workgroups", 0.5)

UNIFORM_VARIABLES = Feature("statements on uniform values alone", 0.3)
BARRIERS = Feature("values that pass between invocations", 0.35, ("OpControlBarrier", "Workgroup"))
COHERENT = Feature("values that pass through a buffer, where there are barriers", 0.25)
TOTALS = Feature("atomics that commute, on words that invocations share", 0.2)
SUBGROUPS = Feature("subgroup operations", 0.3, ("GroupNonUniform", "GroupNonUniformBallot"))
PRESSURE = Feature("many values that live long", 0.2)
LARGE_ARRAYS = Feature("large private arrays", 0.12, ("OpLoopMerge",))
LAYOUTS = Feature("buffers and push constants of any layout", 0.3)
ADDRESSES = Feature(
    "buffer addresses", 0.3, ("PhysicalStorageBufferAddresses", "StorageBuffer"), OPTIONAL
)
STORAGE_IMAGES = Feature("storage images", 0.15, ("UniformConstant", "OpTypeImage"))
TEXTURES = Feature("sampled images", 0.18, ("UniformConstant", "OpTypeImage", "OpTypeSampledImage"))
MIPMAPS = Feature("several levels, where there are sampled images", 0.4, ("ImageQuery",))
INEXACT_FLOATS = Feature("floats that are compared within bounds", 0.3)
PACKING = Feature("floats that are packed into integers", 0.15)
DERIVATIVES = Feature("derivatives", 0.5, ("DerivativeControl",))
DISCARDS = Feature("fragments that are discarded or demoted", 0.6)
INTERPOLATION = Feature("inputs that are interpolated anew", 0.4, ("InterpolationFunction",))
SKELETONS = Feature("control flow that no front end writes", 0.2, ("OpLoopMerge", "OpSwitch"))
