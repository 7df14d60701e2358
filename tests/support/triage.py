"""Folders of small cases for triage, and a made-up compiler that they break."""

import json
from pathlib import Path

from spirv_ir import Op
from spirv_transformations.declarations.add_constant_scalar import AddConstantScalar
from tests.support.checks import write_script
from tests.support.commands import write_case

COMPILER = """\
grep -q oops "$1" && { echo "error: oops at 0x$$ in $1" >&2; exit 1; }
grep -q boom "$1" && kill -SEGV $$
exit 0"""
RUN = ("--run", "./compiler.sh {}", "--no-validate")


def opcode_pattern(opcode):
    """The first word of an instruction with two operands, as a regular expression."""
    return rf"\x{opcode:02x}\x00\x05\x00"


CRASHES_ON_XOR = f"""\
LC_ALL=C grep -qaP '{opcode_pattern(Op.BitwiseXor)}' "$1" && kill -SEGV $$
exit 0"""


def write_compiler(before=""):
    return write_script(Path("compiler.sh"), f"{before}\n{COMPILER}")


def write_words(folder, *words):
    """A case whose steps declare constants that spell `words`, among some that do no harm."""
    spelled = ["aaaa", "bbbb", *words, "cccc"]
    steps = [
        AddConstantScalar(100 + n, 8, (int.from_bytes(word.encode(), "little"),))
        for n, word in enumerate(spelled)
    ]
    return write_case(Path(folder), steps)


def triage_json(folder="out"):
    return json.loads(Path(folder, "triage.json").read_bytes())


def fates(folder="out"):
    return {case["name"]: case["fate"] for case in triage_json(folder)["cases"]}


def messages(folder="out"):
    return {case["name"]: case["message"] for case in triage_json(folder)["cases"]}


def members(folder="out"):
    return [group["cases"] for group in triage_json(folder)["groups"]]
