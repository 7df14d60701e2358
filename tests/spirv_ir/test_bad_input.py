import struct
import tracemalloc
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spirv_ir import FormatError, Op, from_binary, from_text, to_binary, to_text
from spirv_ir.binary import MAGIC
from spirv_ir.grammar import INSTRUCTIONS
from spirv_ir.limits import MAX_ID_BOUND, MAX_MODULE_BYTES, MAX_TYPE_NESTING
from tests.support.shaders import UNUSUAL, shader

BINARY = to_binary(from_text(UNUSUAL))
WORDS = struct.unpack(f"<{len(BINARY) // 4}I", BINARY)
TOKENS = UNUSUAL.replace("\n", " \n ").split(" ")
ODD_TOKENS = ("%0", "%", "=", '"', "!7", "-1", "1e999", "nan", "0x", "9" * 5000, "|", "\0", "²")

words = st.integers(0, 50) | st.integers(0, 2**32 - 1)
opcodes = st.sampled_from(sorted(set(INSTRUCTIONS.numbers.values())))
tokens = (
    st.sampled_from(sorted({*TOKENS, *ODD_TOKENS}))
    | opcodes.map(lambda opcode: INSTRUCTIONS[opcode].name)
    | st.text(max_size=4)
)


def packed(*values):
    return struct.pack(f"<{len(values)}I", *values)


def header(version=0x10300, bound=100):
    return packed(MAGIC, version, 0, bound, 0)


def instruction(opcode, *operands):
    return packed(len(operands) + 1 << 16 | opcode, *operands)


def edited(original, parts):
    """The original with a few of its parts replaced, dropped or added."""
    places = st.sampled_from([n for n, part in enumerate(original) if part != ""])
    splices = st.tuples(places, st.integers(0, 1), st.lists(parts, max_size=1))

    def splice(edits):
        result = list(original)
        for place, dropped, added in edits:
            result[place : place + dropped] = added
        return result

    return st.lists(splices, min_size=1, max_size=3).map(splice)


def read_or_reject(read, source):
    """Reading raises nothing but FormatError, and what is read can be written in both forms."""
    module = None
    with suppress(FormatError):
        module = read(source)
    if module:
        binary = to_binary(module)
        assert to_binary(from_binary(binary)) == binary
        assert to_text(module).startswith("; SPIR-V")


@settings(max_examples=400)
@given(edited(WORDS, words))
def test_a_damaged_binary_is_read_or_rejected(damaged):
    read_or_reject(from_binary, packed(*damaged))


@settings(max_examples=400)
@given(opcodes, st.lists(words, max_size=6), st.booleans())
def test_any_instruction_is_read_or_rejected(opcode, operands, in_a_block):
    place = len(BINARY) - 8 * in_a_block  # before the last OpReturn
    read_or_reject(from_binary, BINARY[:place] + instruction(opcode, *operands) + BINARY[place:])


@settings(max_examples=400)
@given(edited(TOKENS, tokens))
def test_damaged_text_is_read_or_rejected(damaged):
    read_or_reject(from_text, " ".join(damaged))


@given(st.binary(), st.text())
def test_noise_is_rejected(data, text):
    for read, source in ((from_binary, data), (from_binary, header() + data), (from_text, text)):
        with pytest.raises(FormatError):
            read(source)


def test_a_module_that_ends_in_a_function_is_rejected():
    for length in range(BINARY.index(instruction(Op.Function, 1, 3, 0, 2)) + 1, len(BINARY)):
        with pytest.raises(FormatError, match="truncated"):
            from_binary(BINARY[:length])


BAD_BINARIES = {
    "magic number is missing": b"void main() {}",
    "1.0 to 1.6 are supported": header(version=0x10700),
    "no OpMemoryModel": header(),
    "has length 0": header() + packed(0),
    "is too short": header() + instruction(Op.TypeBool),
    "too many operands": header() + instruction(Op.TypeBool, 1, 1),
    "too few operands": header() + instruction(Op.TypeInt, 1, 32),
    "ends inside a literal": header() + instruction(Op.String, 1, 0x61616161),
    "has the id 0": header() + instruction(Op.TypeBool, 0),
    "%1 is defined twice": header() + instruction(Op.TypeBool, 1) * 2,
    "outside any function": header() + instruction(Op.Return),
}
BAD_TEXTS = {
    "neither the magic number nor an opcode": "#version 450",
    "line 2: OpNope is unknown": "OpNop\nOpNope",
    "needs a result": "OpTypeBool",
    "Shadr is not a valid Capability": "OpCapability Shadr",
    "4294967296 is not a valid": shader(types="%20 = OpConstant %8 4294967296"),
    "%4 has no terminator": shader(""),
    "outside any block": shader("OpReturn \n OpNop"),
}


@pytest.mark.parametrize("cause", [*BAD_BINARIES, *BAD_TEXTS])
def test_a_rejection_gives_its_cause(cause):
    with pytest.raises(FormatError, match=cause):
        from_text(BAD_TEXTS[cause]) if cause in BAD_TEXTS else from_binary(BAD_BINARIES[cause])


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("read", "make"),
    [
        (from_binary, lambda: header(bound=2**32 - 1) + BINARY[20:]),
        (from_binary, lambda: header() + instruction(Op.TypeBool, 2**32 - 1)),
        (from_binary, lambda: header().ljust(MAX_MODULE_BYTES + 4, b"\0")),
        (from_text, lambda: "%4294967295 = OpTypeBool"),
        (from_text, lambda: "OpNop".ljust(MAX_MODULE_BYTES + 1)),
    ],
    ids=["bound", "id", "size", "id in text", "size of text"],
)
def test_what_is_past_a_limit_is_rejected_without_allocating(read, make):
    source = make()

    def reject():
        with pytest.raises(FormatError, match="limit"):
            read(source)

    assert peak_bytes(reject) < 2**20


def test_the_largest_bound_costs_no_memory():
    binary = header(bound=MAX_ID_BOUND) + BINARY[20:]
    assert peak_bytes(lambda: to_binary(from_binary(binary))) < 2**20


def test_types_nest_up_to_the_limit():
    def nested(depth):
        levels = (f"%{101 + n} = OpTypeStruct %{100 + n if n else 8}" for n in range(depth))
        return shader(types="\n".join(levels))

    assert 100 + MAX_TYPE_NESTING in from_text(nested(MAX_TYPE_NESTING))
    with pytest.raises(FormatError, match="nested past the limit"):
        from_text(nested(MAX_TYPE_NESTING + 1))
