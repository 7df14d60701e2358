"""Reducing wrong results in this process, with a Python function for the faulty compiler."""

from contextlib import suppress
from types import SimpleNamespace

from spirv_execution.interface.feed import Feed
from spirv_execution.interface.inputs import Inputs
from spirv_execution.interpreter import first_wrong
from spirv_ir import Op, from_binary, to_binary
from spirv_reducer.case.variant import Candidate, Variant
from spirv_reducer.engine.problem import ReductionProblem
from spirv_reducer.module import PASSES
from spirv_reducer.module.defined import reduce_defined_module
from spirv_reducer.references.interpreter import Interpreter
from spirv_reducer.results.summary import WrongValue

_MISTAKES = {
    Op.IAdd: Op.ISub,
    Op.IMul: Op.IAdd,
    Op.BitwiseXor: Op.BitwiseOr,
    Op.SLessThan: Op.SGreaterThanEqual,
    Op.FAdd: Op.FSub,
    Op.FMul: Op.FAdd,
}


class EnoughError(Exception):
    pass


def mistaking(opcode, other, where=lambda module, instruction: True):
    """A compiler that takes one opcode for another."""

    def compile_(module):
        for instruction in list(module.walk()):
            if instruction.opcode == opcode and where(module, instruction):
                module.update(instruction, opcode=other)

    return compile_


def some_fault(binary, chance, inputs=None):
    """A compiler that gets one instruction of this module wrong, so that an output shows it.

    It may do so only while that instruction has a computed operand, or is in a loop.
    """
    oracle = CompilerOracle(Interpreter(binary, Feed({}, inputs or Inputs())), None, True, 0, None)
    module = from_binary(binary)
    suspects = [i for i in module.walk() if i.opcode in _MISTAKES]
    for suspect in chance.sample(suspects, len(suspects)):
        condition = chance.choice([_always, _is_computed, _is_in_loop])

        def where(module, instruction, wanted=suspect.result_id, condition=condition):
            return instruction.result_id == wanted and condition(module, instruction)

        oracle.compiler = mistaking(suspect.opcode, _MISTAKES[suspect.opcode], where)
        if oracle.wrong_value(Candidate(binary)):
            return oracle.compiler
    return None


def _always(module, instruction):
    return True


def _is_computed(module, instruction):
    return any(module[each].block for each in instruction.operands)


def _is_in_loop(module, instruction):
    return instruction.home.flow.nesting(instruction.home.id).loop


class CompilerOracle:
    """Finds a candidate interesting if `compiler`, which edits a module, changes its outputs."""

    def __init__(self, reference, compiler, tells_value, ahead, most):
        self.answers = {}
        self._reference, self.compiler = reference, compiler
        self._tells_value, self._ahead, self._most = tells_value, ahead, most

    def raise_if_stopped(self):
        pass

    def ask(self, candidate, ahead=()):
        list(zip(range(self._ahead), ahead, strict=False))
        if candidate not in self.answers:
            if len(self.answers) == self._most:
                raise EnoughError
            self.answers[candidate] = self.wrong_value(candidate)
        return self.answers[candidate] is not None

    def outcome(self, candidate):
        wrong = self.answers.get(candidate) or self.wrong_value(candidate)
        return SimpleNamespace(
            summary="",
            output="",
            invalid=False,
            signature=None,
            wrong_value=wrong if self._tells_value else None,
        )

    def wrong_value(self, candidate):
        expected = self._reference.execution(candidate)
        assert expected.status == "defined", expected.reason
        self.compiler(module := from_binary(candidate.module))
        actual = self._reference.execution(candidate._replace(module=to_binary(module)))
        found = first_wrong(expected, actual)
        return found and WrongValue(found.name, found.number, found.expected, found.actual)


def reduced(
    binary, compiler, inputs=None, *, only=None, tells_value=True, ahead=0, most=None, **options
):
    """The result of a reduction, with each candidate that was checked. `only` names passes."""
    if only is not None:
        options["skip"] = {each.name for each in PASSES} - set(only)
    reference = Interpreter(binary, Feed({}, inputs or Inputs()))
    oracle = CompilerOracle(reference, compiler, tells_value, ahead, most)
    problem = ReductionProblem(oracle, Variant(binary))
    assert oracle.wrong_value(problem.best.candidate)
    with suppress(EnoughError):
        reduce_defined_module(problem, reference, **options)
    assert problem.errors == 0
    best = problem.best
    return SimpleNamespace(
        best=best,
        module=from_binary(best.binary),
        inputs=reference.inputs_of(best.candidate),
        execution=reference.execution(best.candidate, trace=True),
        candidates=list(oracle.answers),
        passes=problem.passes,
    )
