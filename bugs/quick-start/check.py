#!/usr/bin/env python3
"""A stand-in for a faulty driver, so that the quick start runs on any machine.

The recording beside this file is a real one, but the fault is made up. A real check would run
a driver or a compiler on the module. This one reads the module, and reports the "bug" if a loop
has a selection that is marked Flatten and, further on, a branch whose "else" is a `continue`.

Like any check, it gets a module's path and exits with 0 if the bug is there.
"""

import sys
from array import array
from pathlib import Path

OP_LOOP_MERGE, OP_SELECTION_MERGE, OP_LABEL, OP_BRANCH_CONDITIONAL = 246, 247, 248, 250
FLATTEN = 1
HEADER_WORDS = 5


def instructions(module):
    words, at = array("I", module), HEADER_WORDS
    while at < len(words):
        length, opcode = divmod(words[at], 1 << 16)
        yield opcode, words[at + 1 : at + length]
        at += max(length, 1)


def shows_the_bug(module):
    flattens = {}  # for each loop that we are in, by its continue target
    for opcode, operands in instructions(module):
        if opcode == OP_LOOP_MERGE:
            flattens[operands[1]] = False
        elif opcode == OP_LABEL:
            flattens.pop(operands[0], None)
        elif opcode == OP_SELECTION_MERGE and operands[1] & FLATTEN:
            flattens = dict.fromkeys(flattens, True)
        elif opcode == OP_BRANCH_CONDITIONAL:
            then, otherwise = operands[1:3]
            if otherwise != then and flattens.get(otherwise):
                return True
    return False


if __name__ == "__main__":
    if not shows_the_bug(Path(sys.argv[1]).read_bytes()):
        sys.exit("compiled without a fault")
    print("made-up driver: cannot continue a loop after a flattened selection")
