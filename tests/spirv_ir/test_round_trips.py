import struct
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spirv_ir import count_instructions, from_binary, from_text, to_binary, to_text
from tests.support.conformance import MODULES
from tests.support.shaders import UNUSUAL, shader

each_module = pytest.mark.parametrize("path", MODULES, ids=lambda path: path.stem)
HEADER_BYTES = 20  # text carries neither the generator nor a bound above the highest id


def assembled(text, version):
    command = ["spirv-as", "--preserve-numeric-ids", "--target-env", f"spv1.{version[1]}"]
    return subprocess.check_output([*command, "-o", "-", "-"], input=text.encode())


def swapped(data):
    count = len(data) // 4
    return struct.pack(f">{count}I", *struct.unpack(f"<{count}I", data))


@each_module
def test_a_module_survives_binary_in_either_byte_order_and_text(path):
    module = from_binary(path.read_bytes())
    binary = to_binary(module)
    assert to_binary(from_binary(binary)) == binary
    assert to_binary(module, big_endian=True) == swapped(binary)
    assert to_binary(from_binary(swapped(path.read_bytes()))) == binary
    assert to_binary(from_text(to_text(module)))[HEADER_BYTES:] == binary[HEADER_BYTES:]
    # Like spirv-fuzz, the writer leaves out line instructions that change nothing.
    assert binary == path.read_bytes() or any(i.lines for i in module.walk())


@each_module
@pytest.mark.needs("spirv-as", "spirv-dis")
def test_spirv_as_reads_our_text_and_we_read_that_of_spirv_dis(path):
    module = from_binary(path.read_bytes())
    body = to_binary(module)[HEADER_BYTES:]
    assert assembled(to_text(module), module.version)[HEADER_BYTES:] == body
    theirs = subprocess.check_output(["spirv-dis", "--raw-id", path], text=True)
    assert to_binary(from_text(theirs))[HEADER_BYTES:] == body


@pytest.mark.needs("spirv-as")
def test_strings_wide_numbers_masks_and_lines_are_read_as_spirv_as_reads_them():
    binary = assembled(UNUSUAL, (1, 3))
    for text in (UNUSUAL, UNUSUAL.replace("\n    ", "\r\n\t"), to_text(from_binary(binary))):
        assert to_binary(from_text(text))[HEADER_BYTES:] == binary[HEADER_BYTES:]


def test_literals_are_not_taken_for_ids():
    module = from_binary(to_binary(from_text(UNUSUAL)))
    assert module[41].operand_ids == [28, 12, 13]
    assert module[25].operand_ids == [10, 11]
    store, _, switch = module.block(4).instructions[-3:]
    assert store.operand_ids == [40, 10]
    assert switch.operand_ids == [23, 43, 42, 42]


@pytest.mark.parametrize("width", [16, 32, 64])
@given(st.data())
def test_every_bit_of_a_float_survives_text(width, data):
    module = from_text(f"OpMemoryModel Logical GLSL450 \n %1 = OpTypeFloat {width}")
    words = data.draw(st.binary(min_size=width // 8, max_size=width // 8)).ljust(4, b"\0")
    binary = to_binary(module) + struct.pack("<HHII", 43, 3 + len(words) // 4, 1, 2) + words
    assert to_binary(from_text(to_text(from_binary(binary)))).endswith(words)


@pytest.mark.parametrize("minor", range(7))
def test_the_version_is_kept(minor):
    module = from_binary(to_binary(from_text(shader(version=f"1.{minor}"))))
    assert module.version == from_text(to_text(module)).version == (1, minor)


def test_named_ids_get_the_lowest_numbers_left():
    module = from_text("OpMemoryModel Logical GLSL450 \n %a = OpTypeBool \n %1 = OpUndef %a")
    assert module[1].type_id == 2


def test_a_repeated_decoration_is_written_once():
    once, twice = (from_text(shader(annotations="OpDecorate %8 Flat \n" * n)) for n in (1, 2))
    assert to_binary(once) == to_binary(twice)
    assert count_instructions(to_binary(twice)) == len(list(twice.walk())) - 1


@pytest.mark.parametrize(
    ("extended_set", "name", "number"),
    [
        ("NonSemantic.ClspvReflection.5", "ArgumentInfo", 2),
        ("NonSemantic.Shader.DebugInfo.101", "DebugSource", 35),
    ],
)
def test_any_version_of_a_versioned_set_has_names(extended_set, name, number):
    text = shader(
        header=f'%20 = OpExtInstImport "{extended_set}"',
        annotations='%21 = OpString "a"',
        types=f"%22 = OpExtInst %1 %20 {name} %21",
    )
    module = from_binary(to_binary(from_text(text)))
    assert module[22].operands == (20, number, 21)
    assert f"{name} %21" in to_text(module)
