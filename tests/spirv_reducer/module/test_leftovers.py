"""What a whole reduction must not leave behind."""

import re

import pytest

from spirv_ir import Op, Section, from_binary, to_text
from spirv_ir.analysis.control_flow import ControlFlow
from spirv_ir.analysis.types import member_count
from spirv_ir.enums import Capability
from spirv_reducer.case.measures import has_endless_loop, has_undef
from tests.support.modules import FAULTS, assembled, compiled, having, haystack, reduced
from tests.support.shaders import complaint, shader

pytestmark = pytest.mark.needs("glslangValidator", "spirv-val")


def result_of(start, check, **options):
    problem, answers = reduced(start, check, **options)
    assert problem.errors == 0
    if options.get("keep_valid", True):
        assert {complaint(candidate) for candidate in answers} == {""}
    return from_binary(problem.best.binary)


def glsl(tmp_path, name, source):
    (tmp_path / name).write_text(f"#version 460\n{source}")
    return compiled(tmp_path / name)


def all_of(module, opcode):
    return [instruction for instruction in module.walk() if instruction.opcode == opcode]


@pytest.mark.parametrize(
    ("name", "needed"),
    [("reference.comp", [Op.AtomicIAdd]), ("payload.task", [Op.AtomicIAdd, Op.EmitMeshTasksEXT])],
)
def test_members_behind_a_reference_or_in_a_payload_go(name, needed):
    result = result_of(compiled(FAULTS / "struct-behind-pointer" / name), having(*needed))
    assert all(len(struct.operands) == 1 for struct in all_of(result, Op.TypeStruct))


MEMBERS = "vec4 a; mat4 b; int c; float d;"
STRUCT_USERS = {
    "list.comp": (
        f"""#extension GL_EXT_buffer_reference : require
        #extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
        layout(buffer_reference) buffer Node;
        layout(buffer_reference, std430) buffer Node {{ {MEMBERS} Node next; }};
        layout(push_constant) uniform Roots {{ uint64_t address; }};
        void main() {{ atomicAdd(Node(address).next.c, 1); }}""",
        [Op.AtomicIAdd, Op.ConvertUToPtr],
    ),
    "length.comp": (
        f"""layout(binding = 0) buffer B {{ {MEMBERS} int rest[]; }};
        void main() {{ c = rest.length(); }}""",
        [Op.ArrayLength],
    ),
    "call.rgen": (
        f"""#extension GL_EXT_ray_tracing : require
        struct Data {{ {MEMBERS} }};
        layout(location = 0) callableDataEXT Data data;
        void main() {{ data.c = 1; executeCallableEXT(0, 0); }}""",
        [Op.ExecuteCallableKHR],
    ),
}


@pytest.mark.parametrize("name", STRUCT_USERS)
def test_members_go_whatever_takes_the_struct_s_address(tmp_path, name):
    source, needed = STRUCT_USERS[name]
    result = result_of(glsl(tmp_path, name, source), having(*needed))
    assert all(len(struct.operands) <= 2 for struct in all_of(result, Op.TypeStruct))
    assert not all_of(result, Op.TypeMatrix)


KERNEL = (FAULTS / "kernel-params/kernel.spvasm").read_text()
LIBRARY = KERNEL.replace("OpCapability Int64", "OpCapability Int64\nOpCapability Linkage").replace(
    'OpEntryPoint Kernel %main "tally"', 'OpDecorate %main LinkageAttributes "tally" Export'
)


@pytest.mark.parametrize("text", [KERNEL, LIBRARY], ids=["kernel", "export"])
def test_unused_parameters_go_with_their_types(text):
    result = result_of(assembled(text), having(Op.BitCount))
    assert len(all_of(result, Op.FunctionParameter)) <= 1
    assert not all_of(result, Op.TypePointer) + all_of(result, Op.TypeFloat)


@pytest.mark.parametrize("least", [1, 2, 1000, 4096])
def test_an_array_is_as_short_as_the_bug_allows(least):
    def lengths(module):
        return [member_count(module, array.result_id) for array in all_of(module, Op.TypeArray)]

    start = compiled(FAULTS / "array-length/shader.comp")
    result = result_of(start, lambda binary: any(n >= least for n in lengths(from_binary(binary))))
    assert lengths(result) == [least]


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (
            (FAULTS / "no-validate-kernel/kernel.spvasm").read_text(),
            {Capability.Addresses, Capability.Kernel},
        ),
        (
            shader("%20 = OpBitCount %8 %11\nOpReturn", header="OpCapability Int64"),
            {Capability.Shader},
        ),
        (
            shader("%20 = OpBitCount %8 %11\nOpReturn", header="OpCapability Geometry").replace(
                "Fragment", "Geometry"
            ),
            {Capability.Shader, Capability.Geometry},
        ),
    ],
    ids=["kernel", "shader", "geometry"],
)
def test_without_validation_the_memory_model_and_the_stage_keep_their_capabilities(text, left):
    result = result_of(assembled(text), having(Op.BitCount), keep_valid=False)
    assert {each.operands[0] for each in result.section(Section.CAPABILITIES)} == left


def test_a_hint_that_is_needed_keeps_no_other_and_no_high_id():
    text = to_text(from_binary(haystack(100, 2)))
    text = re.sub(r"(OpFunction \S+) None", r"\1 DontInline", text)
    start = assembled(re.sub(r"(OpLoopMerge \S+ \S+) None", r"\1 Unroll", text))
    result = result_of(start, lambda binary: "Unroll" in to_text(from_binary(binary)))
    assert "DontInline" not in to_text(result)
    assert result.bound == len(result.def_use.definitions) + 1


@pytest.mark.parametrize("needed", [[Op.BitReverse], [Op.LoopMerge], [Op.LoopMerge, Op.IMul]])
def test_no_undefined_value_or_endless_loop_is_left(needed):
    result = result_of(haystack(200, 2), having(*needed))
    assert (has_undef(result), has_endless_loop(result)) == (False, False)


@pytest.mark.parametrize("finding", [has_undef, has_endless_loop])
def test_an_undefined_value_or_endless_loop_that_is_needed_stays(finding):
    text = to_text(from_binary(haystack(60, 1))).replace("OpConstant %8 1", "OpUndef %8")
    start = assembled(re.sub(r"(OpLoopMerge.*\s+OpBranchConditional) \S+", r"\1 %6", text))
    assert finding(result_of(start, lambda binary: finding(from_binary(binary))))


NESTINGS = {
    "else if": lambda n: (f"if (a == {n}) b = {n}; else ", ""),
    "if": lambda n: (f"if (a != {n}) {{ b++;", "}"),
    "loop": lambda n: (f"while (b < {n}) {{ b++;", "}"),
    "switch": lambda n: (f"switch (a) {{ case 0: b++; break; case {n + 1}: {{", "} }"),
}


@pytest.mark.parametrize("nesting", NESTINGS)
def test_deep_nesting_takes_a_few_analyses_for_each_check(tmp_path, monkeypatch, nesting):
    openings, closings = zip(*map(NESTINGS[nesting], range(60)), strict=True)
    body = f"int a = d[0], b = 0; {' '.join(openings)} b = bitCount(a); {''.join(closings)}"
    source = f"layout(binding = 0) buffer B {{ int d[]; }};\nvoid main() {{ {body} d[0] = b; }}"
    start, analyses, analyse = glsl(tmp_path, "deep.comp", source), [], ControlFlow.__init__
    monkeypatch.setattr(
        ControlFlow, "__init__", lambda *arguments: analyses.append(analyse(*arguments))
    )
    problem, answers = reduced(start, having(Op.BitCount))
    assert problem.best.instructions <= 12
    assert len(answers) <= 60
    assert len(analyses) <= 3 * len(answers)


@pytest.mark.parametrize("allowed", [(Op.SpecConstant,), (Op.ConstantNull,)])
def test_a_function_that_only_supplies_a_defined_value_goes(allowed):
    def reverses_defined_value(binary):
        module = from_binary(binary)
        operands = (module[i.operands[0]] for i in all_of(module, Op.BitReverse))
        return any(each.opcode in (Op.FunctionCall, *allowed) for each in operands)

    text = shader(
        "%20 = OpFunctionCall %8 %40\n%21 = OpBitReverse %8 %20\nOpReturn",
        types="%30 = OpTypeFunction %8",
        functions="%40 = OpFunction %8 None %30\n%41 = OpLabel\nOpReturnValue %11\nOpFunctionEnd",
    )
    assert len(result_of(assembled(text), reverses_defined_value).functions) == 1


def test_a_function_that_cannot_be_inlined_becomes_the_entry_point():
    def reverses_in_function_40(binary):
        reversals = all_of(from_binary(binary), Op.BitReverse)
        return any(each.function.id == 40 for each in reversals)

    body = "%41 = OpLabel\n%42 = OpBitReverse %8 %11\nOpReturn\nOpFunctionEnd"
    text = shader(
        "%20 = OpFunctionCall %1 %40\nOpReturn", functions=f"%40 = OpFunction %1 None %2\n{body}"
    )
    assert [f.id for f in result_of(assembled(text), reverses_in_function_40).functions] == [40]


def test_a_block_that_unreachable_code_enters_does_not_become_a_continue_target():
    blocks = {
        21: "OpLoopMerge %24 %23 None\nOpBranchConditional %6 %22 %24",
        22: "%50 = OpBitReverse %8 %11\nOpBranch %23",
        23: "OpBranch %21",
        24: "OpReturn",
        25: "OpBranch %22",
    }
    body = "\n".join(f"%{label} = OpLabel\n{code}" for label, code in blocks.items())
    _, answers = reduced(assembled(shader(f"OpBranch %21\n{body}")), bool, only=["blocks"])
    assert not any(map(complaint, answers))
