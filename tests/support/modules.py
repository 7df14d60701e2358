"""Reducing modules in this process, with a Python function for the check."""

from spirv_ir import from_binary, from_text, to_binary
from spirv_reducer.module import PASSES, reduce_module
from spirv_reducer.referee import Referee
from spirv_reducer.variant import Variant


class FunctionOracle:
    """Answers with `check(binary)`, once for each module, after drawing `ahead` more of them."""

    def __init__(self, check, ahead=0):
        self.answers = {}
        self._check = check
        self._ahead = ahead

    def raise_if_stopped(self):
        pass

    def ask(self, binary, ahead=()):
        list(zip(range(self._ahead), ahead, strict=False))
        if binary not in self.answers:
            self.answers[binary] = bool(self._check(binary))
        return self.answers[binary]


def assembled(text):
    return to_binary(from_text(text))


def reduced(binary, check, *, only=None, ahead=0, **options):
    """The referee after a reduction, and each candidate's answer. `only` names passes."""
    if only is not None:
        options["skip"] = {each.name for each in PASSES} - set(only)
    oracle = FunctionOracle(check, ahead)
    referee = Referee(oracle, Variant(binary))
    reduce_module(referee, **options)
    return referee, oracle.answers


def opcodes(binary):
    return [instruction.opcode for instruction in from_binary(binary).walk()]


def having(*wanted):
    return lambda binary: set(wanted) <= set(opcodes(binary))
