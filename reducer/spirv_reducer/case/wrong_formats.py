"""Recognising files that people pass in place of a module, to say how to make one of them."""

import re

from spirv_reducer.case.formats import is_amber, is_archive

_EXAMINED_BYTES = 2**20

_WIDE_TEXT = (
    (rb"\xff\xfe\0\0|\0\0\xfe\xff", "UTF-32"),
    (rb"\xff\xfe|\xfe\xff", "UTF-16"),
    (rb"(?:[\t-~]\0){8}", "UTF-16LE"),
    (rb"(?:\0[\t-~]){8}", "UTF-16BE"),
)
_GLSL = "it is GLSL source; compile it with `glslangValidator -V FILE -o shader.spv`"
_SLANG = "it is Slang source; compile it with `slangc FILE -target spirv -o shader.spv`"
# From the most distinctive text to the least: a listing quotes source, and Slang extends HLSL.
_TEXTS = (
    (
        r"^// Module Version [0-9a-f]+\s|^\s*MemoryModel (?:Logical|Physical)",
        "it is a listing from `glslang -H`, which cannot be assembled; "
        "write the module with `glslangValidator -V SOURCE -o shader.spv`",
    ),
    (
        r"\b0x07230203\s*,",
        "it is SPIR-V as hexadecimal text; have the compiler write a binary, "
        "or convert it with a recent `spirv-dis FILE -o shader.spvasm`",
    ),
    (
        r"<metal_\w+>|\bnamespace metal\b|\[\[\s*(?:stage_in|buffer\(|thread_position_in_grid)",
        "it is Metal source, which does not compile to SPIR-V; "
        "pass the module that it was translated from",
    ),
    (
        r"@(?:compute|fragment|vertex|workgroup_size|group\(|builtin\()[^;{]{0,400}\b(?:fn|var)\b",
        "it is WGSL source; compile it with `naga FILE shader.spv` or `tint FILE -o shader.spv`",
    ),
    (r"^\W{0,80}#\s*version\s+\d", _GLSL),
    (r"^(?:import|module|implementing) [\w.]+;|\bParameterBlock<|\b__generic\b", _SLANG),
    (
        r"\b(?:__)?kernel\s+void\b",
        "it is OpenCL C source; compile it with `clang -c --target=spirv64 FILE -o kernel.spv`",
    ),
    (
        r"(?i::\s*SV_\w)|\[numthreads\b|\[shader\(|\bcbuffer\b|Buffer<|:\s*register\(|\bfloat4\b",
        "it is HLSL or Slang source; compile it with "
        "`dxc -spirv -T PROFILE -E ENTRY FILE -Fo shader.spv` or "
        "`slangc FILE -target spirv -o shader.spv`",
    ),
    (r"\bgl_[A-Z]|\blayout\s*\(|\bvoid\s+main\s*\(|\bvec[234]\b", _GLSL),
)


def explain_container(head: bytes) -> str | None:
    """What a file is that holds modules among other things, and what can be done with it."""
    if is_archive(head):
        return "it is a Fossilize archive, which can only be shown, run with --vulkan or reduced"
    if is_amber(head):
        return "it is an Amber test, which can only be run or reduced"
    if head.startswith(b"RDOC\0\0\0\0"):
        return (
            "it is a RenderDoc capture, which only RenderDoc can read; "
            "save the shader from there, or record the application with Fossilize"
        )
    return None


def explain_wrong_format(data: bytes) -> str | None:
    """What a file that could not be read is, and how to convert it; None if that is not known."""
    if explanation := explain_container(data):
        return explanation
    for pattern, encoding in _WIDE_TEXT:
        if re.match(pattern, data):
            return (
                f"it is {encoding} text; save it as UTF-8, "
                f"or convert it with `iconv -f {encoding} -t UTF-8`"
            )
    text = data[:_EXAMINED_BYTES].decode("utf-8-sig", errors="replace")
    if "\0" in text or re.match(r'\s*\{\s*["}]', text):
        return None
    text = "\n".join(line.strip() for line in text.splitlines() if line.strip())
    return next((cause for pattern, cause in _TEXTS if re.search(pattern, text, re.M)), None)
