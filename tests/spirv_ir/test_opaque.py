"""Instructions whose opcodes are newer than the grammar."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spirv_ir import FormatError, Op, Section, from_binary, from_text, to_binary, to_text
from spirv_ir.grammar import op_name
from spirv_ir.opaque import opaque_instructions, pinned_ids, possible_ids
from tests.support.opaque import UNKNOWN, with_unknown
from tests.support.shaders import shader
from tests.support.tools import use_current_spirv_tools

BINARY = to_binary(
    from_text(
        shader(
            """
            %40 = OpVariable %24 Function
            OpLine %30 7 1
            %41 = OpBitCount %8 %11
            %42 = OpNot %8 %41
            %43 = OpImageQueryLevels %8 %21
            OpStore %40 %42
            OpSelectionMerge %45 None
            OpSwitch %41 %45 1 %44
            %44 = OpLabel
            OpLine %30 8 1
            OpKill
            %45 = OpLabel
            OpLine %30 8 1
            OpReturn
            """,
            header='OpExtension "SPV_KHR_storage_buffer_storage_class"',
            annotations="""
            %30 = OpString "a.frag"
            OpName %41 "count"
            OpMemberDecorate %22 0 Offset 0
            OpDecorate %41 RelaxedPrecision
            OpDecorate %20 RelaxedPrecision
            OpDecorate %42 NoSignedWrap
            """,
            types="""
            %20 = OpTypeSampler
            %21 = OpUndef %20
            %22 = OpTypeStruct %9
            %23 = OpConstantNull %22
            %24 = OpTypePointer Function %8
            """,
        )
    )
)
KNOWN = from_binary(BINARY)
# Without these, no reader could tell where functions and blocks are, or how long literals are.
FRAME = {Op.MemoryModel, Op.Function, Op.Label, Op.FunctionEnd, Op.TypeInt}
OPCODES = sorted({i.opcode for i in KNOWN.walk()} - FRAME)


def read(*opcodes):
    return from_binary(with_unknown(BINARY, *opcodes))


@pytest.mark.parametrize("opcode", OPCODES, ids=op_name)
def test_an_unknown_instruction_round_trips_and_its_result_is_inferred(opcode):
    binary, module = with_unknown(BINARY, opcode), read(opcode)
    assert to_binary(module) == binary
    assert to_binary(from_text(to_text(module))) == binary
    for known, opaque in zip(KNOWN.walk(), module.walk(), strict=True):
        assert opaque.is_opaque == (known.opcode == opcode)
        assert (opaque.type_id, opaque.result_id) == (known.type_id, known.result_id)
        assert opaque.is_terminator == known.is_terminator
        if opaque.is_opaque:
            assert possible_ids(module, opaque) >= set(known.used_ids)


@settings(max_examples=150, derandomize=True)
@given(st.sets(st.sampled_from([each for each in OPCODES if each != Op.Switch])))
def test_any_mixture_of_unknown_instructions_round_trips(opcodes):
    binary = with_unknown(BINARY, *opcodes, Op.Switch)
    assert to_binary(from_binary(binary)) == binary


def test_an_unknown_decoration_does_not_take_the_result_of_an_unknown_instruction():
    module = read(Op.Decorate, Op.BitCount, Op.Not)
    assert module[41].opcode == UNKNOWN + Op.BitCount
    assert module[42].opcode == UNKNOWN + Op.Not


def test_a_value_of_an_unknown_type_can_be_unknown_too():
    module = read(Op.TypeSampler, Op.Undef)
    assert module.type_of(21).opcode == UNKNOWN + Op.TypeSampler


def test_an_unknown_decoration_stays_out_of_the_way():
    module = read(Op.Decorate)
    assert [i.opcode for i in module.section(Section.ANNOTATIONS)] == [Op.MemberDecorate]
    assert not any(i.is_opaque for i in module.section(Section.GLOBALS))


def test_ids_are_pinned_while_the_instruction_stays():
    module = read(Op.BitCount)
    assert pinned_ids(module) == {8, 41, 11}
    with module.journal.temporarily():
        module.remove(module[41])
        assert (opaque_instructions(module), pinned_ids(module)) == ([], set())
    assert opaque_instructions(module) == [module[41]]


@pytest.mark.needs("spirv-dis")
def test_the_text_agrees_with_that_of_spirv_tools(monkeypatch):
    use_current_spirv_tools(monkeypatch)
    binary = with_unknown(BINARY, Op.Not, Op.Store, Op.ImageQueryLevels)
    assemble = ["spirv-as", "--preserve-numeric-ids", "-o", "-", "-"]
    text = to_text(from_binary(binary)).encode()
    assert subprocess.check_output(assemble, input=text)[20:] == binary[20:]

    disassemble = ["spirv-dis", "--handle-unknown-opcodes", "-"]
    numbered = subprocess.check_output([*disassemble, "--raw-id"], input=binary).decode()
    assert to_binary(from_text(numbered)) == binary
    with pytest.raises(FormatError, match="--raw-id"):
        from_text(subprocess.check_output(disassemble, input=binary).decode())


@pytest.mark.parametrize(
    "line", ["OpUnknown(9, 3) 1", "%20 = OpUnknown(9, 1)", "OpUnknown(70000, 1)"]
)
def test_an_op_unknown_must_fit_its_words(line):
    with pytest.raises(FormatError, match="does not fit"):
        from_text(shader(types=line))
