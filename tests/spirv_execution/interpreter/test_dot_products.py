"""Integer dot products, with values that were worked out by hand."""

import pytest

from spirv_execution.interpreter import Rule, interpret, mismatches
from tests.support.interpreting import assembly, on_driver, values_of
from tests.support.tools import DRIVERS

MOST, LEAST = 2**31 - 1, -(2**31)
PACKED = "PackedVectorFormat4x8Bit"
CAPABILITIES = """OpCapability DotProduct
OpCapability DotProductInputAll
OpCapability DotProductInput4x8BitPacked
OpExtension "SPV_KHR_integer_dot_product" """
BYTES = 0x80FF0203, 0xFE057F04  # 3, 2, 255 or -1, 128 or -128; and 4, 127, 5, 254 or -2


def dot(name, x, y, addend=None):
    """`x` and `y` are packed words, or the components of vectors."""
    lines = ["%uint = OpTypeInt 32 0", f"%start = OpConstant %uint {(addend or 0) % 2**32}"]
    is_packed = isinstance(x, int)
    lines += [] if is_packed else [f"%vector = OpTypeVector %uint {len(x)}"]
    for label, value in (("%x", x), ("%y", y)):
        parts = {label: value} if is_packed else {f"{label}{n}": v for n, v in enumerate(value)}
        lines += [f"{part} = OpConstant %uint {v % 2**32}" for part, v in parts.items()]
        lines += [] if is_packed else [f"{label} = OpConstantComposite %vector {' '.join(parts)}"]
    body = f"""%sum = Op{name} %uint %x %y {"%start" * (addend is not None)} {PACKED * is_packed}
    %result = OpBitcast %int %sum"""
    return assembly(body, "\n".join(lines), capabilities=CAPABILITIES)


CASES = [
    (("SDot", *BYTES), 12 + 254 - 5 + 256),
    (("UDot", *BYTES), 12 + 254 + 255 * 5 + 128 * 254),
    (("SUDot", *BYTES), 12 + 254 - 5 - 128 * 254),
    (("SDotAccSat", *BYTES, -600), -83),
    (("SDotAccSat", *BYTES, MOST - 5), MOST),
    (("UDotAccSat", *BYTES, MOST), LEAST + 34052),
    (("UDotAccSat", *BYTES, -5), -1),
    (("SUDotAccSat", *BYTES, LEAST + 5), LEAST),
    (("SDot", (-3, 5), (7, 2)), -11),
    (("UDot", (65536, 3), (65537, 2)), 65542),
    (("SDotAccSat", (-3, 5), (7, 2), LEAST + 1), LEAST),
]


@pytest.mark.parametrize(("operands", "right"), CASES)
def test_values(operands, right):
    assert values_of(dot(*operands))[0] == right


@pytest.mark.needs("vulkan")
@pytest.mark.parametrize("driver", DRIVERS)
def test_a_driver_agrees(driver):
    shaders = [dot(*operands) for operands, _ in CASES]
    wrong = []
    for (case, _), shader, outputs in zip(CASES, shaders, on_driver(driver, shaders), strict=True):
        assert not isinstance(outputs, str), outputs
        wrong += (case[0] for _ in mismatches(interpret(shader), outputs))
    # On packed constants, Mesa 22.3 wraps where a signed accumulation must saturate.
    assert wrong == (["SDotAccSat", "SUDotAccSat"] if driver == "debian-lavapipe" else [])


@pytest.mark.parametrize(
    "operands",
    [
        ("SDotAccSat", (65536, 65536), (32768, -1), 0),
        ("SDotAccSat", (MOST, 1), (1, 1), -5),
        ("UDotAccSat", (-1, 1), (1, 1), 0),
    ],
)
def test_only_the_last_addition_may_overflow(operands):
    assert interpret(dot(*operands)).rule == Rule.DOMAIN


def test_a_sum_that_overflows_in_some_order_is_not_compared():
    assert values_of(dot("SDotAccSat", (MOST, -1, 1), (1, 1, 1), 0))[0] is None
    assert values_of(dot("SDotAccSat", (MOST, -1, -1), (1, 1, 1), 0))[0] == MOST - 2
