"""Synonyms that follow from arithmetic, such as (a - b) + b = a.

They are derived once, when an equation arrives. Only conversions are looked at again later.
"""

from collections.abc import Iterator, Sequence

from spirv_ir import Op
from spirv_transformations.facts.synonyms import Datum, Equation, Synonyms

OPERAND_COUNTS = {
    Op.IAdd: 2,
    Op.ISub: 2,
    Op.SNegate: 1,
    Op.LogicalNot: 1,
    Op.Bitcast: 1,
    Op.ConvertSToF: 1,
    Op.ConvertUToF: 1,
}


def add_equation(synonyms: Synonyms, result_id: int, opcode: int, ids: Sequence[int]) -> None:
    synonyms.register((result_id,))
    operands = tuple(synonyms.register((operand,)).representative for operand in ids)
    if len(operands) == OPERAND_COUNTS.get(opcode):
        _add(synonyms, (result_id,), Equation(opcode, operands))


def _add(synonyms: Synonyms, result: Datum, equation: Equation) -> None:
    known, journal = synonyms.classes[result].equations, synonyms.module.journal
    if equation in known:
        return
    journal.extend(known, [equation])
    opcode, (first, *rest) = equation
    if opcode in (Op.ConvertSToF, Op.ConvertUToF):
        journal.extend(synonyms.classes[first].conversions, [(opcode, result)])
        synonyms.equate_conversions(first)
    elif opcode == Op.Bitcast:
        if not synonyms.are_equal(result, first):
            synonyms.add(result, first)
    elif opcode in (Op.SNegate, Op.LogicalNot):
        for other in synonyms.classes[first].equations[:]:
            if other.opcode == opcode:
                synonyms.add(result, other.operands[0])
    else:
        sign = 1 if opcode == Op.IAdd else -1
        for remaining_sign, remaining in _cancellations(synonyms, first, sign, rest[0]):
            if remaining_sign > 0:
                synonyms.add(result, remaining)
            else:
                _add(synonyms, result, Equation(Op.SNegate, (remaining,)))


def _cancellations(
    synonyms: Synonyms, left: Datum, sign: int, right: Datum
) -> Iterator[tuple[int, Datum]]:
    """Finds what `left + sign * right` equals, where one side cancels a term of the other.

    Yields the term that remains, with its sign.
    """
    for side, side_sign, other, other_sign in ((left, 1, right, sign), (right, sign, left, 1)):
        for opcode, operands in synonyms.classes[side].equations[:]:
            if opcode in (Op.IAdd, Op.ISub):
                second_sign = side_sign if opcode == Op.IAdd else -side_sign
                terms = (side_sign, operands[0]), (second_sign, operands[1])
                for (term_sign, term), remaining in (terms, terms[::-1]):
                    if term_sign == -other_sign and synonyms.are_equal(term, other):
                        yield remaining
