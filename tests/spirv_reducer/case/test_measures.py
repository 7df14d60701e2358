import pytest

from spirv_ir import from_text
from spirv_reducer.case.measures import has_endless_loop, has_undef, remaining_text
from tests.support.shaders import shader


def test_every_sort_of_text_is_listed_once():
    text = shader(
        header="""OpExtension "acme extension"
            %20 = OpExtInstImport "NonSemantic.Acme" """,
        annotations="""%21 = OpString "file"
            OpSource GLSL 450 %21 "source"
            OpSourceContinued "more source"
            OpSourceExtension "source extension"
            OpName %3 "name"
            OpName %4 "name"
            OpName %5 "SPV_ACME_name"
            OpMemberName %22 0 "member"
            OpModuleProcessed "command line"
            OpDecorate %3 LinkageAttributes "export" Export
            OpDecorateString %22 UserTypeGOOGLE "user type"
            OpMemberDecorateString %22 0 UserSemantic "semantic" """,
        types='%22 = OpTypeStruct %8\n%23 = OpTypeOpaque "opaque"',
    ).replace('"main"', '"entry"')
    assert remaining_text(from_text(text)) == list(dict.fromkeys(text.split('"')[1::2]))


def test_blanks_and_standard_names_are_not_listed():
    text = shader(
        header="""OpExtension "SPV_KHR_non_semantic_info"
            %20 = OpExtInstImport "GLSL.std.450"
            %21 = OpExtInstImport "NonSemantic.ClspvReflection.5" """,
        annotations='%22 = OpString ""\n%23 = OpString "xx\nxxx"\nOpName %3 "x12"',
    )
    assert remaining_text(from_text(text)) == []


def test_an_undefined_value_is_found_anywhere():
    assert not has_undef(from_text(shader()))
    assert has_undef(from_text(shader(types="%20 = OpUndef %8")))
    assert has_undef(from_text(shader("%20 = OpUndef %8\nOpReturn")))


@pytest.mark.parametrize(
    ("entry", "body", "is_endless"),
    [
        ("OpBranch %21", "OpBranch %23", True),
        ("OpBranch %21", "OpBranch %24", False),
        ("OpBranch %21", "OpKill", False),
        ("OpBranch %21", "OpBranchConditional %6 %23 %24", True),
        ("OpBranch %21", "OpBranchConditional %7 %23 %24", False),
        ("OpBranch %21", "OpBranchConditional %20 %23 %24", False),
        ("OpBranch %21", "OpSwitch %11 %24 1 %23", True),
        ("OpBranch %21", "OpSwitch %10 %24 1 %23", False),
        ("OpBranchConditional %20 %21 %24", "OpBranch %23", True),
        ("OpBranchConditional %7 %21 %24", "OpBranch %23", False),
    ],
)
def test_a_loop_is_endless_if_it_can_be_entered_but_not_left(entry, body, is_endless):
    code = f"""%20 = OpLogicalNot %5 %6
        {entry}
        %21 = OpLabel
        OpLoopMerge %24 %23 None
        OpBranch %22
        %22 = OpLabel
        {body}
        %23 = OpLabel
        OpBranch %21
        %24 = OpLabel
        OpReturn"""
    assert has_endless_loop(from_text(shader(code))) == is_endless
