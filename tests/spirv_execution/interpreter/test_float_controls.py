"""Special values and roundings are compared only where the float controls promise them."""

import math
import struct

import attrs
import pytest

from spirv_execution.interface.contraction import without_contraction
from spirv_execution.interpreter import first_wrong, interpret
from spirv_ir import from_binary, from_text, to_binary, to_text
from tests.support.interpreting import compute, planned
from tests.support.shaders import complaint

pytestmark = pytest.mark.needs("glslangValidator")

PRESERVE = "SignedZeroInfNanPreserve"


def module_with(statement, capability=None, mode="", extension="controls", constants=""):
    text = to_text(from_binary(compute(f"float x = f[0], y = f[1]; {statement}").plan.code))
    if capability:
        lines = text.splitlines()

        def first(word):
            return next(n for n, line in enumerate(lines) if word in line)

        main = lines[first("OpEntryPoint")].split()[2]
        float_type = lines[first("OpTypeFloat 32")].split()[0]
        lines.insert(
            first("= OpFunction "), constants.format(lines[first("OpTypeInt 32 0")].split()[0])
        )
        lines.insert(first("OpExecutionMode"), mode.format(main, float_type))
        lines.insert(
            first("OpExtInstImport"),
            f'OpCapability {capability}\nOpExtension "SPV_KHR_float_{extension}"',
        )
        text = "\n".join(lines)
    return to_binary(from_text(text, (1, 3)))


def run(module, *operands):
    values = (*[0] * 8, *operands, *[0] * (8 - len(operands)))
    execution = interpret(planned(module, buffers={(0, 0, 0): values}))
    assert execution.status == "defined", execution.reason
    return execution


def accepts(execution, value):
    output = execution.outputs[0].output
    data = output.data[:60] + struct.pack("<f", value)
    return first_wrong(execution, [attrs.evolve(output, data=data)]) is None


@pytest.mark.parametrize(
    ("mode", "expression", "operands", "right", "otherwise"),
    [
        (PRESERVE, "x + y", (math.inf, 1), math.inf, 1),
        (PRESERVE, "x * y", (math.nan, 2), math.nan, 0),
        (PRESERVE, "x / y", (1, 0), math.inf, -math.inf),
        (PRESERVE, "x * y", (0, -1), -0.0, 0.0),
        (PRESERVE, "float(isinf(x))", (math.inf,), 1, 0),
        (PRESERVE, "float(x < y)", (math.nan, 1), 0, 1),
        ("DenormPreserve", "x * y", (2.0**-100, 2.0**-40), 2.0**-140, 0),
        ("DenormFlushToZero", "x * y", (2.0**-100, 2.0**-40), 0, 2.0**-140),
        ("RoundingModeRTE", "x + y", (1, 0.75 * 2.0**-23), 1 + 2.0**-23, 1),
        ("RoundingModeRTZ", "x + y", (1, 0.75 * 2.0**-23), 1, 1 + 2.0**-23),
    ],
)
def test_a_mode_fixes_what_is_otherwise_open(mode, expression, operands, right, otherwise):
    statement = f"precise float r = {expression}; f[7] = r;"
    plain = run(module_with(statement), *operands)
    fixed = run(module_with(statement, mode, f"OpExecutionMode {{}} {mode} 32"), *operands)
    assert (accepts(plain, right), accepts(plain, otherwise)) == (True, True)
    assert (accepts(fixed, right), accepts(fixed, otherwise)) == (True, False)


@pytest.mark.parametrize("expression", ["x - x", "x * y", "sqrt(x)"])
def test_an_infinity_may_still_be_rearranged_away_or_ignored(expression):
    module = module_with(f"f[7] = {expression};", PRESERVE, f"OpExecutionMode {{}} {PRESERVE} 32")
    assert accepts(run(module, math.inf, 0), 0)


def test_fast_math_defaults_lose_their_flags_in_place_of_no_contraction():
    mode = "OpExecutionModeId {} FPFastMathDefault {} %flags"
    flags = f"%flags = OpConstant {{}} {0x7000F}"
    module = module_with(
        "f[7] = float(x - 1.0 < 1e-8);", "FloatControls2", mode, "controls2", flags
    )
    strict = without_contraction(module)
    assert "NoContraction" not in to_text(from_binary(strict))
    assert without_contraction(strict) == strict
    assert (accepts(run(module, 1), 0), accepts(run(strict, 1), 0)) == (True, False)


@pytest.mark.needs("spirv-val")
def test_no_contraction_goes_on_float_arithmetic_alone_and_only_once():
    module = module_with("precise float r = x * y; f[7] = r + sqrt(x); i[0] += 1;")
    strict = without_contraction(module)
    assert to_text(from_binary(strict)).count("NoContraction") == 3
    assert not complaint(strict, "--target-env", "vulkan1.1")
    assert without_contraction(strict) is strict
