"""Replacing the names that a message quotes from the shader, so that they split no signature.

A quoted word stays if it belongs to a language: `Int64` and `Float64` are different failures.
"""

import re
from functools import cache

from spirv_ir.grammar import ENUMS, INSTRUCTIONS

ID = "%ID"
"""What stands in a signature for an id, its name, or a tool's word for a missing name."""

QUOTED = r"""(?<![\w'"`])(?:'[^']*'|"[^"]*"|`[^`']*[`']|\u2018.*?\u2019|\u201c.*?\u201d)"""
_MISSING_NAME = (
    r"(?i:[<(\[](?:un-?named|anonymous|anon|unknown|no ?name|null|nil)(?: \w+){0,2}[>)\]])"
    r"|(?<![\w%])_m?\d+\b|(?<=name: )(?:None|Some\(%ID\))"
)
# Compilers add these to some names and not to others.
_REMARKS = r"[;,]? \(?[Dd]id you mean .*?\?\)?| \(aka '[^']*'\)"
# glslang names a function without quotes, and any type that happens to need an extension.
_INCIDENTAL = r"(?<=function does not return a value: )\w+|' [^']*'(?= : required extension not)"
_IDENTIFIER = r"(?:[@%$#]?\w[\w$]*(?:(?:\.|::|->|@)[\w$]+|\[\w*\])*(?:\([\w;-]*\)?)?)?"
_QUALIFIER = r"(?:const|device|thread|threadgroup|constant|temp|global|uniform|struct)"
_TYPE = rf"(?:^| ){_QUALIFIER} |[*&>]$|(?:structure|block){{"
# glslang spells a type out, as in "layout( row_major) buffer 3X2 matrix of float".
_PART_OF_A_TYPE = (
    rf"layout\([^()]*\)|\b(?:{_QUALIFIER}|in|out|inout|buffer|shared|smooth|flat|noperspective|"
    r"unsized|centroid|coherent|restrict|readonly|writeonly|noContraction|specialization-constant) "
    r"|\b(?:structure|block){|\(read only\)"
    r"|\b(?:(?:component|element|runtime-sized) )?(?:vector|matrix|array) of\b"
)

_SAYS_NAME = (
    r"(?i)\b(?:identifier|variable|member|field|named?|parameter|(?:re)?definition of) ?:? $"
)
_SAYS_NAME_AFTER = r" ?: +(?:undeclared identifier|redefinition|no such field)"
_SAYS_TERM = (
    r"(?i)\b(?:attribute|built-?in|capability|decoration|expected|extension|feature|got|"
    r"instruction|intrinsic|op|opcode|operation|operator|option|pass) ?:? $"
)
_SAYS_TERM_AFTER = r" ?: +(?:no matching overloaded|required extension|not supported|Reserved word)"
_TERM = (
    r"(?:SPV|GL|VK|SV|gl|nir|VUID)_\w+|llvm\.[\w.]+|(?:std|metal|Option|Result)::.*|None|Some|Err|Ok"
    r"|(?:packed_)?(?:bool|u?char|u?short|u?int|u?long|half|float|double)(?:\d+(?:x\d)?(?:_t)?)?"
    r"|(?:[biudf]\d*)?(?:vec|mat)\d(?:x\d)?[fhiu]?|[iuf](?:8|16|32|64)"
    r"|[iu]?(?:sampler|image|texture|depth)_?(?:[123][dD]|[cC]ube|Buffer)\w*"
    r"|(?:subgroup|atomic|memoryBarrier|(?:un)?pack|bitfield|dFd[xy]|interpolateAt)[A-Z]\w*"
    r"|image(?:Load|Store|Size|Atomic\w+)|texelFetch\w*|texture(?:Lod|Grad|Gather|Proj|Size)\w*"
    r"|void|const|constant|device|thread|threadgroup|uniform|struct|unsigned|volatile|metal"
    r"|highp|mediump|lowp|assign|constructor|layout|return|break|continue|discard|switch|case"
)


def without_names(message: str) -> str:
    message = re.sub(QUOTED, _replace_quoted, re.sub(_REMARKS, "", message))
    return without_incidentals(re.sub(_MISSING_NAME, ID, message))


def without_incidentals(message: str) -> str:
    return re.sub(_INCIDENTAL, ID, message)


def _replace_quoted(found: re.Match[str]) -> str:
    quoted, before, after = found[0], found.string[: found.start()], found.string[found.end() :]
    text = quoted[1:-1]
    if not re.fullmatch(f"{_IDENTIFIER}|{_MISSING_NAME}", text):
        if not re.search(_TYPE, text):
            return quoted
        return re.sub(rf"{_PART_OF_A_TYPE}|(?P<word>%?\b[^\W\d]\w*)", _replace_word, quoted)
    before = before[-40:]
    if re.search(_SAYS_NAME, before) or re.match(_SAYS_NAME_AFTER, after):
        return quoted if text.startswith("gl_") else ID
    is_said_term = re.search(_SAYS_TERM, before) or re.match(_SAYS_TERM_AFTER, after)
    return quoted if _is_term(text) or (is_said_term and text[:1].isalpha()) else ID


def _replace_word(found: re.Match[str]) -> str:
    return ID if found["word"] and not _is_term(found[0]) else found[0]


def _is_term(word: str) -> bool:
    return re.fullmatch(_TERM, word) is not None or word in _spirv_words()


@cache
def _spirv_words() -> frozenset[str]:
    """Of the enumerants only some sorts, since others (`Position`, `Depth`) are common names."""
    kinds = ("Capability", "StorageClass", "ExecutionModel")
    return frozenset(INSTRUCTIONS.numbers).union(*(ENUMS[kind].numbers for kind in kinds))
