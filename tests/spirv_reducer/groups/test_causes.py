"""Cases of made-up faults, each reduced as far as it goes, and the groups that they make."""

from pathlib import Path

import attrs
import pytest

from spirv_execution.interface.input_file import parse_inputs
from spirv_ir import Op, Section, from_binary, from_text, to_binary
from spirv_ir.enums import Decoration, StorageClass
from spirv_reducer.case.variant import Candidate
from spirv_reducer.groups.causes.probing import Prober
from spirv_reducer.groups.causes.refitting import refitted
from spirv_reducer.groups.causes.retyping import with_one_signedness
from spirv_reducer.groups.causes.visible import visible_in
from spirv_reducer.groups.entry import CaseState, Cause, Entry
from spirv_reducer.groups.grouping import grouped
from spirv_reducer.groups.reducing import reduce_case
from spirv_reducer.module.rewrite.building import constant
from spirv_reducer.options import Options
from spirv_reducer.process.stopping import Stopped, StopReason
from spirv_reducer.reduction import reporting, searching
from spirv_reducer.targets.tool import OUTPUT_FILE, Tool
from spirv_reducer.workers.task import CasePaths
from tests.support.miscompiling import mistaking

pytestmark = [pytest.mark.needs("spirv-val"), pytest.mark.usefixtures("scratch")]

SHADER = """; Version: 1.3
OpCapability Shader
OpCapability Int64
OpCapability Float16
OpCapability GroupNonUniformArithmetic
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpMemberDecorate %block 1 Offset 16
OpMemberDecorate %block 1 MatrixStride 8
OpMemberDecorate %block 1 RowMajor
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
%void = OpTypeVoid
%function = OpTypeFunction %void
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%int = OpTypeInt 32 1
%long = OpTypeInt 64 0
%float = OpTypeFloat 32
%half = OpTypeFloat 16
%vec2 = OpTypeVector %float 2
%pair = OpTypeStruct %uint %uint
%mat2 = OpTypeMatrix %vec2 2
%block = OpTypeStruct %uint %mat2
%to_block = OpTypePointer StorageBuffer %block
%to_uint = OpTypePointer StorageBuffer %uint
%to_float = OpTypePointer StorageBuffer %float
%to_shared = OpTypePointer Workgroup %uint
%buffer = OpVariable %to_block StorageBuffer
%shared = OpVariable %to_shared Workgroup
%u0 = OpConstant %uint 0
%u1 = OpConstant %uint 1
%u2 = OpConstant %uint 2
%u264 = OpConstant %uint 264
%u3 = OpConstant %uint 3
%u7 = OpConstant %uint 7
%u40 = OpConstant %uint 40
%l3 = OpConstant %long 3
%l7 = OpConstant %long 7
%scale = OpConstant %float 128
%third = OpConstant %half 0.333
%negative = OpConstant %float -1
%true = OpConstantTrue %bool
%main = OpFunction %void None %function
%entry = OpLabel
%out = OpAccessChain %to_uint %buffer %u0
{}
OpStore %out %x
OpReturn
OpFunctionEnd"""
WORKGROUP = StorageClass.Workgroup
PRODUCT = "%x = OpIMul %uint %u7 %u3"
LONG_PRODUCT = "%p = OpIMul %long %l7 %l3; %x = OpUConvert %uint %p"


@pytest.fixture
def reduced(monkeypatch):
    """Gives a case's entry under some faults. The compiler runs in this process."""
    monkeypatch.setattr(searching, "_reduce_module", lambda *_: None)
    monkeypatch.setattr(reporting, "write_report", lambda *_: None)

    def reduce(name, code, *faults, options=None, stores=True, **settings):
        def command(_, trial):
            module = from_binary(trial.module.read_bytes())
            given = options if trial.tool_options is None else [o[0] for o in trial.tool_options]
            for fault in faults:
                if getattr(fault, "passes", None) is None or fault.passes & set(given):
                    fault(module)
            trial.tmp.with_name(OUTPUT_FILE).write_bytes(to_binary(module))
            return ":"

        monkeypatch.setattr(Tool, "_command", command)
        path = Path(f"{name}.spv")
        shader = SHADER if stores else SHADER.replace("OpStore %out %x", "")
        path.write_bytes(to_binary(from_text(shader.format(code.replace("; ", "\n")))))
        settings |= {"tool_options": " ".join(options)} if options else {}
        through = "true {} {out}" + " {options}" * bool(options)
        chosen = Options(through=through, jobs=1, repeat_time=0, **settings)
        return reduce_case(
            Entry(name=name, input=name), chosen, CasePaths((path,), Path(name), True)
        )

    return reduce


def groups(*entries):
    assert [(each.state, each.message) for each in entries] == [("reduced", "")] * len(entries)
    return {group.title: sorted(e.name for e, _ in group.members) for group in grouped(entries)}


def is_long(module, instruction):
    return module[instruction.type_id].operands[0] == 64


def test_a_wrong_value_is_one_fault_whatever_it_leads_to(reduced):
    fault = mistaking(Op.UDiv, Op.IMul)
    quotient = "%q = OpUDiv %uint %u40 %u7"
    tails = {
        "stored": "%x = OpCopyObject %uint %q",
        "reversed": "%n = OpBitReverse %uint %q; %x = OpNot %uint %n",
        "shift": "%x = OpShiftLeftLogical %uint %u1 %q",
        "branch": """%c = OpULessThan %bool %q %u7; OpSelectionMerge %end None
            OpBranchConditional %c %then %end; %then = OpLabel; OpBranch %end; %end = OpLabel
            %x = OpPhi %uint %u1 %entry %u3 %then""",
    }
    cases = [reduced(name, f"{quotient}; {tail}", fault) for name, tail in tails.items()]
    assert cases[2].result.signature == "undefined output: shift"
    assert groups(*cases) == {"wrong result with OpUDiv": sorted(tails)}


def test_two_faults_with_one_signature_or_one_operation_stay_apart(reduced):
    def negates_quotient(module, instruction):
        return module[instruction.operands[0]].opcode == Op.UDiv

    faults = (
        mistaking(Op.UDiv, Op.IMul, lambda _, i: i.operands[0] != i.operands[1]),
        mistaking(Op.SNegate, Op.Not, negates_quotient),
        mistaking(Op.UMod, Op.IMul),
    )
    shift = "; %x = OpShiftLeftLogical %uint %u1 %q"
    assert groups(
        reduced("a", f"%q = OpUDiv %uint %u40 %u7{shift}", *faults),
        reduced("b", f"%q = OpUMod %uint %u40 %u7{shift}", faults[2]),
        reduced("c", "%q = OpUDiv %uint %u7 %u7; %x = OpSNegate %uint %q", *faults[:2]),
    ) == {
        "undefined output: shift with OpUDiv": ["a"],
        "undefined output: shift with OpUMod": ["b"],
        "wrong result with OpSNegate, OpUDiv": ["c"],
    }


def test_a_width_counts_only_if_the_fault_needs_it(reduced):
    of_any, of_long = mistaking(Op.IMul, Op.IAdd), mistaking(Op.IMul, Op.IAdd, is_long)
    assert groups(
        reduced("narrow", PRODUCT, of_any),
        reduced("wide", LONG_PRODUCT, of_any),
        reduced("only wide", LONG_PRODUCT, of_long),
    ) == {
        "wrong result with OpIMul": ["narrow", "wide"],
        "wrong result with 64-bit, OpIMul": ["only wide"],
    }


def test_complaints_about_the_users_of_one_ill_typed_value_meet(reduced):
    def drops_product_by_one(module):
        for each in [i for i in module.walk() if i.opcode == Op.IMul]:
            for user in module.users(each.result_id):
                module.update(
                    user, operands=user.renamed_operands({each.result_id: each.operands[0]})
                )

    product = "%s = OpBitcast %int %u7; %p = OpIMul %uint %s %u1"
    cases = [
        reduced("a", f"{product}; %x = OpUDiv %uint %p %u3", drops_product_by_one),
        reduced("b", f"{product}; %x = OpBitReverse %uint %p", drops_product_by_one),
    ]
    assert len({each.result.signature for each in cases}) == 2
    assert list(groups(*cases).values()) == [["a", "b"]]
    assert cases[0].result.cause.needs == ["OpIMul", "signedness"]
    assert cases[0].result.left == ["OpIMul", "OpUDiv"]


def test_a_scan_is_told_from_a_reduction_and_its_operation_counts_only_if_needed(reduced):
    def exclusive_is_inclusive(module):
        for each in module.walk():
            if Op.GroupNonUniformIAdd <= each.opcode <= Op.GroupNonUniformBitwiseXor:
                module.set_operand(each, 1, min(each.operands[1], 1))

    def reduction_is_exclusive(module):
        for each in module.walk():
            if each.opcode == Op.GroupNonUniformIAdd and each.operands[1] == 0:
                module.set_operand(each, 1, 2)

    scan = "%x = OpGroupNonUniform{} %uint %u3 {} %u7".format
    assert groups(
        reduced("sum", scan("IAdd", "ExclusiveScan"), exclusive_is_inclusive),
        reduced("least", scan("UMin", "ExclusiveScan"), exclusive_is_inclusive),
        reduced("total", scan("IAdd", "Reduce"), reduction_is_exclusive),
    ) == {
        "wrong result with ExclusiveScan, subgroup arithmetic": ["least", "sum"],
        "wrong result with OpGroupNonUniformIAdd, Reduce": ["total"],
    }


def test_a_layout_is_the_cause_and_the_arithmetic_on_its_float_is_not(reduced):
    def ignores_row_major(module):
        for each in module.section(Section.ANNOTATIONS):
            if each.operands[2:] == (Decoration.RowMajor,) and each.opcode == Op.MemberDecorate:
                module.set_operand(each, 2, Decoration.ColMajor)

    code = """%p = OpAccessChain %to_float %buffer %u1 %u0 %u1; %f = OpLoad %float %p
        %g = OpFMul %float %f %scale; %x = OpConvertFToU %uint %g"""
    assert list(groups(reduced("a", code, ignores_row_major))) == ["wrong result with RowMajor"]


def test_passes_that_share_a_fault_meet_and_others_do_not(reduced):
    shared, own = mistaking(Op.IMul, Op.IAdd), mistaking(Op.IMul, Op.ISub)
    shared.passes, own.passes = {"--fold", "--propagate"}, {"--hoist"}
    assert sorted(
        groups(
            reduced("a", PRODUCT, shared, options=["--fold", "--hoist", "--propagate"]),
            reduced("b", PRODUCT, shared, options=["--propagate"]),
            reduced("c", PRODUCT, shared, options=["--hoist", "--propagate", "--fold"]),
            reduced("d", PRODUCT, own, options=["--fold", "--hoist"]),
        ).values()
    ) == [["a", "b", "c"], ["d"]]


def test_a_case_of_an_earlier_release_keeps_its_group_for_later_ones(reduced):
    fault, code = mistaking(Op.UDiv, Op.IMul), "%q = OpUDiv %uint %u40 %u7"
    tails = ("%x = OpCopyObject %uint %q", "%x = OpShiftLeftLogical %uint %u1 %q")
    for number, tail in enumerate(tails):
        new = reduced(f"new{number}", f"{code}; {tail}", fault)
        old = attrs.evolve(new, name="old", result=attrs.evolve(new.result, cause=None))
        (earlier,) = grouped([old])
        (group,) = grouped([new, old], [earlier])
        assert (group.id, group.members[0][0]) == (earlier.id, old)


def test_a_signal_while_the_cause_is_sought_leaves_the_case_unfinished(reduced, monkeypatch):
    def interrupted(*_):
        raise Stopped(StopReason.SIGINT)

    monkeypatch.setattr(Prober, "_run", interrupted)
    entry = reduced("a", PRODUCT, mistaking(Op.IMul, Op.IAdd))
    assert (entry.state, entry.result.cause, grouped([entry])) == (CaseState.STOPPED, None, [])


def test_the_search_for_a_cause_keeps_to_the_budget_of_checks(reduced):
    runs = []
    entry = reduced("a", LONG_PRODUCT, mistaking(Op.IMul, Op.IAdd), runs.append, max_checks=4)
    assert (entry.state, len(runs)) == (CaseState.REDUCED, 4)


def test_wrong_comparisons_are_told_apart_though_they_only_select(reduced):
    select = "%c = Op{} %bool %u3 %u7; %x = OpSelect %uint %c %u1 %u3".format
    assert groups(
        reduced("a", select("ULessThan"), mistaking(Op.ULessThan, Op.UGreaterThan)),
        reduced("b", select("SLessThan"), mistaking(Op.SLessThan, Op.SGreaterThan)),
        reduced("c", select("IEqual"), mistaking(Op.IEqual, Op.INotEqual)),
    ) == {
        "wrong result with OpULessThan": ["a"],
        "wrong result with OpSLessThan": ["b"],
        "wrong result with OpIEqual, OpSelect": ["c"],
    }


def test_a_fault_of_a_minimum_and_its_maximum_takes_a_case_that_shows_only_one(reduced):
    def ignores_sign(module):
        for each in module.walk():
            if each.opcode in (Op.AtomicSMin, Op.AtomicSMax):
                module.update(each, opcode=each.opcode + 1)

    code = """OpStore %out %u1; %n = OpNot %uint %u0; %old = OpAtomicSMin %uint %out %u1 %u0 %n
        %x = OpLoad %uint %out"""
    both = reduced("both", code, ignores_sign)
    one = reduced("one", code, mistaking(Op.AtomicSMin, Op.AtomicUMin))
    assert list(groups(both, one).values()) == [["both", "one"]]
    assert both.result.cause.needs == ["OpAtomicSMax or OpAtomicSMin"]


LOOP = """OpBranch %loop; %loop = OpLabel; %n = OpPhi %uint %u0 %entry %next %loop
    {}; %next = OpIAdd %uint %n %u1; %more = OpULessThan %bool %next %u3
    OpLoopMerge %end %loop None; OpBranchConditional %more %loop %end; %end = OpLabel"""


def test_a_loop_counts_only_if_the_fault_needs_it(reduced):
    def is_of_nonzero(module, instruction):
        return module[instruction.operands[0]].operands != (0,)

    in_loop = LOOP.format("%x = OpIMul %uint %n %u7")
    anywhere = mistaking(Op.IMul, Op.IAdd, is_of_nonzero)
    in_loops = mistaking(Op.IMul, Op.IAdd, lambda _, each: each.home.is_loop_header)
    assert groups(
        reduced("plain", PRODUCT, anywhere),
        reduced("supplied", in_loop, anywhere),
        reduced("needed", in_loop, in_loops),
    ) == {
        "wrong result with OpIMul": ["plain", "supplied"],
        "wrong result with OpIMul, loop": ["needed"],
    }


def test_an_operation_that_would_hide_a_wrong_number_of_trips_is_no_cause(reduced):
    def runs_longer(module):
        for each in module.walk():
            if each.opcode == Op.ULessThan and each.home.is_loop_header:
                bound = module[each.operands[1]]
                module.set_operand(bound, 0, bound.operands[0] + 2)

    in_phi = LOOP.format("%p = OpPhi %uint %u1 %entry %x %loop; %x = OpIMul %uint %p %u7")
    in_memory = LOOP.format("%p = OpLoad %uint %out; %x = OpIAdd %uint %u1 %p; OpStore %out %x")
    cases = reduced("a", in_phi, runs_longer), reduced("b", in_memory, runs_longer)
    assert groups(*cases) == {"wrong result with loop": ["a", "b"]}


def swaps_phis(module):
    for each in module.walk():
        if each.opcode == Op.Phi:
            one, first, other, second = each.operands
            module.update(each, operands=(other, first, one, second))


def test_a_switch_with_two_targets_counts_only_if_a_branch_would_not_do(reduced):
    def of_switches(module):
        if any(each.opcode == Op.Switch for each in module.walk()):
            swaps_phis(module)

    code = """OpSelectionMerge %end None; {}; %then = OpLabel; OpBranch %end; %end = OpLabel
        %x = OpPhi %uint %u1 %entry %u3 %then""".format
    switch = code("OpSwitch %u7 %end 7 %then")
    assert groups(
        reduced("branch", code("OpBranchConditional %true %then %end"), swaps_phis),
        reduced("switch", switch, swaps_phis),
        reduced("only switch", switch, of_switches),
        reduced("empty", code("OpSwitch %u7 %then 7 %end"), of_switches),
    ) == {
        "wrong result with phi, selection": ["branch", "switch"],
        "wrong result with OpSwitch": ["only switch"],
        "wrong result with OpSwitch, empty case": ["empty"],
    }


def test_a_branch_on_a_phi_is_one_cause_whatever_makes_the_phi(reduced):
    def swaps_arms(module):
        for each in module.walk():
            if each.opcode == Op.BranchConditional and module[each.operands[0]].opcode == Op.Phi:
                module.update(each, operands=(each.operands[0], *each.operands[:0:-1]))

    code = """{}; OpSelectionMerge %end None; OpBranchConditional %p %then %end
        %then = OpLabel; OpBranch %end; %end = OpLabel; %x = OpPhi %uint %u1 %b %u3 %then""".format
    in_switch = """OpSelectionMerge %b None; OpSwitch %u1 %b; %b = OpLabel
        %p = OpPhi %bool %true %entry"""
    in_loop = """OpBranch %a; %a = OpLabel; %p = OpPhi %bool %true %entry %p %a
        OpLoopMerge %b %a None; OpBranchConditional %true %b %a; %b = OpLabel"""
    assert groups(
        reduced("switch", code(in_switch), swaps_arms), reduced("loop", code(in_loop), swaps_arms)
    ) == {"wrong result with branch on a phi": ["loop", "switch"]}


def test_joined_arms_are_one_cause_whatever_decides_them(reduced):
    code = """%c = {}; OpSelectionMerge %end None; OpBranchConditional %true %one %other
        %one = OpLabel; OpBranchConditional %c %end %other; %other = OpLabel; OpBranch %end
        %end = OpLabel; %x = OpPhi %uint %u1 %one %u3 %other""".format
    assert groups(
        reduced("a", code("OpCopyObject %bool %true"), swaps_phis),
        reduced("b", code("OpULessThan %bool %u1 %u3"), swaps_phis),
    ) == {"wrong result with joined arms": ["a", "b"]}


@pytest.mark.parametrize(
    "code",
    [
        """OpBranch %loop; %loop = OpLabel; OpLoopMerge %end %next None
        OpBranchConditional %true %body %end; %body = OpLabel; OpSelectionMerge %stay None
        OpBranchConditional %true %end %stay; %stay = OpLabel; OpBranch %next
        %next = OpLabel; OpBranch %loop""",
        """OpSelectionMerge %end None; OpBranchConditional %true %loop %end; %loop = OpLabel
        OpLoopMerge %after %loop None; OpBranchConditional %true %after %loop
        %after = OpLabel; OpBranch %end""",
    ],
    ids=["break", "loop"],
)
def test_an_arm_that_is_a_break_or_a_loop_does_not_join_the_other(code):
    text = SHADER.format(f"{code}; %end = OpLabel; {PRODUCT}".replace("; ", "\n"))
    assert "joined arms" not in visible_in(to_binary(from_text(text)))


def test_shared_memory_that_only_carries_a_value_out_is_no_cause(reduced):
    code = """OpStore %shared %u0; OpSelectionMerge %end None; OpBranchConditional %true %then %end
        %then = OpLabel; %old = OpAtomicUMax %uint %shared %u2 %u0 %u7; OpBranch %end
        %end = OpLabel; OpControlBarrier %u2 %u2 %u264; %x = OpLoad %uint %shared"""

    def swaps_arms(module):
        for each in module.walk():
            if each.opcode == Op.BranchConditional:
                module.update(each, operands=(each.operands[0], *each.operands[:0:-1]))

    assert groups(
        reduced("branch", code, swaps_arms),
        reduced("atomic", code, mistaking(Op.AtomicUMax, Op.AtomicAnd)),
    ) == {
        "wrong result with selection": ["branch"],
        "wrong result with OpAtomicUMax, Workgroup": ["atomic"],
    }


def test_a_wrong_store_to_shared_memory_needs_no_barrier(reduced):
    def stores_zero(module):
        for each in module.walk():
            if (
                each.opcode == Op.Store
                and module.type_of(each.operands[0]).operands[0] == WORKGROUP
            ):
                module.set_operand(each, 1, constant(module, module[each.operands[1]].type_id))

    code = "OpStore %shared %u7; OpControlBarrier %u2 %u2 %u264; %x = OpLoad %uint %shared"
    assert list(groups(reduced("a", code, stores_zero))) == ["wrong result with Workgroup"]


def test_a_fault_that_all_float_arithmetic_shares_is_found_at_its_first_wrong_value(reduced):
    def ignores_second_half(module):
        for each in module.walk():
            if each.opcode in (Op.FAdd, Op.FSub, Op.FMul) and module[each.type_id].operands == (
                16,
            ):
                module.update(each, opcode=Op.FNegate, operands=each.operands[:1])

    code = """%h = Op{} %half %third %third; %f = OpFConvert %float %h
        %p = OpAccessChain %to_float %buffer %u1 %u0 %u0; OpStore %p %f""".format
    cases = [
        reduced(each, code(each), ignores_second_half, stores=False) for each in ("FAdd", "FMul")
    ]
    assert list(groups(*cases)) == ["wrong result with 16-bit, OpFAdd or OpFMul or OpFSub"]


def test_both_sizes_of_a_packing_are_one_cause(reduced):
    def ignores_sign(module):
        for each in module.walk():
            if each.opcode == Op.ExtInst and each.operands[1] in (54, 56):
                module.set_operand(each, 1, each.operands[1] + 1)

    code = """%v = OpCompositeConstruct %vec2 %negative %negative
        %x = OpExtInst %uint %glsl PackSnorm2x16 %v"""
    assert reduced("a", code, ignores_sign).result.cause.needs == ["PackSnorm2x16 or PackSnorm4x8"]


def test_the_two_narrow_widths_meet_and_the_wide_one_does_not(reduced):
    case = reduced("64", LONG_PRODUCT, mistaking(Op.IMul, Op.IAdd, is_long))

    def at(width):
        cause = attrs.evolve(case.result.cause, needs=[f"{width}-bit", "OpIMul"])
        return attrs.evolve(case, name=width, result=attrs.evolve(case.result, cause=cause))

    assert sorted(groups(case, at("8"), at("16")).values()) == [["16", "8"], ["64"]]


def test_a_carry_that_only_supplies_a_value_is_no_cause(reduced):
    code = """%c = OpIAddCarry %pair %u40 %u1; %s = OpCompositeExtract %uint %c 0
        %x = OpUDiv %uint %s %u7"""
    entry = reduced("a", code, mistaking(Op.UDiv, Op.IMul))
    assert list(groups(entry)) == ["wrong result with OpUDiv"]


def test_needs_that_no_edit_has_tested_do_not_part_a_case_from_a_simpler_one(reduced):
    case = reduced("a", PRODUCT, mistaking(Op.IMul, Op.IAdd))

    def needing(name, tested, untested=""):
        needs = sorted(f"{tested} {untested}".split())
        cause = Cause(needs, [], [], needs != ["loop"], untested.split())
        return attrs.evolve(case, name=name, result=attrs.evolve(case.result, cause=cause))

    plain, left = needing("plain", "RowMajor"), needing("left", "RowMajor", "loop Workgroup")
    others = [
        needing("tested", "RowMajor PushConstant"),
        needing("loop", "", "loop"),
        needing("flat", "", "Flat"),
        needing("component", "", "Component"),
        needing("either", "", "Flat Component"),
    ]
    assert [each for each in groups(plain, left, *others).values() if each[1:]] == [
        ["left", "plain"]
    ]
    (earlier,) = grouped([left])
    later = [left, plain, needing("call", "RowMajor", "OpFunctionCall")]
    assert [group.id for group in grouped(later, [earlier])] == [earlier.id]


def test_a_pair_of_operations_is_one_fault_at_any_width(reduced):
    def negates_quotient(module, instruction):
        return module[instruction.operands[0]].opcode == Op.UDiv

    code = "%q = OpUDiv %{0} %{1}7 %{1}3; %n = OpSNegate %{0} %q; %x = Op{2} %uint %n".format
    fault = mistaking(Op.SNegate, Op.Not, negates_quotient)
    at_64 = mistaking(Op.SNegate, Op.Not, lambda m, i: negates_quotient(m, i) and is_long(m, i))
    narrow = reduced("narrow", code("uint", "u", "CopyObject"), fault)
    wide = reduced("wide", code("long", "l", "UConvert"), at_64)
    assert "64-bit" in wide.result.cause.needs
    assert list(groups(narrow, wide).values()) == [["narrow", "wide"]]


def test_a_wrong_load_is_not_put_down_to_arithmetic_that_hides_it_by_chance(reduced):
    def reads_other_row(module):
        for each in module.walk():
            if each.opcode == Op.AccessChain and len(each.operands) == 4:
                module.set_operand(each, 3, each.operands[2])

    code = """%p = OpAccessChain %to_float %buffer %u1 %u0 %u1; %f = OpLoad %float %p
        %g = OpFMul %float %f %scale; %x = OpConvertFToS %uint %g"""
    Path("in.json").write_text(
        '{"version": 1, "buffers": [{"set": 0, "binding": 0, "values": [0, 0, -0.25, 0, -0.25]}]}'
    )
    entry = reduced("a", code, reads_other_row, inputs=Path("in.json"))
    assert list(groups(entry)) == ["wrong result with matrix"]


def test_an_input_keeps_its_bits_when_its_type_changes():
    binary = to_binary(from_text(SHADER.format("%x = OpLoad %uint %out")))
    inputs = b'{"version": 1, "buffers": [{"set": 0, "binding": 0, "values": [4294967295, 0.5]}]}'
    fitted = refitted(with_one_signedness(binary, True), Candidate(binary, inputs))
    assert parse_inputs(fitted).buffers == {(0, 0, 0): (-1, 0.5)}
