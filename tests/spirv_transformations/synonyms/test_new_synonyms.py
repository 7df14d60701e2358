"""The steps that add one instruction, or none, to get a synonym."""

import pytest

from spirv_ir import Op
from spirv_protos import pb
from spirv_transformations import InstructionDescriptor
from spirv_transformations.synonyms.add_opphi_synonym import AddOpPhiSynonym
from spirv_transformations.synonyms.add_synonym import AddSynonym
from spirv_transformations.synonyms.compute_data_synonym_fact_closure import (
    ComputeDataSynonymFactClosure,
)
from spirv_transformations.synonyms.equation_instruction import EquationInstruction
from spirv_transformations.synonyms.record_synonymous_constants import RecordSynonymousConstants
from spirv_transformations.synonyms.wrap_vector_synonym import WrapVectorSynonym
from tests.support.steps import check_applies, check_rejects
from tests.support.values import RETURN, diamond, knowing, straight

Way = pb.TransformationAddSynonym
IDENTITIES = [
    (Way.ADD_ZERO, 25, "OpIAdd %8 %25 %10"),
    (Way.ADD_ZERO, 13, "OpFAdd %9 %13 %12"),
    (Way.SUB_ZERO, 31, "OpISub %20 %31 %30"),
    (Way.SUB_ZERO, 13, "OpFSub %9 %13 %12"),
    (Way.MUL_ONE, 32, "OpIMul %21 %32 %32"),
    (Way.MUL_ONE, 12, "OpFMul %9 %12 %13"),
    (Way.LOGICAL_OR, 6, "OpLogicalOr %5 %6 %7"),
    (Way.LOGICAL_AND, 7, "OpLogicalAnd %5 %7 %6"),
    (Way.BITWISE_OR, 25, "OpBitwiseOr %8 %25 %10"),
    (Way.BITWISE_XOR, 25, "OpBitwiseXor %8 %25 %10"),
    (Way.COPY_OBJECT, 34, "OpCopyObject %27 %34"),
]


@pytest.mark.parametrize(("way", "value", "code"), IDENTITIES)
def test_adds_a_synonym(way, value, code):
    facts = check_applies(AddSynonym(value, way, 50, RETURN), straight(), straight(f"%50 = {code}"))
    assert facts.are_synonyms(value, 50)


def test_a_copied_pointer_keeps_its_irrelevant_pointee():
    variable = "%40 = OpVariable %28 Function\n"
    facts = check_applies(
        AddSynonym(40, Way.COPY_OBJECT, 50, RETURN),
        straight(variable),
        straight(variable + "%50 = OpCopyObject %28 %40"),
        lambda facts: facts.mark_irrelevant_pointee(40),
    )
    assert facts.has_irrelevant_pointee(50)


CONSTANTS = """
    %60 = OpConstantNull %22
    %61 = OpConstantComposite %22 %12 %12
    %62 = OpConstantNull %9
    %63 = OpConstantComposite %22 %62 %13
    %64 = OpConstant %9 -0.0
    %65 = OpSpecConstant %8 1
    %66 = OpConstantNull %5
    %67 = OpTypeInt 64 1
    %68 = OpConstant %67 1
    %69 = OpConstant %8 7
"""
WIDE = {"types": CONSTANTS, "header": "OpCapability Int64"}


@pytest.mark.parametrize("pair", [(11, 31), (60, 61), (12, 62), (33, 63), (66, 7)])
def test_records_equal_constants(pair):
    text = straight(**WIDE)
    assert check_applies(RecordSynonymousConstants(*pair), text, text).are_synonyms(*pair)


@pytest.mark.parametrize(("limit", "united"), [(2, True), (1, False)])
def test_computes_the_closure(limit, united):
    text, known = straight(**WIDE), knowing(((33, 0), (63, 0)), ((33, 1), (63, 1)))
    facts = check_applies(ComputeDataSynonymFactClosure(limit), text, text, known)
    assert facts.are_synonyms(33, 63) == united


EQUATIONS = [
    (Op.IAdd, (31, 11), "OpIAdd %20 %31 %11"),
    (Op.ISub, (32, 32), "OpISub %21 %32 %32"),
    (Op.SNegate, (11,), "OpSNegate %8 %11"),
    (Op.LogicalNot, (6,), "OpLogicalNot %5 %6"),
    (Op.ConvertSToF, (32,), "OpConvertSToF %22 %32"),
    (Op.ConvertUToF, (31,), "OpConvertUToF %9 %31"),
    (Op.Bitcast, (31,), "OpBitcast %9 %31"),
    (Op.Bitcast, (33,), "OpBitcast %21 %33"),
]


@pytest.mark.parametrize(("opcode", "operands", "code"), EQUATIONS)
def test_adds_an_equation(opcode, operands, code):
    step = EquationInstruction(50, opcode, operands, RETURN)
    facts = check_applies(step, straight(), straight(f"%50 = {code}"))
    assert facts.has_synonyms(50)
    assert facts.are_synonyms(50, operands[0]) == (opcode == Op.Bitcast)


def test_a_bitcast_falls_back_on_unsigned_integers():
    types = "%40 = OpTypeVector %20 3\n%41 = OpConstantNull %23"
    step = EquationInstruction(50, Op.Bitcast, (41,), RETURN)
    check_applies(step, straight("", types), straight("%50 = OpBitcast %40 %41", types))


@pytest.mark.parametrize("stale", [(), ((77, 78),)], ids=["exact", "with a deleted edge"])
def test_adds_a_phi(stale):
    copy = "%40 = OpCopyObject %8 %11"
    facts = check_applies(
        AddOpPhiSynonym(92, (*stale, (91, 11), (90, 40)), 50),
        diamond(left=copy),
        diamond(left=copy, bottom="%50 = OpPhi %8 %11 %91 %40 %90"),
        knowing((40, 11)),
    )
    assert facts.are_synonyms(50, 40)


def test_wraps_an_operation_in_vectors():
    operation = "%40 = OpFMul %9 %13 %13"
    facts = check_applies(
        WrapVectorSynonym(40, 33, 33, 50, 1),
        straight(operation),
        straight(f"%50 = OpFMul %22 %33 %33\n{operation}"),
        knowing(((33, 1), 13)),
    )
    assert facts.are_synonyms((50, 1), 40)


SHADER = diamond(
    top="""%40 = OpVariable %28 Function
           %41 = OpIAdd %8 %11 %11
           %42 = OpIAdd %20 %11 %11
           %43 = OpCompositeConstruct %23 %33 %12""",
    left="%44 = OpCopyObject %8 %11\n%45 = OpCopyObject %21 %32",
    right="%46 = OpIAdd %8 %11 %11",
    annotations="OpDecorate %43 RelaxedPrecision",
    **WIDE,
)
FACTS = knowing(
    (44, 11), (31, 11), ((32, 0), 11), (45, 32), ((33, 0), 11), irrelevant=[69], dead=[91]
)
END, VARIABLE = InstructionDescriptor(92, Op.Return), InstructionDescriptor(4, Op.Variable)
REJECTIONS = [
    ("not fresh", AddSynonym(11, Way.ADD_ZERO, 41, END)),
    ("%99 is not defined", AddSynonym(99, Way.ADD_ZERO, 50, END)),
    *[
        ("cannot have a synonym", AddSynonym(i, Way.COPY_OBJECT, 50, END))
        for i in (3, 8, 35, 43, 62, 69)
    ],
    ("does not suit", AddSynonym(13, Way.BITWISE_OR, 50, END)),
    ("does not suit", AddSynonym(11, 8, 50, END)),
    ("no suitable neutral", AddSynonym(32, Way.ADD_ZERO, 50, END)),
    ("64-bit", AddSynonym(68, Way.MUL_ONE, 50, END)),
    ("nothing can be inserted", AddSynonym(11, Way.ADD_ZERO, 50, VARIABLE)),
    ("dead", AddSynonym(11, Way.ADD_ZERO, 50, InstructionDescriptor(91, Op.Branch))),
    ("not available", AddSynonym(44, Way.ADD_ZERO, 50, END)),
    ("one and the same", RecordSynonymousConstants(11, 11)),
    ("not a fixed constant", RecordSynonymousConstants(11, 65)),
    ("irrelevant", RecordSynonymousConstants(69, 11)),
    ("types differ", RecordSynonymousConstants(11, 68)),
    *[
        ("values differ", RecordSynonymousConstants(*pair))
        for pair in [(10, 11), (6, 7), (6, 66), (62, 64), (60, 63), (33, 61)]
    ],
    ("not fresh", EquationInstruction(41, Op.SNegate, (11,), END)),
    ("no equation", EquationInstruction(50, Op.IMul, (11, 11), END)),
    ("number of operands", EquationInstruction(50, Op.IAdd, (11,), END)),
    ("undefined", EquationInstruction(50, Op.SNegate, (35,), END)),
    ("irrelevant", EquationInstruction(50, Op.SNegate, (69,), END)),
    ("not an ordinary value", EquationInstruction(50, Op.SNegate, (8,), END)),
    ("do not suit", EquationInstruction(50, Op.LogicalNot, (11,), END)),
    ("do not suit", EquationInstruction(50, Op.IAdd, (11, 32), END)),
    ("do not suit", EquationInstruction(50, Op.IAdd, (11, 68), END)),
    ("no integer type", EquationInstruction(50, Op.Bitcast, (43,), END)),
    ("no floating-point type", EquationInstruction(50, Op.ConvertSToF, (68,), END)),
    ("nothing can be inserted", EquationInstruction(50, Op.SNegate, (11,), VARIABLE)),
    ("not available", EquationInstruction(50, Op.SNegate, (44,), END)),
    ("not fresh", AddOpPhiSynonym(92, ((90, 11), (91, 11)), 41)),
    ("not an OpLabel", AddOpPhiSynonym(41, (), 50)),
    ("dead", AddOpPhiSynonym(91, ((4, 11),), 50)),
    ("no predecessor", AddOpPhiSynonym(4, (), 50)),
    ("given twice", AddOpPhiSynonym(90, ((4, 11), (4, 11)), 50)),
    ("has no value", AddOpPhiSynonym(92, ((90, 11),), 50)),
    ("cannot have that type", AddOpPhiSynonym(90, ((4, 40),), 50)),
    ("types differ", AddOpPhiSynonym(92, ((90, 11), (91, 31)), 50)),
    ("not known to be equal", AddOpPhiSynonym(92, ((90, 11), (91, 10)), 50)),
    ("not available", AddOpPhiSynonym(92, ((90, 11), (91, 44)), 50)),
    ("not fresh", WrapVectorSynonym(41, 32, 32, 42, 0)),
    ("not an OpIAdd", WrapVectorSynonym(44, 32, 32, 50, 0)),
    ("cannot have a synonym", WrapVectorSynonym(46, 32, 32, 50, 0)),
    ("not a vector", WrapVectorSynonym(41, 11, 32, 50, 0)),
    ("no vector of the result's type", WrapVectorSynonym(42, 32, 32, 50, 0)),
    ("does not suit", WrapVectorSynonym(41, 33, 33, 50, 0)),
    ("not known to hold", WrapVectorSynonym(41, 32, 32, 50, 1)),
    ("not available", WrapVectorSynonym(41, 32, 45, 50, 0)),
]


@pytest.mark.parametrize(("reason", "step"), REJECTIONS)
def test_rejects(reason, step):
    check_rejects(step, SHADER, reason, FACTS)
