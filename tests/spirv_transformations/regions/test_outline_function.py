import pytest

from spirv_transformations.regions.outline_function import OutlineFunction
from tests.support.shaders import shader
from tests.support.steps import check_applies, check_rejects, prepare


def outline(entry, last, inputs=(), outputs=()):
    return OutlineFunction(entry, last, 70, 71, 72, 73, 74, 75, inputs, outputs)


def chain(first="", second="", third="", **parts):
    """Three blocks in a row: %4, %20 and %21."""
    body = f"{first}\nOpBranch %20\n%20 = OpLabel\n{second}\nOpBranch %21\n%21 = OpLabel\n{third}"
    return shader(body + "\nOpReturn", **parts)


POINTER = "%25 = OpTypePointer Function %8"
VARIABLE = "%30 = OpVariable %25 Function"


def test_a_region_without_results_reuses_a_function_type_and_passes_on_dead():
    callee = "%72 = OpFunction %1 None %2\n%73 = OpLabel\nOpNop\nOpReturn\nOpFunctionEnd"
    after = chain(second="%74 = OpFunctionCall %1 %72", functions=callee)
    facts = check_applies(outline(20, 20), chain(second="OpNop"), after, lambda f: f.mark_dead(20))
    assert facts.is_dead(73)
    assert not facts.is_livesafe(72)


def test_inputs_become_parameters_and_outputs_a_struct():
    def module(region, end_of_region, types="", callee=""):
        function = f"""
            %40 = OpFunction %1 None %26
            %41 = OpFunctionParameter %8
            %42 = OpLabel
            %30 = OpVariable %25 Function
            %31 = OpIAdd %8 %10 %11
                  OpBranch %43
            %43 = OpLabel
                  {region}
                  OpSelectionMerge %48 None
                  OpBranchConditional %34 %47 %48
            %47 = OpLabel
                  OpBranch %48
            %48 = OpLabel
            %35 = OpPhi %8 %32 {end_of_region} %10 %47
                  OpReturn
                  OpFunctionEnd
        """
        return shader(
            annotations='OpName %32 "sum"',
            types=f"{POINTER}\n%26 = OpTypeFunction %1 %8\n{types}",
            functions=function + callee,
        )

    region = """
        %32 = OpIAdd %8 %31 %41
              OpSelectionMerge %45 None
              OpBranchConditional %6 %44 %45
        %44 = OpLabel
              OpStore %30 %32
              OpBranch %45
        %45 = OpLabel
        %33 = OpPhi %8 %32 %43 %31 %44
              OpBranch %46
        %46 = OpLabel
        %34 = OpIEqual %5 %33 %10
    """
    call = """
        %74 = OpFunctionCall %70 %72 %41 %30 %31
        %32 = OpCompositeExtract %8 %74 0
        %34 = OpCompositeExtract %5 %74 1
    """
    types = "%70 = OpTypeStruct %8 %5\n%71 = OpTypeFunction %70 %8 %25 %8"
    callee = """
          %72 = OpFunction %70 None %71
        %1000 = OpFunctionParameter %8
          %80 = OpFunctionParameter %25
        %1001 = OpFunctionParameter %8
          %73 = OpLabel
        %1002 = OpIAdd %8 %1001 %1000
                OpSelectionMerge %45 None
                OpBranchConditional %6 %44 %45
          %44 = OpLabel
                OpStore %80 %1002
                OpBranch %45
          %45 = OpLabel
          %33 = OpPhi %8 %1002 %73 %1001 %44
                OpBranch %46
          %46 = OpLabel
          %84 = OpIEqual %5 %33 %10
          %75 = OpCompositeConstruct %70 %1002 %84
                OpReturnValue %75
                OpFunctionEnd
    """
    facts = check_applies(
        outline(43, 46, ((30, 80),), ((34, 84), (33, 83))),
        module(region, "%46"),
        module(call, "%43", types, callee),
        lambda facts: (facts.mark_livesafe(40), facts.mark_irrelevant_pointee(30)),
    )
    assert facts.is_livesafe(72)
    assert facts.has_irrelevant_pointee(80)
    assert not facts.is_dead(73)


def test_unused_ids_raise_the_bound_unless_a_later_pair_overrides_them():
    module, context = prepare(chain())
    outline(20, 20, ((30, 95), (30, 90))).apply(module, context)
    assert module.bound == 91


LOOP = chain(second="OpBranch %22\n%22 = OpLabel\nOpLoopMerge %21 %22 None").replace(
    "OpBranch %21", "OpBranchConditional %7 %22 %21"
)
SUM, USE = "%31 = OpIAdd %8 %10 %11", "%32 = OpCopyObject %8 %31"
ALIAS, STORE = "%31 = OpCopyObject %25 %30", "OpStore %31 %10"
NOTES = {"header": 'OpExtension "SPV_KHR_non_semantic_info"\n%26 = OpExtInstImport "NonSemantic.X"'}
NOTE, NOTE_USE = "%31 = OpExtInst %1 %26 1", "%32 = OpExtInst %1 %26 1 %31"
ONE_ARM = f"""
          OpSelectionMerge %23 None
          OpBranchConditional %6 %22 %23
    %22 = OpLabel
          {SUM}
          OpBranch %23
    %23 = OpLabel
"""
REJECTIONS = {
    "%21 is not fresh": (outline(20, 20, ((99, 21),)), chain()),
    "given twice": (outline(20, 20, (), ((99, 70),)), chain()),
    "has variables": (outline(4, 20), chain(VARIABLE, types=POINTER)),
    "has phis": (outline(20, 20), chain(second="%31 = OpPhi %8 %10 %4")),
    "entry is a loop header": (outline(22, 21), LOOP),
    "exit is a loop header": (outline(20, 22), LOOP),
    "exit is a merge block": (outline(20, 21), LOOP),
    "%20 has an unreachable predecessor": (
        outline(20, 20),
        chain(third="OpReturn\n%22 = OpLabel\nOpBranch %20\n%23 = OpLabel"),
    ),
    "computed pointer": (outline(20, 20), chain(f"{VARIABLE}\n{ALIAS}", STORE, types=POINTER)),
    "input %31 is void": (outline(20, 20), chain(NOTE, NOTE_USE, **NOTES)),
    "is a pointer": (outline(20, 20), chain(VARIABLE, ALIAS, STORE, types=POINTER)),
    "or void": (outline(20, 20), chain("", NOTE, NOTE_USE, **NOTES)),
    "not always computed": (outline(20, 21), chain("", ONE_ARM, f"OpReturn\n%24 = OpLabel\n{USE}")),
    "only suits its present instruction": (
        outline(20, 20),
        chain("", SUM, USE, annotations="OpDecorate %31 NoSignedWrap", version="1.4"),
    ),
}


@pytest.mark.parametrize("reason", REJECTIONS)
def test_rejects(reason):
    check_rejects(*REJECTIONS[reason], reason)
