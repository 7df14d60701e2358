"""Reading a whole script."""

import re
from collections.abc import Callable
from pathlib import Path

from spirv_reducer.amber.reader import pipelines, resources
from spirv_reducer.amber.reader.commands import COMMANDS, read_command
from spirv_reducer.amber.reader.tokens import FILE_END, LINE_END, Tokens, shown
from spirv_reducer.amber.script import Script, ScriptError
from spirv_reducer.case.loading import read_file
from spirv_reducer.case.wrong_formats import explain_wrong_format
from spirv_reducer.errors import UsageError

MAX_SCRIPT_BYTES = 64 << 20
MAX_DECLARATIONS = 4096

_OTHER_COMMANDS = ("STRUCT", "VIRTUAL_FILE", "ACCELERATION_STRUCTURE", "CLEAR_STENCIL")
_VKSCRIPT_SECTION = re.compile(r"^\[(?:require|test|[a-z ]{1,30} shader[a-z ]{0,20})\]", re.M)


def read_script(path: Path) -> Script:
    """Raises `UsageError`."""
    return parse_script(read_file(path), str(path))


def parse_script(data: bytes, file: str = "the script") -> Script:
    if len(data) > MAX_SCRIPT_BYTES:
        raise UsageError(f"{file}: it is larger than the limit of {MAX_SCRIPT_BYTES >> 20} MiB")
    text = re.sub(r"\r\n?", "\n", data.decode("utf-8-sig", errors="surrogateescape"))
    if not text.lstrip().startswith("#!amber"):
        raise ScriptError(file, 1, _what_it_is(data, text))
    tokens, script, declarations = Tokens(file, text), Script(file), 0
    while (word := tokens.take()) != FILE_END:
        if word in COMMANDS or word == "REPEAT":
            read_command(tokens, script, word)
        elif word in _DECLARATIONS:
            if (declarations := declarations + 1) > MAX_DECLARATIONS:
                raise tokens.error(f"there are over {MAX_DECLARATIONS:,} declarations, the limit")
            _DECLARATIONS[word](tokens, script)
        elif word in _OTHER_COMMANDS:
            raise tokens.unsupported(word)
        elif word != LINE_END:
            raise tokens.error(f"{shown(word)} is not a command of AmberScript")
    pipelines.finish_pipelines(tokens, script)
    return script


def _what_it_is(data: bytes, text: str) -> str:
    if _VKSCRIPT_SECTION.search(text):
        return "it is VkScript, and shrink reads only AmberScript, which starts with #!amber"
    is_wide = b"\0" in data[:8]  # A script holds GLSL, so only its encoding can be told.
    return (is_wide and explain_wrong_format(data)) or "it does not start with #!amber"


def _read_requirement(tokens: Tokens, script: Script) -> None:
    """A device is asked for what the module needs, so few of these matter."""
    script.features.add(tokens.name("a feature or an extension"))
    tokens.end_line()


def _read_engine_data(tokens: Tokens, script: Script) -> None:
    tokens.keyword("ENGINE_DATA")
    tokens.keyword("fence_timeout_ms")
    tokens.integer()
    tokens.end_line()


_DECLARATIONS: dict[str, Callable[[Tokens, Script], None]] = {
    "SHADER": pipelines.read_shader,
    "PIPELINE": pipelines.read_pipeline,
    "DERIVE_PIPELINE": pipelines.read_derived_pipeline,
    "BUFFER": resources.read_buffer,
    "IMAGE": resources.read_image,
    "SAMPLER": resources.read_sampler,
    "SET": _read_engine_data,
    **dict.fromkeys(
        ("DEVICE_FEATURE", "DEVICE_PROPERTY", "DEVICE_EXTENSION", "INSTANCE_EXTENSION"),
        _read_requirement,
    ),
}
