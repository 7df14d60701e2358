"""From a script's shaders to modules."""

import re
import shutil
import textwrap

from spirv_ir import FormatError, from_binary, from_text, to_binary
from spirv_ir.versions import environment_version
from spirv_reducer.amber.script import Script, ScriptError, Shader
from spirv_reducer.process.trial import lone_trial

_SECONDS_TO_COMPILE = 60
_SUFFIXES = {"compute": "comp", "vertex": "vert", "fragment": "frag"}
_VULKAN_FOR_SPIRV = ("1.0", "1.1", "1.1", "1.1", "1.2", "1.2", "1.3")
"""By the minor version."""
_COMPILERS = ("glslangValidator", "glslang", "glslc")


def compiled(script: Script, shader: Shader, default_env: str | None = None) -> bytes:
    """Raises `ScriptError`. An error in the shader's text has the script's line."""
    environment = shader.target_env or default_env
    version = environment_version(environment or "spv1.0")
    if version is None:
        raise ScriptError(script.file, shader.line, f"TARGET_ENV {environment!r:.40} is unknown")
    try:
        if shader.language == "GLSL":
            return _from_glsl(shader, version)
        if shader.language == "SPIRV-HEX":
            return _from_hex(shader.source)
        # The CTS gives some tests their version from outside, so take the lowest that fits.
        module = from_text(shader.source, None)
        module.version = version if environment else module.version
        return to_binary(module)
    except FormatError as error:
        place = re.fullmatch(r"line (\d+): (.*)", str(error), re.S)
        line, cause = (int(place[1]), place[2]) if place else (0, str(error))
        raise ScriptError(script.file, shader.line + line, f"{shader.name}: {cause}") from None


def _from_hex(source: str) -> bytes:
    try:
        data = bytes(int(word, 16) for word in source.split())
    except ValueError:
        raise FormatError("SPIRV-HEX must hold only bytes, such as 0x07") from None
    return to_binary(from_binary(data))


def _from_glsl(shader: Shader, version: tuple[int, int]) -> bytes:
    name = next(filter(shutil.which, _COMPILERS), None)
    if name is None:
        raise FormatError(
            "GLSL needs glslangValidator or glslc, and neither is on PATH. Install one with "
            "`apt install glslang-tools` or `conda install -c conda-forge glslang`."
        )
    vulkan, spirv = f"vulkan{_VULKAN_FOR_SPIRV[version[1]]}", f"1.{version[1]}"
    if name == "glslc":
        flags = [f"--target-env={vulkan}", f"--target-spv=spv{spirv}"]
    else:
        flags = ["--target-env", vulkan, "--target-env", f"spirv{spirv}"]
    with lone_trial(b"", _SECONDS_TO_COMPILE) as trial:
        source = trial.tmp / f"shader.{_SUFFIXES[shader.stage]}"
        source.write_bytes(shader.source.encode(errors="surrogateescape"))
        finished = trial.run([name, *flags, "-o", trial.module, source])
        if finished.status == 0 and not finished.timed_out:
            return trial.module.read_bytes()
    if first := re.search(rf"{source.name}:(\d+): (?!warning)(.*)", finished.output):
        raise FormatError(f"line {first[1]}: {first[2].strip()}")
    raise FormatError(
        f"{name} failed ({finished.ending})\n{textwrap.indent(finished.output, '    ')}"
    )
