"""Text and names go whenever the bug allows, under an old and a current validator."""

import pytest

from spirv_ir import Op, from_binary, to_text
from spirv_reducer.case.measures import remaining_text
from tests.support.modules import FAULTS, assembled, compiled, having, reduced
from tests.support.shaders import complaint, shader
from tests.support.tools import use_current_spirv_tools

pytestmark = pytest.mark.needs("glslangValidator", "spirv-val")


@pytest.fixture(params=["debian", "current"])
def validator(request, monkeypatch):
    if request.param == "current":
        use_current_spirv_tools(monkeypatch)


def text_left(start, check):
    assert complaint(start) == ""
    problem, _ = reduced(start, lambda binary: check(binary) and not complaint(binary))
    return remaining_text(from_binary(problem.best.binary))


def saying(*words):
    return lambda binary: all(word in to_text(from_binary(binary)) for word in words)


@pytest.mark.usefixtures("validator")
def test_source_text_goes_though_its_lines_are_needed():
    start = compiled(FAULTS / "debug-source-kept/shader.comp", "-gVS")
    assert b"ACME-SECRET" in start
    assert text_left(start, saying("DebugLine")) == []


CONTINUED = shader(
    "%35 = OpExtInst %1 %20 DebugLine %32 %31 %31 %30 %31\nOpReturn",
    header="""OpExtension "SPV_KHR_non_semantic_info"
        %20 = OpExtInstImport "NonSemantic.Shader.DebugInfo.100" """,
    annotations="""%21 = OpString "file"
        %22 = OpString "first secret\nsecond secret\n"
        %23 = OpString "third secret\nfourth secret\n"
        %24 = OpString "command line"
        OpModuleProcessed "processed" """,
    types="""%29 = OpTypeInt 32 0
        %30 = OpConstant %29 1
        %31 = OpConstant %29 4
        %32 = OpExtInst %1 %20 DebugSource %21 %22
        %33 = OpExtInst %1 %20 DebugSourceContinued %23
        %34 = OpExtInst %1 %20 DebugBuildIdentifier %24 %30""",
)


@pytest.mark.usefixtures("validator")
@pytest.mark.parametrize(
    ("needed", "left"),
    [
        (["DebugLine"], []),
        (["DebugLine", "DebugSourceContinued", "DebugBuildIdentifier", "OpModuleProcessed"], []),
        (["DebugLine", "fourth"], ["xxxxxxxxxxxx\nfourth secret\n"]),
    ],
)
def test_of_a_continued_source_only_the_lines_that_are_needed_stay(needed, left):
    assert text_left(assembled(CONTINUED), saying(*needed)) == left


def test_every_sort_of_name_is_blanked_if_its_instruction_is_needed():
    text = shader(
        "%25 = OpExtInst %1 %20 1\nOpReturn",
        header="""OpCapability Linkage
            OpExtension "SPV_KHR_non_semantic_info"
            %20 = OpExtInstImport "NonSemantic.Acme" """,
        annotations="""%21 = OpString "a.c"
            OpSource GLSL 450 %21 "source"
            OpSourceContinued "more"
            OpSourceExtension "acme"
            OpName %3 "f"
            OpMemberName %22 0 "m"
            OpDecorate %30 LinkageAttributes "one" Export
            OpDecorate %32 LinkageAttributes "two" Export
            OpMemberDecorateString %22 0 UserSemantic "SECRET" """,
        types="%22 = OpTypeStruct %8",
        functions="\n".join(
            f"%{n} = OpFunction %1 None %2\n%{n + 1} = OpLabel\nOpReturn\nOpFunctionEnd"
            for n in (30, 32)
        ),
        version="1.4",
    ).replace('"main"', '"ab"\nOpEntryPoint Fragment %3 "cd"')
    start = assembled(text)
    assert len(remaining_text(from_binary(start))) == 12

    def named(binary):
        counted = (Op.EntryPoint, Op.Decorate)
        return sum(i.opcode in counted for i in from_binary(binary).walk()) == 4

    others = having(
        *(Op.ExtInst, Op.String, Op.Source, Op.SourceContinued, Op.SourceExtension),
        *(Op.Name, Op.MemberName, Op.MemberDecorateString),
    )
    assert text_left(start, lambda binary: named(binary) and others(binary)) == []


def test_a_name_whose_length_matters_keeps_only_that():
    start = assembled(shader(annotations=f'OpName %3 "{"secret" * 50}"'))
    assert text_left(start, lambda binary: len(binary) > 400) == []
