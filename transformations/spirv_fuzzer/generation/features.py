"""The features that a seed may use, each with the share of seeds that do.

Instructions, guards, statements and loop shapes are not listed here: each seed takes a subset of
their tables. A feature that makes some tool reject the whole shader has a small share.
"""

from spirv_fuzzer.generation.choices import Feature

INT8 = Feature("8-bit integers", 0.03)
INT16 = Feature("16-bit integers", 0.06)
INT64 = Feature("64-bit integers", 0.1)
FLOATS = Feature("floats", 0.25)
MATRICES = Feature("matrices, where there are floats", 0.4)
VECTORS = Feature("vectors", 0.6)
ARRAYS = Feature("arrays", 0.6)
STRUCTS = Feature("structures", 0.4)
MIXED_SIGNEDNESS = Feature("operands whose signedness is not the result's", 0.35)
CLAMPS = Feature("guards that clamp, where others mask or take a remainder", 0.35)

NULL_CONSTANTS = Feature("OpConstantNull", 0.3)
SPEC_CONSTANTS = Feature("specialisation constants", 0.12)
UNDEF = Feature("OpUndef, wholly overwritten before it is used", 0.15)

SSA = Feature("variables held in ids and joined by OpPhi", 0.6)
ONLY_SSA = Feature("no local scalar in memory, where there is SSA", 0.5)
INITIALIZERS = Feature("initialisers on OpVariable", 0.4)
PRIVATE = Feature("Private variables", 0.5)
WORKGROUP = Feature("Workgroup variables", 0.15)
CHAINED_ACCESS = Feature("access chains on access chains", 0.3)
COPY_MEMORY = Feature("OpCopyMemory", 0.25)
ATOMICS = Feature("atomic instructions", 0.15)

CALLS = Feature("functions", 0.6)
POINTER_PARAMETERS = Feature("pointer parameters", 0.65)
ALIASING = Feature("pointer parameters that alias", 0.12)

LOOPS = Feature("loops", 0.8)
BREAKS = Feature("breaks", 0.6)
CONTINUES = Feature("continues", 0.5)
RETURNS = Feature("early returns", 0.5)
BARE_JUMPS = Feature("conditional breaks and continues with no selection construct", 0.35)
LOOP_BREAKS_IN_SWITCHES = Feature("breaks that leave a switch and its loop at once", 0.3)
UNREACHABLE_BLOCKS = Feature("merge blocks and continue targets that nothing reaches", 0.2)
FALLTHROUGH = Feature("cases that fall through", 0.6)
CONTINUE_STATEMENTS = Feature("statements in continue constructs", 0.35)
INVARIANT_CONDITIONS = Feature("branches in loops on conditions from before them", 0.35)
UNROLL = Feature("the Unroll loop control", 0.55)
OTHER_CONTROLS = Feature("other loop, selection and function controls", 0.25)

INVOCATIONS = Feature("several invocations, each with its own part of the buffer", 0.15)
SPIRV_1_3 = Feature("SPIR-V 1.3 and the StorageBuffer class, in place of 1.0", 0.5)
