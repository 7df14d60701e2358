"""Loading inputs in the forms in which people have them."""

import hashlib
import subprocess
from pathlib import Path

import pytest

from spirv_ir import Op, Section, from_binary, from_text, to_binary
from spirv_ir.literals import string_value
from spirv_reducer.case.loading import load_bytes, load_case, load_exactly, load_steps_or_module
from spirv_reducer.errors import UsageError
from spirv_transformations.recording import to_json_recording
from tests.support.commands import ORIGINAL, ROOT, STEPS, shrink
from tests.support.shaders import complaint, shader

pytestmark = pytest.mark.usefixtures("scratch")

FAULTS = ROOT / "tests/data/faults"
HEADERLESS = FAULTS / "headerless-text/shader.spvasm"

ODD_STRING = "a\xa0b\r\n\ufeff\u200b; \x1b[1m\t\n```\n\u2028"
TEXT = '; SPIR-V\n; it has a " in a comment\n' + shader(annotations='%30 = OpString "@"')
PASTED = {
    "CR": lambda text: text.replace("\n", "\r"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CRCRLF": lambda text: text.replace("\n", "\r\r\n"),
    "non-breaking spaces": lambda text: text.replace(" ", "\xa0"),
    "other spaces": lambda text: text.replace("  ", "\u2003\u3000").replace(" ", "\u202f"),
    "tabs": lambda text: text.replace(" ", "\t"),
    "zero-width spaces": lambda text: text.replace("Op", "\u200bOp").replace("%", "%\u200b"),
    "byte-order marks": lambda text: "\ufeff\ufeff" + text.replace("\n", "\n\ufeff"),
    "colours": lambda text: text.replace(" ", "\x1b[0m \x1b[1;30m").replace("\n", "\x1b[K\n"),
    "a prompt": lambda text: f'$ spirv-dis "my shader.spv\n{text}',
    "Markdown": lambda text: f"```spirv\n{text}\n```\n",
}


@pytest.mark.parametrize("form", PASTED)
def test_pasted_assembly_gives_the_same_module_with_its_strings_untouched(form):
    module = from_binary(load_bytes(PASTED[form](TEXT).replace("@", ODD_STRING).encode()).module)
    assert string_value(module[30].operands[0]) == ODD_STRING
    assert to_binary(module) == to_binary(from_text(TEXT.replace("@", ODD_STRING)))
    assert module.version == (1, 3)


@pytest.mark.parametrize("form", ["CR", "CRLF", "colours"])
def test_an_error_in_pasted_assembly_has_its_line(form):
    with pytest.raises(UsageError, match=r"line 3: OpNope is unknown"):
        load_bytes(PASTED[form]("OpCapability Shader\n\n OpNope \n").encode())


@pytest.mark.needs("spirv-dis")
def test_the_colours_of_the_disassembler_stay_out_of_strings():
    binary = to_binary(from_text(TEXT))
    coloured = subprocess.check_output(["spirv-dis", "--color", "--raw-id", "-"], input=binary)
    assert b'"\x1b[' in coloured
    assert load_bytes(coloured).module == binary


@pytest.mark.parametrize(("environment", "minor"), [(None, 0), ("vulkan1.1", 3), ("misspelt", 0)])
def test_text_without_a_version_follows_the_environment_or_else_its_contents(environment, minor):
    modules = (
        load_case(HEADERLESS, target_env=environment).module,
        load_exactly(HEADERLESS, target_env=environment).module,
        load_steps_or_module(HEADERLESS, environment),
        load_bytes(HEADERLESS.read_bytes(), target_env=environment).module,
    )
    assert {from_binary(module).version for module in modules} == {(1, minor)}


def test_a_stated_version_holds_unless_it_is_in_a_string():
    assert from_binary(load_bytes(TEXT.encode(), target_env="spv1.0").module).version == (1, 3)
    quoted = TEXT.replace("; Version: 1.3", "").replace("@", "\n; Version: 1.5\n")
    assert from_binary(load_bytes(quoted.encode()).module).version == (1, 0)


@pytest.mark.needs("spirv-val")
def test_a_big_endian_module_loads_as_little_endian_under_the_digest_of_its_file():
    swapped = to_binary(from_binary(ORIGINAL), big_endian=True)
    case = load_bytes(swapped)
    assert (case.module, complaint(case.module)) == (ORIGINAL, "")
    assert case.digest == hashlib.sha256(hashlib.sha256(swapped).digest()).hexdigest()


@pytest.mark.needs("spirv-val", "spirv-dis")
def test_text_without_a_version_reduces():
    check = """sh -c 'spirv-dis "$0" | grep -q OpBitCount'"""
    assert shrink("-j1", "--interesting", check, HEADERLESS, "-o", "out").status == 0
    result = from_binary(Path("out/variant.spv").read_bytes())
    assert Op.BitCount in {i.opcode for i in result.walk()}
    assert not result.section(Section.ANNOTATIONS)


def test_bytes_load_as_their_files_do():
    files = load_case(ROOT / "bugs/quick-start")
    case = load_bytes(*(path.read_bytes() for path in files.files))
    assert (case.module, case.steps, case.facts) == (files.module, files.steps, files.facts)
    assert (case.digest, case.files) == (files.digest, ())


RECORDING = to_json_recording(STEPS).encode()


@pytest.mark.parametrize(
    ("cause", "contents"),
    [
        ("needs its original", [RECORDING]),
        ("an original goes with a recording", [ORIGINAL, ORIGINAL]),
        ("^the original: it is empty", [RECORDING, b""]),
        ("^the original: it is GLSL", [RECORDING, b"#version 450"]),
        ("^the facts: it is UTF-16", [RECORDING, ORIGINAL, "{}".encode("utf-16")]),
        ("^the input: it is not a recording", [b"Dear maintainers,"]),
        ("^the input: .* the key 'gl_Position' is unknown", [b'{"gl_Position": 1}']),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_bytes_are_named_by_their_part(cause, contents):
    with pytest.raises(UsageError, match=cause):
        load_bytes(*contents)


SOURCES = [
    ("GLSL source.*glslangValidator", (FAULTS / "pasted-forms/shader.comp").read_text()),
    ("GLSL source", "/* A licence. */\r\n  # version 310 es\r\n"),
    ("GLSL source", "layout(location = 0) out vec4 colour;"),
    ("HLSL or Slang source.*dxc -spirv", "[numthreads(1, 1, 1)]\nvoid main() {}"),
    ("HLSL or Slang", "[[vk::location(0)]] float3 main() : SV_Target { return 0; }"),
    ("HLSL or Slang", "RWStructuredBuffer<int> data;"),
    ("is Slang source.*slangc", 'import lights;\n[shader("compute")] void main() {}'),
    ("WGSL source.*naga", "@compute @workgroup_size(1)\nfn main() { let a = vec4(0); }"),
    ("WGSL source", "@group(0) @binding(0) var<storage> data: array<u32>;"),
    ("Metal source", "#include <metal_stdlib>\nkernel void main0() { float4 a; }"),
    ("OpenCL C source", "__kernel void add(__global float4 *a) {}"),
    ("hexadecimal text", "{0x07230203,0x00010000,0x000d000b,"),
]


@pytest.mark.parametrize(("cause", "source"), SOURCES, ids=range(len(SOURCES)))
def test_source_is_refused_as_what_it_is(cause, source):
    Path("input.txt").write_text(source)
    with pytest.raises(UsageError, match=rf"^input\.txt: .*{cause}"):
        load_case(Path("input.txt"))


@pytest.mark.parametrize("encoding", ["UTF-16", "UTF-16LE", "UTF-16BE", "UTF-32"])
@pytest.mark.parametrize("text", [TEXT, RECORDING.decode()], ids=["assembly", "recording"])
def test_wide_text_is_refused_with_the_command_that_converts_it(encoding, text):
    with pytest.raises(UsageError, match=f"iconv -f {encoding} -t UTF-8"):
        load_bytes(text.encode(encoding))


@pytest.mark.needs("glslangValidator")
def test_a_listing_is_refused_although_it_quotes_its_source():
    source = FAULTS / "pasted-forms/shader.comp"
    listing = subprocess.check_output(["glslangValidator", "-V", "-H", "-g", source])
    with pytest.raises(UsageError, match="listing from `glslang -H`"):
        load_bytes(listing)
