"""A compiler with planted bugs: `planted_bugs.py BUG MODULE` fails if the module has that bug.

Each depends on something that a search cannot bisect for. It imports little, so as to start fast.
"""

import sys
from array import array
from zlib import crc32

CONSTANT_FALSE, FUNCTION_END, COPY_OBJECT, LABEL, BRANCH_CONDITIONAL = 42, 56, 83, 248, 250
HEADER_WORDS = 5


def instructions(words):
    at = HEADER_WORDS
    while at < len(words):
        length = words[at] >> 16
        yield words[at] & 0xFFFF, words[at + 1 : at + length]
        at += length


def opcodes(module):
    return [opcode for opcode, _ in module]


def branches_on_false(module):
    false = {operands[1] for opcode, operands in module if opcode == CONSTANT_FALSE}
    return any(op == BRANCH_CONDITIONAL and operands[0] in false for op, operands in module)


def copies_a_copy(module):
    copies = {operands[1]: operands[2] for opcode, operands in module if opcode == COPY_OBJECT}
    return any(source in copies for source in copies.values())


def code_hash(module):
    return crc32(array("H", opcodes(module)))


def longest_block(module):
    longest = length = 0
    for opcode in opcodes(module):
        length = 1 if opcode == LABEL else 0 if opcode == FUNCTION_END or not length else length + 1
        longest = max(longest, length)
    return longest


BUGS = {
    "count": lambda module: opcodes(module).count(COPY_OBJECT) >= 6,
    "parity": lambda module: copies_a_copy(module) and opcodes(module).count(LABEL) % 2 == 0,
    "size": lambda module: branches_on_false(module) and longest_block(module) >= 40,
    "hash": lambda module: branches_on_false(module) and code_hash(module) % 3 > 0,
}

if __name__ == "__main__":
    with open(sys.argv[2], "rb") as file:  # noqa: PTH123
        if BUGS[sys.argv[1]](list(instructions(array("I", file.read())))):
            sys.exit(f"planted bug: {sys.argv[1]}")
